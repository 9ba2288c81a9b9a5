"""What each board's catalog last showed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import orjson

from storage.database import Archive, to_json


@dataclass(slots=True)
class Catalog:
    board_id: int
    numbers: list[int] = field(default_factory=list)  # its threads, in order
    listed_at: float | None = None  # when it was last read
    changed_at: float | None = None
    modified: float | None = None  # by the site's clock
    validator: str | None = None
    pace: float | None = None  # posts a second
    lag: float | None = None  # mean seconds from posting to capture, lately
    wanted_at: float | None = None  # when a pass asked for it
    retry_at: float = 0
    failures: int = 0  # in a row
    blanks: int = 0  # those of the failures that were an empty, missing or older catalog
    error: str | None = None
    error_at: float | None = None


class CatalogStatus(NamedTuple):
    """The part of a `Catalog` that the planner needs to choose a board."""

    board_id: int
    listed_at: float | None
    quiet_for: float  # seconds without a change, up to `listed_at`
    pace: float | None
    wanted_at: float | None
    retry_at: float
    failures: int


_COLUMNS = [column.name for column in fields(Catalog)]


@dataclass(frozen=True, slots=True)
class Catalogs:
    archive: Archive

    def get(self, board_id: int) -> Catalog:
        if not (row := self.archive.one("SELECT * FROM listings WHERE board_id = ?", board_id)):
            return Catalog(board_id)
        columns: dict[str, Any] = dict(row, numbers=orjson.loads(row["numbers"]))
        return Catalog(**columns)

    def save(self, catalog: Catalog) -> None:
        values = [to_json(catalog.numbers) if name == "numbers" else getattr(catalog, name) for name in _COLUMNS]
        marks = ", ".join("?" * len(values))
        self.archive.run(f"INSERT OR REPLACE INTO listings ({', '.join(_COLUMNS)}) VALUES ({marks})", *values)

    def candidates(self, supplier: str, watched: Collection[int], continuous: Collection[int]) -> list[CatalogStatus]:
        """The watched boards that may be read now: the continuous ones, and those that a pass has asked for."""
        rows = self.archive.run(
            """SELECT b.id, listed_at, coalesce(listed_at - changed_at, 0), pace, wanted_at, coalesce(retry_at, 0),
                coalesce(failures, 0)
            FROM json_each(?) w CROSS JOIN boards b ON b.id = w.value LEFT JOIN listings ON board_id = b.id
            WHERE supplier = ? AND (wanted_at IS NOT NULL OR b.id IN (SELECT value FROM json_each(?)))""",
            *(to_json(list(watched)), supplier, to_json(list(continuous))),
        )
        return [CatalogStatus(*row) for row in rows]

    def request(self, board_ids: list[int], now: float) -> None:
        """Make these catalogs due, even if they are backing off."""
        self.archive.run(
            """INSERT INTO listings (board_id, wanted_at) SELECT value, ? FROM json_each(?) WHERE true
            ON CONFLICT DO UPDATE SET wanted_at = excluded.wanted_at, retry_at = 0, failures = 0""",
            *(now, to_json(board_ids)),
        )

    def forget_validator(self, board_id: int) -> None:
        self.archive.run("UPDATE listings SET validator = NULL WHERE board_id = ?", board_id)

    def boards_with_threads(self, supplier: str) -> list[str]:
        sql = "SELECT name FROM listings JOIN boards b ON b.id = board_id WHERE supplier = ? AND numbers != '[]'"
        return self.archive.column(sql, supplier)
