"""Searches the posts that may be shown. The search page, the command, exports, statistics and alerts all use this."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import groupby, islice
from time import monotonic
from typing import TypeVar

from storage.database import Archive
from storage.errors import QueryInterrupted
from storage.read.search_filters import resolved
from storage.read.visibility import Visibility
from storage.rows import Board, all_boards
from storage.search import Hit, Place, Query, QueryError, Results, Total, parse_query
from storage.search.index import ID_BITS, ID_MASK, rule_of
from storage.search.index_queries import IndexQueries
from storage.search.opensearch import ClusterMatcher, ClusterUnavailable, connect
from storage.search.query import (
    And,
    Condition,
    Filter,
    Not,
    Or,
    Period,
    Stored,
    Term,
    joined,
    period_of,
    required_parts,
)
from storage.search.results import key_of_cursor
from storage.search.row_conditions import Shown
from storage.search.sqlite import ALL_KEYS, Matcher, common_prefixes, time_limit

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_BATCH, LARGEST_BATCH = 200, 100_000
PREFIX_SCAN_SECONDS = 0.25  # then a common prefix has proved rare among these posts, and the index is asked after all
FELL_BACK = "The search cluster is unavailable or behind, so the archive's own index answered."
TOO_SLOW = "The search ran out of time, so more posts may match. Add a rarer word, a board or dates."


def search(
    archive: Archive, query: str, *, limit: int = 50, before: str | None = None, oldest_first: bool = False,
    deadline: float = 2.0,
) -> Results:  # fmt: skip
    """Return one page of hits. A query that can't be run raises nothing: it gives no hits and a hint."""
    try:
        found = PostSearch(archive, parse_query(query))
        return found.page(limit=limit, before=before, oldest_first=oldest_first, deadline=deadline)
    except QueryError as error:
        return Results([], hint=str(error), failed=True)


