"""The request for a thread's web page, which on some sites is only at an address with a slug that a listing gives."""

from __future__ import annotations

from dataclasses import dataclass

from crawler.http.messages import NOT_FOUND, Response, redirect
from crawler.jobs.thread import ThreadJob
from spiders.base import BadResponse, Entry
from storage.queue import Presence


@dataclass
class SlugThreadJob(ThreadJob):
    """Before a 404 is believed, this looks the thread up in the catalog, or else on the first index page."""

    def __post_init__(self) -> None:
        super().__post_init__()
        site, track = self.site, self.track
        pages = site.archive.state.board_pages(track.board_id).get()
        self._catalog_url = (pages and pages.catalog_url) or site.spider.catalog_url(self.board)
        self._index_url = site.spider.index_url(self.board, 1)
        is_bare = self.url == site.spider.thread_url(self.board, track.number)
        self._may_look_up = is_bare and (not pages or pages.has_slugs) and track.presence is not Presence.LEFT
        self._looking_at: str | None = None

    def interpret(self, response: Response) -> Response:
        is_missing = response.status in NOT_FOUND
        if is_missing and self._may_look_up:
            self._may_look_up, self.validator = False, None
            return self._look_at(self._catalog_url, response)
        if not self._looking_at or not (is_missing or response.status == 200) or response.is_challenge:
            return super().interpret(response)
        entries = None if is_missing else self._entries(response)
        if entries is None and self._index_url and self._looking_at == self._catalog_url:
            return self._look_at(self._index_url, response)
        self._looking_at = None
        if url := next((entry.url for entry in entries or () if entry.number == self.track.number), None):
            self.site.walks[self.track.board_id].thread_urls[self.track.number] = url
            return redirect(response, url)
        return Response(self.url, 404)

    def _look_at(self, url: str, response: Response) -> Response:
        self._looking_at = url
        return redirect(response, url)

    def _entries(self, response: Response) -> list[Entry] | None:
        spider, data = self.site.spider, self.site.spider.decode(response.body)
        try:
            if self._looking_at == self._catalog_url:
                return spider.read_catalog(self.board, data)
            return spider.read_index(self.board, 1, data).entries
        except BadResponse:
            return None
