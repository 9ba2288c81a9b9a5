"""The request for a thread on an engine that goes on serving it after its end. Only the catalog shows that it ended."""

from __future__ import annotations

from dataclasses import dataclass

from crawler.http.messages import NOT_FOUND, Response, parse_date, redirect
from crawler.ingest.match import VANISHED
from crawler.jobs import capture
from crawler.jobs.thread import ThreadJob
from spiders.base import BadResponse
from storage.queue import Catalogs, Presence
from storage.rows import get_thread

STILL_ACTIVE = 30  # seconds; the daemon does not ask whether a thread that changed this lately has ended


@dataclass
class KeptThreadJob(ThreadJob):
    """If the board's catalog is not read anyway, this asks for it first, and then for the thread."""

    def __post_init__(self) -> None:
        super().__post_init__()
        track, scope = self.track, self.site.scope
        self._has_left = track.presence is Presence.LEFT
        self._catalog_modified = Catalogs(self.site.archive).get(track.board_id).modified
        self._then: tuple[str, str | None] | None = None  # the thread's URL and validator, until the catalog has come
        is_active = track.changed_at and (track.fetched_at or 0) - track.changed_at < STILL_ACTIVE
        if not (self._has_left or self._is_still_listed(track) or (is_active and not scope.one_pass)):
            self._then = self.url, self.validator
            self.url, self.validator = self.site.spider.catalog_url(self.board), None

    def interpret(self, response: Response) -> Response:
        if not self._then or response.status not in (200, *NOT_FOUND):
            return super().interpret(response)
        if response.status == 200:
            spider = self.site.spider
            try:
                entries = spider.read_catalog(self.board, spider.decode(response.body))
            except BadResponse as error:
                return Response(response.url, 0, error=f"its board's catalog can't be read: {error}")
            self._has_left = all(entry.number != self.track.number for entry in entries)
            self._catalog_modified = parse_date(response.headers.get("last-modified"))
        (self.url, self.validator), self._then = self._then, None
        return redirect(response, self.url)

    def finish(self, response: Response, now: float) -> None:
        site, before = self.site, get_thread(self.site.archive, self.track.thread_id or 0)
        if self._has_left and before and before.state in VANISHED and before.open_at:  # we have seen it end already
            capture.end(site, self.track, before.state, now)
            return
        super().finish(response, now)
        modified = response.modified(now)
        is_newer_than_catalog = modified and self._catalog_modified and modified > self._catalog_modified
        if self._has_left and not is_newer_than_catalog and (track := self._reload()):
            capture.end(site, track, track.end_state or "gone", now)
