"""Threads as a flat table with a row for each post, for CSV and Parquet."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from chancore import PostRecord, TagURI, ThreadRecord
from storage.federation.resources import mirror_warning

_AS_THEY_ARE = ("name", "trip", "capcode", "poster_id", "country", "subject", "text", "deleted", "ghost")


def standing_posts(record: ThreadRecord) -> list[PostRecord]:
    """All but the tombstones."""
    return [post for post in record["posts"] if not post.get("removed")]


def last_place(record: ThreadRecord, post: PostRecord) -> tuple[str, int]:
    """The board and the thread's number there that go with the post's number. Its URI names the route up to them."""
    position = post["uri"].split("/")[1].count("-")
    return record["boards"][position], record["ids"][position]


def canonical_url(post: PostRecord) -> str | None:
    return TagURI.parse(post["tag"]).canonical_url if "tag" in post else None


def warning(record: ThreadRecord) -> str | None:
    """What a reader must be told of a mirrored copy."""
    return mirror_warning(TagURI.parse(record["tag"])) if "mirrored_from" in record and "tag" in record else None


def moment(time: int | None) -> datetime | None:
    return None if time is None else datetime.fromtimestamp(time, UTC)


def post_rows(record: ThreadRecord) -> Iterator[dict[str, Any]]:
    for post in standing_posts(record):
        board, thread = last_place(record, post)
        yield {
            "message_id": post["message_id"],
            "supplier": record["suppliers"][0],
            "board": board,
            "thread": thread,
            "number": post["number"],
            "time": moment(post["time"]),
            **{key: post.get(key) for key in _AS_THEY_ARE},
            "deleted_at": moment(post["deleted_at"]),
            "opens_thread": post["message_id"] == record["message_id"],
            "edits": len(post["revisions"]),
            "quotes": post["quotes"],
            "files": [file for file in post["files"] if not file["removed"]],
            "html": post["html"],
            "uri": post["uri"],
            "thread_uri": record["uri"],
            "thread_subject": record["subject"],
            "thread_state": record["state"],
            "labels": record["labels"],
            "mirrored_from": record.get("mirrored_from"),
            "tag": post.get("tag"),
            "canonical_url": canonical_url(post),
        }
