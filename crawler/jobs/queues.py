"""Where a lane's next job comes from."""

from __future__ import annotations

from dataclasses import dataclass, field

from crawler.http.lane import ATTEMPTS
from crawler.http.messages import Job
from crawler.jobs import media
from crawler.jobs.catalog import CatalogJob
from crawler.jobs.context import Crawl, Site
from crawler.jobs.lists import ErrandJob
from crawler.jobs.thread import ThreadJob
from crawler.schedule.scope import places_json
from storage.database import to_json
from storage.media.store import MediaStore
from storage.queue import catalogs, list_jobs, media_jobs, tracks
from storage.queue.catalogs import Look
from storage.queue.tracks import Tier, Track
from storage.write import boards

SETTLED_AT_ONCE = 50  # media jobs that need no request, before other lanes get a turn


@dataclass(slots=True)
class Pages:
    """The sites that share a host take turns."""

    sites: list[Site] = field(default_factory=list)

    def next(self, now: float) -> Job | None:
        for _ in self.sites:
            self.sites.append(site := self.sites.pop(0))
            if job := (_next_in_pass if site.scope.one_pass else _next_planned)(site, now):
                return job
        return None

    def likeliest(self, now: float) -> Job | None:
        looks = [(site, look) for site in self.sites for look in _looks(site) if look.retry_at <= now]
        if not looks:
            return self.next(now)
        site, look = min(looks, key=lambda each: (each[1].failures, each[1].listed_at or now))
        return CatalogJob(site, boards.get(site.archive, look.board_id))

    def waiting(self, now: float) -> bool:
        return any(_next_in_pass(site, float("inf")) for site in self.sites)


def _errand(site: Site, now: float, attempts: int | None = None) -> list_jobs.Errand | None:
    in_scope = site.scope.all_by_hand or site.supplier.id in site.scope.suppliers
    return list_jobs.first_due(site.archive, site.supplier.id, now, attempts) if in_scope else None


def _looks(site: Site) -> list[Look]:
    watched, continuous = site.scope.reach(site.supplier), site.scope.continuous_reach(site.supplier)
    return catalogs.looks(site.archive, site.supplier.id, watched.watch_boards, continuous.watch_boards)


def _next_planned(site: Site, now: float) -> Job | None:
    archive, errand = site.archive, _errand(site, now)
    if errand and errand.kind == "boards":
        return ErrandJob(site, errand)
    owed, continuous = site.scope.reach(site.supplier), site.scope.continuous_reach(site.supplier)
    pressing = [tracks.best(archive, owed, Tier.URGENT, now), tracks.best(archive, continuous, Tier.POLL, now)]
    backlog = (
        errand or tracks.best(archive, owed, Tier.BACKFILL, now) or tracks.best(archive, continuous, Tier.SWEEP, now)
    )
    match site.planner.choose(_looks(site), filter(None, pressing), backlog, now):
        case Look() as look:
            return CatalogJob(site, boards.get(archive, look.board_id))
        case Track() as track:
            return ThreadJob(site, track)
        case list_jobs.Errand() as errand:
            return ErrandJob(site, errand)
    return None


def _next_in_pass(site: Site, now: float) -> Job | None:
    """Every catalog before any thread, so that both ends of a move are known before either is judged."""
    errand = _errand(site, now, ATTEMPTS)
    if errand and errand.kind == "boards":
        return ErrandJob(site, errand)
    if looks := [look for look in _looks(site) if look.failures < ATTEMPTS]:
        return CatalogJob(site, boards.get(site.archive, min(looks, key=lambda look: look.failures).board_id))
    if track := tracks.first_owed(site.archive, site.scope.reach(site.supplier), now, ATTEMPTS):
        return ThreadJob(site, track)
    return ErrandJob(site, errand) if errand else None


@dataclass(slots=True)
class Files:
    crawl: Crawl
    store: MediaStore
    host: str
    began: float

    def _first(self, now: float, newest: bool = False) -> media_jobs.MediaJob | None:
        scope = self.crawl.scope
        if scope.all_by_hand:
            return media_jobs.first_due(self.crawl.archive, self.host, now, newest=newest)
        only = media_jobs.Only(self.began, to_json(list(scope.boards)), places_json(scope.named))
        return media_jobs.first_due(self.crawl.archive, self.host, now, only)

    def likeliest(self, now: float) -> Job | None:
        return self.next(now, newest=True) or self.next(now)

    def next(self, now: float, newest: bool = False) -> Job | None:
        archive = self.crawl.archive
        for _ in range(SETTLED_AT_ONCE):
            if not (job := self._first(now, newest)):
                break
            with archive.transaction():
                if job.supplier not in archive.config.registry:
                    media_jobs.postpone(archive, job, None, f"{job.supplier} is no longer in the config")
                elif not media.needs_no_request(self.crawl, job):
                    return media.FileJob(self.crawl, self.store, job)
        return None

    def waiting(self, now: float) -> bool:
        return self._first(now) is not None
