"""Searches the posts that may be shown. The search page, the command, exports, statistics and alerts all use this."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import groupby, islice
from time import monotonic

from storage.database import Archive
from storage.errors import QueryInterrupted
from storage.read.search_filters import resolved
from storage.read.visibility import Visibility
from storage.rows import Board, all_boards
from storage.search import Hit, Place, Query, QueryError, Results, Total, parse_query
from storage.search.index import ID_BITS, ID_MASK
from storage.search.query import And, Filter, Or, Period, Stored, Term, joined, period_of, required_parts
from storage.search.results import key_of_cursor
from storage.search.row_conditions import Shown
from storage.search.sqlite import ALL_KEYS, Matcher, common_prefixes, time_limit

FIRST_BATCH, LARGEST_BATCH = 200, 100_000
PREFIX_SCAN_SECONDS = 0.25  # then a common prefix has proved rare among these posts, and the index is asked after all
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
        must_hold: bool = True,
    ) -> None:  # fmt: skip
        self.archive, self.query = archive, query
        self._stored, self._include_withheld = stored, include_withheld
        self._condition = resolved(archive, query.condition, must_hold)

    def plain_scope(self) -> tuple[list[int] | None, int | None, int | None] | None:
        """Return the board ids (None for all), `since` and `until` of a query that has no other condition."""
        boards = [part for part in required_parts(self._condition) if not isinstance(part, Period)]
        either = [each for part in boards for each in (part.parts if isinstance(part, Or) else (part,))]
        filters = [each for each in either if isinstance(each, Filter) and each.key == "board"]
        if len(boards) > 1 or filters != either or self._stored is not None:
            return None
        period = period_of(self._condition)
        return [int(id) for each in filters for id in each.resolved] if boards else None, period.since, period.until

    def page(
        self, *, limit: int = 50, before: str | None = None, offset: int = 0, oldest_first: bool = False,
        deadline: float = 2.0,
    ) -> Results:  # fmt: skip
        """`before` is the `next` of the page before, in either order. Past the deadline, it keeps what it has found."""
        limit, after = max(limit, 1), key_of_cursor(before) if before else None
        found: list[Hit] = []
        hints, failed = self.query.hints, False
        try:
            self._fill(found, offset + limit + 1, after, oldest_first, monotonic() + deadline)
        except QueryInterrupted:
            hints, failed = (TOO_SLOW, *hints), True
        hits = found[offset : offset + limit]
        has_more = hits and (failed or len(found) > offset + limit)
        return Results(hits, hits[-1].cursor if has_more else None, " ".join(hints) or None, self.query.terms, failed)

    def hits(self, *, oldest_first: bool = False, seconds: float | None = None) -> Iterator[Hit]:
        """Yield every hit. They are read in batches, so a slow caller never holds the write-ahead log back.

        Raises QueryInterrupted when `seconds` have passed, after yielding what was found until then.
        """
        end = None if seconds is None else monotonic() + seconds
        size, after = FIRST_BATCH if end is None else LARGEST_BATCH, None
        while True:
            batch: list[Hit] = []
            try:
                self._fill(batch, size, after, oldest_first, end)
            except QueryInterrupted:
                yield from batch
                raise
            yield from batch
            if len(batch) < size:
                return
            size, after = min(size * 25, LARGEST_BATCH), batch[-1].key

    def count(self, seconds: float | None = None) -> Total:
        count = 0
        with suppress(QueryInterrupted):
            for _ in self.hits(seconds=seconds):
                count += 1
            return Total(count, is_exact=True)
        return Total(count, is_exact=False)

    def place(self, page: Sequence[Hit], page_size: int, oldest_first: bool, seconds: float) -> Place:
        """Count the hits for `seconds` at most, and find a page among them."""
        hits: list[Hit] = []
        is_exact = False
        with suppress(QueryInterrupted):
            hits.extend(self.hits(oldest_first=oldest_first, seconds=seconds))
            is_exact = True
        if not page or page[0] not in hits:
            return Place(Total(len(hits) + len(page), is_exact))
        passed = hits.index(page[0])
        before_last = passed + (len(hits) - passed - 1) // page_size * page_size
        return Place(
            Total(max(len(hits), passed + len(page)), is_exact),
            passed,
            hits[passed - page_size - 1].cursor if passed > page_size else None,
            hits[before_last - 1].cursor if is_exact and before_last > passed + page_size else None,
        )

    def _fill(self, found: list[Hit], size: int, after: int | None, oldest_first: bool, end: float | None) -> None:
        """Append hits one by one until there are `size`, so that running out of time leaves those found so far."""

        def read(avoided_prefixes: set[Term], end: float | None) -> None:
            matcher = Matcher(self.archive, shown, avoided_prefixes)
            hits = self._matches(matcher, found[-1].key if found else after, oldest_first)
            with time_limit(self.archive, end), closing(hits):
                found.extend(islice(hits, size - len(found)))

        with self.archive.snapshot():
            visibility = Visibility(self.archive, self._include_withheld)
            shown = Shown(visibility.post, visibility.file)
            if end is not None and (common := common_prefixes(self.archive, self._condition, shown)):
                try:
                    read(common, min(end, monotonic() + PREFIX_SCAN_SECONDS))
                    return
                except QueryInterrupted:
                    if monotonic() > end:
                        raise
            read(set(), end)

    def _matches(self, matcher: Matcher, after: int | None, oldest_first: bool) -> Generator[Hit]:
        condition = self._condition if self._stored is None else joined(And, [Stored(self._stored), self._condition])
        wanted = keys = ALL_KEYS
        if after is not None:
            wanted = range(after + 1, ALL_KEYS.stop) if oldest_first else range(after)
            # Copies of one post have the same time, so the cursor's whole second is read again to tell them apart.
            keys = range(after & ~ID_MASK, ALL_KEYS.stop) if oldest_first else range((after | ID_MASK) + 1)
        with closing(matcher.matches(condition, keys if self._copied_boards else wanted, oldest_first)) as hits:
            if self._copied_boards:
                yield from (hit for hit in self._without_copies(hits) if hit.key in wanted)
            else:
                yield from hits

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
