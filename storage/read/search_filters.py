"""Finds what the filters of a query name in one archive: its boards, threads, labels and files."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from chancore.names import Name, board_named
from chancore.values import composed
from storage.database import Archive
from storage.read.lookup import find_name
from storage.read.pasted import NotHeld, hashes_of_file, parse_for, read_name
from storage.rows import all_boards
from storage.search.query import Condition, Filter, QueryError, with_filters_replaced


def resolved(archive: Archive, condition: Condition, must_hold: bool) -> Condition:
    """With `must_hold`, a board, a thread or a label that the archive lacks raises QueryError."""

    def resolve(filter: Filter) -> Filter:
        if filter.key not in _FINDERS:
            return filter
        find, advice = _FINDERS[filter.key]
        if not (found := find(archive, composed(filter.value))) and must_hold:
            raise QueryError(f"This archive holds no {filter.key} {filter.value}. {advice}")
        return replace(filter, resolved=tuple(found))

    return with_filters_replaced(condition, resolve)


def _board_ids(archive: Archive, name: str) -> list[int]:
    """Any name of a board or a site, or `g` and `/g/` on any site."""
    with suppress(ValueError):
        if isinstance(parsed := parse_for(archive, name), Name):
            name = str(board_named(parsed) or name)
    supplier, _, board = name.strip("/").rpartition("/")
    held = [each for each in all_boards(archive) if supplier.lower() in ("", each.supplier)]
    return (
        [each.id for each in held if board in ("*", each.name)]
        or [each.id for each in held if board.casefold() == each.name.casefold()]
        or [each.id for each in held if not supplier and board.lower() == each.supplier]
    )


def _thread_ids(archive: Archive, name: str) -> list[int]:
    """A thread's number on any board, or any name of the thread or of a post in it."""
    if re.fullmatch("[0-9]{1,18}", name):
        sql = "SELECT thread_id FROM boards b CROSS JOIN hops h ON h.board_id = b.id WHERE h.number = ?"
        return archive.column(sql, int(name))
    try:
        found = find_name(archive, read_name(archive, name))
    except NotHeld:
        return []
    except ValueError as error:
        raise QueryError(f"In thread:, {error}.") from None
    return [found.thread_id] if found else []


def _labelled_thread_ids(archive: Archive, label: str) -> list[int]:
    sql = "SELECT thread_id FROM thread_labels WHERE label = ?"
    return archive.column(sql, label) or archive.column(f"{sql} COLLATE NOCASE", label)


_FINDERS: dict[str, tuple[Callable[[Archive, str], Sequence[int | str]], str]] = {
    "board": (_board_ids, "Name one as in board:4chan/g, board:g or board:4chan/*."),
    "thread": (_thread_ids, "Name one as in thread:123 or thread:4chan/g/123."),
    "label": (_labelled_thread_ids, 'Put a label with spaces in quotation marks, as in label:"old threads".'),
    "hash": (hashes_of_file, ""),
}
