"""Which thread a source shows: one that we hold, one that has moved here, or a new holder of the number."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from chancore import Snapshot, State, Supplier
from storage.database import Archive
from storage.rows import Board, Hop, Thread, hops_at, load_thread
from storage.write import (
    Holder,
    PostKey,
    add_first_hop,
    add_hop,
    create_thread,
    ensure_board,
    find_posts,
    get_post,
    holders_of,
    remember_supplier,
    save_hop,
    set_thread_state,
)

CLOCK_CHANGE = 3600  # archives that keep New York time are unsure of one hour each autumn
VANISHED = ("deleted", "pruned", "gone")  # what a silent move looks like


def pick_holder(
    holders: Sequence[Holder],
    opened_at: int | None,
    ts: int,
    *,
    volatile: bool,
    ts_is_exact: bool,
    sharing_posts: Collection[int] = (),
) -> Holder | None:
    """Return the holder of a number that is the thread which a source shows under it. Pure.

    `opened_at` is the time of the opening post there, if the source has it. `ts` is the thread's time: a record
    states it exactly, while a snapshot gives only that of its earliest post.
    """

    def may_be_it(holder: Holder) -> bool:
        reusable = volatile or holder.stamped
        if opened_at is not None and holder.hop_ts is not None:
            return abs(opened_at - holder.hop_ts) == CLOCK_CHANGE and not reusable
        if ts_is_exact:
            return ts == holder.thread_ts or not reusable
        if opened_at is not None:
            return opened_at <= holder.thread_ts or not reusable
        return holder.hop_ts is None or holder.hop_ts <= ts

    def certainty(holder: Holder) -> tuple[bool, bool, bool]:
        same_time = opened_at is not None and opened_at == holder.hop_ts
        return same_time, holder.thread_id in sharing_posts, may_be_it(holder)

    likeliest = max(reversed(holders), key=certainty, default=None)
    return likeliest if likeliest and any(certainty(likeliest)) else None


def find(archive: Archive, supplier: Supplier, board: Board, snapshot: Snapshot) -> tuple[Thread, Hop] | None:
    opened_at = snapshot.opener.time if snapshot.opener else None
    ts = opened_at or min((post.time for post in snapshot.replies), default=2**32)
    holders = holders_of(archive, board.id, snapshot.number)
    if not (holder := pick_holder(holders, opened_at, ts, volatile=supplier.volatile_ids, ts_is_exact=False)):
        return None
    thread = load_thread(archive, holder.thread_id)
    return thread, next(hop for hop in thread.hops if hop.id == holder.hop_id)


def place(
    archive: Archive, supplier: Supplier, snapshot: Snapshot, now: float, first_hand: bool
) -> tuple[Thread, Hop, bool]:
    """Return the thread, the hop of its route that is shown, and whether that hop is new to us."""
    board = ensure_board(archive, supplier.id, snapshot.board)
    opener_time = snapshot.opener.time if snapshot.opener else None
    if not (found := find(archive, supplier, board, snapshot)):
        remember_supplier(archive, supplier, replace=first_hand)
        found = _moved_here(archive, board, snapshot, now, first_hand)
        return *(found or _create(archive, supplier, board, snapshot, now, first_hand)), True
    thread, hop = found
    if hop.ts is None and opener_time is not None:
        hop = save_hop(archive, hop._replace(ts=opener_time))
        thread = load_thread(archive, thread.id)
    is_open = first_hand and not (snapshot.locked or snapshot.archived)
    if is_open and hop != thread.here and thread.state in VANISHED and snapshot.whole:
        thread = add_hop(archive, thread.id, board.id, snapshot.number, opener_time, "same posts", now)
        return thread, thread.here, True  # it is back under a number that it had before
    return thread, hop, False


def _moved_here(
    archive: Archive, board: Board, snapshot: Snapshot, now: float, first_hand: bool
) -> tuple[Thread, Hop] | None:
    """Extend the route of the thread whose opening post has the same stable id, which proves a move."""
    opener = snapshot.opener
    if not opener or not opener.stable_id:
        return None
    key = PostKey(board.id, opener.number, 0, opener.time, opener.stable_id)
    if not (known := get_post(archive, find_posts(archive, [(0, key)]).get(0))):
        return None
    if (thread := load_thread(archive, known.thread_id)).opener_id != known.id:
        return None  # a reply that was split off
    if not first_hand:  # a saved copy is older than what we saw ourselves
        thread = add_first_hop(archive, thread.id, board.id, snapshot.number, opener.time, "stable id", now)
        return thread, thread.hops[0]
    set_thread_state(archive, thread.id, "live", now)
    thread = add_hop(archive, thread.id, board.id, snapshot.number, opener.time, "stable id", now)
    return thread, thread.here


def _create(
    archive: Archive, supplier: Supplier, board: Board, snapshot: Snapshot, now: float, first_hand: bool
) -> tuple[Thread, Hop]:
    times = [post.time for post in snapshot.posts if not post.sub_number] or [post.time for post in snapshot.posts]
    ts = snapshot.opener.time if snapshot.opener else min(times)
    state: State = "archived" if snapshot.archived else "live" if first_hand else "gone"
    thread = create_thread(
        archive, board, snapshot.number, ts, state=state, seen=(now, now if first_hand else max(times)),
        stamped=supplier.volatile_ids or bool(holders_of(archive, board.id, snapshot.number)),
        has_opener=snapshot.opener is not None,
    )  # fmt: skip
    return thread, thread.here


def end_other_holders(archive: Archive, hop: Hop, now: float) -> list[int]:
    """Mark as gone any other live thread at this number, since only one can stand there. Returns their ids."""
    others = [other for other in hops_at(archive, hop.board_id, hop.number) if other.thread_id != hop.thread_id]
    loaded = ((load_thread(archive, other.thread_id), other) for other in others)
    displaced = [thread.id for thread, other in loaded if thread.state == "live" and thread.here == other]
    for id in displaced:
        set_thread_state(archive, id, "gone", now)
    return displaced
