"""The table of tracks, and how its columns encode their states."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import orjson

from chancore import Place
from config.file_rules import ANY_FILE, FileRule
from storage.database import Archive, to_json
from storage.queue.track import FINAL_CHECK_WEIGHT, CaptureOptions, NextVisit, Presence, Track

# A final check is stored as back-fill with its own weight, and RECONSIDER as an empty signature.
_VISITS = {None: NextVisit.NEVER, 0: NextVisit.URGENT, 1: NextVisit.BACKFILL, 2: NextVisit.SWEEP, 3: NextVisit.POLL}
_TIERS = {visit: tier for tier, visit in _VISITS.items()} | {NextVisit.FINAL_CHECK: 1}
_URGENT, _BACKFILL, _SWEEP = (_TIERS[visit] for visit in (NextVisit.URGENT, NextVisit.BACKFILL, NextVisit.SWEEP))

_PLAIN = (
    *("supplier", "board_id", "number", "thread_id", "watch_board_id", "ts", "absent_at", "not_found", "weight"),
    *("since", "due", "whole", "failures", "cyclic", "reply_count", "missing", "fetched_at", "changed_at"),
    *("modified", "validator", "tail_validator"),
)
_FIELDS = {column: column for column in _PLAIN} | {
    "expects": "lead_thread_id",
    "verdict": "end_state",
    "doubted": "unconfirmed_loss",
}
_COLUMNS = [*_FIELDS, "media", "failover", "labels", "file_rules", "listed", "signature", "tier"]
_NAMES, _MARKS = ", ".join(_COLUMNS), ", ".join(f"?{n + 1}" for n in range(len(_COLUMNS)))
_SAVE = f"INSERT INTO tracks ({_NAMES}) VALUES ({_MARKS}) ON CONFLICT DO UPDATE SET ({_NAMES}) = ({_MARKS})"
_field_values = attrgetter(*_FIELDS.values())


def _to_row(track: Track) -> tuple[object, ...]:
    media, failover, labels, rules = track.options
    options = media, failover, to_json(labels), None if rules == ANY_FILE else to_json(list(map(tuple, rules)))
    signature = "" if track.presence is Presence.RECONSIDER else track.signature
    return *_field_values(track), *options, track.listed, signature, _TIERS[track.next_visit]


def _from_row(row: sqlite3.Row) -> Track:
    if row["listed"]:
        presence = Presence.RECONSIDER if row["signature"] == "" else Presence.LISTED
    else:
        presence = Presence.LEFT if row["verdict"] else Presence.UNLISTED
    visit = _VISITS[row["tier"]]
    if visit is NextVisit.BACKFILL and presence is Presence.LEFT and row["weight"] == FINAL_CHECK_WEIGHT:
        visit = NextVisit.FINAL_CHECK
    rules = ANY_FILE
    if row["file_rules"]:
        rules = tuple(FileRule(tuple(types), size) for types, size in orjson.loads(row["file_rules"]))
    return Track(
        options=CaptureOptions(row["media"], bool(row["failover"]), orjson.loads(row["labels"]), rules),
        presence=presence,
        signature=row["signature"] or None,
        next_visit=visit,
        **dict(zip(_FIELDS.values(), row, strict=False)),
    )


class TrackFilter(NamedTuple):
    """A supplier's tracks that are on some boards or were followed from there, and some of the named ones."""

    supplier: str
    board_ids: Collection[int]
    all_named: bool = False  # take every named thread except `places`; if false, only `places`
    places: Collection[Place] = ()


_BOARDS = "(SELECT value FROM json_each(?2))"
_IN_PLACES = "json_array((SELECT name FROM boards WHERE id = board_id), number) IN (SELECT value FROM json_each(?4))"
_FILTER = f"""supplier = ?1
    AND (+board_id IN {_BOARDS} OR watch_board_id IN {_BOARDS} OR (watch_board_id IS NULL AND ?3 != ({_IN_PLACES})))"""
_INDEX_AND_ORDER = {
    NextVisit.URGENT: ("tracks_by_due", "weight * (?5 - since + 1) DESC"),
    NextVisit.POLL: ("tracks_by_due", "since"),
    NextVisit.BACKFILL: ("tracks_by_weight", "weight DESC"),
    NextVisit.SWEEP: ("tracks_by_due", "due"),
}


def _bind(among: TrackFilter) -> tuple[object, ...]:
    """The parameters of `_FILTER`."""
    return among.supplier, to_json(list(among.board_ids)), among.all_named, to_json(list(map(list, among.places)))


