"""Lists that are to be fetched once, and targets that were handed to the daemon."""

from __future__ import annotations

from typing import Literal, NamedTuple

from storage.database import Archive

Kind = Literal["boards", "archive", "log", "scout"]


class Errand(NamedTuple):
    id: int
    supplier: str
    kind: Kind
    url: str
    board_id: int | None
    detail: int  # archive: fetch the threads above this number; scout: the thread that is sought
    due: float
    failures: int


def add(
    archive: Archive, supplier: str, kind: Kind, url: str, due: float, board_id: int | None = None, detail: int = 0
) -> None:
    archive.run(
        """INSERT INTO errands (supplier, kind, url, board_id, detail, due) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET due = min(due, excluded.due)""",
        *(supplier, kind, url, board_id, detail, due),
    )


def first_due(archive: Archive, supplier: str, now: float, attempts: int | None = None) -> Errand | None:
    """A single pass waits for nothing, but gives up after some `attempts`."""
    row = archive.one(
        "SELECT * FROM errands WHERE supplier = ?1 AND iif(?3, failures < ?3, due <= ?2) ORDER BY due LIMIT 1",
        *(supplier, now, attempts),
    )
    return Errand(*row) if row else None


def retry_all(archive: Archive) -> None:
    archive.run("UPDATE errands SET failures = 0")


def postpone(archive: Archive, errand: Errand, due: float) -> None:
    archive.update("errands", errand.id, due=due, failures=errand.failures + 1)


def drop(archive: Archive, errand: Errand) -> None:
    archive.run("DELETE FROM errands WHERE id = ?", errand.id)


class Handover(NamedTuple):
    id: int
    target: str
    full: bool
    options: str


def hand_over(archive: Archive, target: str, full: bool, options: str) -> None:
    archive.insert("handovers", target=target, full=full, options=options)


def handovers(archive: Archive) -> list[Handover]:
    return [Handover(*row) for row in archive.all("SELECT * FROM handovers")]


def drop_handover(archive: Archive, handover: Handover) -> None:
    archive.run("DELETE FROM handovers WHERE id = ?", handover.id)
