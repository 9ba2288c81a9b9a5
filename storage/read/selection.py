"""Which threads an export takes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from chancore import State, ThreadRecord
from config import BoardTarget, Target
from storage.database import Archive, to_json
from storage.read.lookup import find_uri
from storage.read.records import Reader
from storage.write import boards

BATCH = 1000


@dataclass(frozen=True, slots=True)
class Selection:
    """Empty parts narrow nothing. A board takes every thread that has stood on it."""

    targets: tuple[Target, ...] = ()
    since: int | None = None  # threads started at or after this time
    until: int | None = None  # ... and before this one
    states: tuple[State, ...] = ()
    labels: tuple[str, ...] = ()


def _board_ids(archive: Archive, target: BoardTarget) -> list[int]:
    return [b.id for b in boards.every(archive) if b.supplier == target.supplier and target.board in (None, b.name)]


def not_held(archive: Archive, selection: Selection) -> list[Target]:
    return [
        target
        for target in selection.targets
        if not (_board_ids(archive, target) if isinstance(target, BoardTarget) else find_uri(archive, target))
    ]


def _condition(archive: Archive, selection: Selection) -> tuple[str, list[object]]:
    listed = "(SELECT value FROM json_each(?))"
    parts: list[tuple[str, list[object]]] = [("true", [])]
    if selection.targets:
        on_boards = [id for t in selection.targets if isinstance(t, BoardTarget) for id in _board_ids(archive, t)]
        found = [find_uri(archive, t) for t in selection.targets if not isinstance(t, BoardTarget)]
        stood_there = f"EXISTS (SELECT 1 FROM hops WHERE thread_id = t.id AND +board_id IN {listed})"
        named = to_json([thread.thread_id for thread in found if thread])
        parts.append(
            (f"(id IN {listed} OR {stood_there})", [named, to_json(on_boards)])
            if on_boards
            else (f"id IN {listed}", [named])
        )
    if selection.since is not None:
        parts.append(("+ts >= ?", [selection.since]))
    if selection.until is not None:
        parts.append(("+ts < ?", [selection.until]))
    if selection.states:
        parts.append((f"state IN {listed}", [to_json(selection.states)]))
    if selection.labels:
        parts.append(
            (f"id IN (SELECT thread_id FROM thread_labels WHERE label IN {listed})", [to_json(selection.labels)])
        )
    return " AND ".join(sql for sql, _ in parts), [value for _, values in parts for value in values]


def count(archive: Archive, selection: Selection) -> int:
    where, parameters = _condition(archive, selection)
    total: int = archive.value(f"SELECT count(*) FROM threads t WHERE {where}", *parameters)
    return total


def thread_ids(archive: Archive, selection: Selection) -> Iterator[int]:
    """In batches, so that a long export never holds the daemon's write-ahead log back."""
    where, parameters = _condition(archive, selection)
    sql, last = f"SELECT id FROM threads t WHERE id > ? AND {where} ORDER BY id LIMIT {BATCH}", 0
    while ids := archive.column(sql, last, *parameters):
        yield from ids
        last = ids[-1]


def records(archive: Archive, selection: Selection) -> Iterator[ThreadRecord]:
    reader = Reader(archive)
    return (record for id in thread_ids(archive, selection) if (record := reader.thread(id)))
