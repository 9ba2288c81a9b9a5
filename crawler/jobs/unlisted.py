"""Threads that leave a catalog, or are about to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from crawler.ingest import moves
from crawler.jobs import capture
from crawler.jobs.context import Site
from crawler.schedule import planner
from crawler.schedule.scope import Terms
from storage.queue import list_jobs, tracks
from storage.queue.catalogs import Listing
from storage.queue.tracks import Tier, Track
from storage.write import threads
from storage.write.boards import Board

RECENT = 900  # seconds between two catalogs, past which a thread may have done anything in between
ARCHIVE_KEEPS = 86400  # at least
STILL_WARM = 120  # a thread that changed this lately may have gained a post on its way out
SPARED_BY_EARLY_PRUNING = 5  # replies
SMALLEST_BOARD = 10  # threads: with fewer, none is pushed off for want of room
SETTLE_AT = 15  # quiet endings that are worth one request between them
NO_BACKFILL = 2**63 - 1


def unlist(
    site: Site, board: Board, listing: Listing, departed: Iterable[int], unmoved: set[int], listed: int, now: float
) -> None:
    archive, traits, gap = site.archive, site.spider.traits, now - (listing.listed_at or now)
    for number in departed:
        if not (track := tracks.find(archive, board.id, number)):
            continue
        track.listed, track.signature = False, None
        if track.thread_id and listing.listed_at and traits.lists_every_thread:
            threads.note_seen(archive, track.thread_id, listing.listed_at)
        if track.tier is None and track.thread_id:  # a shadow, a tombstone, or one that a new filter turned away
            track.failover = False
            capture.end(site, track, "gone", now)
        elif track.tier is None or (not traits.lists_every_thread and track.tier == Tier.SWEEP):
            tracks.drop(archive, track)
        elif not traits.lists_every_thread:
            tracks.save(archive, track)
        else:
            why = planner.departure(
                number,
                listing.numbers,
                unmoved,
                full=listed >= max(len(listing.numbers), SMALLEST_BOARD),
                recent=gap < (ARCHIVE_KEEPS if board.has_archive else RECENT),
                has_archive=bool(board.has_archive),
                spared=not traits.prunes_quiet_threads or (track.reply_count or 0) >= SPARED_BY_EARLY_PRUNING,
            )
            track.verdict = why.verdict
            _owe_last_look(site, board, track, quiet=why.pushed_off and gap < RECENT, now=now)
    if board.has_archive and gap > RECENT:  # whole threads may have come and gone
        read_archive_later(site, board, max(listing.numbers, default=0), now)
    elif not site.scope.one_pass and len(quiet := _quiet_endings(site, board)) >= SETTLE_AT:
        if board.has_archive:
            read_archive_later(site, board, NO_BACKFILL, now)
        elif board.has_archive is not None:
            for track in quiet:
                capture.end(site, track, track.verdict or "gone", now)


def _owe_last_look(site: Site, board: Board, track: Track, quiet: bool, now: float) -> None:
    thread = threads.get(site.archive, track.thread_id or 0)
    if track.not_found:  # the thread and the catalog now agree
        capture.end(site, track, track.verdict or "gone", now)
        return
    if thread and thread.state == "live" and moves.lookalikes(site.archive, thread):
        site.hurry(track, now)
        return
    if board.has_archive is not None and not board.has_archive:
        track.tier = Tier.SWEEP  # whatever was owed can no longer be had
    warm = board.has_archive and track.changed_at is not None and now - track.changed_at < STILL_WARM
    if warm:
        site.owe(track, Tier.URGENT, planner.LAST_LOOK, now)
    else:
        site.owe(track, Tier.BACKFILL, planner.QUIET_END if quiet else planner.UNEXPLAINED_END, now)
    tracks.save(site.archive, track)


def _quiet_endings(site: Site, board: Board) -> list[Track]:
    return [track for track in tracks.awaiting_last_look(site.archive, board.id) if track.weight == planner.QUIET_END]


def save_endangered(site: Site, board: Board, numbers: Sequence[int], now: float) -> None:
    """On a board with no archive, back-fill the last few threads while they are still there."""
    for track in tracks.backlog_among(site.archive, board.id, numbers[-max(1, len(numbers) // 15) :]):
        site.owe(track, Tier.URGENT, min(track.missing, 20) * planner.LAST_LOOK, now)
        tracks.save(site.archive, track)


def read_archive_later(site: Site, board: Board, above: int, now: float) -> None:
    if url := site.spider.archive_url(board.name):
        list_jobs.add(site.archive, site.supplier.id, "archive", url, now, board.id, above)


def read_archive(site: Site, board: Board, numbers: Sequence[int], above: int, now: float) -> None:
    """Settle the threads that merely fell off, and queue those above a number, the first to expire first."""
    archived = set(numbers)
    for track in _quiet_endings(site, board) if not site.scope.one_pass else ():
        if track.number in archived:
            capture.end(site, track, "archived", now)
        else:
            site.owe(track, Tier.BACKFILL, planner.UNEXPLAINED_END, now)
            tracks.save(site.archive, track)
    for rank, number in enumerate(sorted(numbers)):
        if number <= above or tracks.find(site.archive, board.id, number):
            continue
        holders = (threads.load(site.archive, hop.thread_id) for hop in threads.hops_at(site.archive, board.id, number))
        if not any(thread.state in ("archived", "removed") or thread.here.number != number for thread in holders):
            track = site.track(board.name, number, Terms("none", False, []), board.id)
            site.owe(track, Tier.BACKFILL, planner.UNEXPLAINED_END - rank / len(numbers), now)
            tracks.save(site.archive, track)
