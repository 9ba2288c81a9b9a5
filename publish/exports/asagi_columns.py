"""A post in Asagi's columns, for the Asagi export and for FoolFuuka's API."""

from __future__ import annotations

import base64
import re
from pathlib import PurePath
from typing import Any

import orjson

from chancore import FileRecord, PostRecord, State
from chancore.asagi_markup import file_name_to_asagi, html_to_asagi
from chancore.markup import exif_of
from publish.exports.file_copies import extension_of
from storage.asagi import CAPCODES, md5_of
from storage.database import Archive
from storage.read import site_file_name

_CAPCODES = {name: letter for letter, name in CAPCODES.items()} | {"admin_highlight": "A"}
_EXTENSION = re.compile(r"\.[a-z0-9]{1,5}")


def content_columns(post: PostRecord, engine: str, opens: State | None) -> dict[str, Any]:
    """`opens` is the state of the thread that the post opens, or None for a reply."""
    extra, kept = post["extra"], post["extra"].get("exif")
    exif = exif_of(post["html"] or "", engine) | (kept if isinstance(kept, dict) else {})
    return {
        "deleted": post["deleted"] or opens == "deleted",
        "capcode": _CAPCODES.get(post["capcode"].lower(), "M") if post["capcode"] else "N",
        "email": email if isinstance(email := extra.get("email"), str) else None,
        "name": post["name"],
        "trip": post["trip"],
        "title": post["subject"],
        "comment": html_to_asagi(post["html"], engine) if post["html"] else post["text"],
        "sticky": bool(opens) and _is_set(extra, "sticky", "pinned"),
        "locked": bool(opens) and _is_set(extra, "closed", "locked"),
        "poster_hash": post["poster_id"],
        "poster_country": post["country"],
        "exif": orjson.dumps(exif).decode() if exif else None,
    }


def shown_file(post: PostRecord) -> FileRecord | None:
    """Asagi has room for one file in a post, so return the first that is not a tombstone."""
    return next((file for file in post["files"] if not file["removed"] and (file["key"] or file["name"])), None)


def file_columns(archive: Archive, post: PostRecord, file: FileRecord) -> dict[str, Any]:
    name = site_file_name(post, file)
    # Web servers take the type from the extension, so it must match the stored bytes.
    extension = extension_of(file["type"]) if file["type"] else name.extension or PurePath(file["name"] or "").suffix
    extension = extension.lower() if _EXTENSION.fullmatch(extension.lower()) else ".bin"
    md5 = file["md5"] or (file["sha256"] and md5_of(archive, file["sha256"]))
    width, height = _thumbnail_size(file)
    return {
        "media_filename": file_name_to_asagi(file["name"]),
        "media_w": file["width"] or 0,
        "media_h": file["height"] or 0,
        "media_size": file["size"] or 0,
        "media_hash": base64.b64encode(bytes.fromhex(md5)).decode() if md5 else None,
        "media_orig": name.stem + extension,
        "preview_orig": f"{name.stem}s.jpg",
        "preview_w": width,
        "preview_h": height,
        "spoiler": file["spoiler"],
    }


def _is_set(extra: dict[str, Any], *keys: str) -> bool:
    return any(extra.get(key) in (1, "1") for key in keys)


def _thumbnail_size(file: FileRecord) -> tuple[int, int]:
    width, height = file["extra"].get("tn_w"), file["extra"].get("tn_h")
    if isinstance(width, int) and isinstance(height, int) and max(abs(width), abs(height)) < 10_000:
        return width, height
    scale = min(1, 250 / max(file["width"] or 1, file["height"] or 1))
    return round((file["width"] or 0) * scale), round((file["height"] or 0) * scale)
