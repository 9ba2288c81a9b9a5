"""Every kind of page, by what it shows. A method gives None where there is no such page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, get_args

from markupsafe import Markup

from chancore import Registry, State, TagURI
from publish.pages import charts, paths, periods
from publish.pages.comments import comment, engine_of, picture
from publish.pages.links import Link, Links, Tagged, site_link
from publish.pages.periods import Period
from publish.pages.render import Page, render
from publish.pages.threads import ThreadPages
from publish.pages.titles import title_of
from storage.federation import labels
from storage.read.lists import Card, Entry
from storage.read.records import Reader
from storage.write.boards import Board

LISTED_STATES = tuple(state for state in get_args(State) if state != "removed")
BOARDS_A_PAGE = 60
THREADS_A_PAGE = 60
LABELS_A_PAGE = 300
POSTS_A_MONTH_PAGE = 20_000  # a month with more leads to day pages
POSTS_A_DAY_PAGE = 5000


class Tile(NamedTuple):
    card: Card
    body: Markup
    cover: str | None
    spoiler: bool


class Pages:
    def __init__(self, links: Links) -> None:
        self.links, self.shelf, self.archive = links, links.shelf, links.shelf.archive
        self.reader = Reader(self.archive)

    @cached_property
    def registry(self) -> Registry:
        return self.archive.registry

    def of_thread(self, thread_id: int) -> ThreadPages | None:
        with self.archive.snapshot():
            cards, record = self.shelf.cards([thread_id]), self.reader.thread(thread_id)
        return ThreadPages(cards[0], record, self.links, self.registry) if cards and record else None

    def successor(self, card: Card) -> Card | None:
        """The thread that took every post of this one, and so answers for it."""
        merged_into = self.shelf.merged_into(card.id) if card.state == "merged" and not card.post_count else None
        if not merged_into or not self.shelf.shows_thread(merged_into):
            return None
        return next(iter(self.shelf.cards([merged_into])), None)

    def thread(self, thread_id: int) -> Page | None:
        thread = self.of_thread(thread_id)
        return thread.in_time_order() if thread else None

    def post(self, thread_id: int, post_id: int | None) -> Page | None:
        thread, named = self.of_thread(thread_id), self.reader.named(post_id)
        return thread.post(named.message_id) if thread and named else None

    def home(self, number: int = 1, coverage: Mapping[int, float | None] | None = None) -> Page | None:
        """`coverage` is the share of each board's posts that were caught, by the board's id."""
        every = self.shelf.boards()
        shown = every[(number - 1) * BOARDS_A_PAGE : number * BOARDS_A_PAGE]
        if number > 1 and not shown:
            return None
        months = list(periods.active(self.shelf, periods.month_of))
        return self._list(
            "home.html",
            paths.HOME,
            number,
            continued=len(every) > number * BOARDS_A_PAGE,
            board_count=len(every),
            post_count=sum(count for _, count in months),
            boards=[(b, sum(self.shelf.states(b).values()), charts.activity(self.shelf, b)) for b in shown],
            coverage=coverage or {},
            months=months[::-1],
            site_name=lambda board: self.sources([board])[0].text,
            has_labels=bool(self.shelf.labels(0, 1)),
            sources=self.sources(shown),
        )

    def board(self, board: Board, number: int = 1, state: str | None = None) -> Page | None:
        states = self.shelf.states(board)
        cards = self.shelf.catalog(board, state, (number - 1) * THREADS_A_PAGE, THREADS_A_PAGE)
        total = sum(count for found, count in states.items() if state in (None, found))
        if number > 1 and total <= (number - 1) * THREADS_A_PAGE:
            return None
        site = self.registry.get(board.supplier)
        return self._list(
            "board.html",
            paths.board(board),
            number,
            continued=total > number * THREADS_A_PAGE,
            board=board,
            state=state,
            states=states,
            listed_states=LISTED_STATES,
            tiles=self._tiles(cards, paths.board(board)),
            tag=self._tag(board.authority, "board", f"{board.supplier}/{board.name}"),
            source=Link(site.name, site.board_url(board.name)) if site else Link(board.supplier, None),
        )

    def labels(self, number: int = 1) -> Page | None:
        found = self.shelf.labels((number - 1) * LABELS_A_PAGE, LABELS_A_PAGE + 1)
        if number > 1 and not found:
            return None
        return self._list(
            "labels.html",
            paths.LABELS,
            number,
            continued=len(found) > LABELS_A_PAGE,
            labels=found[:LABELS_A_PAGE],
            sources=self.sources(self.shelf.boards()),
        )

    def label(self, name: str, number: int = 1, authority: str = "") -> Page | None:
        """One of our labels or, with an authority, one that came with mirrored threads."""
        cards = self.shelf.labelled(name, authority, (number - 1) * THREADS_A_PAGE, THREADS_A_PAGE + 1)
        matches = [] if authority else labels.matches(self.archive, name)
        if not cards and (number > 1 or not matches):
            return None
        return self._list(
            "label.html",
            paths.label(name, authority),
            number,
            continued=len(cards) > THREADS_A_PAGE,
            name=name,
            authority=authority,
            matches=[(relation, self.links.tagged(tag)) for relation, tag in matches],
            tiles=self._tiles(cards[:THREADS_A_PAGE], paths.label(name, authority)),
            tag=self._tag(authority, "label", name),
            sources=self.sources(card.board for card in cards),
        )

    def days_of(self, month: Period) -> list[tuple[Period, int]]:
        """The days that have pages of their own: none, unless the month is too busy for one page."""
        if not self.shelf.has_entries(month.start, month.end, POSTS_A_MONTH_PAGE):
            return []
        return list(periods.active(self.shelf, periods.day_of, month.start, month.end))

    def month(self, month: Period) -> Page | None:
        if not self.shelf.posts_between(month.start, month.end):
            return None
        if days := self.days_of(month):
            sources = self.sources(self.shelf.boards())
            return render("days.html", paths.month(month.name), self.links, period=month, days=days, sources=sources)
        return self._period(month, paths.month(month.name), 1, POSTS_A_MONTH_PAGE)

    def day(self, day: Period, number: int = 1) -> Page | None:
        if not self.shelf.has_entries(day.start, day.end, (number - 1) * POSTS_A_DAY_PAGE):
            return None
        return self._period(day, paths.day(day.name), number, POSTS_A_DAY_PAGE)

    def redirect(self, path: str, target: str, anchor: str | None = None) -> Page:
        href = self.links.seen_from(path).to(target) + (f"#{anchor}" if anchor else "")
        return render("redirect.html", path, self.links, href=href)

    def title(self, card: Card) -> str:
        return title_of(card, self.registry)

    def sources(self, boards: Iterable[Board]) -> list[Link]:
        return [site_link(id, self.registry) for id in sorted({board.supplier for board in boards})]

    def _period(self, period: Period, index: str, number: int, size: int) -> Page:
        by_thread: dict[int, list[Entry]] = {}
        for entry in self.shelf.entries(period.start, period.end, (number - 1) * size, size):
            by_thread.setdefault(entry.thread_id, []).append(entry)
        cards = self.shelf.cards([id for id in by_thread if self.shelf.shows_thread(id)])
        return self._list(
            "period.html",
            index,
            number,
            continued=self.shelf.has_entries(period.start, period.end, number * size),
            period=period,
            title_of=self.title,
            month=periods.month_of(period.start),
            threads=[(card, by_thread[card.id]) for card in cards if card.state != "removed"],
            sources=self.sources(card.board for card in cards),
        )

    def _tiles(self, cards: Sequence[Card], path: str) -> list[Tile]:
        links, tiles = self.links.seen_from(path), []
        for card in cards:
            body = comment(card.html, card.text, engine_of(card.suppliers, self.registry))
            cover = self.shelf.cover(card.id)
            href = picture(cover.sha256, cover.type, links) if cover else None
            tiles.append(Tile(card, body, href, bool(cover and cover.spoiler)))
        return tiles

    def _tag(self, authority: str, kind: str, name: str) -> Tagged | None:
        issuer = authority or self.archive.authority
        return self.links.tagged(TagURI.mint(issuer, kind, name)) if issuer else None

    def _list(self, template: str, index: str, number: int, **context: Any) -> Page:
        return render(template, paths.paged(index, number), self.links, index=index, number=number, **context)
