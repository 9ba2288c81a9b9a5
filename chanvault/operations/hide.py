"""Withholds boards, threads, posts and files from every outlet, and shows them again."""

from __future__ import annotations

import time
from collections.abc import Sequence

from chanvault.operations.takedown_subjects import Subject, locate, opening_post, plan_for
from storage.database import Archive
from storage.read import Reader
from storage.takedowns import (
    Takedown,
    hide_board,
    hide_files,
    hide_posts,
    log_takedown,
    unhide_board,
    unhide_files,
    unhide_posts,
)


def hide(archive: Archive, subjects: Sequence[Subject], with_files: bool, reason: str | None) -> list[Subject]:
    """Return those that were not hidden already."""
    changed = []
    for subject in subjects:
        with archive.transaction():  # one each, so that a long list gives the daemon turns
            if _hide(archive, subject, with_files):
                log_takedown(archive, Takedown(time.time(), "hidden", *subject, reason))
                changed.append(subject)
    return changed


def _hide(archive: Archive, subject: Subject, with_files: bool) -> bool:
    if subject.kind == "board":
        return hide_board(archive, *subject.name.split("/", 1))
    if subject.kind == "file":
        return hide_files(archive, [subject.name])
    hashes = plan_for(archive, subject, with_files).hashes if with_files else ()
    return hide_posts(archive, locate(archive, subject), hashes)


def unhide(archive: Archive, subjects: Sequence[Subject], reason: str | None) -> list[Subject]:
    """Return those that had been hidden."""
    changed = []
    for subject in subjects:
        with archive.transaction():
            if _unhide(archive, subject, now := time.time()):
                log_takedown(archive, Takedown(now, "restored", *subject, reason))
                changed.append(subject)
    return changed


def _unhide(archive: Archive, subject: Subject, now: float) -> bool:
    if subject.kind == "board":
        supplier, _, name = subject.name.partition("/")
        return unhide_board(archive, supplier, name, now)
    if subject.kind == "file":
        return unhide_files(archive, [subject.name], now)
    if unhide_posts(archive, locate(archive, subject), now):
        return True
    # A thread's number is also its opening post's, which may be all that was hidden.
    return subject.kind == "thread" and unhide_posts(archive, locate(archive, opening_post(archive, subject)), now)


def is_erased(archive: Archive, subject: Subject) -> bool:
    if subject.kind == "file":
        return not plan_for(archive, subject, with_files=False).hashes
    return subject.kind != "board" and not Reader(archive, include_withheld=True).is_shown(*locate(archive, subject))


def is_still_withheld(archive: Archive, subject: Subject) -> bool:
    return subject.kind in ("thread", "post") and not Reader(archive).is_shown(*locate(archive, subject))
