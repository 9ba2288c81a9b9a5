"""Threads in Hayden's own form: an item of its export, or the thread.json of one of its folders."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from chancore import File, Post, Snapshot
from chancore.asagi_markup import asagi_to_html
from crawler.importers.asagi_rows import from_new_york
from crawler.importers.names import is_plain_name
from spiders.fields import (
    MAX_FILES_PER_POST,
    MAX_TIME,
    Json,
    as_flag,
    as_integer,
    as_list,
    as_number,
    as_object,
    as_text,
    iso_time,
)
from spiders.parsing import read_posts, text_and_quotes
from storage.asagi import CAPCODES
from storage.media import Kind

_YOTSUBA = ("Yotsuba", 1)  # a content type, by name in an export and by number in a folder
_EXTRA_NAMES = {"countryName": "country_name", "boardFlagCode": "board_flag", "boardFlagName": "flag_name"}


def thread_in(data: Json) -> Json | None:
    thread = as_object(data.get("Thread", data))
    return thread if "ThreadId" in thread else None


def is_from_4chan(thread: Json) -> bool:
    return any(as_object(post).get("ContentType") in _YOTSUBA for post in as_list(thread.get("Posts"))[:1])


def snapshot_of(data: Json, board: str, number: int, engine: str) -> Snapshot:
    """`OriginalObject` is never read: from an Asagi table it can hold a poster's address and password."""
    thread = thread_in(data) or {}
    deleted = set(map(as_number, as_list(data.get("DeletedPostIds"))))
    raw = as_list(thread.get("Posts"))
    first = next((post for post in map(as_object, raw) if as_number(post.get("PostNumber")) == number), None)
    posts = read_posts(first, [post for post in raw if post is not first], lambda post: _post(post, deleted, engine))
    marks = as_object(thread.get("AdditionalMetadata"))
    expired = as_integer(marks.get("TimeExpired"), MAX_TIME - 86400)  # copied from Asagi, so in New York time
    if opener := posts.opener:
        is_deleted = opener.deleted or as_flag(data.get("ThreadDeleted")) or as_flag(marks.get("Deleted"))
        opener = replace(
            opener,
            subject=opener.subject or as_text(thread.get("Title")),
            deleted=is_deleted,
            deleted_at=from_new_york(expired)[0] if is_deleted and expired else None,
            extra=opener.extra | {mark.lower(): 1 for mark in ("Sticky", "Locked") if as_flag(marks.get(mark))},
        )
    archived = (as_flag(thread.get("IsArchived")) or bool(expired)) and not (opener and opener.deleted)
    return Snapshot(board, number, opener, posts.replies, unreadable=posts.unreadable, archived=archived)


def _post(data: Any, deleted: set[int | None], engine: str) -> Post | None:
    raw = as_object(data)
    number, time = as_number(raw.get("PostNumber")), iso_time(raw.get("TimePosted"))
    if not number or time is None:
        return None
    html, typed = as_text(raw.get("ContentRendered")), as_text(raw.get("ContentRaw"))
    if typed and not html:
        html, typed = asagi_to_html(typed), None
    text, quotes = text_and_quotes(html, engine)
    details = dict(as_object(raw.get("AdditionalMetadata")))
    capcode, poster_id, country = (as_text(details.pop(key, None)) for key in ("capcode", "posterID", "countryCode"))
    extra = {_EXTRA_NAMES.get(key, key): value for key, value in details.items()} | {"email": raw.get("Email")}
    return Post(
        number,
        time,
        html=html or None,
        text=text,
        typed=typed if engine in ("lynxchan", "jschan") else None,  # as their spiders do, for the same digest
        quotes=quotes,
        name=as_text(raw.get("Author")),
        trip=as_text(raw.get("Tripcode")),
        capcode=capcode and CAPCODES.get(capcode, capcode),
        poster_id=poster_id,
        country=country,
        subject=as_text(raw.get("Subject")),
        deleted=as_flag(raw.get("IsDeleted")) or number in deleted,
        files=tuple(_file(as_object(media)) for media in as_list(raw.get("Media"))[:MAX_FILES_PER_POST]),
        extra={key: value for key, value in extra.items() if value},
    )


def _hex(value: Any, size: int) -> str | None:
    try:
        digest = base64.b64decode(as_text(value) or "")
    except (binascii.Error, ValueError):
        return None
    return digest.hex() if len(digest) == size else None


def _extension(value: Any) -> str:
    return f".{text.lstrip('.')}" if (text := as_text(value)) else ""


def _urls(value: Any) -> tuple[str, ...]:
    return (url,) if (url := as_text(value)) and url.startswith(("http://", "https://")) else ()


def _file(raw: Json) -> File:
    md5, name, extension = (
        _hex(raw.get("Md5Hash"), 16),
        as_text(raw.get("Filename")),
        _extension(raw.get("FileExtension")),
    )
    extra = {
        "index": as_integer(raw.get("Index")),
        "ext": extension,
        "thumb_ext": _extension(raw.get("ThumbnailExtension")),
        "tim": as_integer(as_object(raw.get("AdditionalMetadata")).get("YotsubaTimestamp")),
    }
    return File(
        key=md5 or _hex(raw.get("Sha256Hash"), 32),
        name=name and name + extension,
        size=as_integer(raw.get("FileSize")),
        md5=md5,
        urls=_urls(raw.get("FileUrl")),
        thumb_urls=_urls(raw.get("ThumbnailUrl")),
        spoiler=as_flag(raw.get("IsSpoiler")),
        deleted=as_flag(raw.get("IsDeleted")),
        extra={key: value for key, value in extra.items() if value},
    )


def places_of(folders: Sequence[Path], post: Post, file: File, kind: Kind) -> Iterator[Path]:
    stem = f"{post.number}-{file.extra.get('index', 0)}"
    if kind == "full":
        inner, name = "", stem + file.extra.get("ext", "")
    else:
        inner, name = "thumbs", f"{stem}-thumb{file.extra.get('thumb_ext', '.jpg')}"
    return (folder / inner / name for folder in folders if is_plain_name(name))
