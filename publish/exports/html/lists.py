"""A static site's list pages, each with what it shows, so that an unchanged one need not be rendered."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple, TypeVar

from publish.exports.html.changes import digest
from publish.pages import Page, Pages, periods, site
from publish.pages.catalog import quoting_comments
from publish.pages.periods import Period
from storage.federation import Labels
from storage.read import SelectedThreadLists
from storage.rows import Board

T = TypeVar("T")


class ListPart(NamedTuple):
    name: str
    sources: object  # its repr changes whenever the pages may
    pages: Callable[[], Iterator[Page]]
    shown: Callable[[], object] | None = None  # a closer and dearer test, for when the sources have changed


class ListParts:
    """`versions` and `headings` are those of the selected threads, by id."""

    def __init__(
        self, pages: Pages, lists: SelectedThreadLists, versions: Mapping[int, str], headings: Mapping[int, str | None]
    ) -> None:
        self._pages, self._lists, self._versions, self._headings = pages, lists, versions, headings

    def all(self, everything: str) -> Iterator[ListPart]:
        """`everything` changes with any thread, board or label."""
        pages, lists = self._pages, self._lists
        for board in lists.boards():
            yield from self._board(board)
        for month, _ in periods.with_posts(lists, periods.month_of):
            yield from self._month(month)
        if labels := [*(("", *own) for own in lists.labels(0, -1)), *lists.received_labels()]:
            yield ListPart("labels", everything, partial(_each_page, pages.labels))
        for authority, label, _ in labels:
            ids, matches = lists.labelled_threads(label, authority), Labels(lists.archive).matches(label)
            page = partial(pages.label, label, authority=authority)
            yield from self._catalog(f"label {authority} {label}", (matches, len(ids)), ids, page)
        yield ListPart("home", everything, partial(_each_page, pages.home))

    def _board(self, board: Board) -> Iterator[ListPart]:
        threads, months = self._lists.of_board(board), list(periods.months_of(self._lists, board))
        shared = board, months, threads.moved_away
        yield from self._catalog(
            f"board {board.id}", shared, threads.by_latest_reply(), partial(self._pages.board, board)
        )
        padded = [None, *(month for month, _ in months), None]
        for (month, total), earlier, later in zip(months, padded, padded[2:], strict=False):
            ids = threads.started_between(month.start, month.end)
            page = partial(self._pages.board_month, board, month)
            yield from self._catalog(f"board {board.id} {month.name}", (board, total, earlier, later), ids, page)

    def _catalog(
        self, name: str, shared: object, ids: Sequence[int], page: Callable[[int], Page | None]
    ) -> Iterator[ListPart]:
        for number, shown in _numbered(ids, site.THREADS_PER_PAGE):
            quoting = quoting_comments(shown, self._pages.links, self._pages.registry)
            inputs = shared, [self._versions.get(id) for id in shown], quoting
            yield ListPart(f"{name} page {number}", inputs, partial(_one_page, page, number))

    def _month(self, month: Period) -> Iterator[ListPart]:
        name, page = f"month {month.name}", partial(_one_page, self._pages.month, month)
        if not (days := self._pages.days_of(month)):
            yield ListPart(name, self._active(month), page, partial(self._shown, month, 1, site.POSTS_PER_MONTH_PAGE))
            return
        yield ListPart(name, (days, self._lists.boards()), page)
        for day, posts in days:
            sources, size = digest(self._active(day)), site.POSTS_PER_DAY_PAGE
            for number, _ in _numbered(range(posts), size):
                page = partial(_one_page, partial(self._pages.day, day), number)
                yield ListPart(f"day {day.name} page {number}", sources, page, partial(self._shown, day, number, size))

    def _active(self, period: Period) -> object:
        return [self._versions.get(id) for id in self._lists.active_threads(period.start, period.end)]

    def _shown(self, period: Period, number: int, size: int) -> object:
        keys = self._lists.post_keys(period.start, period.end)
        posts = tuple(keys[(number - 1) * size : number * size])
        headings = [self._headings.get(id) for id in sorted({post[2] for post in posts})]
        # A tuple of numbers has the same hash in every process, and takes a tenth of the time that its repr would.
        return hash(posts), headings, (len(keys) - 1) // size


def _numbered(items: Sequence[T], size: int) -> Iterator[tuple[int, Sequence[T]]]:
    return enumerate((items[start : start + size] for start in range(0, len(items) or 1, size)), 1)


def _one_page(page: Callable[[T], Page | None], argument: T) -> Iterator[Page]:
    return filter(None, [page(argument)])


def _each_page(numbered: Callable[[int], Page | None]) -> Iterator[Page]:
    for number in count(1):
        if page := numbered(number):
            yield page
        if not page or not page.continued:
            return
