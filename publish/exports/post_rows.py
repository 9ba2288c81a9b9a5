"""Threads as a flat table with a row for each post, for CSV, Parquet and datasets."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from chancore import PostRecord, Reference, TagURI, ThreadRecord
from storage.federation import mirror_warning

_COPIED_FIELDS = ("name", "trip", "capcode", "poster_id", "country", "subject", "text", "deleted", "ghost")


def shown_posts(record: ThreadRecord) -> list[PostRecord]:
    """Return the posts that are not tombstones."""
    return [post for post in record["posts"] if not post.get("removed")]


def is_hidden(post: PostRecord) -> bool:
    """Whether the post, or one of its files, is in an export only because of --include-hidden."""
    return "hidden" in post or any("hidden" in file for file in post["files"])


def last_place(record: ThreadRecord, post: PostRecord) -> tuple[str, int]:
    """Return the board and thread number of the post's last stop, which is the last hop in its URI."""
    position = post["uri"].split("/")[1].count("-")
    return record["boards"][position], record["ids"][position]


def engine_of_post(record: ThreadRecord, post: PostRecord) -> str:
    """Return the engine whose markup the post's HTML is in: that of the last supplier which the record describes."""
    registry = record["registry"]
    return str(next((registry[id]["engine"] for id in reversed(post["suppliers"]) if id in registry), "yotsuba"))


def canonical_url(post: PostRecord) -> str | None:
    return TagURI.parse(post["tag"]).canonical_url if "tag" in post else None


def mirror_warning_of(record: ThreadRecord) -> str | None:
    """Return the warning to show with a mirrored copy, or None for our own capture."""
    return mirror_warning(TagURI.parse(record["tag"])) if "mirrored_from" in record and "tag" in record else None


def to_datetime(time: int | None) -> datetime | None:
    return None if time is None else datetime.fromtimestamp(time, UTC)


def quoted_name(supplier: str, quote: Reference) -> str:
    """Name a quoted post that is not held, and so has no message id."""
    ghost = f"_{quote['sub_number']}" if quote.get("sub_number") else ""
    return f"{supplier}/{quote['board']}/{quote['number']}{ghost}"


def post_rows(record: ThreadRecord) -> Iterator[dict[str, Any]]:
    supplier = record["suppliers"][0]
    for post in shown_posts(record):
        board, thread = last_place(record, post)
        yield {
            "message_id": post["message_id"],
            "supplier": supplier,
            "board": board,
            "thread": thread,
            "number": post["number"],
            "time": to_datetime(post["time"]),
            **{key: post.get(key) for key in _COPIED_FIELDS},
            "deleted_at": to_datetime(post["deleted_at"]),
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
            "captured_at": to_datetime(post["captured_at"]),
            "references": post["references"],
            "unheld_quotes": [quoted_name(supplier, quote) for quote in post["references"] if not quote["message_id"]],
            "matched": post.get("matched"),
            "hidden": is_hidden(post),
        }