@dataclass(frozen=True, slots=True)
class Tracks:
    archive: Archive

    def _select(self, where: str, *parameters: object) -> list[Track]:
        return [_from_row(row) for row in self.archive.run(f"SELECT {_NAMES} FROM tracks WHERE {where}", *parameters)]

    def _first(self, where: str, *parameters: object) -> Track | None:
        return next(iter(self._select(where, *parameters)), None)

    def find(self, board_id: int, number: int) -> Track | None:
        return self._first("board_id = ? AND number = ?", board_id, number)

    def of_thread(self, thread_id: int) -> list[Track]:
        return self._select("thread_id = ?", thread_id)

    def led_to(self, thread_id: int) -> list[Track]:
        """The tracks at the places to which the thread is said to have moved."""
        return self._select("expects = ?", thread_id)

    def named(self) -> list[Track]:
        return self._select("watch_board_id IS NULL AND tier IS NOT NULL AND expects IS NULL ORDER BY id")

    def untried(self, supplier: str) -> list[Track]:
        """The supplier's tracks that no catalog lists, and that wait for a first answer or failure."""
        return self._select(f"tier = {_URGENT} AND +supplier = ? AND NOT listed AND NOT failures", supplier)

    def of_supplier(self, supplier: str) -> list[Track]:
        """Those that are not ignored, and are for more than a lead."""
        return self._select("supplier = ? AND tier IS NOT NULL AND expects IS NULL", supplier)

    def brought_by(self, board_id: int) -> list[Track]:
        return self._select("watch_board_id = ?", board_id)

    def listed(self, board_id: int) -> list[Track]:
        return self._select("board_id = ? AND listed", board_id)

    def signatures(self, board_id: int) -> dict[int, str | None]:
        """The listed threads' signatures by number, so that an unchanged catalog entry needs no other query."""
        sql = "SELECT number, nullif(signature, '') FROM tracks WHERE board_id = ? AND listed"
        return dict(map(tuple, self.archive.all(sql, board_id)))

    def final_checks(self, board_id: int) -> list[Track]:
        left = self._select(f"board_id = ? AND verdict IS NOT NULL AND +tier = {_BACKFILL}", board_id)
        return [track for track in left if track.next_visit is NextVisit.FINAL_CHECK]

    def incomplete(self, board_id: int, numbers: Sequence[int]) -> list[Track]:
        """Those of these threads that lack posts and wait for back-fill."""
        where = f"board_id = ? AND number IN (SELECT value FROM json_each(?)) AND missing AND +tier = {_BACKFILL}"
        return self._select(where, board_id, to_json(numbers))

    def best(self, among: TrackFilter, visit: NextVisit, now: float) -> Track | None:
        """The first in line of the due visits of one kind. Back-fill includes the final checks."""
        index, order = _INDEX_AND_ORDER[visit]
        due = f"SELECT id FROM tracks INDEXED BY {index} WHERE tier = {_TIERS[visit]} AND due <= ?5 AND {_FILTER}"
        return self._first(f"id = ({due} ORDER BY {order} LIMIT 1)", *_bind(among), now)

    def first_pending(self, among: TrackFilter, now: float, attempts: int) -> Track | None:
        """The next visit of a single pass, which takes the urgent ones and then all back-fill."""
        for tier in (_URGENT, _BACKFILL):
            where = f"tier = {tier} AND due <= ?5 AND failures < ?6 AND {_FILTER} ORDER BY due LIMIT 1"
            if track := self._first(where, *_bind(among), now, attempts):
                return track
        return None

    def count_pending(self, among: TrackFilter) -> int:
        sql = f"SELECT count(*) FROM tracks WHERE tier < {_SWEEP} AND {_FILTER}"
        return int(self.archive.value(sql, *_bind(among)))

    def for_pass(self, among: TrackFilter, full: bool, now: float) -> list[Track]:
        """The tracks that a pass visits. Unless it is `full`, it leaves out the sweeps that are not due."""
        where = f"{_FILTER} AND tier IS NOT NULL AND (?5 OR tier != {_SWEEP} OR due <= ?6)"
        return self._select(where, *_bind(among), full, now)

    def suppliers(self) -> list[str]:
        return self.archive.column("SELECT DISTINCT supplier FROM tracks")

    def save(self, track: Track) -> None:
        self.archive.run(_SAVE, *_to_row(track))

    def drop(self, track: Track) -> None:
        self.archive.run("DELETE FROM tracks WHERE board_id = ? AND number = ?", track.board_id, track.number)

    def ignore_thread(self, thread_id: int) -> None:
        """Apply the `Ignored` event for a takedown, which runs below the crawler and so can't call its machine."""
        self.archive.run("UPDATE tracks SET tier = NULL WHERE ? IN (thread_id, expects)", thread_id)
