"""Following leads: a notice, a redirect or a public log that says where a thread went."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

from chancore import Place, Snapshot
from chancore.suppliers import is_board_name
from crawler.ingest import move_evidence, moved_replies, moves
from crawler.ingest.match import VANISHED
from crawler.ingest.pairing import Likeness
from crawler.jobs.context import Site
from crawler.schedule.track_state import LeadFound
from spiders.base import Entry, LoggedMove
from storage.queue import CaptureOptions, ListKind, Reason, Track
from storage.rows import Lead, Thread, find_board, hops_at, load_thread
from storage.write import (
    add_hop,
    ensure_board,
    get_post,
    post_digest,
    posts_last_seen_at,
    posts_of_thread,
    set_lead,
    set_thread_state,
    subject_and_text,
    text_digest,
)

LONGEST_CHAIN = 8  # redirects
LOG_DELAY = 60  # seconds that the daemon waits, so that one reading of a log serves all that vanish meanwhile


def open_lead(thread: Thread | None) -> Lead | None:
    """Anyone can type a notice, so one counts only once the thread has stopped."""
    if not thread or not thread.lead or thread.lead.refuted or thread.state in ("merged", "removed"):
        return None
    if not is_board_name(thread.lead.board):
        return None
    return thread.lead if thread.locked or thread.state != "live" else None


def _options_and_watch(site: Site, thread: Thread) -> tuple[CaptureOptions, int | None]:
    """How the thread is captured, and for which watched board."""
    if track := site.track_of(thread):
        return track.options, track.watch_board_id
    subject = subject_and_text(site.archive, thread.opener_id)
    for hop in reversed(thread.hops):
        if options := site.scope.options_for(hop.board_id, *subject):
            return options, hop.board_id
    return CaptureOptions("full", True, []), None


def _visit(site: Site, thread: Thread, place: Place, now: float, like: Track | None = None) -> None:
    """Request a place where the thread is said to be."""
    options, watch_board_id = (like.options, like.watch_board_id) if like else _options_and_watch(site, thread)
    track = site.follow(*place, options, watch_board_id)
    if track.lead_thread_id != thread.id:
        if track.reason is Reason.NAMED:
            site.scope.named.add(place)
        site.schedule_now(track, now, LeadFound(thread.id))


def follow(site: Site, thread: Thread, now: float) -> None:
    if not (lead := open_lead(thread)):
        return
    if lead.number is None:
        board = ensure_board(site.archive, site.supplier.id, lead.board)
        url = site.spider.catalog_url(lead.board)
        site.queue_list(ListKind.LEAD_CATALOG, url, now, board.id, thread.id)
    elif Place(lead.board, lead.number) in (hop.place for hop in thread.hops):
        refute(site, thread)
    else:
        _visit(site, thread, Place(lead.board, lead.number), now)


def refute(site: Site, thread: Thread) -> None:
    """Mark the lead as false. If we had only guessed its number, it stays open for another guess."""
    if lead := thread.lead:
        was_guess = lead.guessed is not None and lead.number is not None
        set_lead(site.archive, thread.id, replace(lead, number=None) if was_guess else replace(lead, refuted=True))


def shares_posts(site: Site, source: Thread, snapshot: Snapshot) -> bool:
    """Whether the snapshot at a lead's destination is the source thread, or holds any of its posts."""
    held = posts_of_thread(site.archive, source.id)
    mine = {(post.time, post.digest) for post in held} | {post.stable_id for post in held if post.stable_id}
    if any((post.time, post_digest(post)) in mine or post.stable_id in mine for post in snapshot.posts):
        return True
    opener = next((Likeness.of(post) for post in held if post.id == source.opener_id), None)
    return bool(
        source.lead and snapshot.opener and move_evidence.confirms(source.lead, opener, Likeness.of(snapshot.opener))
    )


def note_redirect(site: Site, thread: Thread, place: Place) -> None:
    set_lead(site.archive, thread.id, Lead("redirect", *place))


