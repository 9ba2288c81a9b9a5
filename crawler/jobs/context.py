"""What jobs share: the crawl, and its state for one supplier."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from chancore import Supplier
from crawler.http.messages import Job, Response
from crawler.ingest.files import takes_bytes
from crawler.jobs import losses
from crawler.schedule import planner
from crawler.schedule import track_state as events
from crawler.schedule.index_walk import Walk
from crawler.schedule.media_order import MediaOrder
from crawler.schedule.planner import Planner
from crawler.schedule.scope import Scope
from spiders.base import EngineSpider, Traits
from spiders.registry import spider_for
from storage.database import Archive
from storage.losses import Cause, Ledger
from storage.media import Kind
from storage.queue import CaptureOptions, ListJobs, ListKind, MediaJobs, Track, Tracks
from storage.rows import Thread, get_board
from storage.write import Attachment, attach_held_copy, ensure_board

_STRANGE_PAGE = "the site answers with a login page, a challenge, or a theme that chanvault can't read"


@dataclass(slots=True)
class Crawl:
    """What all the sites of one crawl share."""

    archive: Archive
    scope: Scope
    media_jobs: MediaJobs
    sites: dict[str, Site] = field(default_factory=dict)
    tally: Counter[str] = field(default_factory=Counter)
    media_orders: defaultdict[str, MediaOrder] = field(default_factory=lambda: defaultdict(MediaOrder))  # by host
    video_refusals: Counter[str] = field(default_factory=Counter)  # in a row, by host

    def traits(self, supplier: Supplier) -> Traits:
        if site := self.sites.get(supplier.id):
            return site.spider.traits
        return spider_for(supplier).traits if supplier.readable else Traits()

    def may_serve_files(self, supplier: Supplier, url: str) -> bool:
        """A site's files are on its own hosts. A third-party archive may also send us to any registered supplier."""
        others = self.archive.config.registry if supplier.archives else ()
        return supplier.owns(url) or any(other.online and other.owns(url) for other in others)

    def reuse_held_copy(self, file: Attachment, kind: Kind) -> bool:
        """Give a repost the bytes that the archive has already, if it does, and count it as a kept file."""
        kept = takes_bytes(self.archive, file) and attach_held_copy(self.archive, file, kind)
        self.tally["files"] += kept
        return kept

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
    tails_paused_until: float = 0
    walks: defaultdict[int, Walk] = field(default_factory=lambda: defaultdict(Walk))  # by board
    # Recent requests by board and number, so that `min_thread_interval` holds even if a track is dropped and made anew.
    _fetched: dict[tuple[int, int], float] = field(default_factory=dict)

    @property
    def archive(self) -> Archive:
        return self.crawl.archive

    @property
    def scope(self) -> Scope:
        return self.crawl.scope

    @property
    def tracks(self) -> Tracks:
        return Tracks(self.archive)

    @property
    def is_origin(self) -> bool:
        return not self.supplier.archives

    def apply(self, track: Track, *happened: events.Event) -> Track:
        """Return the track after these events, without saving it."""
        for event in happened:
            track = events.transition(track, event, self.supplier.min_thread_interval)
        return track

    def save(self, track: Track, *happened: events.Event) -> Track:
        """Apply these events, and save the result."""
        self.tracks.save(track := self.apply(track, *happened))
        return track

    def drop(self, track: Track, now: float) -> None:
        """Stop following a thread here. Whatever it is known to lack goes in the ledger."""
        self.tracks.drop(track)
        losses.note_last_visit(self.archive, self.supplier, track, now)

    def discard(self, track: Track) -> None:
        """Drop a track that turned out to be for no thread that anyone wants."""
        self.tracks.drop(track)

    def options_for(
        self, board_id: int, number: int, subject: str | None, text: str | None, now: float
    ) -> CaptureOptions | None:
        """How the watches of a board want a thread captured, if at all. A filter that runs out of time is reported."""

        def report(pattern: str) -> None:
            board = get_board(self.archive, board_id)
            source = f"{board.supplier}/{board.name}"
            Ledger(self.archive).report(Cause.FILTER_TOO_SLOW, source, f"the filter of {source}/{number}", now, pattern)

        return self.scope.options_for(board_id, subject, text, report)

    def follow(self, board: str, number: int, options: CaptureOptions, watch_board_id: int | None) -> Track:
        """Return the track at this place, new if need be, with at least these options. The caller saves it."""
        board_id = ensure_board(self.archive, self.supplier.id, board).id
        if track := self.tracks.find(board_id, number):
            return self.apply(track, events.Followed(options, watch_board_id))
        return Track(
            supplier=self.supplier.id,
            board_id=board_id,
            number=number,
            watch_board_id=watch_board_id,
            options=options,
            fetched_at=self._fetched.get((board_id, number)),
        )

    def track_of(self, thread: Thread) -> Track | None:
        """The track at the place where a thread stands now."""
        track = self.tracks.find(thread.here.board_id, thread.here.number)
        return track if track and track.thread_id == thread.id else None

    def schedule_now(self, track: Track, now: float, *happened: events.Event) -> Track:
        """Save the track as the next to be read, whole and unconditionally."""
        return self.save(track, *happened, events.NeedsVisit(planner.AT_ONCE, now, unconditional=True))

    def schedule_routine(self, track: Track, now: float) -> Track:
        """Return the track with a sweep if catalogs show the thread's changes, and otherwise with a poll."""
        traits, quiet_for = self.spider.traits, now - (track.changed_at or now)
        if self.scope.lists_often_enough(track) and (traits.reveals_cycling or not track.cyclic):
            return self.apply(track, events.SweepLater(now, planner.sweep_interval(quiet_for, traits.reveals_edits)))
        return self.apply(track, events.PollLater(now, planner.poll_interval(quiet_for)))

    def thread_url(self, track: Track, board: str) -> str:
        listed_at = self.walks[track.board_id].thread_urls.get(track.number) if track.board_id in self.walks else None
        return listed_at or self.spider.thread_url(board, track.number)

    def note_request(self, track: Track, now: float) -> None:
        oldest = now - self.supplier.min_thread_interval
        self._fetched = {place: at for place, at in self._fetched.items() if oldest < at <= now}
        self._fetched[track.board_id, track.number] = now

    def queue_list(self, kind: ListKind, url: str, due: float, board_id: int | None = None, detail: int = 0) -> None:
        ListJobs(self.archive).add(self.supplier.id, kind, url, due, board_id, detail)


@dataclass
class SiteJob(Job):
    site: Site

    def owns(self, url: str) -> bool:
        return self.site.supplier.owns(url)

    def interpret(self, response: Response) -> Response:
        """Where web pages are wanted, a strange one slows the whole host, as any web page does where JSON is."""
        spider = self.site.spider
        self.wants_json = spider.reads_json
        if response.status == 200 and not (response.is_challenge or spider.is_own_page(response.body)):
            return Response(response.url, 0, error=_STRANGE_PAGE)
        return response
