"""A snapshot of a followed thread, from a catalog or by itself: storing it, and all that follows from it."""

from __future__ import annotations

import logging

from chancore import Snapshot, State
from crawler.ingest import moved_replies, moves
from crawler.ingest import snapshot as ingest
from crawler.ingest.match import VANISHED
from crawler.ingest.snapshot import Stored
from crawler.jobs import failover, leads, media
from crawler.jobs.context import Site
from crawler.schedule import planner
from crawler.schedule.scope import Terms
from storage.queue import media_jobs, tracks
from storage.queue.tracks import Tier, Track
from storage.write import boards, posts, threads
from storage.write.threads import Thread

log = logging.getLogger(__name__)


def is_first_hand(site: Site) -> bool:
    return not site.supplier.archives


def record(site: Site, track: Track, snapshot: Snapshot, now: float, modified: float | None, sure: bool) -> Stored:
    """Store the posts and queue their files. The caller plans the track, saves it, and calls `follow_up`."""
    origin, *chain = site.supplier.chain_for(snapshot.board)
    supplier = site.archive.config.registry[origin]
    stored = ingest.store(
        site.archive, supplier, snapshot, now, "-".join(chain), not chain, modified=modified, sure=sure
    )
    if chain and stored.added:
        boards.remember_supplier(site.archive, site.supplier)
    if track.thread_id not in (None, stored.thread_id):  # the number has a new holder
        track.reply_count, track.missing, track.validator, track.tail_validator = None, 0, None, None
    track.thread_id, track.not_found = stored.thread_id, 0
    threads.label(site.archive, stored.thread_id, track.labels)
    media.queue_files(site, track, snapshot, stored.post_ids, now)
    site.crawl.tally["posts"] += stored.added
    return stored


def follow_up(site: Site, stored: Stored, now: float) -> None:
    """See whether the thread, or any post of it, came from elsewhere or has gone elsewhere."""
    if not is_first_hand(site):
        moves.settle(site.archive, stored.thread_id, now)
        return
    thread = settle(site, stored.thread_id, now, arrived=stored.new_here)
    for id in stored.displaced:
        if threads.get(site.archive, id) and (ended := settle(site, id, now)).state != "live":
            _seek_survivors(site, ended, now)
    if site.spider.traits.moves_replies:
        lost = [post.id for post in (*stored.losses.deleted, *stored.losses.doubtful)]
        moved_replies.find_lost(site.archive, thread, lost, stored.open_before, now)
        for suspect in moved_replies.place_found(site.archive, thread, stored.added_ids, now):
            _hurry(site, threads.load(site.archive, suspect), now)
    if stored.losses.deleted:
        leads.consult_log(site, thread, now)


def settle(site: Site, thread_id: int, now: float, arrived: bool = False, follow: bool = True) -> Thread:
    """Join what can be joined, and ask for whatever would decide the rest."""
    archive, before = site.archive, threads.load(site.archive, thread_id)
    thread = threads.load(archive, moves.settle(archive, thread_id, now))
    if thread.hops != before.hops or (arrived and len(thread.hops) > 1):
        log.info("moved: %s", thread.uri)
        _carry_on(site, thread, now)
    for other in moves.lookalikes(archive, thread):
        track = site.track_of(other)
        waits_for_posts = thread.state != "live" and track and track.missing
        if other.state == "live" and (arrived or waits_for_posts):
            _hurry(site, other, now)
    if follow:
        leads.follow(site, thread, now)
    return thread


def _hurry(site: Site, thread: Thread, now: float) -> None:
    if (track := site.track_of(thread)) and track.tier is not None:
        site.hurry(track, now)


def _carry_on(site: Site, thread: Thread, now: float) -> None:
    """Follow a moved thread on the terms that it had before."""
    each = [track for track in tracks.of_thread(site.archive, thread.id) if track.supplier == site.supplier.id]
    if not (current := site.track_of(thread)):
        return
    Terms.widest(each).apply(current)
    if any(track.watch_board_id is None for track in each):
        current.watch_board_id = None
        site.scope.named.add(thread.here.place)
    if any(post.hop_id != thread.here.id and post.fate is None for post in posts.of_thread(site.archive, thread.id)):
        current.validator = None
        site.owe(current, Tier.URGENT, planner.HIDDEN_DELETION, now)
    if thread.state == "removed":
        current.tier = None
    tracks.save(site.archive, current)


def _seek_survivors(site: Site, ended: Thread, now: float) -> None:
    if site.spider.traits.moves_replies:
        moved_replies.find_survivors(site.archive, ended, now)
    if ended.state in VANISHED:
        leads.consult_log(site, ended, now)


def end(site: Site, track: Track, state: State, now: float) -> None:
    """There is nothing more to be had at this place."""
    archive = site.archive
    thread = threads.get(archive, track.thread_id or 0)
    if thread and (thread.here.board_id, thread.here.number) == (track.board_id, track.number):
        if thread.state == "live":
            threads.set_state(archive, thread.id, state, now)
        thread = settle(site, thread.id, now)
    tracks.drop(archive, track)
    if thread and (thread.here.board_id, thread.here.number) != (track.board_id, track.number):
        return
    if thread:
        _seek_survivors(site, thread, now)
    whole = thread and (
        thread.state in ("merged", "removed")
        or (thread.state == "archived" and not media_jobs.any_failed(archive, thread.id))
    )
    if track.failover and not whole:
        failover.try_next(site.crawl, site.supplier, track, now)
