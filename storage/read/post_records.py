"""Turns rows of posts and files into records. An export spends most of its time here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from chancore import ChanURI, FileRecord, PostRecord, Reference
from storage.rows import Fate


class PostRow(NamedTuple):
    """Columns of `posts`. A tuple's fields are several times quicker to read than an `sqlite3.Row`'s."""

    id: int
    thread_id: int
    hop_id: int
    number: int
    first_board_id: int
    first_number: int
    sub_number: int
    time: int
    moved: bool
    archives: str
    captured_at: float | None
    fate: Fate | None
    fate_at: float | None
    stable_id: str | None
    quotes: str | None
    name: str | None
    trip: str | None
    capcode: str | None
    poster_id: str | None
    country: str | None
    subject: str | None
    text: str | None
    html: str | None
    extra: str | None
    shown: bool  # not a column: see `Visibility.post`

    def as_tombstone(self) -> PostRow:
        """Return the row as erasing the post would leave it."""
        return self._replace(
            fate="removed", captured_at=None, quotes=None, name=None, trip=None, capcode=None, poster_id=None,
            country=None, subject=None, text=None, html=None, extra=None,
        )  # fmt: skip


POST_COLUMNS = ", ".join(PostRow._fields[:-1])
FILE_COLUMNS = """post_id, name, size, md5, sha256, thumb_sha256, spoiler, deleted, deleted_at, width, height,
    coalesce(key, md5), url, thumb_url, banned, extra,
    (SELECT type FROM blobs WHERE sha256 = f.sha256), (SELECT type FROM blobs WHERE sha256 = f.thumb_sha256)"""


def whole_seconds(time: float | None) -> int | None:
    return None if time is None else int(time)


class PostURIs:
    """Builds the URIs of one thread's posts, caching the part before `#` that most of them share."""

    def __init__(self, uri: ChanURI, positions: dict[int, int]) -> None:
        self.uri, self._positions = uri, positions
        self._prefixes: dict[tuple[int, str, int], str] = {}

    def suppliers(self, post: PostRow) -> list[str]:
        origin = self.uri.suppliers[0]
        return [origin, *post.archives.split("-")] if post.archives else [origin]

    def post_uri(self, post: PostRow) -> str:
        """Leave out the hops after the post's own, because `#number` refers to the last board in a URI."""
        shared = post.hop_id, post.archives, post.sub_number
        if not (prefix := self._prefixes.get(shared)):
            prefix = self._prefixes[shared] = str(self._uri_up_to(post))
        return f"{prefix}#{post.number}"

    def _uri_up_to(self, post: PostRow) -> ChanURI:
        suppliers, hops = tuple(self.suppliers(post)), self.uri.hops[: self._positions[post.hop_id] + 1]
        if (suppliers, hops, post.sub_number) == (self.uri.suppliers, self.uri.hops, 0):
            return self.uri
        boards, numbers = zip(*hops, strict=True)
        return ChanURI(suppliers, boards, numbers, self.uri.ts, ghost=post.sub_number or None)


def post_record(row: PostRow, message_id: str, uris: PostURIs, references: list[Reference]) -> PostRecord:
    """Build a post's record, leaving its files and revisions empty."""
    fate = row.fate
    post: PostRecord = {
        "uri": uris.post_uri(row),
        "message_id": message_id,
        "number": row.number,
        "time": row.time,
        "captured_at": whole_seconds(row.captured_at),
        "suppliers": uris.suppliers(row),
        "name": row.name,
        "trip": row.trip,
        "capcode": row.capcode,
        "poster_id": row.poster_id,
        "country": row.country,
        "subject": row.subject,
        "text": row.text,
        "html": row.html,
        "ghost": row.sub_number != 0,
        "deleted": fate == "deleted",
        "deleted_at": whole_seconds(row.fate_at) if fate == "deleted" else None,
        "quotes": list({id: None for each in references if (id := each["message_id"])}) if references else [],
        "revisions": [],
        "files": [],
        "extra": orjson.loads(row.extra) if row.extra else {},
        "references": references,
    }
    if row.sub_number:
        post["sub_number"] = row.sub_number
    if row.stable_id:
        post["stable_id"] = row.stable_id
    if fate == "removed":
        post["removed"] = True
    elif fate == "rolled off":
        post["rolled_off_at"] = whole_seconds(row.fate_at) or 0
    elif fate == "left behind":
        post["left_behind_at"] = whole_seconds(row.fate_at) or 0
    return post


def file_record(row: Sequence[Any]) -> FileRecord:
    """Build a file's record from a row of `FILE_COLUMNS`, followed by whether the file may be shown."""
    (
        _, name, size, md5, sha256, thumb_sha256, spoiler, deleted, deleted_at, width, height, key, url, thumb_url,
        banned, extra, type, thumb_type, shown,
    ) = row  # fmt: skip
    if not shown:  # a tombstone keeps only the hashes by which mirrors know the file
        name = size = width = height = url = thumb_url = thumb_sha256 = thumb_type = extra = None
    return {
        "name": name,
        "size": size,
        "md5": md5,
        "sha256": sha256,
        "thumb_sha256": thumb_sha256,
        "stored": type is not None,
        "spoiler": bool(spoiler),
        "deleted": bool(deleted),
        "deleted_at": whole_seconds(deleted_at),
        "width": width,
        "height": height,
        "key": key,
        "url": url,
        "thumb_url": thumb_url,
        "type": type,
        "thumb_type": thumb_type,
        "banned": bool(banned),
        "removed": not shown,
        "extra": orjson.loads(extra) if extra else {},
    }
