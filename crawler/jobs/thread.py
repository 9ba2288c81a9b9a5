"""The request for one thread, or for its tail."""

from __future__ import annotations

from dataclasses import dataclass

from chancore import Place, Snapshot
from chancore.suppliers import is_board_name
from crawler.http import rate_limit
from crawler.http.messages import NOT_FOUND, Response, Unusable, redirect
from crawler.ingest.snapshot import Stored
from crawler.jobs import capture, failover, leads, losses
from crawler.jobs.context import SiteJob
from crawler.schedule import planner
from crawler.schedule import track_state as events
from spiders.parsing import MAX_POSTS_PER_THREAD
from storage.losses import Cause
from storage.queue import NextVisit, Presence, Reason, Track
from storage.rows import Thread, get_board, get_thread
from storage.write import highest_number, note_seen

TAIL_COVERS = 40  # missing posts
DATE_SLACK = 2  # seconds; a thread and its tail are written one after the other
TIMES_IGNORED = 2  # an older copy is ignored this often in a row, since caches serve them
MAX_FAILURES = 16  # for a thread that no catalog lists; they take over three days
LONGEST_RETRY = 86400
TAIL_PAUSE = 3600  # seconds for which threads are read whole, once a site has failed to give the posts after one
ARCHIVE_TRIES = 2  # failures in a row, after which a 404 is believed without asking the board archive


