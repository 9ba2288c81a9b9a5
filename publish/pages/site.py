"""Every kind of page, by what it shows. A method gives None where there is no such page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, get_args

from chancore import Registry, State, TagURI
from publish.pages import charts, paths, periods
from publish.pages.catalog import Tile, tiles
from publish.pages.links import Link, Links, TagLink, site_link
from publish.pages.periods import Period
from publish.pages.plain_thread import plain_thread_page
from publish.pages.render import Page, render
from publish.pages.threads import ThreadPages
from publish.pages.titles import title_of
from storage.federation import Labels
from storage.maintenance import BoardHealth
from storage.read import ListedPost, ThreadSummary
from storage.rows import Board

LISTED_STATES = tuple(state for state in get_args(State) if state != "removed")
BOARDS_PER_PAGE = 60
THREADS_PER_PAGE = 60
LABELS_PER_PAGE = 300
POSTS_PER_MONTH_PAGE = 20_000  # a month with more leads to day pages
POSTS_PER_DAY_PAGE = 5000


class Pages:
    def __init__(self, links: Links) -> None:
        self.links, self.lists, self.archive = links, links.lists, links.lists.archive
        self.reader = self.lists.reader

    @cached_property
    def registry(self) -> Registry:
        return self.archive.registry

    def of_thread(self, thread_id: int, around: int | None = None) -> ThreadPages | None:
        """With the id of a post as `around`, read only as much of the thread as that post's page needs."""
        with self.archive.snapshot():
            if not (summaries := self.lists.summaries([thread_id])):
                return None
            only = self.lists.around(summaries[0], around) if around else None
            record = self.reader.thread(thread_id, only)
        return ThreadPages(summaries[0], record, self.links, self.registry) if record else None

    def merge_target(self, summary: ThreadSummary) -> ThreadSummary | None:
        """Return the thread that this one was wholly merged into, to which its pages redirect."""
        merged_into = (
            self.lists.merged_into(summary.id) if summary.state == "merged" and not summary.post_count else None
        )
        if not merged_into or not self.lists.includes_thread(merged_into):
            return None
        return next(iter(self.lists.summaries([merged_into])), None)

    def thread(self, thread_id: int) -> Page | None:
        return next(map(self.summarised_thread, self.lists.summaries([thread_id])), None)

    def summarised_thread(self, summary: ThreadSummary) -> Page | None:
        if self.links.served and (page := plain_thread_page(summary, self.links, self.registry)):
            return page
        thread = self.of_thread(summary.id)
        return thread.in_time_order() if thread else None

    def post(self, thread_id: int, post_id: int | None) -> Page | None:
        thread, named = self.of_thread(thread_id, post_id), self.reader.post_names(post_id)
        return thread.post(named.message_id) if thread and named else None

    def home(self, number: int = 1, health: Mapping[int, BoardHealth] | None = None) -> Page | None:
        """`health` tells how much of each board's posts and files was caught, by the board's id."""
        every = self.lists.boards()
        shown = every[(number - 1) * BOARDS_PER_PAGE : number * BOARDS_PER_PAGE]
        if number > 1 and not shown:
            return None
        months = list(periods.with_posts(self.lists, periods.month_of))
        return self._list(
            "home.html",
            paths.HOME,
            number,
            last=_page_count(len(every), BOARDS_PER_PAGE),
            board_count=len(every),
            post_count=sum(count for _, count in months),
            boards=[(b, sum(self.lists.count_by_state(b).values()), charts.activity(self.lists, b)) for b in shown],
            health=health or {},
            months=months[::-1],
            site_name=lambda board: self.sources([board])[0].text,
            has_labels=bool(self.lists.labels(0, 1) or self.lists.received_labels()),
            sources=self.sources(shown),
        )

    def board(self, board: Board, number: int = 1, state: str | None = None) -> Page | None:
        states, threads = self.lists.count_by_state(board), self.lists.of_board(board)
        total = sum(count for found, count in states.items() if state in (None, found))
        total += 0 if state else len(threads.moved_away)
        if number > (last := _page_count(total, THREADS_PER_PAGE)):
            return None
        offset = (number - 1) * THREADS_PER_PAGE
        if state:
            ids = [summary.id for summary in self.lists.catalog(board, state, offset, THREADS_PER_PAGE)]
        else:
            ids = threads.by_latest_reply(offset, THREADS_PER_PAGE, total)
        return self._list(
            "board.html",
            paths.board(board),
            number,
            last,
            board=board,
            state=state,
            states=states,
            listed_states=LISTED_STATES,
            moved_away=len(threads.moved_away),
            calendar=charts.calendar(periods.months_of(self.lists, board)) if number == 1 else {},
            items=self._tiles(ids, paths.board(board)),
            tag=self._tag(board.authority, "board", f"{board.supplier}/{board.name}"),
            source=self._source(board),
        )

    def board_month(self, board: Board, month: Period, number: int = 1) -> Page | None:
        threads, index = self.lists.of_board(board), paths.board_month(board, month.name)
        if not (
            ids := threads.started_between(month.start, month.end, (number - 1) * THREADS_PER_PAGE, THREADS_PER_PAGE)
        ):
            return None
        total = threads.count_between(month.start, month.end)
        earlier, later = threads.last_start_before(month.start), threads.first_start_from(month.end)
        return self._list(
            "board_month.html",
            index,
            number,
            _page_count(total, THREADS_PER_PAGE),
            board=board,
            month=month,
            total=total,
            earlier=None if earlier is None else periods.month_of(earlier),
            later=None if later is None else periods.month_of(later),
            items=self._tiles(ids, index),
            tag=self._tag(board.authority, "board", f"{board.supplier}/{board.name}"),
            source=self._source(board),
        )

    def labels(self, number: int = 1) -> Page | None:
        every = [*(("", name, count) for name, count in self.lists.labels(0, -1)), *self.lists.received_labels()]
        if number > (last := _page_count(len(every), LABELS_PER_PAGE)):
            return None
        return self._list(
            "labels.html",
            paths.LABELS,
            number,
            last,
            total=len(every),
            labels=every[(number - 1) * LABELS_PER_PAGE : number * LABELS_PER_PAGE],
            sources=self.sources(self.lists.boards()),
        )

    def label(self, name: str, number: int = 1, authority: str = "") -> Page | None:
        """One of our labels or, with an authority, one that came with mirrored threads."""
        ids, index = self.lists.labelled_threads(name, authority), paths.label(name, authority)
        matches = [] if authority else Labels(self.archive).matches(name)
        if number > (last := _page_count(len(ids), THREADS_PER_PAGE)) or not (ids or matches):
            return None
        items = self._tiles(ids[(number - 1) * THREADS_PER_PAGE : number * THREADS_PER_PAGE], index)
        return self._list(
            "label.html",
            index,
            number,
            last,
            name=name,
            authority=authority,
            total=len(ids),
            matches=[(relation, self.links.tag_link(tag)) for relation, tag in matches],
            items=items,
            tag=self._tag(authority, "label", name),
            sources=self.sources(item.summary.board for item in items),
        )

    def days_of(self, month: Period) -> list[tuple[Period, int]]:
        """The days that have pages of their own: none, unless the month is too busy for one page."""
        if not self.lists.has_posts(month.start, month.end, POSTS_PER_MONTH_PAGE):
            return []
        return list(periods.with_posts(self.lists, periods.day_of, month.start, month.end))

    def month(self, month: Period) -> Page | None:
        if not self.lists.count_posts(month.start, month.end):
            return None
        if days := self.days_of(month):
            sources = self.sources(self.lists.boards())
            return render("days.html", paths.month(month.name), self.links, period=month, days=days, sources=sources)
        return self._period(month, paths.month(month.name), 1, POSTS_PER_MONTH_PAGE)

    def day(self, day: Period, number: int = 1) -> Page | None:
        if not self.lists.has_posts(day.start, day.end, (number - 1) * POSTS_PER_DAY_PAGE):
            return None
        return self._period(day, paths.day(day.name), number, POSTS_PER_DAY_PAGE)

    def redirect(self, path: str, target: str, anchor: str | None = None) -> Page:
        href = self.links.relative_to(path).to(target) + (f"#{anchor}" if anchor else "")
        return render("redirect.html", path, self.links, href=href)

    def title(self, summary: ThreadSummary) -> str:
        return title_of(summary, self.registry)

    def sources(self, boards: Iterable[Board]) -> list[Link]:
        return [site_link(id, self.registry) for id in sorted({board.supplier for board in boards})]

    def _period(self, period: Period, index: str, number: int, size: int) -> Page:
        by_thread: dict[int, list[ListedPost]] = {}
        for entry in self.lists.posts(period.start, period.end, (number - 1) * size, size):
            by_thread.setdefault(entry.thread_id, []).append(entry)
        summaries = self.lists.summaries([id for id in by_thread if self.lists.includes_thread(id)])
        return self._list(
            "period.html",
            index,
            number,
            last=_page_count(self.lists.count_listed(period.start, period.end), size),
            period=period,
            title_of=self.title,
            month=periods.month_of(period.start),
            threads=[(summary, by_thread[summary.id]) for summary in summaries if summary.state != "removed"],
            sources=self.sources(summary.board for summary in summaries),
        )

    def _tiles(self, thread_ids: Sequence[int], path: str) -> list[Tile]:
        return tiles(thread_ids, self.links.relative_to(path), self.registry)

    def _source(self, board: Board) -> Link:
        site = self.registry.get(board.supplier)
        return Link(site.name, site.board_url(board.name)) if site else Link(board.supplier, None)

    def _tag(self, authority: str, kind: str, name: str) -> TagLink | None:
        issuer = authority or self.archive.authority
        return self.links.tag_link(TagURI.mint(issuer, kind, name)) if issuer else None

    def _list(self, template: str, index: str, number: int, last: int, **context: Any) -> Page:
        context.update(index=index, number=number, last=last)
        return render(template, paths.paged(index, number), self.links, continued=number < last, **context)


def _page_count(items: int, per_page: int) -> int:
    return max(1, -(-items // per_page))
