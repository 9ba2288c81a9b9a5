"""Runs a search: newest posts first, a page at a time, within a deadline."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import NamedTuple

from chancore.names import board_named, parse_name
from storage.database import Archive, to_json
from storage.errors import QueryInterrupted, translating_errors
from storage.rows import all_boards
from storage.search.index import ID_BITS, ID_MASK, KEY, LAST_TIME, every_post
from storage.search.query import Criteria, Query, QueryError, Term, parse
from storage.search.words import OPENER, board_word, name_words, trip_word

FEW_POSTS = 500  # up to here it is quicker to ask the index about each post than to walk through its matches
STEPS_BETWEEN_CLOCK_READS = 1000
TOO_SLOW = "The search ran out of time, so older posts may match too. Add a rarer word, a board or dates."

_CURSOR = re.compile(r"([0-9]{1,10})\.([0-9]{1,10})")
_WITH_HASH = """p.id IN (
    WITH given AS (SELECT value FROM json_each(:{hashes}))
    SELECT post_id FROM files WHERE md5 IN given
    UNION SELECT post_id FROM files WHERE thumb_sha256 IN given
    UNION SELECT post_id FROM files WHERE sha256 IN (
        SELECT value FROM given UNION SELECT sha256 FROM blobs WHERE md5 IN given))"""


class Hit(NamedTuple):
    thread_id: int
    post_id: int


class Results(NamedTuple):
    hits: list[Hit]
    next: str | None = None  # pass it as `before` for the following page
    hint: str | None = None  # why the query was not run, or not to its end
    terms: tuple[Term, ...] = ()  # for `highlighted_pieces`


def run_query(archive: Archive, query: str, shown: str, limit: int, before: str | None, deadline: float) -> Results:
    """Do the work of `storage.read.search`. `shown` is the SQL condition that a post `p` must meet to be found."""
    rows: list[sqlite3.Row] = []
    hint, limit = None, max(limit, 1)
    try:
        parsed = parse(query.encode(errors="replace").decode())
        with _time_limit(archive, deadline):
            for row in _matches(archive, parsed, shown, _key_range(parsed, before), limit + 1):
                rows.append(row)  # one by one, so that the deadline leaves us those found so far
    except QueryError as error:
        return Results([], hint=str(error))
    except QueryInterrupted:
        hint = TOO_SLOW
    page = rows[:limit]
    more = page and (hint or len(rows) > limit)
    return Results(
        [Hit(row["thread_id"], row["key"] & ID_MASK) for row in page],
        f"{page[-1]['key'] >> ID_BITS}.{page[-1]['key'] & ID_MASK}" if more else None,
        hint,
        tuple(term for alternatives in parsed.wanted.terms for term in alternatives),
    )


@contextmanager
def _time_limit(archive: Archive, seconds: float) -> Iterator[None]:
    end = monotonic() + seconds
    archive.connection.set_progress_handler(lambda: monotonic() > end, STEPS_BETWEEN_CLOCK_READS)
    try:
        with translating_errors():
            yield
    finally:
        archive.connection.set_progress_handler(None, 0)


def _key_range(query: Query, before: str | None) -> tuple[int, int]:
    """The lowest and the highest key that may be given."""
    low = min(max(query.since or 0, 0), LAST_TIME) << ID_BITS
    high = (min(max(query.until, 0), LAST_TIME + 1) if query.until is not None else LAST_TIME + 1) << ID_BITS
    if before:
        if not (cursor := _CURSOR.fullmatch(before.strip())):
            raise QueryError("That is no place in a list of results: start again from the first page.")
        high = min(high, int(cursor[1]) << ID_BITS | int(cursor[2]) & ID_MASK)
    return low, high - 1


def _matches(archive: Archive, query: Query, shown: str, keys: tuple[int, int], limit: int) -> Iterator[sqlite3.Row]:
    """Scan the full-text index or, if a hash or `is:deleted` leaves few posts, test each against the index."""
    condition = " AND ".join([shown, *_conditions(query)])
    values = {
        "match": _expression(archive, query), "low": keys[0], "high": keys[1], "limit": min(limit, ID_MASK),
        "hashes": to_json(query.wanted.hashes), "unwanted_hashes": to_json(query.unwanted.hashes),
    }  # fmt: skip
    in_posts = f"""FROM posts p {"NOT INDEXED" if query.wanted.hashes else ""} WHERE {condition}
        AND p.time BETWEEN :low >> {ID_BITS} AND :high >> {ID_BITS} AND {KEY} <= :high"""
    run = archive.connection.execute
    if values["match"]:
        narrow = query.wanted.hashes or "deleted" in query.wanted.kinds
        if not narrow or run(f"SELECT 1 {in_posts} LIMIT 1 OFFSET {FEW_POSTS}", values).fetchone():
            return run(
                f"""SELECT s.rowid AS key, p.thread_id FROM search s CROSS JOIN posts p ON p.id = s.rowid & {ID_MASK}
                WHERE search MATCH :match AND s.rowid BETWEEN :low AND :high AND {condition}
                ORDER BY s.rowid DESC LIMIT :limit""",
                values,
            )
        in_posts += f" AND EXISTS (SELECT 1 FROM search WHERE search MATCH :match AND rowid = {KEY})"
    return run(f"SELECT {KEY} AS key, p.thread_id {in_posts} ORDER BY p.time DESC, p.id DESC LIMIT :limit", values)


def _conditions(query: Query) -> Iterator[str]:
    """Yield SQL conditions for the filters that the full-text index does not cover."""
    if "deleted" in query.wanted.kinds:
        yield "p.fate = 'deleted'"
    if "deleted" in query.unwanted.kinds:
        yield "p.fate IS NOT 'deleted'"
    if query.wanted.hashes:
        yield _WITH_HASH.format(hashes="hashes")
    if query.unwanted.hashes:
        yield f"NOT {_WITH_HASH.format(hashes='unwanted_hashes')}"


def _expression(archive: Archive, query: Query) -> str:
    """The query in FTS5's syntax. Folded words hold no punctuation, so nothing typed can become an operator."""
    wanted, unwanted = (
        [f"({' OR '.join(group)})" for group in _groups(archive, criteria) if group]
        for criteria in (query.wanted, query.unwanted)
    )
    if unwanted:
        return f"({' AND '.join(wanted) or every_post(archive)}) NOT ({' OR '.join(unwanted)})"
    return " AND ".join(wanted)


