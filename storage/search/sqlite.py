"""Finds the posts that meet a condition, in order of time, by the cheapest way that SQLite has.

There are three ways to list posts: from an ordinary index (a file's hash, a thread), from the full-text index, or all
of them by time. Whatever part of the condition the chosen way does not answer is tested on each post that it lists.
"""

from __future__ import annotations

import heapq
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from operator import attrgetter
from time import monotonic

from storage.database import Archive, to_json
from storage.errors import translating_errors
from storage.search.index import ID_BITS, ID_MASK, KEY, LAST_TIME
from storage.search.index_queries import IndexQueries, on_boards
from storage.search.newest_first import keys_newest_first
from storage.search.query import (
    And,
    Condition,
    Filter,
    Not,
    Or,
    Period,
    Term,
    joined,
    leaves,
    period_of,
    required_parts,
)
from storage.search.results import Hit
from storage.search.row_conditions import RowConditions, Shown

FEW_POSTS = 10_000  # up to here it is quicker to test each post than to walk through the matches of a common word
MAX_BRANCHES = 16
# FTS5 reads every match of a prefix before it gives the first, which for this many takes about 40 ms.
COMMON_PREFIX_POSTS = 200_000
PREFIX_POSTS_A_SECOND = 2_000_000  # that it reads and then counts
SAMPLED_RUNS, SAMPLED_RUN = 10, 50
STEPS_BETWEEN_CLOCK_READS = 1000
COUNTED_AT_ONCE, READ_AT_ONCE = 100, 200
ALL_KEYS = range((LAST_TIME + 1) << ID_BITS)

_COLUMNS = "p.thread_id, p.id, p.time, p.first_board_id"
_DELETED = Filter("is", "deleted")


@contextmanager
def time_limit(archive: Archive, end: float | None) -> Iterator[None]:
    """Raise QueryInterrupted in a query that is still running at `end`, by the monotonic clock."""
    if end is not None:
        archive.connection.set_progress_handler(lambda: monotonic() > end, STEPS_BETWEEN_CLOCK_READS)
    try:
        with translating_errors():
            yield
    finally:
        archive.connection.set_progress_handler(None, 0)


