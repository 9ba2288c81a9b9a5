"""Every kind of page, by what it shows. A method gives None where there is no such page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, get_args

from markupsafe import Markup

from chancore import Registry, State, TagURI
from publish.pages import charts, paths, periods
from publish.pages.comments import comment, engine_of, picture
from publish.pages.links import Link, Links, TagLink, site_link
from publish.pages.periods import Period
from publish.pages.posts import view_post
from publish.pages.render import Page, render
from publish.pages.threads import ThreadPages
from publish.pages.titles import title_of
from storage.federation import Labels
from storage.read import ListedPost, ThreadSummary
from storage.rows import Board

LISTED_STATES = tuple(state for state in get_args(State) if state != "removed")
DEAD_QUOTE = 'class="quote dead"'
BOARDS_PER_PAGE = 60
THREADS_PER_PAGE = 60
LABELS_PER_PAGE = 300
POSTS_PER_MONTH_PAGE = 20_000  # a month with more leads to day pages
POSTS_PER_DAY_PAGE = 5000


class CatalogItem(NamedTuple):
    summary: ThreadSummary
    body: Markup
    cover: str | None
    spoiler: bool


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
        thread = self.of_thread(thread_id)
        return thread.in_time_order() if thread else None

    def post(self, thread_id: int, post_id: int | None) -> Page | None:
        thread, named = self.of_thread(thread_id, post_id), self.reader.post_names(post_id)
        return thread.post(named.message_id) if thread and named else None

    def home(self, number: int = 1, coverage: Mapping[int, float | None] | None = None) -> Page | None:
        """`coverage` is the share of each board's posts that were caught, by the board's id."""
        every = self.lists.boards()
        shown = every[(number - 1) * BOARDS_PER_PAGE : number * BOARDS_PER_PAGE]
        if number > 1 and not shown:
            return None
        months = list(periods.with_posts(self.lists, periods.month_of))
        return self._list(
            "home.html",
            paths.HOME,
            number,
            continued=len(every) > number * BOARDS_PER_PAGE,
            board_count=len(every),
            post_count=sum(count for _, count in months),
            boards=[(b, sum(self.lists.count_by_state(b).values()), charts.activity(self.lists, b)) for b in shown],
            coverage=coverage or {},
            months=months[::-1],
            site_name=lambda board: self.sources([board])[0].text,
            has_labels=bool(self.lists.labels(0, 1)),
            sources=self.sources(shown),
        )

    def board(self, board: Board, number: int = 1, state: str | None = None) -> Page | None:
        states = self.lists.count_by_state(board)
        summaries = self.lists.catalog(board, state, (number - 1) * THREADS_PER_PAGE, THREADS_PER_PAGE)
        total = sum(count for found, count in states.items() if state in (None, found))
        if number > 1 and total <= (number - 1) * THREADS_PER_PAGE:
            return None
        site = self.registry.get(board.supplier)
        return self._list(
            "board.html",
            paths.board(board),
            number,
            continued=total > number * THREADS_PER_PAGE,
            board=board,
            state=state,
            states=states,
            listed_states=LISTED_STATES,
            items=self._catalog_items(summaries, paths.board(board)),
            tag=self._tag(board.authority, "board", f"{board.supplier}/{board.name}"),
            source=Link(site.name, site.board_url(board.name)) if site else Link(board.supplier, None),
        )

    def labels(self, number: int = 1) -> Page | None:
        found = self.lists.labels((number - 1) * LABELS_PER_PAGE, LABELS_PER_PAGE + 1)
        if number > 1 and not found:
            return None
        return self._list(
            "labels.html",
            paths.LABELS,
            number,
            continued=len(found) > LABELS_PER_PAGE,
            labels=found[:LABELS_PER_PAGE],
            sources=self.sources(self.lists.boards()),
        )

    def label(self, name: str, number: int = 1, authority: str = "") -> Page | None:
        """One of our labels or, with an authority, one that came with mirrored threads."""
        summaries = self.lists.labelled(name, authority, (number - 1) * THREADS_PER_PAGE, THREADS_PER_PAGE + 1)
        matches = [] if authority else Labels(self.archive).matches(name)
        if not summaries and (number > 1 or not matches):
            return None
        return self._list(
            "label.html",
            paths.label(name, authority),
            number,
            continued=len(summaries) > THREADS_PER_PAGE,
            name=name,
            authority=authority,
            matches=[(relation, self.links.tag_link(tag)) for relation, tag in matches],
            items=self._catalog_items(summaries[:THREADS_PER_PAGE], paths.label(name, authority)),
            tag=self._tag(authority, "label", name),
            sources=self.sources(summary.board for summary in summaries),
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
            continued=self.lists.has_posts(period.start, period.end, number * size),
            period=period,
            title_of=self.title,
            month=periods.month_of(period.start),
            threads=[(summary, by_thread[summary.id]) for summary in summaries if summary.state != "removed"],
            sources=self.sources(summary.board for summary in summaries),
        )

    def _catalog_items(self, summaries: Sequence[ThreadSummary], path: str) -> list[CatalogItem]:
        links, items = self.links.relative_to(path), []
        for summary in summaries:
            body = comment(summary.html, summary.text, engine_of(summary.suppliers, self.registry))
            if DEAD_QUOTE in body and (opener := self.reader.post(summary.opener_id)):  # look up only what is quoted
                authority = summary.board.authority
                body = view_post(opener, authority, links, self.registry, partial(links.post, authority=authority)).body
            cover = self.lists.thumbnail(summary.id)
            href = picture(cover.sha256, cover.type, links) if cover else None
            items.append(CatalogItem(summary, body, href, bool(cover and cover.spoiler)))
        return items

    def _tag(self, authority: str, kind: str, name: str) -> TagLink | None:
        issuer = authority or self.archive.authority
        return self.links.tag_link(TagURI.mint(issuer, kind, name)) if issuer else None

    def _list(self, template: str, index: str, number: int, **context: Any) -> Page:
        return render(template, paths.paged(index, number), self.links, index=index, number=number, **context)
