"""What the last look at each board's catalog showed."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import orjson

from storage.database import Archive, to_json


@dataclass(slots=True)
class Listing:
    board_id: int
    numbers: list[int] = field(default_factory=list)
    listed_at: float | None = None
    changed_at: float | None = None
    modified: float | None = None
    validator: str | None = None
    pace: float | None = None
    lag: float | None = None
    wanted_at: float | None = None
    retry_at: float = 0
    failures: int = 0
    blanks: int = 0
    error: str | None = None
    error_at: float | None = None


_COLUMNS = [column.name for column in fields(Listing)]


def get(archive: Archive, board_id: int) -> Listing:
    if not (row := archive.one("SELECT * FROM listings WHERE board_id = ?", board_id)):
        return Listing(board_id)
    columns: dict[str, Any] = dict(row, numbers=orjson.loads(row["numbers"]))
    return Listing(**columns)


class Look(NamedTuple):
    """As much of a listing as choosing a board takes."""

    board_id: int
    listed_at: float | None
    quiet_for: float  # seconds without a change, up to the last look
    pace: float | None
    wanted_at: float | None
    retry_at: float
    failures: int


def looks(archive: Archive, supplier: str, watched: str, continuous: str) -> list[Look]:
    """The boards that may be listed now: those followed continuously, and those asked for. Both are JSON lists."""
    rows = archive.run(
        """SELECT b.id, listed_at, coalesce(listed_at - changed_at, 0), pace, wanted_at, coalesce(retry_at, 0),
            coalesce(failures, 0)
        FROM json_each(?) w CROSS JOIN boards b ON b.id = w.value LEFT JOIN listings ON board_id = b.id
        WHERE supplier = ? AND (wanted_at IS NOT NULL OR b.id IN (SELECT value FROM json_each(?)))""",
        *(watched, supplier, continuous),
    )
    return [Look(*row) for row in rows]


def ask_for(archive: Archive, board_ids: list[int], now: float) -> None:
    archive.run(
        """INSERT INTO listings (board_id, wanted_at) SELECT value, ? FROM json_each(?) WHERE true
        ON CONFLICT DO UPDATE SET wanted_at = excluded.wanted_at, retry_at = 0, failures = 0""",
        *(now, to_json(board_ids)),
    )


def save(archive: Archive, listing: Listing) -> None:
    values = [to_json(listing.numbers) if name == "numbers" else getattr(listing, name) for name in _COLUMNS]
    marks = ", ".join("?" * len(values))
    archive.run(f"INSERT OR REPLACE INTO listings ({', '.join(_COLUMNS)}) VALUES ({marks})", *values)


def inhabited(archive: Archive, supplier: str) -> list[str]:
    """The names of the boards whose last catalog had threads."""
    sql = "SELECT name FROM listings JOIN boards b ON b.id = board_id WHERE supplier = ? AND numbers != '[]'"
    return archive.column(sql, supplier)
