"""Turns rows of posts and files into records. An export spends most of its time here."""

from __future__ import annotations

import sqlite3
from typing import NamedTuple

import orjson

from chancore import ChanURI, FileRecord, PostRecord, Reference
from storage.write.posts import Fate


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


POST_COLUMNS = ", ".join(PostRow._fields)
FILE_COLUMNS = """post_id, name, size, md5, sha256, thumb_sha256, spoiler, deleted, deleted_at, width, height,
    coalesce(key, md5), url, thumb_url, banned, removed, extra,
    (SELECT type FROM blobs WHERE sha256 = files.sha256), (SELECT type FROM blobs WHERE sha256 = files.thumb_sha256)"""


def whole(time: float | None) -> int | None:
    return None if time is None else int(time)


class Route:
    """Names the posts of one thread. Those that share a hop and suppliers share all of a URI but its end."""

    def __init__(self, uri: ChanURI, positions: dict[int, int]) -> None:
        self.uri, self._positions = uri, positions
        self._stems: dict[tuple[int, str, int], str] = {}

    def suppliers(self, post: PostRow) -> list[str]:
        origin = self.uri.suppliers[0]
        return [origin, *post.archives.split("-")] if post.archives else [origin]

    def post_uri(self, post: PostRow) -> str:
        """The route as far as the post came along, since `#number` is on the last board named."""
        shared = post.hop_id, post.archives, post.sub_number
        if not (stem := self._stems.get(shared)):
            stem = self._stems[shared] = str(self._reach(post))
        return f"{stem}#{post.number}"

    def _reach(self, post: PostRow) -> ChanURI:
        suppliers, hops = tuple(self.suppliers(post)), self.uri.hops[: self._positions[post.hop_id] + 1]
        if (suppliers, hops, post.sub_number) == (self.uri.suppliers, self.uri.hops, 0):
            return self.uri
        boards, numbers = zip(*hops, strict=True)
        return ChanURI(suppliers, boards, numbers, self.uri.ts, ghost=post.sub_number or None)


def post_record(row: PostRow, message_id: str, route: Route, references: list[Reference]) -> PostRecord:
    """Without its files and revisions."""
    fate = row.fate
    post: PostRecord = {
        "uri": route.post_uri(row),
        "message_id": message_id,
        "number": row.number,
        "time": row.time,
        "captured_at": whole(row.captured_at),
        "suppliers": route.suppliers(row),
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
        "deleted_at": whole(row.fate_at) if fate == "deleted" else None,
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
        post["rolled_off_at"] = whole(row.fate_at) or 0
    elif fate == "left behind":
        post["left_behind_at"] = whole(row.fate_at) or 0
    return post


def file_record(row: sqlite3.Row) -> FileRecord:
    """From a row of `FILE_COLUMNS`."""
    (
        _, name, size, md5, sha256, thumb_sha256, spoiler, deleted, deleted_at, width, height, key, url, thumb_url,
        banned, removed, extra, type, thumb_type,
    ) = row  # fmt: skip
    return {
        "name": name,
        "size": size,
        "md5": md5,
        "sha256": sha256,
        "thumb_sha256": thumb_sha256,
        "stored": type is not None,
        "spoiler": bool(spoiler),
        "deleted": bool(deleted),
        "deleted_at": whole(deleted_at),
        "width": width,
        "height": height,
        "key": key,
        "url": url,
        "thumb_url": thumb_url,
        "type": type,
        "thumb_type": thumb_type,
        "banned": bool(banned),
        "removed": bool(removed),
        "extra": orjson.loads(extra) if extra else {},
    }
