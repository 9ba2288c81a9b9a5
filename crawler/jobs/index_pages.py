"""The requests that list a board whose catalog is optional. `crawler.schedule.index_walk` says which is made when."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace

from crawler.http.lane import ATTEMPTS
from crawler.http.messages import NOT_FOUND, Response, Unusable
from crawler.jobs.catalog import CatalogJob, CatalogUpdate
from crawler.jobs.context import Site
from crawler.schedule import index_walk
from crawler.schedule.index_walk import Counts, Listing
from spiders.base import BadResponse, Entry, IndexPage
from storage.queue import Catalog, Catalogs
from storage.rows import Board
from storage.state import BoardPages

log = logging.getLogger(__name__)


def listing_job(site: Site, board: Board, now: float) -> CatalogJob:
    """The next request towards a list of the board's threads."""
    if not site.spider.index_url(board.name, 1):
        return CatalogJob(site, board)
    pages, walk = site.archive.state.board_pages(board.id).get(), site.walks[board.id]
    if pages and pages.index_until > now:
        is_asked_for = Catalogs(site.archive).get(board.id).wanted_at is not None
        return IndexPageJob(site, board, is_asked_for or walk.should_read_every_page(now))
    if not pages or pages.index_until or walk.should_compare(now):
        return FrontPageJob(site, board)
    return OptionalCatalogJob(site, board)


@dataclass
class _PagesJob(CatalogJob):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._walk, self._stored = self.site.walks[self.board.id], self.site.archive.state.board_pages(self.board.id)
        self._pages = self._stored.get() or BoardPages()

    def _index_url(self, page: int) -> str:
        return self.site.spider.index_url(self.board.name, page) or ""

    def _read_index(self, page: int, response: Response) -> IndexPage:
        return self.site.spider.read_index(self.board.name, page, self.site.spider.decode(response.body))

    def _save(self, pages: BoardPages) -> None:
        self._pages = pages
        self._stored.set(pages)

    def _go_on(self, now: float) -> None:
        """Have the board's next request follow at once."""
        self._catalogs.save(replace(self._catalogs.get(self.board.id), wanted_at=now))

    def _switch(self, pages: BoardPages) -> None:
        """The board will be listed from another page, of which the last one's dates say nothing."""
        self._save(pages)
        self._catalogs.save(replace(self._catalogs.get(self.board.id), modified=None, validator=None))

    def _remember_urls(self, entries: list[Entry]) -> None:
        """A slug is made of a post's words, so it is kept in memory, where no takedown has to find it."""
        urls = self._walk.thread_urls
        urls |= {entry.number: entry.url for entry in entries if entry.url}
        if urls and not self._pages.has_slugs:
            self._save(self._pages._replace(has_slugs=True))

    def _forget_ended_threads(self) -> None:
        urls, tracks = self._walk.thread_urls, self.site.tracks
        for number in urls.keys() - self._catalogs.get(self.board.id).numbers:
            if not tracks.find(self.board.id, number):
                del urls[number]


