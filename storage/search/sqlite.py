"""Finds the posts that meet a condition, in order of time, by the cheapest way that SQLite has.

There are three ways to list posts: from an ordinary index (a file's hash, a thread), from the full-text index, or all
of them by time. Whatever part of the condition the chosen way does not answer is tested on each post that it lists.
"""

from __future__ import annotations

import heapq
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from operator import attrgetter
from time import monotonic

from storage.database import Archive, to_json
from storage.errors import translating_errors
from storage.search.index import ID_BITS, ID_MASK, KEY, LAST_TIME, every_post, rule_of
from storage.search.index_queries import IndexQueries
from storage.search.query import And, Condition, Filter, Or, Term, joined, leaves, period_of, required_parts
from storage.search.results import Hit
from storage.search.row_conditions import RowConditions, Shown

FEW_POSTS = 10_000  # up to here it is quicker to test each post than to walk through the matches of a common word
MAX_BRANCHES = 16
# FTS5 reads every match of a prefix before it gives the first, which for this many takes about 40 ms.
COMMON_PREFIX_POSTS = 200_000
SAMPLED_RUNS, SAMPLED_RUN = 10, 50
STEPS_BETWEEN_CLOCK_READS = 1000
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


def common_prefixes(archive: Archive, condition: Condition, shown: Shown) -> set[Term]:
    """Return the prefixes that so many posts have, by a sample, that testing posts fills a page before FTS5 would."""
    prefixes = {leaf for leaf, _ in leaves(condition) if isinstance(leaf, Term) and leaf.prefix}
    if not prefixes or (posts := archive.value("SELECT coalesce(max(id), 0) FROM posts")) <= COMMON_PREFIX_POSTS:
        return set()
    sample = {posts - run * posts // SAMPLED_RUNS - at for run in range(SAMPLED_RUNS) for at in range(SAMPLED_RUN)}

    def share(term: Term) -> float:
        rows = RowConditions(archive, shown)
        sql = f"""SELECT avg({rows.sql(Term(term.words[-1:], True, term.field))}) FROM posts p
            WHERE p.id IN (SELECT value FROM json_each({rows.bind(to_json(list(sample)))}))"""
        return archive.connection.execute(sql, rows.values).fetchone()[0] or 0

    return {term for term in prefixes if share(term) * posts > COMMON_PREFIX_POSTS}


class Matcher:
    """Use it inside a snapshot. `avoided_prefixes` are tested on each post, and never asked of the index."""

    def __init__(self, archive: Archive, shown: Shown, avoided_prefixes: set[Term]) -> None:
        self._archive, self._shown = archive, shown
        self._index = IndexQueries(rule_of(archive), avoided_prefixes)

    def matches(self, condition: Condition, keys: range, oldest_first: bool) -> Generator[Hit]:
        """Yield the posts that may be shown, meet the condition, and have their key in `keys`."""
        with ExitStack() as stack:
            lists = [
                map(Hit._make, stack.enter_context(closing(self._archive.connection.execute(*select))))
                for select in (self._select(branch, keys, oldest_first) for branch in self._branches(condition))
            ]
            if len(lists) == 1:
                yield from lists[0]
            else:
                merged = heapq.merge(*lists, key=attrgetter("key"), reverse=not oldest_first)
                yield from (hit for hit, _ in groupby(merged))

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

    def _select(self, condition: Condition, keys: range, oldest_first: bool) -> tuple[str, dict[str, object]]:
        rows, parts = RowConditions(self._archive, self._shown), required_parts(condition)
        period, order = period_of(condition), "ASC" if oldest_first else "DESC"
        low = max(keys.start, min(period.since or 0, LAST_TIME) << ID_BITS)
        high = keys.stop - 1 if period.until is None else min(keys.stop, max(period.until, 1) << ID_BITS) - 1
        in_keys = f"BETWEEN {rows.bind(low)} AND {rows.bind(max(high, -1))}"

        listings = {part: select for part in parts if (select := rows.candidates(part))}
        sizes = {part: self._size(select, rows) for part, select in listings.items()}
        narrowest = min(sizes, key=lambda part: (sizes[part], part == _DELETED), default=None)
        if not narrowest or sizes[narrowest] > FEW_POSTS:
            expression, left = self._index.match_all(parts, "" if narrowest else every_post(self._archive))
            if expression:
                return (
                    f"""SELECT {_COLUMNS} FROM search s CROSS JOIN posts p ON p.id = s.rowid & {ID_MASK}
                    WHERE search MATCH {rows.bind(expression)} AND s.rowid {in_keys}
                        AND {" AND ".join([self._shown.post("p"), *map(rows.sql, left)])}
                    ORDER BY s.rowid {order}""",
                    rows.values,
                )
        if narrowest == _DELETED:
            source = "posts p INDEXED BY posts_deleted WHERE p.fate = 'deleted'"
        elif narrowest:
            source = f"posts p NOT INDEXED WHERE p.id IN ({listings[narrowest]})"
        else:
            source = "posts p INDEXED BY posts_by_time WHERE true"
        # A key holds a time outside the range of keys as the nearest one inside it.
        tests = [f"p.time >= {low >> ID_BITS}"] if low >> ID_BITS else []
        tests += [f"p.time <= {high >> ID_BITS}"] if high >> ID_BITS < LAST_TIME else []
        tests += [f"{KEY} {in_keys}", self._shown.post("p"), *(rows.sql(part) for part in parts if part != narrowest)]
        sql = f"SELECT {_COLUMNS} FROM {source} AND {' AND '.join(tests)} ORDER BY p.time {order}, p.id {order}"
        return sql, rows.values

    def _size(self, select: str, rows: RowConditions) -> int:
        """Count the rows of a SELECT, up to one more than `FEW_POSTS`."""
        sql = f"SELECT count(*) FROM ({select} LIMIT {FEW_POSTS + 1})"
        return int(self._archive.connection.execute(sql, rows.values).fetchone()[0])
