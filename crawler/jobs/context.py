"""One supplier as a crawl works on it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from chancore import Supplier
from crawler.http.messages import Job
from crawler.schedule import planner
from crawler.schedule.planner import Planner
from crawler.schedule.scope import Scope, Terms
from spiders.base import EngineSpider
from spiders.registry import spider_for
from storage.database import Archive
from storage.queue import tracks
from storage.queue.tracks import Tier, Track
from storage.write import boards
from storage.write.threads import Thread


@dataclass(slots=True)
class Crawl:
    """What all the sites of one crawl share."""

    archive: Archive
    scope: Scope
    sites: dict[str, Site] = field(default_factory=dict)
    tally: Counter[str] = field(default_factory=Counter)

    def site(self, supplier: Supplier) -> Site:
        if supplier.id not in self.sites:
            self.sites[supplier.id] = Site(self, supplier, spider_for(supplier), Planner(supplier.requests_per_second))
        return self.sites[supplier.id]


@dataclass(slots=True)
class Site:
    crawl: Crawl
    supplier: Supplier
    spider: EngineSpider
    planner: Planner
    _fetched: dict[tuple[int, int], float] = field(default_factory=dict)  # lately: a thread's rest outlasts its track

    @property
    def archive(self) -> Archive:
        return self.crawl.archive

    @property
    def scope(self) -> Scope:
        return self.crawl.scope

    def track(self, board: str, number: int, terms: Terms, watch_board_id: int | None) -> Track:
        """The track at this place, new if need be, on terms at least as wide as these. The caller saves it."""
        board_id = boards.ensure(self.archive, self.supplier.id, board).id
        if not (track := tracks.find(self.archive, board_id, number)):
            return Track(
                supplier=self.supplier.id, board_id=board_id, number=number, watch_board_id=watch_board_id,
                fetched_at=self._fetched.get((board_id, number)), **terms._asdict(),
            )  # fmt: skip
        if track.tier is None or watch_board_id is None:
            track.watch_board_id = watch_board_id
        (terms if track.tier is None else Terms.widest([terms, track])).apply(track)
        return track

    def owe(self, track: Track, tier: Tier, weight: float, since: float, whole: bool = True) -> None:
        planner.owe(track, tier, weight, since, self.supplier.min_thread_interval, whole)

    def plan_routine(self, track: Track, now: float) -> None:
        """Nothing is owed: plan the next look for whatever a catalog would not show."""
        traits, quiet_for = self.spider.traits, now - (track.changed_at or now)
        if self.scope.lists_often_enough(track) and (traits.reveals_cycling or not track.cyclic):
            planner.sweep(track, quiet_for, traits.reveals_edits, now)
        else:
            planner.poll(track, planner.poll_interval(quiet_for, self.supplier.min_thread_interval), now)
        track.whole = True

    def note_fetch(self, track: Track, now: float) -> None:
        rested = now - self.supplier.min_thread_interval
        self._fetched = {place: at for place, at in self._fetched.items() if rested < at <= now}
        track.fetched_at = self._fetched[track.board_id, track.number] = now

    def hurry(self, track: Track, now: float) -> None:
        """Something hangs on this thread: read it next, and read it whole."""
        track.validator = None
        self.owe(track, Tier.URGENT, planner.AT_ONCE, now)
        tracks.save(self.archive, track)

    def track_of(self, thread: Thread) -> Track | None:
        """The track at the place where a thread stands now."""
        track = tracks.find(self.archive, thread.here.board_id, thread.here.number)
        return track if track and track.thread_id == thread.id else None


@dataclass
class SiteJob(Job):
    site: Site

    def owns(self, url: str) -> bool:
        return self.site.supplier.owns(url)
