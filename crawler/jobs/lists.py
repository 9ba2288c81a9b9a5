"""Lists that are fetched once: a site's boards, a board's archive or log, an unwatched board's catalog."""

from __future__ import annotations

from dataclasses import dataclass

from crawler import watches
from crawler.http import rate_limit
from crawler.http.messages import NOT_FOUND, Response, Unusable
from crawler.jobs import leads, unlisted
from crawler.jobs.context import SiteJob
from spiders.decode import decode_json
from storage.queue import list_jobs
from storage.queue.list_jobs import Errand
from storage.write import boards, threads

HOPELESS = 10  # failures


@dataclass
class ErrandJob(SiteJob):
    errand: Errand

    def __post_init__(self) -> None:
        self.url, self.what = self.errand.url, self.errand.url

    def finish(self, response: Response, now: float) -> None:
        site, errand = self.site, self.errand
        if response.status in NOT_FOUND:
            self._nothing_there()
        else:
            for url in self._read(decode_json(response.body), now):
                if self.owns(url) and url != errand.url:
                    list_jobs.add(site.archive, errand.supplier, errand.kind, url, now, errand.board_id, errand.detail)
        list_jobs.drop(site.archive, errand)

    def _read(self, data: object, now: float) -> tuple[str, ...]:
        """Returns the pages that follow."""
        site, spider, errand = self.site, self.site.spider, self.errand
        if errand.board_id is None:
            page = spider.read_boards(errand.url, data)
            watches.learn_boards(site, page.items, now)
            return page.more if site.supplier.id in site.scope.sites else ()
        board = boards.get(site.archive, errand.board_id)
        if errand.kind == "scout":
            entries = spider.read_catalog(board.name, data)
            if thread := threads.get(site.archive, errand.detail):
                leads.scout(site, thread, entries, now)
            return ()
        if errand.kind == "log":
            page = spider.read_log(board.name, errand.url, data)
            leads.read_log(site, board.id, page.items, now)
        else:
            page = spider.read_archive(board.name, errand.url, data)
            unlisted.read_archive(site, board, page.items, errand.detail, now)
        return page.more

    def _nothing_there(self) -> None:
        supplier = self.site.supplier
        if self.errand.kind == "boards" and supplier.id in self.site.scope.sites and not supplier.boards:
            raise Unusable(f"the site lists no boards: name them, as in boards = [...] under [suppliers.{supplier.id}]")
        self._give_up()

    def _give_up(self) -> None:
        if self.errand.kind == "scout" and (thread := threads.get(self.site.archive, self.errand.detail)):
            leads.refute(self.site, thread)

    def fail(self, reason: str, now: float) -> int:
        errand = self.errand
        if errand.failures >= HOPELESS:
            self._give_up()
            list_jobs.drop(self.site.archive, errand)
        else:
            list_jobs.postpone(self.site.archive, errand, now + rate_limit.back_off(errand.failures - 1, 15, 3600))
        return errand.failures + 1
