"""Threads that leave a catalog, or are about to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from crawler.ingest import moves
from crawler.jobs import capture
from crawler.jobs.context import Site
from crawler.schedule import planner
from crawler.schedule.media_order import SMALLEST_BOARD
from crawler.schedule.scope import UNDECIDED
from crawler.schedule.track_state import Expired, FellOff, Left, NeedsBackfill, NeedsVisit, Unlisted
from storage.queue import Catalog, DroppedThreads, ListKind, NextVisit, Track
from storage.rows import Board, get_thread, hops_at, load_thread
from storage.write import note_seen

RECENT = 900  # seconds between two catalogs, past which a thread may have done anything in between
ARCHIVE_KEEPS = 86400  # seconds for which a board archive keeps a thread, at least
STILL_ACTIVE = 120  # seconds; a thread that changed this lately may have gained a post on its way out
SAFE_FROM_EARLY_PRUNING = 5  # replies
FINAL_CHECKS_AT_ONCE = 15  # this many are worth one request for the board archive's list
NO_BACKFILL = 2**63 - 1  # above every thread number


def handle_departures(
    site: Site, board: Board, last: Catalog, departed: Iterable[int], unchanged: set[int], listed: int, now: float
) -> None:
    """Deal with the threads that the last catalog had, and the new one of `listed` threads lacks."""
    traits, gap = site.spider.traits, now - (last.listed_at or now)
    for number in departed:
        if not (track := site.tracks.find(board.id, number)):
            continue
        if track.thread_id and last.listed_at and traits.lists_every_thread:
            note_seen(site.archive, track.thread_id, last.listed_at)
        if track.ignored and track.thread_id:  # a shadow, a tombstone, or one that a new filter turned away
            capture.end(site, track, "gone", now)
        elif track.ignored or (not traits.lists_every_thread and track.next_visit is NextVisit.SWEEP):
            site.drop(track, now)
        elif not traits.lists_every_thread:
            site.save(track, Unlisted())
        else:
            is_big = (track.reply_count or 0) >= SAFE_FROM_EARLY_PRUNING
            why = planner.explain_departure(
                number,
                last.numbers,
                unchanged,
                full=listed >= max(len(last.numbers), SMALLEST_BOARD),
                recent=gap < (ARCHIVE_KEEPS if board.has_archive else RECENT),
                has_archive=bool(board.has_archive),
                safe_from_early_pruning=is_big or not traits.prunes_quiet_threads,
            )
            _schedule_last_visit(site, board, track, why, why.pushed_off and gap < RECENT, now)
    if board.has_archive and gap > RECENT:  # whole threads may have come and gone
        queue_board_archive(site, board, max(last.numbers, default=0), now)
    elif traits.late_archive and gap > RECENT:
        due = now if site.scope.one_pass else now + traits.late_archive.delay
        queue_board_archive(site, board, max(last.numbers, default=0), due)
    elif not site.scope.one_pass and len(waiting := site.tracks.final_checks(board.id)) >= FINAL_CHECKS_AT_ONCE:
        if board.has_archive:
            queue_board_archive(site, board, NO_BACKFILL, now)
        elif board.has_archive is not None:
            for track in waiting:
                capture.end(site, track, track.end_state or "gone", now)


def _schedule_last_visit(
    site: Site, board: Board, track: Track, why: planner.Departure, fell_off: bool, now: float
) -> None:
    track = site.apply(track, Left(why.end_state))
    if track.not_found:  # the thread and the catalog now agree
        capture.end(site, track, why.end_state, now)
        return
    thread = get_thread(site.archive, track.thread_id or 0)
    if thread and thread.state == "live" and moves.lookalikes(site.archive, thread):
        site.schedule_now(track, now)
        return
    if board.has_archive is not None and not board.has_archive:
        track = site.apply(track, Expired())
    was_active = track.changed_at is not None and now - track.changed_at < STILL_ACTIVE
    if board.has_archive and was_active:
        site.save(track, NeedsVisit(planner.LAST_POSTS, now))
    elif fell_off:
        site.save(track, FellOff(why.end_state, now))
    else:
        site.save(track, NeedsBackfill(planner.UNEXPLAINED_END, now))


def backfill_before_pruning(site: Site, board: Board, numbers: Sequence[int], now: float) -> None:
    """On a board with no board archive, complete the last few threads while they are still there."""
    for track in site.tracks.incomplete(board.id, numbers[-max(1, len(numbers) // 15) :]):
        site.save(track, NeedsVisit(min(track.missing, 20) * planner.LAST_POSTS, now))


def queue_board_archive(site: Site, board: Board, above: int, due: float) -> None:
    if url := site.spider.archive_url(board.name):
        site.queue_list(ListKind.BOARD_ARCHIVE, url, due, board.id, above)


def read_board_archive(site: Site, board: Board, numbers: Sequence[int], above: int, now: float) -> None:
    """End the threads that merely fell off, and queue those above a number, the first to expire first."""
    archived, dropped = set(numbers), DroppedThreads(site.archive)
    for track in site.tracks.final_checks(board.id) if not site.scope.one_pass else ():
        if track.number in archived:
            capture.end(site, track, "archived", now)
        else:
            site.save(track, NeedsBackfill(planner.UNEXPLAINED_END, now))
    for rank, number in enumerate(sorted(numbers)):
        if number <= above or site.tracks.find(board.id, number) or dropped.includes(board.id, number):
            continue
        holders = (load_thread(site.archive, hop.thread_id) for hop in hops_at(site.archive, board.id, number))
        if not any(thread.state in ("archived", "removed") or thread.here.number != number for thread in holders):
            track = site.follow(board.name, number, UNDECIDED, board.id)
            site.save(track, NeedsBackfill(planner.UNEXPLAINED_END - rank / len(numbers), now))