def common_prefixes(archive: Archive, condition: Condition, shown: Shown, seconds: float = 0) -> set[Term]:
    """Return the prefixes that so many posts have, by a sample, that testing posts fills a page before FTS5 would.

    With `seconds`, return only those that FTS5 can't count in that time.
    """
    most = max(COMMON_PREFIX_POSTS, seconds * PREFIX_POSTS_A_SECOND)
    prefixes = {leaf for leaf, _ in leaves(condition) if isinstance(leaf, Term) and leaf.prefix}
    if not prefixes or (posts := archive.value("SELECT coalesce(max(id), 0) FROM posts")) <= most:
        return set()
    sample = {posts - run * posts // SAMPLED_RUNS - at for run in range(SAMPLED_RUNS) for at in range(SAMPLED_RUN)}

    def share(term: Term) -> float:
        rows = RowConditions(archive, shown)
        sql = f"""SELECT avg({rows.sql(Term(term.words[-1:], True, term.field))}) FROM posts p
            WHERE p.id IN (SELECT value FROM json_each({rows.bind(to_json(list(sample)))}))"""
        return archive.connection.execute(sql, rows.values).fetchone()[0] or 0

    return {term for term in prefixes if share(term) * posts > most}


class Matcher:
    """Use it inside a snapshot. Another back end overrides the methods that list and count by an index."""

    def __init__(self, archive: Archive, shown: Shown, index: IndexQueries) -> None:
        self._archive, self._shown, self._index = archive, shown, index

    def matches(self, condition: Condition, keys: range, oldest_first: bool) -> Generator[Hit]:
        """Yield the posts that may be shown, meet the condition, and have their key in `keys`."""
        lists = [self._listed(branch, _within(keys, branch), oldest_first) for branch in self._branches(condition)]
        return merged(lists, oldest_first)

    def quick_count(self, condition: Condition, keys: range) -> Iterator[int] | None:
        """Count the matches without reading them, as numbers to add up. None unless the index can tell them alone."""
        parts = [part for part in required_parts(condition) if not _is_range_of_keys(part)]
        words, left = self._index.match_all([*parts, Not(_board_filter(self._shown.hidden_boards))], self._every_post())
        return self._counted_by_index(words, condition, _within(keys, condition)) if words and not left else None

    def _branches(self, condition: Condition) -> list[Condition]:
        """Split a condition such as `fox OR hash:…`, whose alternatives need different indexes, into one for each."""
        parts = required_parts(condition)
        for either in parts:
            if isinstance(either, Or) and not self._index.match(either) and self._has_index(either):
                by_words = [part for part in either.parts if self._index.match(part)]
                choices = [part for part in either.parts if part not in by_words]
                choices += [joined(Or, by_words)] if by_words else []
                if len(choices) <= MAX_BRANCHES:
                    return [joined(And, [choice, *(part for part in parts if part != either)]) for choice in choices]
        return [condition]

    def _has_index(self, condition: Condition) -> bool:
        if isinstance(condition, Or):
            return all(map(self._has_index, condition.parts))
        rows = RowConditions(self._archive, self._shown)
        return bool(self._index.match(condition) or any(map(rows.candidates, required_parts(condition))))

    def _listed(self, condition: Condition, keys: range, oldest_first: bool) -> Generator[Hit]:
        rows, parts = RowConditions(self._archive, self._shown), required_parts(condition)
        listings = {part: select for part in parts if (select := rows.candidates(part))}
        sizes = {part: self._size(select, rows) for part, select in listings.items()}
        narrowest = min(sizes, key=lambda part: (sizes[part], part == _DELETED), default=None)
        if not narrowest or sizes[narrowest] > FEW_POSTS:
            words, left = self._index.match_all(parts, None if narrowest else self._every_post())
            if words:
                return self._listed_by_index(words, left, condition, keys, oldest_first)
        if not narrowest:
            return self._tested("posts p INDEXED BY posts_by_time WHERE true", rows, parts, keys, oldest_first)
        return self._listed_among(narrowest, [part for part in parts if part != narrowest], keys, oldest_first)

    def _listed_among(
        self, listed: Condition, parts: Sequence[Condition], keys: range, oldest_first: bool
    ) -> Generator[Hit]:
        """`listed` is a condition whose posts an ordinary index lists."""
        rows = RowConditions(self._archive, self._shown)
        if listed == _DELETED:
            source = "posts p INDEXED BY posts_deleted WHERE p.fate = 'deleted'"
        else:
            source = f"posts p NOT INDEXED WHERE p.id IN ({rows.candidates(listed)})"
        return self._tested(source, rows, parts, keys, oldest_first)

    def _tested(
        self, source: str, rows: RowConditions, parts: Sequence[Condition], keys: range, oldest_first: bool
    ) -> Generator[Hit]:
        """Test each post that `source` lists. It is the SQL of a table `p` and the start of a WHERE clause."""
        first, last, order = keys.start >> ID_BITS, (keys.stop - 1) >> ID_BITS, "ASC" if oldest_first else "DESC"
        # A key holds a time that is outside its range as the nearest one inside.
        tests = [f"p.time >= {rows.bind(first)}"] if first else []
        tests += [f"p.time <= {rows.bind(last)}"] if last < LAST_TIME else []
        tests += [f"{KEY} {_between(keys, rows)}", self._shown.post("p"), *map(rows.sql, parts)]
        return self._hits(f"{source} AND {' AND '.join(tests)} ORDER BY p.time {order}, p.id {order}", rows)

    def _listed_by_index(
        self, words: Condition, left: Sequence[Condition], whole: Condition, keys: range, oldest_first: bool
    ) -> Generator[Hit]:
        """`words` and `left` together are the `whole` condition."""
        # FTS5 would read all the matches of a prefix again for each range.
        if not oldest_first and not any(isinstance(leaf, Term) and leaf.prefix for leaf, _ in leaves(words)):
            batches = keys_newest_first(self._archive, _in_fts5(words), keys)
            return (hit for batch in batches for hit in self._with_keys(batch, left, oldest_first))
        rows = RowConditions(self._archive, self._shown)
        return self._hits(
            f"""search s CROSS JOIN posts p ON p.id = s.rowid & {ID_MASK}
            WHERE search MATCH {rows.bind(_in_fts5(words))} AND s.rowid {_between(keys, rows)}
                AND {" AND ".join([self._shown.post("p"), *map(rows.sql, left)])}
            ORDER BY s.rowid {"ASC" if oldest_first else "DESC"}""",
            rows,
        )

    def _with_keys(self, found: list[int], parts: Sequence[Condition], oldest_first: bool) -> Generator[Hit]:
        """Test the posts that an index has found, a few at a time, so that few are read after a page is full."""
        if _DELETED in parts:  # their small index rules out most posts without reading them
            found = self._archive.column(
                f"""SELECT value FROM json_each(?) WHERE value >> {ID_BITS} IN (0, {LAST_TIME}) OR EXISTS (
                    SELECT 1 FROM posts INDEXED BY posts_deleted
                    WHERE fate = 'deleted' AND time = value >> {ID_BITS} AND posts.id = value & {ID_MASK})""",
                to_json(found),
            )
        for at in range(0, len(found), READ_AT_ONCE):
            ids = [key & ID_MASK for key in found[at : at + READ_AT_ONCE]]
            yield from self._among(ids, parts, ALL_KEYS, oldest_first)

    def _among(self, ids: list[int], parts: Sequence[Condition], keys: range, oldest_first: bool) -> Generator[Hit]:
        rows = RowConditions(self._archive, self._shown)
        source = f"posts p NOT INDEXED WHERE p.id IN (SELECT value FROM json_each({rows.bind(to_json(ids))}))"
        return self._tested(source, rows, parts, keys, oldest_first)

    def _counted_by_index(self, words: Condition, whole: Condition, keys: range) -> Iterator[int]:
        rows, withheld = RowConditions(self._archive, self._shown), self._shown.withheld_posts
        sql = f"SELECT 1 FROM search WHERE search MATCH {rows.bind(_in_fts5(words))} AND rowid {_between(keys, rows)}"
        with closing(self._archive.connection.cursor()) as cursor:
            cursor.row_factory = None
            cursor.execute(f"{sql} AND rowid & {ID_MASK} NOT IN ({withheld})" if withheld else sql, rows.values)
            while batch := cursor.fetchmany(COUNTED_AT_ONCE):
                yield len(batch)

    def _hits(self, source: str, rows: RowConditions) -> Generator[Hit]:
        with closing(self._archive.connection.execute(f"SELECT {_COLUMNS} FROM {source}", rows.values)) as cursor:
            yield from map(Hit._make, cursor)

    def _every_post(self) -> Condition:
        return on_boards(self._archive.column("SELECT id FROM boards"))

    def _size(self, select: str, rows: RowConditions) -> int:
        """Count the rows of a SELECT, up to one more than `FEW_POSTS`."""
        sql = f"SELECT count(*) FROM ({select} LIMIT {FEW_POSTS + 1})"
        return int(self._archive.connection.execute(sql, rows.values).fetchone()[0])


def merged(lists: Sequence[Generator[Hit]], oldest_first: bool) -> Generator[Hit]:
    """Join ordered lists into one that has each post once. Closing it closes them."""
    with ExitStack() as stack:
        for hits in lists:
            stack.enter_context(closing(hits))
        if len(lists) == 1:
            yield from lists[0]
        else:
            yield from (hit for hit, _ in groupby(heapq.merge(*lists, key=attrgetter("key"), reverse=not oldest_first)))


def _board_filter(board_ids: Sequence[int]) -> Filter:
    return Filter("board", "", tuple(board_ids))


def _within(keys: range, condition: Condition) -> range:
    period = period_of(condition)
    start = max(keys.start, min(period.since or 0, LAST_TIME) << ID_BITS)
    return range(start, keys.stop if period.until is None else min(keys.stop, max(period.until, 1) << ID_BITS))


def _is_range_of_keys(part: Condition) -> bool:
    return isinstance(part, Period) and all(0 < at <= LAST_TIME for at in (part.since, part.until) if at is not None)


def _between(keys: range, rows: RowConditions) -> str:
    return f"BETWEEN {rows.bind(keys.start)} AND {rows.bind(keys.stop - 1)}" if keys else "BETWEEN 1 AND 0"


def _in_fts5(words: Condition) -> str:
    """Folded words hold no punctuation, so nothing typed can become an operator."""
    match words:
        case Term(phrase, prefix):
            return f'"{" ".join(phrase)}"{"*" if prefix else ""}'
        case Or(parts):
            return f"({' OR '.join(map(_in_fts5, parts))})"
        case And(parts):
            wanted = " AND ".join(_in_fts5(part) for part in parts if not isinstance(part, Not))
            unwanted = " OR ".join(_in_fts5(part.part) for part in parts if isinstance(part, Not))
            return f"(({wanted}) NOT ({unwanted}))" if unwanted else f"({wanted})"
    raise AssertionError(words)
