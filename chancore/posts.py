"""Posts as a source shows them, before an archive gives them an identity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Place(NamedTuple):
    """A number on a board."""

    board: str
    number: int


class Quote(NamedTuple):
    """A `>>number` in a comment. With no board, it means the board that the post was written on."""

    board: str | None
    number: int

    @property
    def sub_number(self) -> int:
        """Above 0 where a ghost post is quoted."""
        return 0


class GhostQuote(Quote):
    """A `>>number,sub_number`. It is still a pair, because programs unpack a quote as one."""

    _sub_number: int

    def __new__(cls, board: str | None, number: int, sub_number: int = 0) -> GhostQuote:
        quote = super().__new__(cls, board, number)
        quote._sub_number = sub_number
        return quote

    @property
    def sub_number(self) -> int:
        return self._sub_number

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GhostQuote) and (*self, self.sub_number) == (*other, other.sub_number)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((*self, self.sub_number))


def quote_of(board: str | None, number: int, sub_number: int = 0) -> Quote:
    return GhostQuote(board, number, sub_number) if sub_number else Quote(board, number)


@dataclass(frozen=True, slots=True)
class File:
    """An attachment. A deleted one may have lost everything but `deleted`."""

    key: str | None = None  # the source's hash of the content: the same wherever the post is moved
    name: str | None = None  # the uploader's, with its extension
    size: int | None = None
    md5: str | None = None  # hex
    width: int | None = None
    height: int | None = None
    urls: tuple[str, ...] = ()  # where the file may be, likeliest first
    thumb_urls: tuple[str, ...] = ()
    spoiler: bool = False
    deleted: bool = False
    banned: bool = False  # by an archive's staff: never to be fetched, from anywhere
    extra: dict[str, Any] = field(default_factory=dict)


def separate_keys(md5s: Sequence[str | None]) -> list[str] | None:
    """A key for each file of a vichan post, if they all state one MD5: that is a hash of the post, and of no file.

    A key holds the file's position, which vichan keeps when the post moves and when a file is deleted.
    """
    if len(md5s) < 2 or not md5s[0] or len(set(md5s)) > 1:
        return None
    return [f"{md5}-{position}" for position, md5 in enumerate(md5s)]


@dataclass(frozen=True, slots=True)
class Post:
    """One post. All strings but `html` are plain text; what the source leaves out or empty is None."""

    number: int
    time: int
    html: str | None = None  # as the source sent it: hostile until sanitised
    text: str | None = None
    typed: str | None = None  # the comment before markup, if the source gives it; used to detect edits
    quotes: tuple[Quote, ...] = ()
    name: str | None = None
    trip: str | None = None
    capcode: str | None = None
    poster_id: str | None = None
    country: str | None = None
    subject: str | None = None
    sub_number: int = 0  # above 0 on a ghost post
    stable_id: str | None = None  # an id that survives moves, where the engine has one
    deleted: bool = False  # a third-party archive says that the origin deleted it
    deleted_at: int | None = None
    files: tuple[File, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Notice:
    """A post that reads like "this thread was moved". Anyone can type one, so it proves nothing alone."""

    post: int
    board: str
    number: int | None
    by_staff: bool


@dataclass(frozen=True, slots=True)
class Snapshot:
    """One thread as one response shows it."""

    board: str
    number: int
    opener: Post | None  # None if the source lacks it, or sent only the newest replies
    replies: tuple[Post, ...] = ()  # in the source's order
    reply_count: int | None = None  # the source's own count, where `replies` are only the newest
    unreadable: int = 0  # posts that were skipped: if there are any, a missing post may still exist
    locked: bool = False
    archived: bool = False
    sticky: bool = False
    cyclic: bool = False  # its oldest replies roll off
    notice: Notice | None = None

    @property
    def posts(self) -> tuple[Post, ...]:
        return (self.opener, *self.replies) if self.opener else self.replies

    @property
    def whole(self) -> bool:
        """Whether every reply that stands at the source is here."""
        return not self.unreadable and len(self.replies) >= (self.reply_count or 0)
