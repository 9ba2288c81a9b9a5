"""What a thread's jobs report to the ledger: posts that could not be read or were cut, and posts that never came."""

from __future__ import annotations

from chancore import Place, Post, Snapshot, Supplier
from chancore.markup_limits import MAX_COMMENT_CHARS
from spiders.fields import MAX_FILES_PER_POST
from storage.database import Archive
from storage.losses import Cause, Ledger
from storage.queue import Track
from storage.rows import Thread, find_board, get_board, get_thread, hops_at
from storage.write import posts_of_thread


def _names(supplier: Supplier, place: Place) -> tuple[str, str]:
    """The board's name and the thread's, as at the origin, so that a copy from any supplier clears a report."""
    board = f"{supplier.chain_for(place.board)[0]}/{place.board}"
    return board, f"{board}/{place.number}"


def _place_of(archive: Archive, track: Track) -> Place:
    return Place(get_board(archive, track.board_id).name, track.number)


def clear(archive: Archive, supplier: Supplier, place: Place) -> None:
    """Take back a report that the thread, or some of its posts, never came."""
    Ledger(archive).clear(_names(supplier, place)[1])


def note_snapshot(archive: Archive, supplier: Supplier, snapshot: Snapshot, now: float) -> None:
    place = Place(snapshot.board, snapshot.number)
    if snapshot.whole:
        clear(archive, supplier, place)
    for post in snapshot.posts:
        if limit := _limit_passed(post):
            board, thread = _names(supplier, place)
            Ledger(archive).report(Cause.POST_CUT, board, f"{thread}#{post.number}", now, limit)


def _limit_passed(post: Post) -> str | None:
    if len(post.html or "") > MAX_COMMENT_CHARS:
        return f"its text is read only as far as {MAX_COMMENT_CHARS:,} characters of HTML"
    unread_lists = (value for value in post.extra.values() if type(value) is list)
    if len(post.files) >= MAX_FILES_PER_POST and any(len(files) > MAX_FILES_PER_POST for files in unread_lists):
        return f"only its first {MAX_FILES_PER_POST} files are read"
    return None


def note_unreadable(archive: Archive, supplier: Supplier, snapshot: Snapshot, now: float) -> None:
    """Call this only for a thread's own page. A catalog or a tail would count a part of them."""
    board, thread = _names(supplier, Place(snapshot.board, snapshot.number))
    item = f"thread {thread}"
    if snapshot.unreadable and not snapshot.posts:
        Ledger(archive).report(Cause.THREAD_UNREADABLE, board, item, now)
    elif snapshot.unreadable:
        Ledger(archive).report(Cause.POST_UNREADABLE, board, item, now, count=snapshot.unreadable)
    else:
        Ledger(archive).clear(item)


def note_listed_but_not_found(archive: Archive, supplier: Supplier, track: Track, url: str, now: float) -> None:
    thread = get_thread(archive, track.thread_id or 0)
    if not thread or _count_missing(archive, supplier, track, thread):
        board, name = _names(supplier, _place_of(archive, track))
        Ledger(archive).report(Cause.THREAD_LISTED_BUT_NOT_FOUND, board, name, now, f"HTTP 404 at {url}")


def note_last_visit(archive: Archive, supplier: Supplier, track: Track, now: float) -> None:
    """This supplier will not be asked for the thread again: report whatever is known to be lacking."""
    place, ledger = _place_of(archive, track), Ledger(archive)
    board, name = _names(supplier, place)
    ledger.clear(name)
    if track.ignored:
        return
    if not (thread := _held_thread(archive, supplier, track, place)):
        ledger.report(Cause.THREAD_NOT_FOUND, board, name, now)
    elif thread.here.place == place and (count := _count_missing(archive, supplier, track, thread)):
        ledger.report(Cause.POST_MISSED, board, name, now, count=count)


def _held_thread(archive: Archive, supplier: Supplier, track: Track, place: Place) -> Thread | None:
    if thread := get_thread(archive, track.thread_id or 0):
        return thread
    board = find_board(archive, supplier.chain_for(place.board)[0], place.board)
    hops = hops_at(archive, board.id, place.number) if board else []
    return get_thread(archive, hops[-1].thread_id) if hops else None


def _count_missing(archive: Archive, supplier: Supplier, track: Track, thread: Thread) -> int:
    """How many of the posts that the origin last counted are not held."""
    at_origin = not supplier.archives
    if thread.state in ("merged", "removed") or track.reply_count is None or (at_origin and not track.missing):
        return 0
    # A third-party archive's copy may mark posts as deleted that the origin still counted.
    posts = posts_of_thread(archive, thread.id)
    held = sum(not post.sub_number and (post.fate in (None, "removed") or not at_origin) for post in posts)
    return max(track.reply_count + 1 - held, 0)
