"""A visit to one thread."""

from __future__ import annotations

from dataclasses import dataclass

from chancore import Place, Snapshot
from crawler.http import rate_limit
from crawler.http.messages import NOT_FOUND, Response, Unusable
from crawler.ingest.snapshot import Stored
from crawler.jobs import capture, failover, leads
from crawler.jobs.context import SiteJob
from crawler.schedule import planner
from spiders.decode import decode_json
from storage.queue import tracks
from storage.queue.tracks import Tier, Track
from storage.write import boards, threads
from storage.write.threads import Thread

TAIL_COVERS = 40  # missing posts
DATE_SLACK = 2  # a thread and its tail are written one after the other
DOUBTS = 2  # times in a row that an older copy is disbelieved
HOPELESS = 16  # failures after which a thread that no catalog lists is let go: over three days
LONGEST_RETRY = 86400


@dataclass
class ThreadJob(SiteJob):
    track: Track

    def __post_init__(self) -> None:
        track, spider = self.track, self.site.spider
        self.board = boards.get(self.site.archive, track.board_id).name
        self.what = f"{track.supplier}/{self.board}/{track.number}"
        wants_tail = not track.whole and not track.doubted and 0 < track.missing <= TAIL_COVERS and track.listed
        tail = spider.tail_url(self.board, track.number, track.reply_count or 0) if wants_tail else None
        self.is_tail, self.url = tail is not None, tail or spider.thread_url(self.board, track.number)
        self.validator = track.tail_validator if tail else track.validator

    def _moved_to(self, response: Response) -> Place | None:
        target = self.site.spider.redirect_target(response.location) if response.location else None
        return target if target != (self.board, self.track.number) else None

    def understands(self, response: Response) -> bool:
        return self._moved_to(response) is not None

    def _reload(self) -> bool:
        """Other lanes may have changed the track, or dropped it, while the request was out."""
        track = tracks.find(self.site.archive, self.track.board_id, self.track.number)
        self.track = track or self.track
        return track is not None and track.tier is not None

    def finish(self, response: Response, now: float) -> None:
        if not self._reload():
            return
        track, snapshot = self.track, None
        if response.status == 200:
            snapshot = self.site.spider.read_thread(self.board, track.number, decode_json(response.body))
            modified = response.modified(now)
            if modified and track.modified and modified < track.modified - DATE_SLACK and track.failures < DOUBTS:
                raise Unusable("the copy is older than the last one")
        source = threads.get(self.site.archive, track.expects or 0)
        self.site.note_fetch(track, now)
        track.failures, track.expects = 0, None
        if response.status == 304:
            self._unchanged(now)
        elif snapshot and self._is_wanted(snapshot, source):
            self._found(snapshot, response, now)
        elif snapshot and (source or track.ts is None):
            self._leave_stranger()
        elif self.is_tail and response.status in NOT_FOUND:  # which says nothing of the thread
            self.site.owe(track, Tier.URGENT, planner.LAST_LOOK, now)
            tracks.save(self.site.archive, track)
        else:
            self._not_here(self._moved_to(response), source, now)
            return
        if source:
            self._close_lead(source, now)

    def _is_wanted(self, snapshot: Snapshot, source: Thread | None) -> bool:
        track, opener = self.track, snapshot.opener
        if not snapshot.posts:
            return bool(track.thread_id)
        if track.ts is not None and opener and opener.time > track.ts and not track.listed:
            return False  # a later holder of the number
        if track.thread_id or track.listed or not capture.is_first_hand(self.site):
            return True
        if source:
            return leads.is_sought(self.site, source, snapshot)
        if track.watch_board_id is None or not opener:
            return True
        if terms := self.site.scope.terms(track.watch_board_id, opener.subject, opener.text):
            terms.apply(track)  # from the board's archive list, which gave only its number
        return terms is not None

    def _leave_stranger(self) -> None:
        tracks.drop(self.site.archive, self.track)

    def _close_lead(self, source: Thread, now: float) -> None:
        """A probe is back. If it joins nothing, the lead was false."""
        archive = self.site.archive
        if not threads.get(archive, source.id):
            return
        thread = capture.settle(self.site, source.id, now, follow=False)
        if thread.hops == source.hops and leads.open_lead(thread):
            leads.refute(self.site, thread)
        capture.settle(self.site, thread.id, now)

    def _unchanged(self, now: float) -> None:
        track = self.track
        if track.tier == Tier.URGENT and self.validator and track.listed:  # the catalog says otherwise
            track.validator = track.tail_validator = None
            track.due = now + self.site.supplier.min_thread_interval
        else:
            if track.thread_id:
                threads.note_seen(self.site.archive, track.thread_id, now)
            track.not_found = 0
            self.site.plan_routine(track, now)
        tracks.save(self.site.archive, track)

    def _found(self, snapshot: Snapshot, response: Response, now: float) -> None:
        site, track = self.site, self.track
        stored = capture.record(site, track, snapshot, now, response.modified(now), sure=track.doubted)
        if not capture.is_first_hand(site):
            self._found_in_archive(snapshot, stored, now)
            return
        track.modified, track.doubted = response.modified(now), bool(stored.losses.doubtful)
        if self.is_tail:
            track.tail_validator = response.validator(now)
        else:
            track.validator = None if track.doubted else response.validator(now)
        if stored.arrived or stored.new_here or stored.losses:
            track.changed_at = now
        count = len(snapshot.replies) + snapshot.unreadable if snapshot.reply_count is None else snapshot.reply_count
        accounted = count - (track.reply_count or 0) + track.missing == stored.arrived - len(stored.losses)
        # A catalog may have counted posts that this copy is too old to show.
        behind = self._is_behind(count, stored)
        track.reply_count, track.missing, track.ts = count, 0, None
        track.cyclic = snapshot.cyclic
        site.plan_routine(track, now)
        if self.is_tail and not accounted:
            site.owe(track, Tier.URGENT, planner.HIDDEN_DELETION, now)
        elif behind or track.doubted or not stored.current:
            planner.poll(track, max(planner.SECOND_OPINION, site.supplier.min_thread_interval), now)
        is_shadow = not stored.current and (snapshot.locked or snapshot.archived)
        is_over = is_shadow or (bool(snapshot.posts) and not any(stored.post_ids))  # the second is a tombstone
        if is_over and track.listed:
            track.tier = None
        tracks.save(site.archive, track)
        capture.follow_up(site, stored, now)
        if (snapshot.archived or is_over) and not (is_over and track.listed) and self._reload():
            capture.end(site, self.track, "archived", now)

    def _is_behind(self, count: int, stored: Stored) -> bool:
        return bool(self.track.missing) and count < (self.track.reply_count or 0) and not stored.losses.deleted

    def _found_in_archive(self, snapshot: Snapshot, stored: Stored, now: float) -> None:
        site, track = self.site, self.track
        short = track.failover and failover.falls_short(site.crawl, track, snapshot)
        if track.listed:
            track.missing = 0
            planner.sweep(track, 0, reveals_edits=True, now=now)
            tracks.save(site.archive, track)
        else:
            tracks.drop(site.archive, track)
        capture.follow_up(site, stored, now)
        if short:
            failover.try_next(site.crawl, site.supplier, track, now)

    def _not_here(self, moved_to: Place | None, source: Thread | None, now: float) -> None:
        """A 404 alone is not believed: the catalog must agree, or else a second 404."""
        site, track = self.site, self.track
        if not capture.is_first_hand(site):
            tracks.drop(site.archive, track)
            if track.failover:
                failover.try_next(site.crawl, site.supplier, track, now)
            return
        thread = threads.get(site.archive, track.thread_id or 0)
        track.not_found, track.validator = track.not_found + 1, None
        if moved_to and thread and thread.here.place == (self.board, track.number):
            leads.redirected(site, thread, moved_to)
        elif moved_to and not thread and not source and track.watch_board_id is None:
            leads.forward(site, track, moved_to, now)
        in_this_pass = site.scope.one_pass and track.board_id in site.scope.boards
        listed = site.scope.lists_often_enough(track) or (track.listed and in_this_pass)
        if source and not thread and not listed:
            self._probe_missed(source, moved_to, now)
        elif moved_to or not (listed or (thread and not track.verdict and track.not_found == 1)):
            tracks.save(site.archive, track)
            capture.end(site, track, "gone" if moved_to else track.verdict or "gone", now)
        else:
            planner.poll(track, rate_limit.back_off(track.not_found, planner.SECOND_OPINION, 3600), now)
            if not listed:
                site.owe(track, Tier.URGENT, planner.POLL, now)
            tracks.save(site.archive, track)
            if thread:
                capture.settle(site, thread.id, now)
        if source and (thread or listed):
            self._close_lead(source, now)

    def _probe_missed(self, source: Thread, moved_to: Place | None, now: float) -> None:
        site, track = self.site, self.track
        if track.not_found == 1 and not moved_to:
            track.expects = source.id
            site.hurry(track, now)
            return
        tracks.drop(site.archive, track)
        if moved_to:
            leads.passed_on(site, source, track, moved_to, now)
        elif leads.open_lead(source) and leads.found_nothing(site, source, now) and track.failover:
            failover.try_next(site.crawl, site.supplier, track, now)
        capture.settle(site, source.id, now)

    def fail(self, reason: str, now: float) -> int:
        site = self.site
        if not self._reload():
            return 0
        track = self.track
        site.note_fetch(track, now)
        track.failures += 1
        wait = rate_limit.back_off(track.failures - 2, 15, 3600 if track.listed else LONGEST_RETRY)
        track.due = now + max(wait, site.supplier.min_thread_interval)
        tracks.save(site.archive, track)
        if track.failures == 1 and track.failover and not capture.is_first_hand(site):
            failover.try_next(site.crawl, site.supplier, track, now)
        if track.failures >= HOPELESS and not track.listed:
            self._let_go(now)
        return track.failures

    def _let_go(self, now: float) -> None:
        site, track = self.site, self.track
        if track.verdict:  # it is the catalog's word that ends it, not the failures
            capture.end(site, track, "gone", now)
        elif track.expects or not capture.is_first_hand(site):
            tracks.drop(site.archive, track)
        if source := threads.get(site.archive, track.expects or 0):
            leads.refute(site, source)
