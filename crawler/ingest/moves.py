"""Joins the two ends of a move, whichever was found first."""

from __future__ import annotations

from collections.abc import Iterable

from chancore import Evidence
from crawler.ingest import move_evidence
from crawler.ingest.move_evidence import Side
from crawler.ingest.pairing import Likeness, left_out_of_preview, pair_files, pair_posts
from storage.database import Archive
from storage.queue import Track, Tracks
from storage.rows import Thread, find_board, hops_at, load_thread
from storage.takedowns import erase_post, erase_thread
from storage.write import (
    HeldPost,
    add_hop,
    arrived_late,
    ensure_board,
    get_post,
    merge_posts,
    merge_threads,
    numbers_at,
    posts_of_thread,
    refresh_thread,
    set_fate,
    threads_started_with,
)

NUMBERING_SLACK = 5  # seconds by which a busy board's post times may disagree with its numbers


def side(archive: Archive, thread: Thread) -> Side:
    track = _track_of(archive, thread)
    return Side(
        thread,
        posts_of_thread(archive, thread.id),
        ended=thread.state != "live" or bool(track and track.not_found),
        complete=not (track and track.missing),
        arrived_late=arrived_late(archive, thread.hops[0], NUMBERING_SLACK),
        absent_at=track.absent_at if track else None,
    )


def _track_of(archive: Archive, thread: Thread) -> Track | None:
    track = Tracks(archive).find(thread.here.board_id, thread.here.number)
    return track if track and track.thread_id == thread.id else None


def lookalikes(archive: Archive, thread: Thread) -> list[Thread]:
    """Return the other threads that open with the same post in the same second."""
    others = threads_started_with(archive, thread)
    opener = _opener(archive, thread) if others else None
    opener = opener and opener._replace(time=thread.here.ts or thread.ts)
    return [
        other
        for other in others
        if other.state != "merged" and move_evidence.resembles(opener, _opener(archive, other))
    ]


def _opener(archive: Archive, thread: Thread) -> Likeness | None:
    post = get_post(archive, thread.opener_id)
    return Likeness.of(post) if post else None


def _led_to(archive: Archive, thread: Thread) -> list[Thread]:
    lead = thread.lead
    if not lead or lead.number is None or not (board := find_board(archive, thread.supplier, lead.board)):
        return []
    hops = hops_at(archive, board.id, lead.number)
    return [load_thread(archive, hop.thread_id) for hop in hops if hop.thread_id != thread.id]


def settle(archive: Archive, thread_id: int, now: float) -> int:
    """Join the thread with all that prove to be it. Returns the id that it has afterwards."""
    while True:
        thread = load_thread(archive, thread_id)
        others = {other.id: other for other in (*_led_to(archive, thread), *lookalikes(archive, thread))}
        if not others or not (move := _find_move([side(archive, each) for each in (thread, *others.values())])):
            return thread_id
        source, destination, why = move
        join(archive, source, destination, why, now)
        thread_id = source.id if thread_id == destination.id else thread_id


def _find_move(sides: list[Side]) -> tuple[Thread, Thread, Evidence] | None:
    """Leads come first: until all are followed, joining by content could skip a hop."""
    awaits_lead = any(each.unsettled for each in sides)
    for source in sorted(sides, key=lambda each: each.thread.last_seen or 0, reverse=True):
        for destination in sorted(sides, key=lambda each: each.thread.first_seen or 0):
            why = move_evidence.judge(source, destination) if source is not destination else None
            if why and not (awaits_lead and why == "same posts"):
                return source.thread, destination.thread, why
    return None


def join(archive: Archive, source: Thread, destination: Thread, why: Evidence | None, now: float) -> None:
    """Make one route of the two, under the source's id, and keep each post that both hold once."""
    mine, theirs = posts_of_thread(archive, source.id), posts_of_thread(archive, destination.id)
    track = _track_of(archive, destination)
    pairs = _same_posts(source, mine, destination, theirs, track.missing if track else 0)
    lead = source.lead if source.lead and source.lead.evidence == why else None
    leave_notice(archive, source, set(mine) - pairs.keys(), now)
    for board, number in lead.via if lead else ():
        add_hop(archive, source.id, ensure_board(archive, source.supplier, board).id, number, None, why, now)

    # A shadow can turn up late, and belong in the middle of a route that was joined without it.
    position = (move_evidence.entrance(source, destination) if lead else None) or 0
    before = destination.hops[:position]
    older = {id for hop in before for id in numbers_at(archive, hop.id)}
    older |= {post.id for post in theirs if post.hop_id in {hop.id for hop in before}}
    merge_threads(archive, source.id, destination.id, position, why, now)
    for post, twin in pairs.items():
        join_posts(archive, *((twin, post) if twin.id in older else (post, twin)), now)
    refresh_thread(archive, source.id)
    if "removed" in (source.state, destination.state):
        erase_thread(archive, source.id, now)


def _same_posts(
    source: Thread, mine: list[HeldPost], destination: Thread, theirs: list[HeldPost], missing: int
) -> dict[HeldPost, HeldPost]:
    """The opening posts are the same by the evidence of the move, even if one was edited.

    `missing` counts the replies that stand at the destination and have not been read there.
    """
    openers = [
        next((p for p in held if p.id == t.opener_id), None) for t, held in ((source, mine), (destination, theirs))
    ]
    both = [opener for opener in openers if opener and all(openers) and source.hops[0].ts and destination.hops[0].ts]
    seen = {index: Likeness.of(post) for index, post in enumerate(theirs) if not post.sub_number and post not in both}
    replies = [post for post in mine if not post.sub_number and post not in both]
    paired = pair_posts(
        replies,
        seen,
        retimed=destination.ts != source.ts,
        omitted=left_out_of_preview(replies, missing, min((post.time for post in seen.values()), default=0)),
        is_notice=lambda post, _: _is_left_behind(source, post),
    )
    return {post: theirs[index] for index, post in paired.items()} | ({both[0]: both[1]} if both else {})


def _is_left_behind(source: Thread, post: HeldPost) -> bool:
    notice = source.lead.notice if source.lead and not source.lead.refuted else None
    return notice is not None and post.hop_id == source.here.id and post.number >= notice


def leave_notice(archive: Archive, source: Thread, held: Iterable[HeldPost], now: float) -> None:
    """The notice, and anything after it, never reached the new board; that is no deletion."""
    for post in held:
        if _is_left_behind(source, post) and post.fate is None:
            set_fate(archive, post.id, "left behind", now)


def join_posts(archive: Archive, earlier: HeldPost, later: HeldPost, now: float) -> None:
    same_files = zip(pair_files(earlier.files, [file.key for file in later.files]), later.files, strict=True)
    merge_posts(archive, earlier, later, [(mine, theirs) for mine, theirs in same_files if mine], now)
    if "removed" in (earlier.fate, later.fate):
        erase_post(archive, earlier.id, now)