def follow_named(site: Site, track: Track, place: Place, now: float) -> None:
    """Follow the redirect of a named thread that moved before we ever saw it."""
    if place not in site.scope.named:
        site.scope.named.add(place)
        site.schedule_now(site.follow(*place, track.options, None), now)


def extend(site: Site, source: Thread, track: Track, place: Place, now: float) -> None:
    """Move a lead on to `place`, to which its destination redirects."""
    lead = source.lead
    if not lead or lead.number is None or len(lead.via) >= LONGEST_CHAIN or place in lead.via:
        refute(site, source)
        return
    onward = replace(lead, board=place.board, number=place.number, via=(*lead.via, (lead.board, lead.number)))
    set_lead(site.archive, source.id, onward)
    _visit(site, source, place, now, like=track)


def accept_unseen_move(site: Site, source: Thread, now: float) -> Thread | None:
    """Record a move whose destination is 404 already, if the site's staff vouch for it."""
    lead, archive = source.lead, site.archive
    if not (lead and lead.number and _is_vouched_for(site, source, lead)):
        refute(site, source)
        return None
    if lead.evidence == "notice":
        moves.leave_notice(archive, source, posts_of_thread(archive, source.id), now)
    board = ensure_board(archive, site.supplier.id, lead.board)
    set_thread_state(archive, source.id, "gone", now)
    thread = add_hop(archive, source.id, board.id, lead.number, None, lead.evidence, now)
    if site.spider.traits.moves_replies:
        moved_replies.find_survivors(archive, thread, now)
    return thread


def _is_vouched_for(site: Site, source: Thread, lead: Lead) -> bool:
    """A log tells of a merge as it does of a move, so it counts only for another board's thread that we never held."""
    if lead.evidence == "log" and lead.number and lead.board != source.here.board:
        board = find_board(site.archive, site.supplier.id, lead.board)
        return not (board and hops_at(site.archive, board.id, lead.number))
    return lead.evidence == "notice" and lead.by_staff and (source.locked or source.state == "archived")


def queue_log(site: Site, thread: Thread, now: float) -> None:
    if not open_lead(thread) and (url := site.spider.log_url(thread.here.board)):
        site.queue_list(ListKind.MODERATION_LOG, url, now + LOG_DELAY, thread.here.board_id)


def read_log(site: Site, board_id: int, entries: Iterable[LoggedMove], now: float) -> None:
    for entry in entries:
        for post in posts_last_seen_at(site.archive, board_id, entry.number):
            thread = load_thread(site.archive, post.thread_id)
            if post.id != thread.opener_id:
                if post.fate == "deleted" and entry.thread and is_board_name(entry.board):
                    _visit(site, thread, Place(entry.board, entry.thread), now)
            elif thread.state in VANISHED and not (thread.lead and thread.lead.evidence == "log"):
                set_lead(site.archive, thread.id, Lead("log", entry.board, entry.thread))
                follow(site, load_thread(site.archive, thread.id), now)


def guess_number(site: Site, thread: Thread, entries: Iterable[Entry], now: float) -> None:
    """A lead named only a board: try the threads in its catalog that open with the same words, newest first."""
    if not (lead := open_lead(thread)) or lead.number is not None:
        return
    held = get_post(site.archive, thread.opener_id)
    sought = {text_digest(*subject_and_text(site.archive, thread.opener_id)), held and held.digest}
    untried = (entry for entry in entries if entry.number < (lead.guessed or math.inf))
    for entry in sorted(untried, key=lambda entry: entry.number, reverse=True):
        opener = snapshot.opener if (snapshot := entry.snapshot()) else None
        if (post_digest(opener) if opener else text_digest(entry.subject, entry.text)) in sought:
            set_lead(site.archive, thread.id, replace(lead, number=entry.number, guessed=entry.number))
            _visit(site, thread, Place(lead.board, entry.number), now)
            return
    refute(site, thread)
