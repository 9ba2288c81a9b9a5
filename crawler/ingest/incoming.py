"""Turns the posts of snapshots and of records into the one form that is compared and written. Pure."""

from __future__ import annotations

from typing import Any

from chancore import File, FileRecord, MessageId, Post, PostRecord
from chancore.posts import quote_of
from storage.database import to_json
from storage.rows import Fate, Hop, write_quotes
from storage.write import Attachment, Content, IncomingPost, digest_of, post_digest, words_of


def _json(extra: dict[str, Any]) -> str | None:
    return to_json(extra) if extra else None


def from_snapshot(post: Post, hop: Hop, archives: str, now: float) -> IncomingPost:
    content = Content(
        archives, post_digest(post), write_quotes(post.quotes, hop.board) if post.quotes else None, post.name,
        post.trip, post.capcode, post.poster_id, post.country, post.subject, post.text, post.html,
    )  # fmt: skip
    return IncomingPost(
        hop.id, hop.board_id, post.number, post.sub_number, hop.board, post.number, post.time, now, post.stable_id,
        "deleted" if post.deleted else None, post.deleted_at, content, _json(post.extra),
        [attachment_of(file, now) for file in post.files],
    )  # fmt: skip


def attachment_of(file: File, now: float) -> Attachment:
    return Attachment(
        file.key or file.md5, file.name, file.size, file.md5, file.width, file.height, next(iter(file.urls), None),
        next(iter(file.thumb_urls), None), None, None, file.spoiler, file.deleted, now if file.deleted else None,
        file.banned, False, _json(file.extra),
    )  # fmt: skip


def from_record(post: PostRecord, id: MessageId) -> IncomingPost:
    """Its hop, its first board's id and its stops are left for `RecordLocator.placed`."""
    archives = "-".join(post["suppliers"][1:])
    place = 0, 0, post["number"], id.sub_number, id.board, id.number, id.time
    if post.get("removed"):
        return IncomingPost(*place, post["captured_at"], post.get("stable_id"), "removed", None, Content(archives))
    content = Content(
        archives, digest_of(post), _record_quotes(post, id.board), post["name"], post["trip"], post["capcode"],
        post["poster_id"], post["country"], post["subject"], post["text"], post["html"],
    )  # fmt: skip
    files = [_record_file(file) for file in post["files"]] if post["files"] else ()
    return IncomingPost(
        *place, post["captured_at"], post.get("stable_id"), *_record_fate(post), content, _json(post["extra"]),
        files, post["revisions"] or (), (), words_of(content, id.sub_number, files),
    )  # fmt: skip


def _record_fate(post: PostRecord) -> tuple[Fate | None, int | None]:
    if post["deleted"]:
        return "deleted", post["deleted_at"]
    if "rolled_off_at" in post:
        return "rolled off", post["rolled_off_at"]
    if "left_behind_at" in post:
        return "left behind", post["left_behind_at"]
    return None, None


def _record_quotes(post: PostRecord, first_board: str) -> str | None:
    if not (references := post["references"]):
        return None
    if len(references) == 1 and references[0]["board"] == first_board and "sub_number" not in references[0]:
        return str(references[0]["number"])  # by far the commonest case
    quotes = (quote_of(each["board"], each["number"], each.get("sub_number", 0)) for each in references)
    return write_quotes(quotes, first_board)


def _record_file(file: FileRecord) -> Attachment:
    return Attachment(
        file["key"] or file["md5"], file["name"], file["size"], file["md5"], file["width"], file["height"],
        file["url"], file["thumb_url"], file["sha256"], file["thumb_sha256"], file["spoiler"], file["deleted"],
        file["deleted_at"], file["banned"], file["removed"], _json(file["extra"]),
    )  # fmt: skip
