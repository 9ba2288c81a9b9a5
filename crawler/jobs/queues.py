"""Where a page lane's next job comes from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter

from crawler.http.lane import ATTEMPTS
from crawler.http.messages import Job
from crawler.jobs.context import Site
from crawler.jobs.index_pages import listing_job
from crawler.jobs.kept_threads import KeptThreadJob
from crawler.jobs.lists import ListJob
from crawler.jobs.slug_threads import SlugThreadJob
from crawler.jobs.thread import ThreadJob
from storage.queue import (
    Catalogs,
    CatalogStatus,
    ListJobs,
    ListKind,
    NextVisit,
    QueuedList,
    Track,
)
from storage.rows import get_board


@dataclass(slots=True)
class PageQueue:
    """A host's requests for catalogs, threads and lists. The sites that share a host take turns."""

    is_running: Callable[[Job], bool]  # whether a slow request for the job is still out
    sites: list[Site] = field(default_factory=list)

    def next(self, now: float) -> Job | None:
        for _ in self.sites:
            self.sites.append(site := self.sites.pop(0))
            if job := self._next_in_pass(site, now) if site.scope.one_pass else _next_planned(site, now):
                return job
        return None

    def health_check(self, now: float) -> Job | None:
        due = [(site, catalog) for site in self.sites for catalog in _catalogs(site) if catalog.retry_at <= now]
        if not due:
            return self.next(now)
        return _job_for(*min(due, key=lambda each: (each[1].failures, each[1].listed_at or now)), now)

    def has_work(self, now: float) -> bool:
        return any(self._next_in_pass(site, float("inf")) for site in self.sites)

    def _next_in_pass(self, site: Site, now: float) -> Job | None:
        """Every catalog comes before any thread, so that both ends of a move are known before either is judged.

        A pass ignores when catalogs and lists are due, so those that are still running are passed over here.
        """
        queued = _first_list(site, now, ATTEMPTS)
        catalogs = sorted((each for each in _catalogs(site) if each.failures < ATTEMPTS), key=attrgetter("failures"))
        boards = queued if queued and queued.kind is ListKind.BOARDS else None
        track = site.tracks.first_pending(site.scope.tracks(site.supplier), now, ATTEMPTS)
        for choice in (boards, *catalogs, track, queued):
            if (job := _job_for(site, choice, now)) and (choice is track or not self.is_running(job)):
                return job
        return None


def _first_list(site: Site, now: float, attempts: int | None = None) -> QueuedList | None:
    in_scope = site.scope.all_named or site.supplier.id in site.scope.suppliers
    return ListJobs(site.archive).first_due(site.supplier.id, now, attempts) if in_scope else None


def _catalogs(site: Site) -> list[CatalogStatus]:
    watched, continuous = site.scope.tracks(site.supplier), site.scope.continuous_tracks(site.supplier)
    return Catalogs(site.archive).candidates(site.supplier.id, watched.board_ids, continuous.board_ids)


def _job_for(site: Site, choice: CatalogStatus | Track | QueuedList | None, now: float) -> Job | None:
    match choice:
        case CatalogStatus():
            return listing_job(site, get_board(site.archive, choice.board_id), now)
        case Track():
            return _thread_job(site, choice)
        case QueuedList():
            return ListJob(site, choice)
    return None


def _thread_job(site: Site, track: Track) -> ThreadJob:
    if site.spider.traits.keeps_ended_threads:
        return KeptThreadJob(site, track)
    return (SlugThreadJob if site.spider.traits.may_need_slugs else ThreadJob)(site, track)


def _next_planned(site: Site, now: float) -> Job | None:
    tracks, queued = site.tracks, _first_list(site, now)
    if queued and queued.kind is ListKind.BOARDS:
        return ListJob(site, queued)
    every, continuous = site.scope.tracks(site.supplier), site.scope.continuous_tracks(site.supplier)
    pressing = [tracks.best(every, NextVisit.URGENT, now), tracks.best(continuous, NextVisit.POLL, now)]
    backlog = queued or tracks.best(every, NextVisit.BACKFILL, now) or tracks.best(continuous, NextVisit.SWEEP, now)
    return _job_for(site, site.planner.choose(_catalogs(site), filter(None, pressing), backlog, now), now)
