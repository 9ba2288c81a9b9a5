"""The request for a board's catalog, which brings most posts and shows which threads need a visit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from chancore import Snapshot
from crawler.http import rate_limit
from crawler.http.messages import NOT_FOUND, Response, Unusable
from crawler.ingest.snapshot import Stored
from crawler.jobs import capture, unlisted, wanted_files
from crawler.jobs.context import Site, SiteJob
from crawler.schedule import planner
from crawler.schedule import track_state as events
from crawler.schedule.index_walk import Listing, WholeListing
from crawler.schedule.scope import UNDECIDED
from spiders.base import Entries, Entry
from spiders.parsing import MAX_POSTS_PER_THREAD
from storage.losses import Cause, Ledger
from storage.queue import Catalog, Catalogs, DroppedThreads, NextVisit, Presence, Reason, Track
from storage.rows import Board, get_thread
from storage.stats import note_watching
from storage.write import highest_number

TIMES_IGNORED = 2  # an empty, missing or older catalog is ignored this often in a row, since caches serve them
PACE_CAP = 1000  # posts that one entry may add to its board's pace, since a count can be wrong


@dataclass
class CatalogJob(SiteJob):
    board: Board
    failure_cause = Cause.CATALOG_FAILED

    def __post_init__(self) -> None:
        self.url, self.description = (
            self.site.spider.catalog_url(self.board.name),
            f"{self.board.supplier}/{self.board.name}",
        )
        self._catalogs = Catalogs(self.site.archive)
        self.validator = self._catalogs.get(self.board.id).validator
        self._ignored = self._clock_went_back = False

    def handles_itself(self, response: Response) -> bool:
        return self._why_closed(response) is not None

    def _why_closed(self, response: Response) -> str | None:
        """The answer, if it shuts us out of this board alone. The site's other boards must not wait for that."""
        if not self.site.spider.traits.closes_boards or response.is_challenge:
            return None
        if response.status in NOT_FOUND:
            return f"HTTP {response.status}, though the site lists it" if self.board.title else None
        if self._catalogs.get(self.board.id).listed_at:  # it was open, so the whole site may have blocked us
            return None
        if response.status in (401, 403):
            return f"HTTP {response.status}"
        return "a web page in place of JSON" if response.status == 200 and response.is_html else None

    def finish(self, response: Response, now: float) -> None:
        if why := self._why_closed(response):
            raise Unusable(f"the board is closed to us ({why}): it may need a cookie, and chanvault sends none")
        self.store(self.read_entries(response), response, now)

    def read_entries(self, response: Response) -> list[Entry] | None:
        """None if the catalog is unchanged."""
        if response.status != 200:
            return None if response.status == 304 else []
        return self.site.spider.read_catalog(self.board.name, self.site.spider.decode(response.body))

    def store(self, entries: list[Entry] | None, response: Response, now: float) -> None:
        catalog, modified = self._catalogs.get(self.board.id), response.modified(now)
        if entries is not None:
            missing = response.status in NOT_FOUND
            if missing and not catalog.numbers:
                raise Unusable("no such board (HTTP 404): check its name, and the supplier's url and engine")
            self._refuse_if_stale(catalog, entries, modified)
            CatalogUpdate(self.site, self.board, catalog, modified, now).read_last_page(entries)
            self._note_unreadable(entries.unreadable if isinstance(entries, Entries) else 0, now)
            catalog.modified, catalog.validator = (None, None) if missing else (modified, response.validator(now))
        elif response.predates(catalog.modified):
            self._clock_went_back = True
            raise Unusable("the site's clock has been set back, so its 304 means nothing")
        elif catalog.listed_at:
            catalog.pace = planner.next_pace(catalog.pace, 0, now - catalog.listed_at)
        self._note_success(catalog, now)

    def _note_success(self, catalog: Catalog, now: float) -> None:
        catalog.listed_at, catalog.wanted_at, catalog.retry_at = now, None, 0
        catalog.failures, catalog.blanks, catalog.error, catalog.error_at = 0, 0, None, None
        self._catalogs.save(catalog)
        note_watching(self.site.archive, self.board.id, now)

    def _note_unreadable(self, count: int, now: float) -> None:
        if count:
            Ledger(self.site.archive).report(Cause.THREAD_UNREADABLE, self.description, self.url, now, count=count)
        else:
            Ledger(self.site.archive).clear(self.url)

    def _refuse_if_stale(self, last: Catalog, entries: list[Entry], modified: float | None) -> None:
        emptied = bool(last.numbers) and not entries
        self._ignored = (emptied or _is_older(modified, last.modified)) and last.blanks < TIMES_IGNORED
        if self._ignored:
            raise Unusable("the catalog is older than the last one" if entries else "the catalog is empty or missing")

    def put_off(self, until: float) -> None:
        self._catalogs.save(replace(self._catalogs.get(self.board.id), retry_at=until))

    def fail(self, reason: str, now: float) -> int:
        catalog = self._catalogs.get(self.board.id)
        catalog.failures += 1
        catalog.blanks += self._ignored
        if self._clock_went_back:
            catalog.modified = catalog.validator = None
        catalog.error, catalog.error_at = reason, now
        catalog.retry_at = now + rate_limit.back_off(catalog.failures - 2, 5, planner.LONGEST_WAIT)
        self._catalogs.save(catalog)
        return catalog.failures


