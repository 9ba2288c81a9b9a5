"""Finds what the filters of a query name in one archive: its boards, threads, labels and files."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from chancore.names import board_named
from chancore.values import composed
from storage.database import Archive, to_json
from storage.read.lookup import find_name, read_name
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
        name = str(board_named(read_name(archive, name)) or name)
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
    except ValueError as error:
        raise QueryError(f"In thread:, {error}.") from None
    return [found.thread_id] if found else []


def _labelled_thread_ids(archive: Archive, label: str) -> list[int]:
    sql = "SELECT thread_id FROM thread_labels WHERE label = ?"
    return archive.column(sql, label) or archive.column(f"{sql} COLLATE NOCASE", label)


def hashes_of_file(archive: Archive, hash: str) -> list[str]:
    """Return every MD5 and SHA-256 under which the archive knows a file, so that each finds the same posts.

    A thumbnail leads to no other hash: many files share one, such as the picture that covers a spoiler.
    """
    known, new = {hash}, [hash]
    while new:
        rows = archive.all(
            """WITH given AS (SELECT value FROM json_each(?))
            SELECT md5, sha256, key FROM files WHERE md5 IN given
            UNION SELECT md5, sha256, key FROM files WHERE sha256 IN given
            UNION SELECT md5, sha256, key FROM files WHERE key IN given
            UNION SELECT md5, sha256, NULL FROM blobs WHERE md5 IN given OR sha256 IN given""",
            to_json(new),
        )
        new = list({each for row in rows for each in row if each and _HASH.fullmatch(each)} - known)
        known.update(new)
    return sorted(known)


_HASH = re.compile("[0-9a-f]{32}|[0-9a-f]{64}")  # a key may also be a path
_FINDERS: dict[str, tuple[Callable[[Archive, str], Sequence[int | str]], str]] = {
    "board": (_board_ids, "Name one as in board:4chan/g, board:g or board:4chan/*."),
    "thread": (_thread_ids, "Name one as in thread:123 or thread:4chan/g/123."),
    "label": (_labelled_thread_ids, 'Put a label with spaces in quotation marks, as in label:"old threads".'),
    "hash": (hashes_of_file, ""),
}
