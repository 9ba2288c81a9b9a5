"""Which thread a snapshot shows: one that we hold, one that has moved here, or a new holder of the number."""

from __future__ import annotations

from chancore import Snapshot, State, Supplier
from storage.database import Archive
from storage.rows import Board, Hop, Thread, hops_at, load_thread
from storage.write import (
    add_first_hop,
    add_hop,
    create_thread,
    date_hop,
    ensure_board,
    posts,
    remember_supplier,
    set_last_seen,
    set_thread_state,
)

CLOCK_CHANGE = 3600  # archives that keep New York time are unsure of one hour each autumn
VANISHED = ("deleted", "pruned", "gone")  # what a silent move looks like


def find(archive: Archive, supplier: Supplier, board: Board, snapshot: Snapshot) -> tuple[Thread, Hop] | None:
    holders = [(load_thread(archive, hop.thread_id), hop) for hop in hops_at(archive, board.id, snapshot.number)]
    holders.sort(key=lambda holder: (holder[0].ts, holder[1].position), reverse=True)
    if not snapshot.opener:
        earliest = min((post.time for post in snapshot.replies), default=2**32)
        return next((holder for holder in holders if holder[1].ts is None or holder[1].ts <= earliest), None)
    time = snapshot.opener.time

    def nearly(thread: Thread, hop: Hop) -> bool:
        if hop.ts is None:
            return time <= thread.ts or not supplier.volatile_ids
        return abs(time - hop.ts) == CLOCK_CHANGE and not supplier.volatile_ids

    exact = next((holder for holder in holders if holder[1].ts == time), None)
    return exact or next((holder for holder in holders if nearly(*holder)), None)


def place(
    archive: Archive, supplier: Supplier, snapshot: Snapshot, now: float, first_hand: bool
) -> tuple[Thread, Hop, bool]:
    """The thread, the hop of its route that is shown, and whether that hop is new to us."""
    board = ensure_board(archive, supplier.id, snapshot.board)
    opener_time = snapshot.opener.time if snapshot.opener else None
    if not (found := find(archive, supplier, board, snapshot)):
        remember_supplier(archive, supplier, replace=first_hand)
        found = _arrival(archive, board, snapshot, now, first_hand)
        return *(found or _new(archive, supplier, board, snapshot, now, first_hand)), True
    thread, hop = found
    if hop.ts is None and opener_time is not None:
        date_hop(archive, hop.id, opener_time)
        thread, hop = load_thread(archive, thread.id), hop._replace(ts=opener_time)
    is_open = first_hand and not (snapshot.locked or snapshot.archived)
    if is_open and hop != thread.here and thread.state in VANISHED and snapshot.whole:
        thread = add_hop(archive, thread.id, board.id, snapshot.number, opener_time, "same posts", now)
        return thread, thread.here, True  # it is back under a number that it had before
    return thread, hop, False


def _arrival(
    archive: Archive, board: Board, snapshot: Snapshot, now: float, first_hand: bool
) -> tuple[Thread, Hop] | None:
    """A stable id proves a move on sight."""
    opener = snapshot.opener
    if not opener or not opener.stable_id or not (known := posts.known_as(archive, board.id, opener)):
        return None
    if (thread := load_thread(archive, known.thread_id)).opener_id != known.id:
        return None  # a reply that was split off
    if not first_hand:  # a saved copy is older than what we saw ourselves
        thread = add_first_hop(archive, thread.id, board.id, snapshot.number, opener.time, "stable id", now)
        return thread, thread.hops[0]
    set_thread_state(archive, thread.id, "live", now)
    thread = add_hop(archive, thread.id, board.id, snapshot.number, opener.time, "stable id", now)
    return thread, thread.here


def _new(
    archive: Archive, supplier: Supplier, board: Board, snapshot: Snapshot, now: float, first_hand: bool
) -> tuple[Thread, Hop]:
    times = [post.time for post in snapshot.posts if not post.sub_number] or [post.time for post in snapshot.posts]
    ts = snapshot.opener.time if snapshot.opener else min(times)
    state: State = "archived" if snapshot.archived else "live" if first_hand else "gone"
    thread = create_thread(archive, board, snapshot.number, ts, stamped=supplier.volatile_ids, state=state, seen=now)
    if not first_hand:
        set_last_seen(archive, thread.id, max(times))
    if not snapshot.opener:
        date_hop(archive, thread.here.id, None)
        thread = load_thread(archive, thread.id)
    return thread, thread.here


def end_other_holders(archive: Archive, hop: Hop, now: float) -> list[int]:
    """One thread stands at this number, so any other that we thought did is there no more. Returns those."""
    others = [other for other in hops_at(archive, hop.board_id, hop.number) if other.thread_id != hop.thread_id]
    loaded = ((load_thread(archive, other.thread_id), other) for other in others)
    displaced = [thread.id for thread, other in loaded if thread.state == "live" and thread.here == other]
    for id in displaced:
        set_thread_state(archive, id, "gone", now)
    return displaced