class PostSearch:
    """The posts that match a query, newest first. A post that is both captured and mirrored is found once.

    `stored` keeps to a range of post ids: see `last_stored_post`. A board, a thread or a label that the archive lacks
    raises QueryError or, without `must_hold`, matches nothing.
    """

    def __init__(
        self, archive: Archive, query: Query, *, stored: range | None = None, include_withheld: bool = False,
        must_hold: bool = True, use_cluster: bool = True,
    ) -> None:  # fmt: skip
        self.archive, self.query = archive, query
        self._stored, self._include_withheld = stored, include_withheld
        self._condition = resolved(archive, query.condition, must_hold)
        if stored is not None:
            self._condition = joined(And, [Stored(stored), self._condition])
        self.fell_back = False  # from OpenSearch to SQLite
        self._uses_cluster = use_cluster and bool(archive.config.search.opensearch)

    def plain_scope(self) -> tuple[list[int] | None, int | None, int | None] | None:
        """Return the board ids (None for all), `since` and `until` of a query that has no other condition."""
        boards = [part for part in required_parts(self._condition) if not isinstance(part, Period)]
        either = [each for part in boards for each in (part.parts if isinstance(part, Or) else (part,))]
        filters = [each for each in either if isinstance(each, Filter) and each.key == "board"]
        if len(boards) > 1 or filters != either:
            return None
        period = period_of(self._condition)
        return [int(id) for each in filters for id in each.resolved] if boards else None, period.since, period.until

    def page(
        self, *, limit: int = 50, before: str | None = None, offset: int = 0, oldest_first: bool = False,
        deadline: float = 2.0,
    ) -> Results:  # fmt: skip
        """`before` is the `next` of the page before, in either order. Past the deadline, it keeps what it has found."""
        limit, keys = max(limit, 1), _after(key_of_cursor(before), ALL_KEYS, oldest_first) if before else ALL_KEYS
        found: list[Hit] = []
        hints, failed = self.query.hints, False
        try:
            self._fill(found, offset + limit + 1, self._condition, keys, oldest_first, self._end_in(deadline))
        except QueryInterrupted:
            hints, failed = (TOO_SLOW, *hints), True
        hints += (FELL_BACK,) if self.fell_back else ()
        hits = found[offset : offset + limit]
        has_more = hits and (failed or len(found) > offset + limit)
        return Results(hits, hits[-1].cursor if has_more else None, " ".join(hints) or None, self.query.terms, failed)

    def hits(self, *, oldest_first: bool = False, seconds: float | None = None) -> Iterator[Hit]:
        """Yield every hit. They are read in batches, so a slow caller never holds the write-ahead log back.

        Raises QueryInterrupted when `seconds` have passed, after yielding what was found until then.
        """
        return self._stream(self._condition, ALL_KEYS, oldest_first, None if seconds is None else self._end_in(seconds))

    def count(self, seconds: float | None = None) -> Total:
        return self._count(ALL_KEYS, None if seconds is None else self._end_in(seconds))

    def place(self, page: Sequence[Hit], page_size: int, oldest_first: bool, is_first: bool, seconds: float) -> Place:
        """Count the hits for `seconds` at most, and find a page among them."""
        end = self._end_in(seconds)
        if not page:
            return Place(self._count(ALL_KEYS, end))

        def cursor_back(keys: range, hits: int) -> str | None:
            """Return the cursor after which the last `hits` of these keys come."""
            found: list[Hit] = []
            with suppress(QueryInterrupted):
                self._fill(found, hits + 1, self._condition, keys, not oldest_first, end + seconds / 4)
            return found[hits].cursor if len(found) > hits else None

        earlier = _after(page[0].key, ALL_KEYS, not oldest_first)
        previous = None if is_first else cursor_back(earlier, page_size)
        passed = Total(0, True) if is_first else self._count(earlier, end)
        to_come = self._count(_after(page[-1].key, ALL_KEYS, oldest_first), end)
        total = Total(passed.count + len(page) + to_come.count, passed.is_exact and to_come.is_exact)
        has_last = to_come.is_exact and to_come.count > page_size
        last = cursor_back(ALL_KEYS, (to_come.count - 1) % page_size + 1) if has_last else None
        return Place(total, passed.count if passed.is_exact else None, previous, last)

    def _stream(self, condition: Condition, keys: range, oldest_first: bool, end: float | None) -> Iterator[Hit]:
        size = FIRST_BATCH if end is None else LARGEST_BATCH
        while True:
            batch: list[Hit] = []
            try:
                self._fill(batch, size, condition, keys, oldest_first, end)
            except QueryInterrupted:
                yield from batch
                raise
            yield from batch
            if len(batch) < size:
                return
            size, keys = min(size * 25, LARGEST_BATCH), _after(batch[-1].key, keys, oldest_first)

    def _count(self, keys: range, end: float | None) -> Total:
        """Count in the index where it can tell alone, but read the posts of copied boards to tell copies apart."""
        copied = Filter("board", "", tuple(self._copied_boards))
        counts: list[int] = []

        def count_in_index(matcher: Matcher) -> bool:
            counts.clear()
            parts = matcher.quick_count(joined(And, [self._condition, Not(copied)]), keys)
            counts.extend(parts or ())
            return parts is not None

        try:
            with self.archive.snapshot():
                index_end = None if end is None else end - (end - monotonic()) / 4
                common = self._common_prefixes(self._condition, end - monotonic()) if end else set()
                is_counted = self._run(count_in_index, common, index_end)
        except QueryInterrupted:
            if counts:
                return Total(sum(counts), is_exact=False)
            is_counted = False  # a prefix that the sample missed: the rest of the time goes to reading posts
        with suppress(QueryInterrupted):
            if not is_counted or self._copied_boards:
                rest = joined(And, [self._condition, copied]) if is_counted else self._condition
                counts.append(0)
                for _ in self._stream(rest, keys, False, end):
                    counts[-1] += 1
            return Total(sum(counts), is_exact=True)
        return Total(sum(counts), is_exact=False)

    def _fill(
        self, found: list[Hit], size: int, condition: Condition, keys: range, oldest_first: bool, end: float | None
    ) -> None:
        """Append hits one by one until there are `size`, so that running out of time leaves those found so far."""

        def read(matcher: Matcher) -> None:
            rest = _after(found[-1].key, keys, oldest_first) if found else keys
            with closing(self._matches(matcher, condition, rest, oldest_first)) as hits:
                found.extend(islice(hits, size - len(found)))

        with self.archive.snapshot():
            if end and (common := self._common_prefixes(condition)):
                try:
                    self._run(read, common, min(end, monotonic() + PREFIX_SCAN_SECONDS))
                    return
                except QueryInterrupted:
                    if monotonic() > end:
                        raise
            self._run(read, set(), end)

    def _common_prefixes(self, condition: Condition, seconds: float = 0) -> set[Term]:
        return set() if self._uses_cluster else common_prefixes(self.archive, condition, self._shown(), seconds)

    def _run(self, work: Callable[[Matcher], T], avoided_prefixes: set[Term], end: float | None) -> T:
        """Run `work` on the cluster, if there is one. If that fails, even midway, run it again on SQLite."""
        shown, index = self._shown(), IndexQueries(rule_of(self.archive), avoided_prefixes)
        with time_limit(self.archive, end):
            if self._uses_cluster:
                try:
                    return work(ClusterMatcher(self.archive, shown, end))
                except ClusterUnavailable as error:
                    self._fall_back(error)
            return work(Matcher(self.archive, shown, index))

    def _end_in(self, seconds: float) -> float:
        if self._uses_cluster:
            with suppress(ClusterUnavailable):  # loading the client is slow, and no part of a deadline
                connect(self.archive.config.search)
        return monotonic() + seconds

    def _fall_back(self, error: ClusterUnavailable) -> None:
        self.fell_back, self._uses_cluster = True, False
        # Alerts search new posts every few seconds, in a process that reports the outage once.
        level = logging.WARNING if self._stored is None else logging.DEBUG
        log.log(level, "OpenSearch cannot be used, so SQLite answers this search: %s", error)

    def _shown(self) -> Shown:
        visibility = Visibility(self.archive, self._include_withheld)
        return Shown(visibility.post, visibility.file, visibility.withheld_post_ids(), visibility.hidden_board_ids)

    def _matches(self, matcher: Matcher, condition: Condition, keys: range, oldest_first: bool) -> Generator[Hit]:
        if not self._copied_boards:
            yield from matcher.matches(condition, keys, oldest_first)
            return
        # Copies of one post have the same time, so whole seconds are read to tell them apart.
        seconds = range(keys.start & ~ID_MASK, ((keys.stop - 1) | ID_MASK) + 1)
        with closing(matcher.matches(condition, seconds, oldest_first)) as hits:
            yield from (hit for hit in self._without_copies(hits) if hit.key in keys)

    @cached_property
    def _copied_boards(self) -> dict[int, Board]:
        """The boards that are held under more than one authority, by id."""
        boards = all_boards(self.archive)
        copies = Counter((board.supplier, board.name) for board in boards)
        return {board.id: board for board in boards if copies[board.supplier, board.name] > 1}

    def _without_copies(self, hits: Iterable[Hit]) -> Iterator[Hit]:
        for _, same_second in groupby(hits, lambda hit: hit.key >> ID_BITS):
            found = list(same_second)
            ids = {hit.post_id for hit in found}
            may_repeat = len(found) > 1 or self._stored is not None
            yield from (hit for hit in found if not (may_repeat and self._is_repeat(hit, ids)))

    def _is_repeat(self, hit: Hit, found_ids: set[int]) -> bool:
        """Whether another copy stands for the post: one that was found too (ours first), or was stored earlier."""
        if not (board := self._copied_boards.get(hit.board_id)):
            return False
        copies = self.archive.all(
            """SELECT copy.id, b.authority FROM posts p CROSS JOIN boards b CROSS JOIN posts copy
            WHERE p.id = ? AND (b.supplier, b.name) = (?, ?) AND (copy.first_board_id, copy.first_number,
                copy.sub_number, copy.time) = (b.id, p.first_number, p.sub_number, p.time)""",
            *(hit.post_id, board.supplier, board.name),
        )
        first_stored = self._stored.start if self._stored else 0
        return any(id < first_stored or (id in found_ids and authority < board.authority) for id, authority in copies)


def _after(key: int, keys: range, oldest_first: bool) -> range:
    return range(key + 1, keys.stop) if oldest_first else range(keys.start, key)
