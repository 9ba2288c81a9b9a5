"""What `hide`, `unhide` and `remove` are asked to act on, and what doing so would reach."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from chancore import PostRecord, ThreadRecord
from chancore.names import board_named, names_post
from chancore.partial_names import FileHash
from chancore.values import looks_like_hex_hash, parse_hash, read_hash
from chanvault.errors import BadUsage, Failure, parsing_input
from chanvault.operations.name_lists import Line, ParsedList, parse_lines
from chanvault.operations.names import name_or_file
from storage.database import Archive
from storage.exports import known_folders
from storage.read import Found, Reader, find_boards, find_name
from storage.rows import load_thread
from storage.takedowns import (
    Kind,
    Leftovers,
    RemovalPlan,
    find_leftovers,
    hashes_of_attachments,
    plan_hash_removal,
    plan_removal,
)

PREVIEWED = 10  # threads, and posts


class Subject(NamedTuple):
    kind: Kind
    name: str  # a board as site/board, a thread's URI, a post's message id, or a file's hash


class Preview(NamedTuple):
    plan: RemovalPlan
    boards: list[str]
    threads: list[ThreadRecord]  # the first few, without their posts
    posts: list[PostRecord]  # the first few of those that were named by themselves
    leftovers: Leftovers
    exports: list[Path]  # that may hold it


def read_subjects(archive: Archive, names: Sequence[str], listed: Sequence[Line] | None) -> ParsedList[Subject]:
    """A bad name among the arguments fails the command. A bad line of a list is reported, and costs only itself."""
    named = [subject for name in names for subject in subjects_of(archive, name)]
    lines = parse_lines(listed or (), lambda text: subjects_of(archive, text))
    return ParsedList(list(dict.fromkeys([*named, *(each for line in lines.values for each in line)])), lines.problems)


def is_hash(text: str) -> bool:
    return bool(read_hash(text) or looks_like_hex_hash(text))


def subjects_of(archive: Archive, text: str) -> tuple[Subject, ...]:
    """Only the name of a site means several: its boards."""
    if is_hash(text):
        with parsing_input():
            return (Subject("file", parse_hash(text)),)
    if isinstance(name := name_or_file(archive, text), FileHash):
        return (Subject("file", name.hash),)
    if board_named(name):
        if boards := dict.fromkeys(f"{board.supplier}/{board.name}" for board in find_boards(archive, name)):
            return tuple(Subject("board", board) for board in boards)
    elif found := find_name(archive, name):
        if not names_post(name) or load_thread(archive, found.thread_id).state == "removed":
            return (Subject("thread", str(name)),)
        if post := Reader(archive).post_names(found.post_id):
            return (Subject("post", post.message_id),)
    raise Failure(f"{name} is not in the archive")


def locate(archive: Archive, subject: Subject) -> Found:
    """Find a thread or a post. It is looked up anew each time, since the daemon may merge it with another."""
    name = name_or_file(archive, subject.name)
    if isinstance(name, FileHash) or not (found := find_name(archive, name)):
        raise Failure(f"{subject.name} is no longer in the archive")
    return found if subject.kind == "post" else Found(found.thread_id)


def opening_post(archive: Archive, thread: Subject) -> Subject:
    opener_id = load_thread(archive, locate(archive, thread).thread_id).opener_id
    post = Reader(archive).post_names(opener_id)
    return Subject("post", post.message_id) if post else thread


def plan_for(archive: Archive, subject: Subject, with_files: bool) -> RemovalPlan:
    if subject.kind == "file":
        return plan_hash_removal(archive, [subject.name])
    if subject.kind == "board":
        if with_files:
            raise BadUsage(f"--with-files is for threads and posts, and {subject.name} is a board")
        return RemovalPlan()
    plan = plan_removal(archive, locate(archive, subject), whole_thread=subject.kind == "thread")
    if not with_files:
        return plan
    return RemovalPlan.joined([plan, plan_hash_removal(archive, hashes_of_attachments(archive, plan.files))])


def whole_plan(archive: Archive, subjects: Sequence[Subject], with_files: bool) -> RemovalPlan:
    hashes = [subject.name for subject in subjects if subject.kind == "file"]  # together, as a block list is long
    others = (plan_for(archive, subject, with_files) for subject in subjects if subject.kind != "file")
    return RemovalPlan.joined([*others, plan_hash_removal(archive, hashes)] if hashes else list(others))


def preview(archive: Archive, subjects: Sequence[Subject], with_files: bool) -> Preview:
    plan, reader = whole_plan(archive, subjects, with_files), Reader(archive, include_withheld=True)
    named = [locate(archive, subject).post_id for subject in subjects if subject.kind == "post"]
    return Preview(
        plan,
        [subject.name for subject in subjects if subject.kind == "board"],
        [thread for id in plan.threads[:PREVIEWED] if (thread := reader.thread(id, only=()))],
        [post for id in named[:PREVIEWED] if id and (post := reader.post(id)) and not post.get("removed")],
        find_leftovers(archive, plan.posts, plan.files),
        _exports(archive),
    )


def _exports(archive: Archive) -> list[Path]:
    """The folders that exports keep up to date, and the outputs of the config's exports, which may be dated."""
    folders = (folder for folder in known_folders(archive.folder) if folder.exists())
    scheduled = (each.output.resolve() for each in archive.config.exports if archive.state.last_run(each.key).get())
    return list(dict.fromkeys([*folders, *scheduled]))