def _groups(archive: Archive, criteria: Criteria) -> Iterator[list[str]]:
    for alternatives in criteria.terms:
        yield [f'"{" ".join(term.words)}"{"*" if term.prefix else ""}' for term in alternatives]
    yield [board_word(id) for name in criteria.boards for id in _board_ids(archive, name)]
    yield [f'"{name_words(name)}"' for name in criteria.names]
    yield [trip_word(trip) for trip in criteria.trips]
    yield [OPENER] if "op" in criteria.kinds else []


def _board_ids(archive: Archive, name: str) -> list[int]:
    """Find the boards for a `board:` filter: any name of a board or a site, or `g` and `/g/` on any site."""
    with suppress(ValueError):  # the short forms are no names, since they leave the site out
        name = str(board_named(parse_name(name, archive.config.registry, archive.registry)) or name)
    supplier, _, board = name.strip("/").rpartition("/")
    held = [each for each in all_boards(archive) if supplier.lower() in ("", each.supplier)]
    ids = (
        [each.id for each in held if board in ("*", each.name)]
        or [each.id for each in held if board.casefold() == each.name.casefold()]
        or [each.id for each in held if not supplier and board.lower() == each.supplier]
    )
    if not ids:
        raise QueryError(f"This archive holds no board {name}. Name one as in board:4chan/g, board:g or board:4chan/*.")
    return ids
