"""A crawl's lanes, opened as its sites and its media queue need them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from config import Watch
from crawler import unwatch, watches
from crawler.http.lane import Lane
from crawler.jobs.boards import start_track_pass
from crawler.jobs.context import Crawl
from crawler.jobs.file_queue import FileQueue
from crawler.jobs.missing_engines import report_missing_engines
from crawler.jobs.missing_suppliers import report_waiting_work
from crawler.jobs.queues import PageQueue
from crawler.schedule.scope import Scope
from crawler.stored_watches import StoredWatchFollower
from storage.database import Archive
from storage.losses import Ledger
from storage.media import media_store
from storage.queue import Budget, Hosts, ListJobs, MediaJobs, Tracks, host_of


class Lanes:
    """All of a crawl except the network and the clock, which the caller supplies, so tests can run in virtual time."""

    def __init__(self, archive: Archive, scope: Scope, wanted: Iterable[Watch], now: float, **overrides: Any) -> None:
        self.crawl, self.began = Crawl(archive, scope, MediaJobs(archive, None if scope.all_named else now)), now
        self._store = media_store(archive)
        self._lanes: dict[tuple[str, Budget], Lane] = {}
        self._sites_with_lanes: set[str] = set()
        registry, wanted = archive.config.registry, list(wanted)
        self.ledger_position = Ledger(archive).position()  # later reports are this crawl's
        self.stored = StoredWatchFollower(self.crawl, wanted, overrides)
        with archive.transaction():
            unwatch.follow_config_edits(archive, now)
            Ledger(archive).forget_old(now)
            for id in Tracks(archive).suppliers():
                if id in registry and registry[id].readable:
                    self.crawl.site(registry[id])
            report_missing_engines(self.crawl, wanted, now)
            for watch in wanted:
                watches.add(self.crawl, watch, now)
            if scope.all_named:
                self.stored.refresh(now)
                report_waiting_work(self.crawl, now)
            else:
                watches.prepare(self.crawl, now)
            if scope.one_pass:
                self._schedule_pass([*wanted, *self.stored.board_watches], now)

    def _schedule_pass(self, wanted: list[Watch], now: float) -> None:
        crawl, scope = self.crawl, self.crawl.scope
        for watch in wanted:
            watches.start_pass(crawl, watch, scope.thorough, now)
        for site in crawl.sites.values():
            start_track_pass(site, scope.tracks(site.supplier), scope.thorough, now)
        ListJobs(crawl.archive).retry_all()
        if scope.thorough:
            MediaJobs(crawl.archive).retry_all(now - 1)

    def all(self) -> list[Lane]:
        registry = self.crawl.archive.config.registry
        for id in self.crawl.sites.keys() - self._sites_with_lanes:
            site = self.crawl.sites[id]
            lane = self._lane(host_of(site.supplier.api_url), "pages")
            assert isinstance(lane.queue, PageQueue)
            lane.queue.sites.append(site)
            lane.add_supplier(site.supplier)
            self._sites_with_lanes.add(id)
        for host, id in MediaJobs(self.crawl.archive).hosts().items():
            if (host, "media") not in self._lanes:
                for supplier in (each for each in registry if each.id == id or each.owns(host)):
                    self._lane(host, "media").add_supplier(supplier)
        return list(self._lanes.values())

    def count_requests_left(self, now: float) -> int:
        """How many requests for threads and files a single pass is known to have before it."""
        crawl = self.crawl
        threads = sum(Tracks(crawl.archive).count_pending(crawl.scope.tracks(s.supplier)) for s in crawl.sites.values())
        return threads + crawl.media_jobs.count_due(now)

    def is_only_failover(self, lane: Lane) -> bool:
        """Whether the lane serves only third-party archives that no target names."""
        sites = lane.queue.sites if isinstance(lane.queue, PageQueue) else []
        return bool(sites) and all(s.supplier.archives and s.supplier.id not in s.scope.suppliers for s in sites)

    def _lane(self, host: str, budget: Budget) -> Lane:
        if (host, budget) not in self._lanes:
            crawl = self.crawl
            queue = (
                PageQueue(lambda job: self._lanes[host, budget].is_running(job))
                if budget == "pages"
                else FileQueue(crawl, self._store, host, lambda: self._lanes[host, budget].gap)
            )
            known = Hosts(crawl.archive).get(host, budget)
            self._lanes[host, budget] = Lane(
                crawl.archive, known, queue, crawl.scope.one_pass, crawl.tally, self._lane_for
            )
        return self._lanes[host, budget]

    def _lane_for(self, url: str, budget: Budget) -> Lane:
        lane = self._lane(host_of(url), budget)
        for supplier in (each for each in self.crawl.archive.config.registry if each.owns(url)):
            lane.add_supplier(supplier)
        return lane
