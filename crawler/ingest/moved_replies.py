"""Single replies that were moved on an engine with no stable ids: only their time and content tell."""

from __future__ import annotations

from collections.abc import Iterable

from crawler.ingest import moves
from crawler.ingest.pairing import Likeness
from storage.database import Archive
from storage.rows import Thread, load_thread
from storage.write import (
    HeldPost,
    get_post,
    lookalike_posts,
    note_departure,
    posts_of_thread,
    refresh_thread,
    subject_and_text,
)

MIN_DISTINCTIVE_LENGTH = 12  # characters: "bump" can be said in two threads in one second


def _lookalikes(archive: Archive, post: HeldPost, home: Thread) -> list[tuple[HeldPost, Thread]]:
    """Threads of the same second are left to `moves`, which joins them whole."""
    likeness = Likeness.of(post)
    alike = [p for p in lookalike_posts(archive, home.here.board_id, post) if likeness.same_content(Likeness.of(p))]
    return [(match, thread) for match in alike if (thread := load_thread(archive, match.thread_id)).ts != home.ts]


def _may_be_chance(archive: Archive, lost: HeldPost) -> bool:
    """Nobody saw this post leave, only its thread end, and it says too little to be known by."""
    thread = load_thread(archive, lost.thread_id)
    if lost.fate or lost.files or lost.id == thread.opener_id or thread.state in ("live", "merged"):
        return False
    return sum(len(part or "") for part in subject_and_text(archive, lost.id)) < MIN_DISTINCTIVE_LENGTH


def _join(archive: Archive, lost: HeldPost, found: HeldPost, now: float) -> None:
    moves.join_posts(archive, lost, found, now)
    note_departure(archive, lost.thread_id, lost.id, found.thread_id, now)
    refresh_thread(archive, found.thread_id)


def find_lost(archive: Archive, home: Thread, lost: Iterable[int], stood_at: float | None, now: float) -> None:
    """Posts have gone from `home`. A match that we hold from before `stood_at` stood beside it, and is another post."""
    for post in filter(None, (get_post(archive, id) for id in lost)):
        beside = (stood_at or 0) if post.hop_id == home.here.id else 0  # else `stood_at` is of a place it never reached
        for match, _ in _lookalikes(archive, post, home):
            if match.fate != "removed" and (match.captured_at or 0) > beside and not _may_be_chance(archive, post):
                _join(archive, post, match, now)
                break


def find_survivors(archive: Archive, ended: Thread, now: float) -> None:
    standing = [post.id for post in posts_of_thread(archive, ended.id) if post.fate is None]
    find_lost(archive, ended, standing, ended.open_at, now)


def place_found(archive: Archive, home: Thread, added: Iterable[int], now: float) -> set[int]:
    """Posts are new in `home`. Returns the threads that must be read again to tell whether they came from there."""
    suspects = set()
    for post in filter(None, (get_post(archive, id) for id in added)):
        for match, thread in _lookalikes(archive, post, home):
            if _may_be_chance(archive, match):
                continue
            if match.fate == "deleted" or thread.state != "live":
                _join(archive, match, post, now)
                break
            suspects.add(thread.id)
    return suspects