def _is_older(modified: float | None, than: float | None) -> bool:
    return bool(modified and than and modified < than)


@dataclass(slots=True)
class CatalogUpdate:
    """Compares a catalog's entries with the last ones, and updates the tracks and `catalog`."""

    site: Site
    board: Board
    catalog: Catalog
    modified: float | None
    now: float
    listing: Listing = field(default_factory=Listing)

    @property
    def is_first(self) -> bool:
        return self.catalog.listed_at is None

    @property
    def since(self) -> float:
        """When a change that is noticed now most likely came."""
        return (self.now + (self.catalog.listed_at or self.now)) / 2

    def read_page(self, entries: list[Entry]) -> None:
        """Read a page that others follow."""
        for entry in self._take_changed(entries, self.site.tracks.signatures(self.board.id)):
            self._read_entry(entry)

    def read_last_page(self, entries: list[Entry], last_whole: WholeListing | None = None) -> None:
        """`last_whole` is given if only some of the board's pages may have been read since."""
        site, listing = self.site, self.listing
        known = site.tracks.signatures(self.board.id)
        changed = self._take_changed(entries, known)
        if departed := known.keys() - listing.numbers:
            last, count = self.catalog, len(listing.numbers)
            if last_whole:  # new threads were added to the last list since, and those that they pushed off were kept
                last, count = replace(last, listed_at=last_whole.at), count + len(last.numbers) - last_whole.threads
            unlisted.handle_departures(site, self.board, last, departed, listing.unchanged, count, self.now)
        for entry in changed:
            self._read_entry(entry)
        self._end(listing.numbers, bool(departed))

    def keep_the_rest(self) -> None:
        """End without the later pages, whose threads are taken to stand as before."""
        self._end(list(dict.fromkeys([*self.listing.numbers, *self.catalog.numbers])), has_departures=False)

    def _take_changed(self, entries: list[Entry], known: Mapping[int, str | None]) -> list[Entry]:
        self.listing.numbers += [entry.number for entry in entries]
        self.listing.unchanged |= {entry.number for entry in entries if known.get(entry.number) == entry.signature}
        return [entry for entry in entries if entry.number not in self.listing.unchanged]

    def _end(self, numbers: list[int], has_departures: bool) -> None:
        site, catalog = self.site, self.catalog
        changed = len(self.listing.unchanged) < len(self.listing.numbers)
        is_full = len(numbers) >= len(catalog.numbers) > 0
        if changed and is_full and not self.board.has_archive:
            unlisted.backfill_before_pruning(site, self.board, numbers, self.now)
        wanted_files.hasten_falling_threads(site, self.board, catalog.numbers, numbers, self.now)
        self._update_pace_and_lag()
        if changed or has_departures or catalog.changed_at is None:
            catalog.changed_at = self.now
        catalog.numbers = numbers

    def _update_pace_and_lag(self) -> None:
        catalog = self.catalog
        if catalog.listed_at is None:
            catalog.pace = planner.first_pace(self.listing.shown)
            return
        catalog.pace = planner.next_pace(catalog.pace, self.listing.new_posts, self.now - catalog.listed_at)
        if self.listing.new_posts:
            share = 1 if catalog.lag is None else self.listing.new_posts / (self.listing.new_posts + 50)
            catalog.lag = (catalog.lag or 0) * (1 - share) + (self.now - self.since) * share

    def _read_entry(self, entry: Entry) -> None:
        site, snapshot, stored = self.site, entry.snapshot(), None
        track = site.tracks.find(self.board.id, entry.number)
        track = track or site.follow(self.board.name, entry.number, UNDECIDED, self.board.id)
        before = track.reply_count
        if entry.reply_count >= MAX_POSTS_PER_THREAD:  # beyond belief: count one unseen reply, so a visit finds out
            entry = replace(entry, reply_count=(before or 0) + len(snapshot.replies if snapshot else ()) + 1)
        new_posts = entry.reply_count + 1 if before is None else max(0, entry.reply_count - before)
        self.listing.new_posts += min(new_posts, PACE_CAP)
        recheck = track.presence is Presence.RECONSIDER or site.scope.thorough
        appeared = before is None and entry.number not in self.catalog.numbers
        absent_at = self.catalog.listed_at if appeared else track.absent_at
        decision = self._ask_watches(track, entry, snapshot)
        track = site.apply(track, decision, events.Listed(entry.signature, entry.cyclic, absent_at))
        if isinstance(decision, events.Ignored):
            track = site.apply(track, events.Counted(entry.reply_count, track.missing, track.changed_at))
        elif _is_older(self.modified, track.modified) and not self._shows_newer_reply(track, snapshot):
            track = self._after_older_entry(track, entry)
        else:
            if snapshot:
                self.listing.shown += [(post.number, post.time) for post in snapshot.posts]
                stored = capture.store(site, track, snapshot, self.now, self.modified, sure=False)
                track = site.apply(track, events.PostsStored(stored.thread_id))
            track = self._schedule(track, entry, snapshot, stored)
            if recheck:
                track = site.apply(track, events.NeedsBackfill(planner.POSSIBLE_EDIT, self.now, unconditional=True))
            if stored and not any(stored.post_ids):  # every post is a tombstone
                track = site.apply(track, events.Ignored())
        site.save(track)
        if stored and (stored.new_here or stored.losses or (snapshot and snapshot.locked)):
            capture.check_for_moves(site, stored, self.now)

    def _shows_newer_reply(self, track: Track, snapshot: Snapshot | None) -> bool:
        """Whether the entry is newer than our copy whatever its date says, as when the site's clock is set back."""
        thread = get_thread(self.site.archive, track.thread_id or 0)
        if not (thread and snapshot and snapshot.replies):
            return False
        newest = max(post.number for post in snapshot.replies)
        return newest > highest_number(self.site.archive, thread.here)

    def _after_older_entry(self, track: Track, entry: Entry) -> Track:
        """A visit has brought a copy with a later date. Unless a cache explains that, the clock may be wrong."""
        just_visited = self.now - (track.fetched_at or 0) < planner.CACHE_LIFETIME
        if just_visited and entry.reply_count <= (track.reply_count or 0):
            return track
        return self.site.apply(track, events.NeedsVisit(planner.POSSIBLE_GAP, self.since, unconditional=True))

    def _ask_watches(self, track: Track, entry: Entry, snapshot: Snapshot | None) -> events.Event:
        """The board's filters decide only on the threads that are followed for being on it."""
        opener = snapshot.opener if snapshot else None
        subject, text = (opener.subject, opener.text) if opener else (entry.subject, entry.text)
        if DroppedThreads(self.site.archive).includes(self.board.id, entry.number, opener.time if opener else 0):
            return events.Ignored()
        options = self.site.options_for(self.board.id, entry.number, subject, text, self.now)
        if track.reason is not Reason.WATCHED:
            return events.Followed(events.widest([track.options, options or UNDECIDED]), track.watch_board_id)
        return events.Wanted(options) if options else events.Ignored()

    def _schedule(self, track: Track, entry: Entry, snapshot: Snapshot | None, stored: Stored | None) -> Track:
        """Return the track with a visit for whatever the entry counts and does not show."""
        site, now = self.site, self.now
        first_sight, whole = track.reply_count is None, bool(snapshot and snapshot.whole)
        explained = stored.arrived - len(stored.losses) if stored else 0
        unexplained = entry.reply_count - (track.reply_count or 0) - explained
        traits = site.spider.traits
        if not (snapshot and (traits.previews or traits.counts_replies)):
            unexplained = max(unexplained, 1)
        missing = 0 if whole else track.missing + max(unexplained, 0)
        track = site.apply(track, events.Counted(entry.reply_count, missing, None if self.is_first else now))

        unscheduled = first_sight and track.next_visit is NextVisit.SWEEP
        if not track.unconfirmed_loss:  # otherwise the visit that is to confirm it stands
            if unscheduled or track.next_visit is NextVisit.POLL:
                track = site.schedule_routine(track, now)
            if stored and stored.losses.doubtful:
                track = site.apply(track, events.NeedsVisit(planner.HIDDEN_DELETION, self.since))
        if whole:
            return track
        if unexplained > 0:
            return site.apply(track, self._need_for_missing_posts(track, unexplained, first_sight))
        if snapshot and stored and not first_sight:
            return self._schedule_recheck(track, snapshot, stored, shrank=unexplained < 0)
        return track

    def _need_for_missing_posts(self, track: Track, new: int, first_sight: bool) -> events.Event:
        predates_watch = first_sight and (self.is_first or track.number in self.catalog.numbers)
        if predates_watch:
            factor = 1 if self.board.has_archive else planner.NO_ARCHIVE_FACTOR
            return events.NeedsBackfill(track.missing * factor, self.now)
        return events.NeedsVisit(planner.MISSING_POST * new, self.since, whole=first_sight)

    def _schedule_recheck(self, track: Track, snapshot: Snapshot, stored: Stored, shrank: bool) -> Track:
        if shrank and not snapshot.cyclic:
            return self.site.apply(track, events.NeedsVisit(planner.HIDDEN_DELETION, self.since))
        if stored.arrived >= len(snapshot.replies):  # with no overlap, a gap and a deletion could cancel out
            return self.site.apply(track, events.NeedsVisit(planner.POSSIBLE_GAP, self.since))
        visited_since = (track.fetched_at or 0) >= (self.catalog.listed_at or 0)
        if stored.arrived or stored.losses or visited_since:  # each explains why the entry changed
            return track
        return self.site.apply(track, events.NeedsBackfill(planner.POSSIBLE_EDIT, self.now))
