"""Lists that are fetched once: a site's boards, a board's archive or log, an unwatched board's catalog."""

from __future__ import annotations

from dataclasses import dataclass

from crawler.http import rate_limit
from crawler.http.messages import NOT_FOUND, Response, Unusable
from crawler.jobs import boards, leads, unlisted
from crawler.jobs.context import SiteJob
from storage.losses import Cause
from storage.queue import ListJobs, ListKind, QueuedList
from storage.rows import get_board, get_thread

MAX_FAILURES = 10


@dataclass
class ListJob(SiteJob):
    queued: QueuedList
    failure_cause = Cause.LIST_FAILED

    def __post_init__(self) -> None:
        self.url, self.description = self.queued.url, self.queued.url

    def finish(self, response: Response, now: float) -> None:
        site, queued = self.site, self.queued
        if response.status in NOT_FOUND:
            self._not_found()
        else:
            for url in self._read(site.spider.decode(response.body), now):
                if self.owns(url) and url != queued.url:
                    site.queue_list(queued.kind, url, now, queued.board_id, queued.detail)
        ListJobs(site.archive).drop(queued)

    def _read(self, data: object, now: float) -> tuple[str, ...]:
        """Act on one page of the list, and return the URLs of the pages that follow."""
        site, spider, queued = self.site, self.site.spider, self.queued
        if queued.board_id is None:
            page = spider.read_boards(queued.url, data)
            boards.read_board_list(site, page.items, now)
            return page.more if site.supplier.id in site.scope.sites else ()
        board = get_board(site.archive, queued.board_id)
        if queued.kind is ListKind.LEAD_CATALOG:
            entries = spider.read_catalog(board.name, data)
            if thread := get_thread(site.archive, queued.detail):
                leads.guess_number(site, thread, entries, now)
            return ()
        if queued.kind is ListKind.MODERATION_LOG:
            page = spider.read_log(board.name, queued.url, data)
            leads.read_log(site, board.id, page.items, now)
        else:
            page = spider.read_archive(board.name, queued.url, data)
            unlisted.read_board_archive(site, board, page.items, queued.detail, now)
            if page.rest_is_older and page.items and min(page.items) <= queued.detail:
                return ()
        return page.more

    def _not_found(self) -> None:
        supplier = self.site.supplier
        if self.queued.kind is ListKind.BOARDS and supplier.id in self.site.scope.sites and not supplier.boards:
            raise Unusable(f"the site lists no boards: name them, as in boards = [...] under [suppliers.{supplier.id}]")
        self._refute_lead()

    def _refute_lead(self) -> None:
        if self.queued.kind is ListKind.LEAD_CATALOG and (thread := get_thread(self.site.archive, self.queued.detail)):
            leads.refute(self.site, thread)

    def put_off(self, until: float) -> None:
        ListJobs(self.site.archive).put_off(self.queued, until)

    def fail(self, reason: str, now: float) -> int:
        queued = self.queued
        if queued.failures >= MAX_FAILURES:
            self._refute_lead()
            ListJobs(self.site.archive).drop(queued)
        else:
            ListJobs(self.site.archive).postpone(queued, now + rate_limit.back_off(queued.failures - 1, 15, 3600))
        return queued.failures + 1
