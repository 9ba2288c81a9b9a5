"""Erases threads, posts or files for good."""

from __future__ import annotations

import time
from collections.abc import Sequence

from chanvault.errors import BadUsage, Failure
from chanvault.operations.name_lists import Line, ParsedList, parse_lines
from chanvault.operations.takedown_subjects import Subject, opening_post, plan_for, subjects_of, whole_plan
from storage.database import Archive
from storage.takedowns import Takedown, apply_removal, log_takedown, rebuilds_by_default, scrub


def removable(archive: Archive, text: str) -> Subject:
    subject = subjects_of(archive, text)[0]
    if subject.kind == "board":
        raise BadUsage(f"{text} is a board: name a thread or a post, as in chan:4chan/g/123#456, or `hide` the board")
    return subject


def read_list(archive: Archive, lines: Sequence[Line], whole_threads: bool) -> tuple[ParsedList[Subject], int]:
    """Return the list's subjects, and how many threads were narrowed to their opening posts.

    A thread has the number of its opening post, so a list of posts would otherwise erase replies that nobody named.
    """
    subjects, problems = parse_lines(lines, lambda text: removable(archive, text))
    threads = set() if whole_threads else {subject for subject in subjects if subject.kind == "thread"}
    narrowed = [opening_post(archive, subject) if subject in threads else subject for subject in subjects]
    return ParsedList(narrowed, problems), len(threads)


def remove(archive: Archive, subjects: Sequence[Subject], reason: str | None, with_files: bool = False) -> None:
    state, now = archive.state, time.time()
    arguments = {"subjects": list(map(list, subjects)), "reason": reason, "with_files": with_files}
    state.begun_removal.set(arguments)  # files are deleted before the commit, so a kill can leave it half done
    with archive.transaction():  # planned anew, since the daemon may have added to the thread since the preview
        plan = whole_plan(archive, subjects, with_files)
        unblocked = set(plan.hashes)
        for subject in subjects:
            is_new = subject.name in unblocked
            if is_new or (subject.kind != "file" and not plan_for(archive, subject, with_files).is_empty):
                log_takedown(archive, Takedown(now, "removed", *subject, reason))
        apply_removal(archive, plan, reason, now)
        state.begun_removal.clear_if(arguments)
        state.unscrubbed_removal.set(bool(state.unscrubbed.get()))


def finish_interrupted(archive: Archive) -> bool:
    """Make the removal that a killed command had begun. Returns whether there was one."""
    if arguments := archive.state.begun_removal.get():
        try:
            remove(
                archive, list(map(Subject._make, arguments["subjects"])), arguments["reason"], arguments["with_files"]
            )
        except Failure:  # its name no longer fits, which must not stand in the way of every later removal
            archive.state.begun_removal.clear()
            raise
    return bool(arguments)


def clear_erased_bytes(archive: Archive, vacuum: bool) -> bool:
    """Clear erased bytes from the database's files. Returns whether the database was rebuilt, which leaves none."""
    if not scrub(archive, vacuum):
        raise Failure("a reader is keeping erased bytes in the write-ahead log: end it, then run this command again")
    return vacuum or rebuilds_by_default(archive)