@dataclass
class ThreadJob(SiteJob):
    track: Track

    def __post_init__(self) -> None:
        track, spider = self.track, self.site.spider
        self.board = get_board(self.site.archive, track.board_id).name
        self.description = f"{track.supplier}/{self.board}/{track.number}"
        is_failover = not self.site.is_origin and track.supplier not in self.site.scope.suppliers
        self.failure_cause = Cause.THREAD_FAILED_IN_ARCHIVE if is_failover else Cause.THREAD_FAILED
        needs_whole = track.whole or track.unconfirmed_loss or not track.listed
        wants_tail = not needs_whole and 0 < track.missing <= TAIL_COVERS
        tail = spider.tail_url(self.board, track.number, track.reply_count or 0) if wants_tail else None
        self.validator = track.tail_validator if tail else track.validator
        self._after = None if needs_whole else self._newest_held()
        if self._after and (after_url := spider.after_url(self.board, track.number, *self._after)):
            tail, self.validator = after_url, None  # the URL changes each time
        else:
            self._after = None
        self.is_tail, self.url = tail is not None, tail or self.site.thread_url(track, self.board)

    def _newest_held(self) -> tuple[int, int] | None:
        """The number of the newest post that we hold and the count of replies up to it, if later ones are missing."""
        site, track = self.site, self.track
        if not track.missing or (track.changed_at or 0) < site.tails_paused_until:
            return None
        thread = get_thread(site.archive, track.thread_id or 0)
        if not thread or thread.here.place != (self.board, track.number):
            return None
        return highest_number(site.archive, thread.here), (track.reply_count or 0) - track.missing

    def interpret(self, response: Response) -> Response:
        """A thread that is neither listed nor found may be in the board archive, at another address."""
        track, spider = self.track, self.site.spider
        may_be_archived = not track.listed and not track.lead_thread_id and track.failures < ARCHIVE_TRIES
        is_missing = response.status in NOT_FOUND and not spider.is_archived_thread(response.url)
        if is_missing and may_be_archived and (url := spider.archived_thread_url(self.board, track.number)):
            response = redirect(response, url)
        if response.location and spider.is_archived_thread(response.location):
            self.validator = None  # a 304 would say that the thread is still on its board
        return super().interpret(response)

    def handles_itself(self, response: Response) -> bool:
        return self._moved_to(response) is not None

    def _moved_to(self, response: Response) -> Place | None:
        target = self.site.spider.redirect_target(response.location) if response.location else None
        is_elsewhere = target != (self.board, self.track.number)
        return target if target and is_elsewhere and is_board_name(target.board) else None

    def _reload(self) -> Track | None:
        """The track as it is now, unless another lane has dropped or ignored it while the request was out."""
        track = self.site.tracks.find(self.track.board_id, self.track.number)
        return track if track and not track.ignored else None

    def finish(self, response: Response, now: float) -> None:
        site = self.site
        if not (track := self._reload()):
            return
        snapshot = self._parse(track, response, now) if response.status == 200 else None
        source = get_thread(site.archive, track.lead_thread_id or 0)  # the thread that is said to have moved here
        site.note_request(track, now)
        track = site.apply(track, events.Answered(now))
        if snapshot and not snapshot.posts and not self.is_tail:
            losses.note_unreadable(site.archive, site.supplier, snapshot, now)
        if response.status == 304 and self.validator and response.predates(track.modified):
            site.save(track, events.NeedsVisit(planner.POLL, now), events.CacheStale(now))
        elif response.status == 304:
            self._not_modified(track, now)
        elif snapshot and (wanted := self._if_wanted(track, snapshot, source, now)):
            self._found(wanted, snapshot, response, now)
        elif snapshot and (source or track.ts is None):  # some thread that nobody asked for
            site.discard(track)
        elif self.is_tail and response.status in NOT_FOUND:  # a live thread may have no tail
            self._pause_tails(now)
            site.save(track, events.NeedsVisit(planner.LAST_POSTS, now))
        else:
            self._not_found(track, self._moved_to(response), source, now)
            return
        if source:
            self._close_lead(source, now)

    def _parse(self, track: Track, response: Response, now: float) -> Snapshot | None:
        """None if the body is the engine's way to say 404."""
        snapshot = self._read(response)
        modified = response.modified(now)
        is_older = modified and track.modified and modified < track.modified - DATE_SLACK
        if is_older and track.failures < TIMES_IGNORED:
            raise Unusable("the copy is older than the last one")
        # A theme that loads replies by script gives a page that looks sound. The catalog would show real deletions.
        is_bare = snapshot and snapshot.whole and not snapshot.replies and not self.site.spider.reads_json
        if is_bare and (track.reply_count or 0) > 1 and self._is_still_listed(track):
            raise Unusable(f"the page shows none of the {track.reply_count} replies that the board's catalog counts")
        return snapshot

    def _is_still_listed(self, track: Track) -> bool:
        """Whether a catalog that this crawl reads has the thread."""
        scope = self.site.scope
        return (track.listed and scope.one_pass and track.board_id in scope.boards) or scope.lists_often_enough(track)

    def _read(self, response: Response) -> Snapshot | None:
        spider, number = self.site.spider, self.track.number
        data = spider.decode(response.body)
        if spider.is_archived_thread(response.url):
            return spider.read_archived_thread(self.board, number, response.url, data)
        if self._after:
            return spider.read_after(self.board, number, *self._after, data)
        return spider.read_thread(self.board, number, data)

    def _pause_tails(self, now: float) -> None:
        if self._after:
            self.site.tails_paused_until = now + TAIL_PAUSE

    def _if_wanted(self, track: Track, snapshot: Snapshot, source: Thread | None, now: float) -> Track | None:
        """The track to store the snapshot with, or None if this is not a thread that we want."""
        site, opener = self.site, snapshot.opener
        if not snapshot.posts:
            return track if track.thread_id else None
        if track.ts is not None and opener and opener.time > track.ts and not track.listed:
            return None  # a later holder of the number
        if track.thread_id or track.listed or not site.is_origin:
            return track
        if source:
            return track if leads.shares_posts(site, source, snapshot) else None
        if track.watch_board_id is None or not opener:
            return track
        # The board archive's list gave only its number, so the filters have not seen it yet.
        options = site.options_for(track.watch_board_id, track.number, opener.subject, opener.text, now)
        return site.apply(track, events.Wanted(options)) if options else None

    def _close_lead(self, source: Thread, now: float) -> None:
        """The place that a lead named has been read. If that joins nothing, the lead was false."""
        if not get_thread(self.site.archive, source.id):
            return
        thread = capture.resolve_moves(self.site, source.id, now, follow_lead=False)
        if thread.hops == source.hops and leads.open_lead(thread):
            leads.refute(self.site, thread)
        capture.resolve_moves(self.site, thread.id, now)

    def _not_modified(self, track: Track, now: float) -> None:
        site = self.site
        if track.next_visit is NextVisit.URGENT and track.listed and self.validator:
            site.save(track, events.CacheStale(now))
            return
        if track.thread_id:
            note_seen(site.archive, track.thread_id, now)
        site.save(site.schedule_routine(track, now), events.NotModified())

    def _found(self, track: Track, snapshot: Snapshot, response: Response, now: float) -> None:
        site = self.site
        stored = capture.store(site, track, snapshot, now, response.modified(now), sure=track.unconfirmed_loss)
        track = site.apply(track, events.PostsStored(stored.thread_id))
        if not self.is_tail:
            losses.note_unreadable(site.archive, site.supplier, snapshot, now)
        if not site.is_origin:
            self._found_in_archive(track, snapshot, stored, now)
            return
        track = self._reschedule(track, snapshot, stored, response, now)
        is_shadow = not stored.current and (snapshot.locked or snapshot.archived)
        is_taken_down = bool(snapshot.posts) and not any(stored.post_ids)
        is_unwanted = is_shadow or is_taken_down
        if is_unwanted and track.listed:  # keep the track, or the next catalog would make a new one
            track = site.apply(track, events.Ignored())
        site.save(track)
        capture.check_for_moves(site, stored, now)
        if (snapshot.archived or is_unwanted) and not track.ignored and (latest := self._reload()):
            capture.end(site, latest, "archived", now)

    def _reschedule(self, track: Track, snapshot: Snapshot, stored: Stored, response: Response, now: float) -> Track:
        site, counted = self.site, track.reply_count or 0
        count = len(snapshot.replies) + snapshot.unreadable if snapshot.reply_count is None else snapshot.reply_count
        count = min(count, MAX_POSTS_PER_THREAD)
        adds_up = count - counted + track.missing == stored.arrived - len(stored.losses)
        is_behind_catalog = bool(track.missing) and count < counted and not stored.losses.deleted
        changed = stored.arrived or stored.new_here or stored.losses
        unconfirmed = bool(stored.losses.doubtful)
        track = site.apply(
            track,
            events.Fetched(self.is_tail, response.validator(now), response.modified(now), snapshot.cyclic, unconfirmed),
            events.Counted(count, 0, now if changed else track.changed_at),
        )
        track = site.schedule_routine(track, now)
        if self.is_tail and not adds_up:
            return site.apply(track, events.NeedsVisit(planner.HIDDEN_DELETION, now))
        if is_behind_catalog or unconfirmed or not stored.current:
            return site.apply(track, events.PollLater(now, planner.CACHE_LIFETIME))
        return track

    def _found_in_archive(self, track: Track, snapshot: Snapshot, stored: Stored, now: float) -> None:
        site = self.site
        incomplete = track.options.failover and failover.is_incomplete(site.crawl, track, snapshot)
        if track.listed:
            sweep = events.SweepLater(now, planner.sweep_interval(0, reveals_edits=True))
            site.save(track, events.Counted(track.reply_count, 0, track.changed_at), sweep)
        else:
            site.drop(track, now)
        capture.check_for_moves(site, stored, now)
        if incomplete:
            failover.try_next(site, track, now)
        elif track.options.failover:
            failover.finish(site, Place(self.board, track.number))

    def _not_found(self, track: Track, moved_to: Place | None, source: Thread | None, now: float) -> None:
        """Handle a 404, a redirect to another thread, or a later holder of the number."""
        site = self.site
        if not site.is_origin:
            site.drop(track, now)
            failover.try_next(site, track, now)
            return
        thread = get_thread(site.archive, track.thread_id or 0)
        track = site.apply(track, events.NotFound())
        if moved_to and thread and thread.here.place == (self.board, track.number):
            leads.note_redirect(site, thread, moved_to)
        elif moved_to and not thread and not source and track.reason is Reason.NAMED:
            leads.follow_named(site, track, moved_to, now)

        still_listed = self._is_still_listed(track)
        if not thread and not still_listed:  # nothing is stored that a wrong 404 could mark
            if source:
                self._lead_not_found(track, source, moved_to, now)
            else:
                capture.end(site, site.save(track), "gone", now)
            return
        if moved_to:
            capture.end(site, site.save(track), "gone", now)
        elif events.is_end_confirmed(track, still_listed):
            capture.end(site, site.save(track), track.end_state or "gone", now)
            if thread:
                self._wait_for_archive(track, thread, now)
        else:
            self._ask_again(track, still_listed, now)
            if thread:
                capture.resolve_moves(site, thread.id, now)
        if source:
            self._close_lead(source, now)

    def _wait_for_archive(self, track: Track, before: Thread, now: float) -> None:
        """Keep the track of a thread that has ended, if it may yet appear in the board archive with its last posts."""
        site, late = self.site, self.site.spider.traits.late_archive
        if not late or (track.reply_count or 0) < late.min_replies:
            return
        thread = get_thread(site.archive, before.id)
        has_fallen_off = thread and thread.state in ("pruned", "gone") and thread.hops == before.hops
        ended_at = now if before.state == "live" else track.since
        if has_fallen_off and now < ended_at + late.delay:
            site.save(track, events.SweepLater(ended_at, late.delay))

    def _ask_again(self, track: Track, still_listed: bool, now: float) -> None:
        wait = rate_limit.back_off(track.not_found, planner.CACHE_LIFETIME, 3600)
        track = self.site.apply(track, events.PollLater(now, wait))
        if not still_listed:  # no catalog will decide it
            track = self.site.apply(track, events.NeedsVisit(planner.POLL, now))
        elif self.site.scope.one_pass or track.not_found > 1:
            losses.note_listed_but_not_found(self.site.archive, self.site.supplier, track, self.url, now)
        self.site.save(track)

    def _lead_not_found(self, track: Track, source: Thread, moved_to: Place | None, now: float) -> None:
        site = self.site
        if track.not_found == 1 and not moved_to:
            site.schedule_now(track, now, events.LeadFound(source.id))
            return
        site.discard(track)
        if moved_to:
            leads.extend(site, source, track, moved_to, now)
        elif leads.open_lead(source) and leads.accept_unseen_move(site, source, now):
            failover.try_next(site, track, now)
        capture.resolve_moves(site, source.id, now)

    def put_off(self, until: float) -> None:
        self.site.save(self.track, events.PutOff(until))

    def fail(self, reason: str, now: float) -> int:
        site = self.site
        if not (track := self._reload()):
            return 0
        site.note_request(track, now)
        self._pause_tails(now)
        wait = rate_limit.back_off(track.failures - 1, 15, 3600 if track.listed else LONGEST_RETRY)
        track = site.save(track, events.Failed(now, wait))
        if not site.is_origin:
            if track.failures == 1:
                failover.try_next(site, track, now)
            failover.pass_on_waiting(site, now)
        if track.failures >= MAX_FAILURES and not track.listed:
            self._give_up(track, now)
        return track.failures

    def _give_up(self, track: Track, now: float) -> None:
        site = self.site
        if track.presence is Presence.LEFT:  # the catalog is the evidence that it ended, not the failures
            capture.end(site, track, "gone", now)
        elif track.lead_thread_id:
            site.discard(track)
        elif not site.is_origin:
            site.drop(track, now)
        if source := get_thread(site.archive, track.lead_thread_id or 0):
            leads.refute(site, source)
