"""The threads being followed, each with its next visit. This table is the crawler's queue."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from chancore import State
from config import Media
from storage.database import Archive, to_json


class Tier(IntEnum):
    URGENT = 0  # competes with the catalogs, by weight × time waited
    BACKFILL = 1  # has a fixed share of the requests, heaviest first
    SWEEP = 2  # has what back-fill leaves of that share, longest due first
    POLL = 3  # like URGENT, but routine: no catalog speaks for the thread


@dataclass(slots=True, kw_only=True)
class Track:
    id: int | None = None
    supplier: str
    board_id: int
    number: int
    thread_id: int | None = None
    watch_board_id: int | None
    media: Media
    failover: bool
    labels: list[str] = field(default_factory=list)
    listed: bool = False
    cyclic: bool = False
    absent_at: float | None = None
    signature: str | None = None
    reply_count: int | None = None
    missing: int = 0  # posts that the source has counted and not shown us
    tier: Tier | None = Tier.SWEEP
    weight: float = 0
    since: float = 0
    due: float = 0
    whole: bool = True
    fetched_at: float | None = None
    changed_at: float | None = None
    modified: float | None = None
    validator: str | None = None
    tail_validator: str | None = None
    failures: int = 0
    not_found: int = 0
    doubted: bool = False
    verdict: State | None = None
    expects: int | None = None
    ts: int | None = None


class Reach(NamedTuple):
    """The tracks of a crawl: those on its boards, those followed from there, and those named by hand."""

    supplier: str
    watch_boards: str  # a JSON list of board ids
    by_hand: bool  # every thread named by hand but those in `named`; if false, only those
    named: str = "[]"  # a JSON list of [board name, number]


_COLUMNS = [column.name for column in fields(Track)]
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM tracks"
_NAMED = "json_array((SELECT name FROM boards WHERE id = board_id), number) IN (SELECT value FROM json_each(?4))"
_WATCHED = "(SELECT value FROM json_each(?2))"
_REACHED = f"""supplier = ?1
    AND (+board_id IN {_WATCHED} OR watch_board_id IN {_WATCHED} OR (watch_board_id IS NULL AND ?3 != ({_NAMED})))"""
_values = attrgetter(*_COLUMNS)


def _select(archive: Archive, where: str, *parameters: object) -> list[Track]:
    found = []
    for row in archive.run(f"{_SELECT} WHERE {where}", *parameters):
        columns: dict[str, Any] = dict(zip(_COLUMNS, row, strict=True), labels=orjson.loads(row["labels"]))
        found.append(Track(**columns))
    return found


def find(archive: Archive, board_id: int, number: int) -> Track | None:
    return next(iter(_select(archive, "board_id = ? AND number = ?", board_id, number)), None)


def of_thread(archive: Archive, thread_id: int) -> list[Track]:
    return _select(archive, "thread_id = ?", thread_id)


def signatures(archive: Archive, board_id: int) -> dict[int, str | None]:
    """Of the listed threads, by number: all that an unchanged entry costs."""
    return dict(map(tuple, archive.all("SELECT number, signature FROM tracks WHERE board_id = ? AND listed", board_id)))


def awaiting_last_look(archive: Archive, board_id: int) -> list[Track]:
    return _select(archive, "board_id = ? AND NOT listed AND verdict IS NOT NULL AND +tier = 1", board_id)


def save(archive: Archive, track: Track) -> None:
    values = [to_json(value) if isinstance(value, list) else value for value in _values(track)]
    marks = ", ".join("?" * len(values))
    track.id = archive.run(f"INSERT OR REPLACE INTO tracks ({', '.join(_COLUMNS)}) VALUES ({marks})", *values).lastrowid


def drop(archive: Archive, track: Track) -> None:
    archive.run("DELETE FROM tracks WHERE board_id = ? AND number = ?", track.board_id, track.number)


def reconsider(archive: Archive, board_id: int) -> None:
    """Have the next catalog read as if new, since the watches' filters or media may have changed."""
    archive.run("UPDATE tracks SET signature = '' WHERE board_id = ? AND signature IS NOT NULL", board_id)
    archive.run("UPDATE listings SET validator = NULL WHERE board_id = ?", board_id)


_ORDERS = {
    Tier.URGENT: ("tracks_by_due", "weight * (?5 - since + 1) DESC"),
    Tier.POLL: ("tracks_by_due", "since"),
    Tier.BACKFILL: ("tracks_by_weight", "weight DESC"),
    Tier.SWEEP: ("tracks_by_due", "due"),
}


def best(archive: Archive, reach: Reach, tier: Tier, now: float) -> Track | None:
    index, order = _ORDERS[tier]
    where = f"SELECT id FROM tracks INDEXED BY {index} WHERE tier = {tier} AND due <= ?5 AND {_REACHED}"
    return next(iter(_select(archive, f"id = ({where} ORDER BY {order} LIMIT 1)", *reach, now)), None)


def first_owed(archive: Archive, reach: Reach, now: float, attempts: int) -> Track | None:
    """The next visit of a single pass, which takes all that are owed."""
    for tier in (Tier.URGENT, Tier.BACKFILL):
        where = f"tier = {tier} AND due <= ?5 AND failures < ?6 AND {_REACHED} ORDER BY due LIMIT 1"
        if found := _select(archive, where, *reach, now, attempts):
            return found[0]
    return None


def call(archive: Archive, reach: Reach, full: bool, rest: float, now: float) -> None:
    """A pass begins: whatever is due becomes owed, or everything if `full`, and nothing waits out a back-off."""
    archive.run(
        f"""UPDATE tracks SET failures = 0, due = coalesce(fetched_at + ?6, 0), whole = whole OR ?5,
            tier = min(tier, {Tier.BACKFILL}), weight = max(weight, 1)
        WHERE {_REACHED} AND tier IS NOT NULL AND (?5 OR tier != {Tier.SWEEP} OR due <= ?7)""",
        *(*reach, full, rest, now),
    )


def backlog_among(archive: Archive, board_id: int, numbers: Sequence[int]) -> list[Track]:
    where = f"board_id = ? AND number IN (SELECT value FROM json_each(?)) AND missing AND +tier = {Tier.BACKFILL}"
    return _select(archive, where, board_id, to_json(numbers))


def suppliers(archive: Archive) -> list[str]:
    return archive.column("SELECT DISTINCT supplier FROM tracks")


def count_owed(archive: Archive, reach: Reach) -> int:
    owed: int = archive.value(f"SELECT count(*) FROM tracks WHERE tier < {Tier.SWEEP} AND {_REACHED}", *reach)
    return owed
