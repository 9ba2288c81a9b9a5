"""A look at a board's catalog: the request that brings most posts, and plans all the others."""

from __future__ import annotations

from dataclasses import dataclass, field

from chancore import Snapshot
from crawler.http import rate_limit
from crawler.http.messages import NOT_FOUND, Response, Unusable
from crawler.ingest.snapshot import Stored
from crawler.jobs import capture, unlisted
from crawler.jobs.context import Site, SiteJob
from crawler.schedule import planner
from crawler.schedule.scope import Terms
from spiders.base import Entry
from spiders.decode import decode_json
from storage.queue import catalogs, tracks
from storage.queue.catalogs import Listing
from storage.queue.tracks import Tier, Track
from storage.write.boards import Board

DOUBTS = 2  # times in a row that an empty, missing or older catalog is disbelieved


@dataclass
class CatalogJob(SiteJob):
    board: Board

    def __post_init__(self) -> None:
        self.url, self.what = self.site.spider.catalog_url(self.board.name), f"{self.board.supplier}/{self.board.name}"
        self.validator = catalogs.get(self.site.archive, self.board.id).validator
        self._doubted = False

    def finish(self, response: Response, now: float) -> None:
        listing, modified = catalogs.get(self.site.archive, self.board.id), response.modified(now)
        if response.status != 304:
            missing = response.status in NOT_FOUND
            entries = [] if missing else self.site.spider.read_catalog(self.board.name, decode_json(response.body))
            self._refuse_if_doubtful(listing, entries, missing, modified)
            _Reading(self.site, self.board, listing, modified, now).read(entries)
            listing.modified, listing.validator = (None, None) if missing else (modified, response.validator(now))
        elif listing.listed_at:
            listing.pace = planner.next_pace(listing.pace, 0, now - listing.listed_at)
        listing.listed_at, listing.wanted_at, listing.retry_at = now, None, 0
        listing.failures, listing.blanks, listing.error, listing.error_at = 0, 0, None, None
        catalogs.save(self.site.archive, listing)

    def _refuse_if_doubtful(
        self, listing: Listing, entries: list[Entry], missing: bool, modified: float | None
    ) -> None:
        if missing and not listing.numbers:
            raise Unusable("no such board (HTTP 404): check its name, and the supplier's url and engine")
        stale = bool(modified and listing.modified and modified < listing.modified)
        self._doubted = listing.blanks < DOUBTS and (stale or (not entries and bool(listing.numbers)))
        if self._doubted:
            raise Unusable("the catalog is older than the last one" if entries else "the catalog is empty or missing")

    def fail(self, reason: str, now: float) -> int:
        listing = catalogs.get(self.site.archive, self.board.id)
        listing.failures += 1
        listing.blanks += self._doubted
        listing.error, listing.error_at = reason, now
        listing.retry_at = now + rate_limit.back_off(listing.failures - 2, 5, planner.LONGEST_WAIT)
        catalogs.save(self.site.archive, listing)
        return listing.failures


