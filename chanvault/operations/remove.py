"""Erases a thread, a post or files for good."""

from __future__ import annotations

import time
from typing import NamedTuple

from chancore import PostRecord, ThreadRecord
from chancore.names import names_post
from chancore.values import looks_like_hex_hash, parse_hash, read_hash
from chanvault.errors import Failure, parsing_input
from chanvault.operations.names import thread_or_post_name
from storage.database import Archive
from storage.read import Reader, find_name
from storage.rows import load_thread
from storage.takedowns import (
    RemovalPlan,
    apply_removal,
    plan_hash_removal,
    plan_removal,
    rebuilds_by_default,
    scrub,
)

Subject = list[str] | str  # hashes, or the name of a thread or a post

PREVIEWED_POSTS = 10


class Preview(NamedTuple):
    plan: RemovalPlan
    threads: list[ThreadRecord]
    posts: list[PostRecord]  # the first few, unless whole threads go


def subject_of(text: str) -> Subject:
    with parsing_input():
        return [parse_hash(text)] if read_hash(text) or looks_like_hex_hash(text) else text


def preview(archive: Archive, subject: Subject) -> Preview | None:
    """What `remove` would erase and block, or None if that has all been done."""
    plan, reader = _plan(archive, subject), Reader(archive, include_withheld=True)
    if not (plan.threads or plan.posts or plan.files or plan.blobs or plan.hashes):
        return None
    threads = [thread for id in plan.threads if (thread := reader.thread(id))]
    posts = [] if plan.threads else [post for id in plan.posts[:PREVIEWED_POSTS] if (post := reader.post(id))]
    return Preview(plan, threads, posts)


def remove(archive: Archive, subject: Subject, reason: str | None) -> None:
    state, arguments = archive.state, {"subject": subject, "reason": reason}
    state.begun_removal.set(arguments)  # files are deleted before the commit, so a kill can leave it half done
    with archive.transaction():  # planned anew, since the daemon may have added to the thread since the preview
        apply_removal(archive, _plan(archive, subject), reason, time.time())
        state.begun_removal.clear_if(arguments)
        state.unscrubbed_removal.set(bool(state.unscrubbed.get()))


def finish_interrupted(archive: Archive) -> bool:
    """Make the removal that a killed command had begun. Returns whether there was one."""
    if arguments := archive.state.begun_removal.get():
        try:
            remove(archive, **arguments)
        except Failure:  # its name no longer fits, which must not stand in the way of every later removal
            archive.state.begun_removal.clear()
            raise
    return bool(arguments)


def clear_erased_bytes(archive: Archive, vacuum: bool) -> bool:
    """Clear erased bytes from the database's files. Returns whether the database was rebuilt, which leaves none."""
    if not scrub(archive, vacuum):
        raise Failure("a reader is keeping erased bytes in the write-ahead log: end it, then run this command again")
    return vacuum or rebuilds_by_default(archive)


def _plan(archive: Archive, subject: Subject) -> RemovalPlan:
    if isinstance(subject, list):
        return plan_hash_removal(archive, subject)
    name = thread_or_post_name(archive.config, archive, subject)
    if found := find_name(archive, name):
        whole_thread = not names_post(name) or load_thread(archive, found.thread_id).state == "removed"
        if whole_thread or found.post_id:
            return plan_removal(archive, found, whole_thread)
    raise Failure(f"{name} is not in the archive, so nothing was removed")