@dataclass
class FrontPageJob(_PagesJob):
    """Reads the first index page, only for the catalog to be compared with."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.url, self.validator = self._index_url(1), self._walk.front_validator

    def finish(self, response: Response, now: float) -> None:
        walk = self._walk
        if response.status in NOT_FOUND:
            walk.front_status = 404
            usual = self.site.spider.catalog_url(self.board.name)  # with no link to go by, try its other spelling
            walk.catalog_link = usual.removesuffix(".html") if self._pages.catalog_url in (None, usual) else usual
        elif response.status == 200:
            try:
                page = self._read_index(1, response)
            except BadResponse as error:
                walk.front_status = None
                log.warning("%s: %s; the catalog is taken to be current", self.url, error)
            else:
                walk.front = _counts(page.entries, response.modified(now), page.has_next)
                walk.front_status, walk.front_validator = 200, response.validator(now)
                walk.catalog_link = page.catalog_url
        self._turn_to_catalog(now)
        self._go_on(now)

    def fail(self, reason: str, now: float) -> int:
        self._walk.front_status = None
        self._turn_to_catalog(now)
        return super().fail(reason, now)

    def _turn_to_catalog(self, now: float) -> None:
        self._walk.compared_at = now
        if self._pages.index_until or not self._stored.get():
            self._switch(self._pages._replace(index_until=0))


@dataclass
class OptionalCatalogJob(_PagesJob):
    """Reads the catalog, or gives it up for the index pages."""

    def __post_init__(self) -> None:
        super().__post_init__()
        folder = self.url.rpartition("/")[0]
        if (known := self._pages.catalog_url) and known.startswith(f"{folder}/"):
            self.url = known
        if self._pages.has_slugs and not self._walk.has_listed:
            self.validator = None
        self._is_other_page = False

    def interpret(self, response: Response) -> Response:
        self._is_other_page = not response.is_challenge and (response.status == 200 or response.location is not None)
        return super().interpret(response)

    def finish(self, response: Response, now: float) -> None:
        walk, before = self._walk, self._catalogs.get(self.board.id)
        if response.status in NOT_FOUND and (walk.front_status != 404 or walk.catalog_link):
            self._try_elsewhere("has no catalog", now)
            return
        entries = self.read_entries(response)
        self._is_other_page = False
        front, walk.front = walk.front, None
        if front and index_walk.catalog_lags(self._counts_now(entries, response, before, now), front):
            self._use_index_pages("has a catalog that lacks the newest posts", now)
            return
        self._remember_urls(entries or [])
        self.store(entries, response, now)
        after = self._catalogs.get(self.board.id)
        if walk.has_listed and after.changed_at == now and set(after.numbers) <= set(before.numbers):
            walk.catalog_is_current = True
        walk.has_listed = True
        if response.status == 200 and self._pages.catalog_url != self.url:
            self._save(self._pages._replace(catalog_url=self.url))
        self._forget_ended_threads()

    def fail(self, reason: str, now: float) -> int:
        """Some other page in the catalog's place is reported first, if the catalog has been read before."""
        failures = super().fail(reason, now)
        is_given_up = failures >= ATTEMPTS or not self._pages.catalog_url
        if self._is_other_page and self._walk.front_status == 200 and is_given_up:
            self._try_elsewhere(f"has no catalog that can be read ({reason})", now)
        return failures

    def _counts_now(self, entries: list[Entry] | None, response: Response, last: Catalog, now: float) -> Counts:
        if entries is not None:
            return _counts(entries, response.modified(now))
        tracks = filter(None, (self.site.tracks.find(self.board.id, number) for number in last.numbers))
        return Counts({track.number: track.reply_count or 0 for track in tracks}, last.modified)

    def _try_elsewhere(self, why: str, now: float) -> None:
        link, self._walk.catalog_link = self._walk.catalog_link, None
        if link and link != self.url:
            self._switch(self._pages._replace(catalog_url=link))
            self._go_on(now)
        else:
            self._use_index_pages(why, now)

    def _use_index_pages(self, why: str, now: float) -> None:
        log.info("%s %s, so its index pages are read", self.description, why)
        self._walk.front = self._walk.front_validator = self._walk.last_whole = None
        self._switch(self._pages._replace(catalog_url=None, index_until=now + index_walk.CATALOG_RETRY))
        self._go_on(now)


@dataclass
class IndexPageJob(_PagesJob):
    """Reads one index page. Its posts are stored at once, but a thread has left only if no page has it."""

    every_page: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        self._page = self._walk.page
        self.url = self._index_url(self._page)
        if self.every_page or self._page > 1:
            self.validator = None

    def finish(self, response: Response, now: float) -> None:
        walk = self._walk
        if response.status in NOT_FOUND and self._page > 1:
            raise Unusable(f"index page {self._page} is linked to, but missing (HTTP 404)")
        if response.status in NOT_FOUND:  # whether the board is gone is for the catalog's request to decide
            walk.front_status, walk.compared_at = 404, now
            self._switch(self._pages._replace(index_until=0))
            self._go_on(now)
        elif response.status == 304:
            self.store(None, response, now)
            walk.end(now, read_every_page=False)
        else:
            self._store_page(self._read_index(self._page, response), response, now)

    def _store_page(self, page: IndexPage, response: Response, now: float) -> None:
        walk, catalog, modified = self._walk, self._catalogs.get(self.board.id), response.modified(now)
        if self._page == 1:
            self._refuse_if_stale(catalog, page.entries, modified)
            walk.listing, walk.reads_every_page = Listing(), self.every_page
            catalog.modified, catalog.validator = modified, response.validator(now)
        self._remember_urls(page.entries)
        # A thread that another's bump pushes down between two requests is on both pages.
        entries = [entry for entry in page.entries if entry.number not in walk.listing.numbers]
        update = CatalogUpdate(self.site, self.board, catalog, modified, now, walk.listing)
        if not page.has_next:
            update.read_last_page(entries, walk.last_whole)
        else:
            update.read_page(entries)
            if walk.reads_every_page or index_walk.hides_changes(catalog.numbers, walk.listing):
                self._catalogs.save(replace(catalog, wanted_at=now))
                walk.page += 1
                return
            update.keep_the_rest()
        self._note_success(catalog, now)
        walk.end(now, read_every_page=not page.has_next)
        self._forget_ended_threads()

    def fail(self, reason: str, now: float) -> int:
        self._walk.page = 1
        return super().fail(reason, now)


def _counts(entries: list[Entry], modified: float | None, has_next: bool = False) -> Counts:
    return Counts({entry.number: entry.reply_count for entry in entries}, modified, has_next)
