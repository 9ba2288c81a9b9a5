"""Lists that are to be fetched once."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from storage.database import Archive


class ListKind(StrEnum):
    BOARDS = "boards"
    BOARD_ARCHIVE = "archive"
    MODERATION_LOG = "log"
    LEAD_CATALOG = "scout"  # the catalog of a board that a lead names without a thread number


class QueuedList(NamedTuple):
    id: int
    supplier: str
    kind: ListKind
    url: str
    board_id: int | None
    detail: int  # BOARD_ARCHIVE: fetch the threads above this number; LEAD_CATALOG: the id of the thread to find
    due: float
    failures: int


@dataclass(frozen=True, slots=True)
class ListJobs:
    archive: Archive

    def add(
        self, supplier: str, kind: ListKind, url: str, due: float, board_id: int | None = None, detail: int = 0
    ) -> None:
        self.archive.run(
            """INSERT INTO errands (supplier, kind, url, board_id, detail, due) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET due = min(due, excluded.due)""",
            *(supplier, kind, url, board_id, detail, due),
        )

    def first_due(self, supplier: str, now: float, attempts: int | None = None) -> QueuedList | None:
        """With `attempts`, as in a single pass, a list is due until it has failed that often."""
        row = self.archive.one(
            "SELECT * FROM errands WHERE supplier = ?1 AND iif(?3, failures < ?3, due <= ?2) ORDER BY due LIMIT 1",
            *(supplier, now, attempts),
        )
        return QueuedList(*row)._replace(kind=ListKind(row["kind"])) if row else None

    def retry_all(self) -> None:
        self.archive.run("UPDATE errands SET failures = 0")

    def postpone(self, job: QueuedList, due: float) -> None:
        self.archive.update("errands", job.id, due=due, failures=job.failures + 1)

    def put_off(self, job: QueuedList, due: float) -> None:
        """Unlike `postpone`, this counts no failure."""
        self.archive.update("errands", job.id, due=due)

    def drop(self, job: QueuedList) -> None:
        self.archive.run("DELETE FROM errands WHERE id = ?", job.id)
