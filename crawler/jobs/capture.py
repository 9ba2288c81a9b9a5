"""Storing a snapshot of a followed thread, joining it up with its moves, and ending it."""

from __future__ import annotations

import logging

from chancore import Snapshot, State
from crawler.ingest import moved_replies, moves
from crawler.ingest import snapshot as ingest
from crawler.ingest.match import VANISHED
from crawler.ingest.snapshot import Stored
from crawler.jobs import failover, leads, losses, wanted_files
from crawler.jobs.context import Site
from crawler.jobs.new_posts import note_new_posts
from crawler.schedule import planner
from crawler.schedule.track_state import Followed, Ignored, NeedsVisit, widest
from storage.queue import MediaJobs, Reason, Track
from storage.rows import Thread, find_board, get_thread, load_thread
from storage.stats import note_picked
from storage.write import label_thread, posts_of_thread, remember_supplier, set_thread_state

log = logging.getLogger(__name__)


def store(site: Site, track: Track, snapshot: Snapshot, now: float, modified: float | None, sure: bool) -> Stored:
    """Store the posts and queue their files. The caller then saves the track, and calls `check_for_moves`."""
    origin, *chain = site.supplier.chain_for(snapshot.board)
    supplier = site.archive.config.registry[origin]
    stored = ingest.store(
        site.archive, supplier, snapshot, now, "-".join(chain), not chain, modified=modified, sure=sure
    )
    if chain and stored.added:
        remember_supplier(site.archive, site.supplier)
    if stored.added and not _takes_whole_board(site, origin, snapshot.board):
        note_picked(site.archive, stored.added_ids)
    label_thread(site.archive, stored.thread_id, track.options.labels)
    wanted_files.queue_files(site, track, snapshot, stored, now)
    losses.note_snapshot(site.archive, site.supplier, snapshot, now)
    note_new_posts(site, track, snapshot, stored)
    site.crawl.tally["posts"] += stored.added
    return stored


def _takes_whole_board(site: Site, origin: str, name: str) -> bool:
    board = find_board(site.archive, origin, name)
    watches = site.scope.boards.get(board.id, ()) if board else ()
    return any(not (watch.include or watch.exclude) for watch in watches)


def check_for_moves(site: Site, stored: Stored, now: float) -> None:
    """See whether the thread, or any post of it, came from elsewhere or has gone elsewhere."""
    if not site.is_origin:
        moves.settle(site.archive, stored.thread_id, now)
        return
    thread = resolve_moves(site, stored.thread_id, now, arrived=stored.new_here)
    for id in stored.displaced:
        if get_thread(site.archive, id) and (ended := resolve_moves(site, id, now)).state != "live":
            _find_moved_posts(site, ended, now)
    if site.spider.traits.moves_replies:
        lost = [post.id for post in (*stored.losses.deleted, *stored.losses.doubtful)]
        moved_replies.find_lost(site.archive, thread, lost, stored.open_before, now)
        for suspect in moved_replies.place_found(site.archive, thread, stored.added_ids, now):
            _recheck_now(site, load_thread(site.archive, suspect), now)
    if stored.losses.deleted:
        leads.queue_log(site, thread, now)


def resolve_moves(site: Site, thread_id: int, now: float, arrived: bool = False, follow_lead: bool = True) -> Thread:
    """Join the thread to the other end of any proven move, and request whatever would decide a suspected one."""
    archive, before = site.archive, load_thread(site.archive, thread_id)
    thread = load_thread(archive, moves.settle(archive, thread_id, now))
    if thread.hops != before.hops or (arrived and len(thread.hops) > 1):
        log.info("moved: %s", thread.uri)
        for hop in thread.hops[:-1]:  # what it lacked there can still come from its new place
            losses.clear(archive, site.supplier, hop.place)
        _follow_move(site, thread, now)
    for other in moves.lookalikes(archive, thread):
        track = site.track_of(other)
        waits_for_posts = thread.state != "live" and track and track.missing
        if other.state == "live" and (arrived or waits_for_posts):
            _recheck_now(site, other, now)
    if follow_lead:
        leads.follow(site, thread, now)
    return thread


def _recheck_now(site: Site, thread: Thread, now: float) -> None:
    if (track := site.track_of(thread)) and not track.ignored:
        site.schedule_now(track, now)


def _follow_move(site: Site, thread: Thread, now: float) -> None:
    """Give the track at a moved thread's new place the options of the tracks at its old ones."""
    if not (current := site.track_of(thread)):
        return
    each = [track for track in site.tracks.of_thread(thread.id) if track.supplier == site.supplier.id]
    if named := any(track.reason is Reason.NAMED for track in each):
        site.scope.named.add(thread.here.place)
    options = widest(track.options for track in each)
    current = site.apply(current, Followed(options, None if named else current.watch_board_id))
    if any(post.hop_id != thread.here.id and post.fate is None for post in posts_of_thread(site.archive, thread.id)):
        current = site.apply(current, NeedsVisit(planner.HIDDEN_DELETION, now, unconditional=True))
    if thread.state == "removed":
        current = site.apply(current, Ignored())
    site.save(current)


def _find_moved_posts(site: Site, ended: Thread, now: float) -> None:
    if site.spider.traits.moves_replies:
        moved_replies.find_survivors(site.archive, ended, now)
    if ended.state in VANISHED:
        leads.queue_log(site, ended, now)


def end(site: Site, track: Track, state: State, now: float) -> None:
    """Drop a track. Unless its thread has moved, mark it with `state`, and fail over for what it may lack."""
    thread = get_thread(site.archive, track.thread_id or 0)
    if thread and _stands_at(thread, track):
        if thread.state == "live":
            set_thread_state(site.archive, thread.id, state, now)
            if state in VANISHED:  # its files are now fetched if they have outlived it, and otherwise reported lost
                wanted_files.hasten_thread(site, thread.id)
        thread = resolve_moves(site, thread.id, now)
    site.drop(track, now)
    if thread:
        if not _stands_at(thread, track):
            return
        _find_moved_posts(site, thread, now)
        if _is_complete(site, thread):
            return
    if not track.ignored:
        failover.try_next(site, track, now)


def _stands_at(thread: Thread, track: Track) -> bool:
    return (thread.here.board_id, thread.here.number) == (track.board_id, track.number)


def _is_complete(site: Site, ended: Thread) -> bool:
    if ended.state == "archived":
        return not MediaJobs(site.archive).any_failed(ended.id)
    return ended.state in ("merged", "removed")
