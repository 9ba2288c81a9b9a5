"""Threads as an archive holds them: the JSON of exports, `resolve` and the mirror feed. Times are Unix seconds."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict

RECORD_VERSION = 1

State = Literal["live", "archived", "pruned", "deleted", "gone", "merged", "removed"]
Evidence = Literal["stable id", "redirect", "notice", "log", "same posts"]


class FileRecord(TypedDict):
    name: str | None
    size: int | None
    md5: str | None  # hex, as the source states it
    sha256: str | None  # of the full file as fetched
    thumb_sha256: str | None
    stored: bool  # the full file is in this archive
    spoiler: bool
    deleted: bool
    deleted_at: int | None
    width: int | None
    height: int | None
    key: str | None
    url: str | None
    thumb_url: str | None
    type: str | None  # the media type that the stored bytes have, whatever the name says
    thumb_type: str | None  # None unless the thumbnail is in this archive
    banned: bool
    removed: bool
    extra: dict[str, Any]
    hidden: NotRequired[bool]  # only in an export with --include-hidden


class Revision(TypedDict):
    """An earlier version of a post."""

    replaced_at: int
    name: str | None
    trip: str | None
    subject: str | None
    text: str | None
    html: str | None


class Reference(TypedDict):
    """A quote as it was written, and the post that its writer meant if the archive holds it."""

    board: str
    number: int
    message_id: str | None
    sub_number: NotRequired[int]  # where a ghost post is quoted


class Stop(TypedDict):
    """One of the places where a moved post has stood."""

    board: str
    thread: int
    number: int
    time: int


class PostRecord(TypedDict):
    uri: str
    message_id: str
    number: int  # on the last board where it stood
    time: int
    captured_at: int | None
    suppliers: list[str]
    name: str | None
    trip: str | None
    capcode: str | None
    poster_id: str | None
    country: str | None
    subject: str | None
    text: str | None
    html: str | None
    ghost: bool
    deleted: bool
    deleted_at: int | None
    quotes: list[str]
    revisions: list[Revision]
    files: list[FileRecord]
    extra: dict[str, Any]
    references: list[Reference]
    # The rest appear only where they apply.
    tag: NotRequired[str]
    removed: NotRequired[bool]
    sub_number: NotRequired[int]
    stable_id: NotRequired[str]
    digest: NotRequired[str]  # hex, of what its writer typed, where `text` would not give the same
    rolled_off_at: NotRequired[int]
    left_behind_at: NotRequired[int]  # it stayed on the old board when its thread moved, as a notice does
    stops: NotRequired[list[Stop]]  # first place first
    aliases: NotRequired[list[str]]  # other message ids that lead here
    matched: NotRequired[bool]  # in an export with --whole-threads: the query or the sample took it
    hidden: NotRequired[bool]  # only in an export with --include-hidden


class Move(TypedDict):
    """How a thread is known to have reached a later board."""

    board: str
    id: int
    ts: int | None  # the opening post's time there, if it was seen there
    evidence: Evidence | None
    noticed_at: int | None


class MovedPost(TypedDict):
    """A post that left this thread for another."""

    message_id: str
    uri: str


class ThreadRecord(TypedDict):
    version: int
    uri: str
    message_id: str | None  # of its first post
    ts: int
    suppliers: list[str]
    boards: list[str]
    ids: list[int]
    subject: str | None
    state: State
    first_seen: int | None
    last_seen: int | None
    ended_at: int | None
    moves: list[Move]
    merged_into: str | None
    moved_posts: list[MovedPost]
    labels: list[str]
    registry: dict[str, dict[str, Any]]  # the entries of the suppliers that this record names
    posts: list[PostRecord]
    tag: NotRequired[str]
    canonical_url: NotRequired[str]
    mirrored_from: NotRequired[str]  # the domain of the peer that this copy came through
    hidden: NotRequired[bool]  # only in an export with --include-hidden