@dataclass(slots=True)
class _Reading:
    site: Site
    board: Board
    listing: Listing
    modified: float | None
    now: float
    new_posts: int = 0
    recent: list[tuple[int, int]] = field(default_factory=list)  # the number and time of each post that was shown

    @property
    def cold(self) -> bool:
        """What a first catalog leaves out is history, not news."""
        return self.listing.listed_at is None

    @property
    def since(self) -> float:
        """When a change that is noticed now most likely came."""
        return (self.now + (self.listing.listed_at or self.now)) / 2

    def read(self, entries: list[Entry]) -> None:
        site, listing = self.site, self.listing
        known = tracks.signatures(site.archive, self.board.id)
        numbers = [entry.number for entry in entries]
        changed = [entry for entry in entries if known.get(entry.number) != entry.signature]
        departed = known.keys() - numbers
        if departed:
            unmoved = set(numbers) - {entry.number for entry in changed}
            unlisted.unlist(site, self.board, listing, departed, unmoved, len(numbers), self.now)
        for entry in changed:
            self._read_entry(entry)
        if changed and not self.board.has_archive and len(numbers) >= len(listing.numbers) > 0:
            unlisted.save_endangered(site, self.board, numbers, self.now)
        if listing.listed_at is None:
            listing.pace = planner.first_pace(self.recent)
        else:
            listing.pace = planner.next_pace(listing.pace, self.new_posts, self.now - listing.listed_at)
            share = self.new_posts / (self.new_posts + 50) if listing.lag is not None else 1
            if self.new_posts:
                listing.lag = (listing.lag or 0) * (1 - share) + (self.now - self.since) * share
        if changed or departed or listing.changed_at is None:
            listing.changed_at = self.now
        listing.numbers = numbers

    def _read_entry(self, entry: Entry) -> None:
        site, snapshot = self.site, entry.snapshot()
        track = tracks.find(site.archive, self.board.id, entry.number)
        before = track.reply_count if track else None
        self.new_posts += entry.reply_count + 1 if before is None else max(0, entry.reply_count - before)
        reconsidered = bool(track and track.signature == "")
        track, wanted = self._track(entry, snapshot, track)
        if before is None and entry.number not in self.listing.numbers:
            track.absent_at = self.listing.listed_at
        track.listed, track.signature, track.verdict, track.not_found = True, entry.signature, None, 0
        track.cyclic, stored = entry.cyclic, None
        if not wanted:
            track.tier, track.reply_count = None, entry.reply_count
        elif not (self.modified and track.modified and self.modified < track.modified):  # else we have read it since
            if snapshot:
                self.recent += [(post.number, post.time) for post in snapshot.posts]
                stored = capture.record(site, track, snapshot, self.now, self.modified, sure=False)
            self._plan(track, entry, snapshot, stored)
            if reconsidered or site.scope.thorough:
                track.validator = None
                site.owe(track, Tier.BACKFILL, planner.POSSIBLE_EDIT, self.now)
            if stored and not any(stored.post_ids):  # a tombstone
                track.tier = None
        tracks.save(site.archive, track)
        if stored and (stored.new_here or stored.losses or (snapshot and snapshot.locked)):
            capture.follow_up(site, stored, self.now)

    def _track(self, entry: Entry, snapshot: Snapshot | None, track: Track | None) -> tuple[Track, bool]:
        opener = snapshot.opener if snapshot else None
        subject, text = (opener.subject, opener.text) if opener else (entry.subject, entry.text)
        terms = self.site.scope.terms(self.board.id, subject, text)
        if track and track.watch_board_id != self.board.id:  # named by hand, or followed here from another board
            Terms.widest([track, terms] if terms else [track]).apply(track)
            return track, True
        track = track or self.site.track(self.board.name, entry.number, Terms("none", False, []), self.board.id)
        if terms:
            terms.apply(track)
            if track.tier is None:
                track.tier, track.reply_count = Tier.SWEEP, None
        return track, terms is not None

    def _plan(self, track: Track, entry: Entry, snapshot: Snapshot | None, stored: Stored | None) -> None:
        """Owe a visit for whatever the entry counts and does not show."""
        site, traits, now = self.site, self.site.spider.traits, self.now
        first_sight, before = track.reply_count is None, track.reply_count or 0
        track.reply_count, track.changed_at = entry.reply_count, None if self.cold else now
        if track.tier in (Tier.SWEEP, Tier.POLL) and not track.doubted and (first_sight or track.tier == Tier.POLL):
            site.plan_routine(track, now)
        if stored and stored.losses.doubtful and not track.doubted:
            site.owe(track, Tier.URGENT, planner.HIDDEN_DELETION, self.since)
        if snapshot and snapshot.whole:
            track.missing = 0
            return
        unexplained = entry.reply_count - before - (stored.arrived - len(stored.losses) if stored else 0)
        if not traits.previews:
            unexplained = max(unexplained, 1)
        if unexplained > 0:
            track.missing += unexplained
            if first_sight and (self.cold or entry.number in self.listing.numbers):
                factor = 1 if self.board.has_archive else planner.NO_ARCHIVE_FACTOR
                site.owe(track, Tier.BACKFILL, track.missing * factor, now)
            else:
                site.owe(track, Tier.URGENT, planner.MISSING_POST * unexplained, self.since, whole=first_sight)
        elif snapshot and stored and not first_sight:
            self._plan_recheck(track, snapshot, stored, unexplained)

    def _plan_recheck(self, track: Track, snapshot: Snapshot, stored: Stored, unexplained: int) -> None:
        if unexplained < 0 and not snapshot.cyclic:
            self.site.owe(track, Tier.URGENT, planner.HIDDEN_DELETION, self.since)
        elif stored.arrived >= len(snapshot.replies):  # with no overlap, a gap and a deletion could cancel out
            self.site.owe(track, Tier.URGENT, planner.POSSIBLE_GAP, self.since)
        elif not stored.arrived and not stored.losses and (track.fetched_at or 0) < (self.listing.listed_at or 0):
            self.site.owe(track, Tier.BACKFILL, planner.POSSIBLE_EDIT, self.now)
