"""Finds what the filters of a query name in one archive: its boards, threads, labels and files."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from chancore import TagURI
from chancore.names import Name, board_named, names_post
from chancore.partial_names import FileHash, FileName, Number, PartialName
from chancore.values import composed
from storage.database import Archive
from storage.read.lookup import find_name
from storage.read.pasted import Ambiguous, NotHeld, files_named, full_names, hashes_of_file, parse_for, read_name
from storage.rows import all_boards, load_thread
from storage.search import quote_filter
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
    if exact := [each.id for each in all_boards(archive) if name == f"{each.supplier}/{each.name}"]:
        return exact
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
    except Ambiguous:  # its message lists posts, which may be hidden
        raise QueryError(f"thread:{name} fits more than one thread: add the site and the board.") from None
    except ValueError as error:
        raise QueryError(f"In thread:, {error}.") from None
    return [found.thread_id] if found else []


def _post_ids(archive: Archive, text: str) -> list[int]:
    """Every post that a number or a file's name fits, or the one that any other name means."""
    try:
        name = parse_for(archive, text)
        if isinstance(name, FileName):
            return [file.post_id for file in files_named(archive, name)]
        if isinstance(name, Number):
            names = full_names(archive, replace(name, prefers_thread=False))
        else:
            names = [read_name(archive, text)]
    except NotHeld:
        return []
    except Ambiguous:  # its message lists posts, which may be hidden
        raise QueryError("For all the posts that have a file, write hash: in place of post:.") from None
    except ValueError as error:
        raise QueryError(f"In post:, {error}.") from None
    found = [(each, names_post(name)) for name in names if (each := find_name(archive, name))]
    ids = (each.post_id if is_post else load_thread(archive, each.thread_id).opener_id for each, is_post in found)
    return [id for id in ids if id]


def query_for(archive: Archive, name: Name | PartialName) -> str | None:
    """Return the query that finds the posts which a name means, or None if it means none that is held."""
    if isinstance(name, TagURI) and name.kind == "file":
        return quote_filter("hash", name.name)
    if isinstance(name, FileHash):
        return f"hash:{name.hash}"
    if isinstance(name, FileName):
        files = files_named(archive, name)
        if hashes := dict.fromkeys(f"hash:{file.hash}" for file in files if file.hash):
            return " ".join(hashes)
        return quote_filter("post", f"{name.board or ''}/{name.stem}.bin") if files else None
    if isinstance(name, Number):
        if not (names := full_names(archive, name)):
            return None
        if name == Number(name.number):
            return f"post:{name.number}"
        return " ".join(quote_filter("post", str(each)) for each in names)
    return quote_filter("post", str(name)) if find_name(archive, name) else None


def _labelled_thread_ids(archive: Archive, label: str) -> list[int]:
    sql = "SELECT thread_id FROM thread_labels WHERE label = ?"
    return archive.column(sql, label) or archive.column(f"{sql} COLLATE NOCASE", label)


_FINDERS: dict[str, tuple[Callable[[Archive, str], Sequence[int | str]], str]] = {
    "board": (_board_ids, "Name one as in board:4chan/g, board:g or board:4chan/*."),
    "thread": (_thread_ids, "Name one as in thread:123 or thread:4chan/g/123."),
    "post": (_post_ids, "Name one as in post:123 or post:/g/123."),
    "label": (_labelled_thread_ids, 'Put a label with spaces in quotation marks, as in label:"old threads".'),
    "hash": (hashes_of_file, ""),
}
