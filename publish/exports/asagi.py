"""An Asagi database and media folders, in the dialect of Ritual and Ayase Quart: UTC, and a file for each post."""

from __future__ import annotations

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import count
from pathlib import Path, PurePath
from typing import Any

import orjson

from chancore import FileRecord, PostRecord, ThreadRecord
from chancore.asagi_markup import file_name_to_asagi, html_to_asagi
from chancore.markup import exif_of
from publish.exports.file_copies import BlobCopier, extension_of, safe_name
from publish.exports.output import new_folder
from publish.exports.post_rows import last_place
from storage.asagi import CAPCODES, SIDE_TABLES, AsagiWriter, md5_of, media_path
from storage.database import Archive
from storage.media import media_store
from storage.read import shown_blobs

DATABASE = "asagi.db"
MEDIA = "media"

_CAPCODES = {name: letter for letter, name in CAPCODES.items()} | {"admin_highlight": "A"}
_UPLOAD_NAME = re.compile(r"([0-9]{10,20})(\.[a-z0-9]{1,5})")
_EXTENSION = re.compile(r"\.[a-z0-9]{1,5}")


def export(archive: Archive, records: Iterable[ThreadRecord], output: Path | None) -> None:
    copier = BlobCopier(media_store(archive))
    with new_folder(output) as folder, closing(AsagiWriter(folder / DATABASE)) as writer:
        boards = _Boards(archive, writer, folder / MEDIA, copier)
        for record in records:
            boards.add(record)
        writer.finish()
    copier.check()


class _Boards:
    def __init__(self, archive: Archive, writer: AsagiWriter, media: Path, copier: BlobCopier) -> None:
        self._archive, self._writer, self._media, self._copier = archive, writer, media, copier
        self._tables: dict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, record: ThreadRecord) -> None:
        """Write each post to the table of its last board, which is the board that its number belongs to."""
        places: dict[tuple[str, int, int], list[PostRecord]] = defaultdict(list)
        times_seen: Counter[tuple[str, int, int]] = Counter()
        for post in record["posts"]:
            board, thread = last_place(record, post)
            number = board, post["number"], post.get("sub_number", 0)
            times_seen[number] += 1  # a thread that outlives a reset can have a number twice
            places[board, thread, times_seen[number]].append(post)
        for (board, thread, _), posts in places.items():
            table = self._table(record["suppliers"][0], board, posts)
            rows, removed = [], []
            for post in posts:
                row = _key_columns(thread, post)
                if post.get("removed"):
                    removed.append(row)
                else:
                    rows.append(row | _content_columns(record, post, row["op"]) | self._file(table, post))
            self._writer.add_posts(table, rows)
            self._writer.add_posts(f"{table}_deleted", removed)

    def _table(self, supplier: str, board: str, posts: list[PostRecord]) -> str:
        """Choose a table in which these numbers are free: Asagi assumes one site whose numbers never repeat."""
        tables = self._tables[supplier, board]
        numbers = [(post["number"], post.get("sub_number", 0)) for post in posts]
        if free := next((table for table in tables if not self._writer.has_any(table, numbers)), None):
            return free
        taken = {table.casefold() for others in self._tables.values() for table in others}
        stem = re.sub(r"(?i)\W|(?<=^sqlite)(_|$)", "-", safe_name(board))  # SQLite keeps sqlite_* for itself
        choices = (stem if copy == 1 else f"{stem}_{copy}" for copy in count(1))
        tables.append(next(n for n in choices if n.casefold() not in taken and not n.lower().endswith(SIDE_TABLES)))
        self._writer.add_board(tables[-1])
        return tables[-1]

    def _file(self, table: str, post: PostRecord) -> dict[str, Any]:
        file = next((file for file in post["files"] if not file["removed"] and (file["key"] or file["name"])), None)
        if not file:
            return {}
        stem, extension = _upload_name(post, file)
        full, thumb = stem + extension, f"{stem}s.jpg"
        md5 = file["md5"] or (file["sha256"] and md5_of(self._archive, file["sha256"]))
        packed = base64.b64encode(bytes.fromhex(md5)).decode() if md5 else None
        if file["banned"] and packed:
            self._writer.ban(table, packed)
        paths = media_path(table, "image", full), media_path(table, "thumb", thumb)
        for blob, path in zip(shown_blobs(file), paths, strict=True):
            if blob:
                self._copier.copy(*blob, self._media / path)
        width, height = _thumbnail_size(file)
        return {
            "media_filename": file_name_to_asagi(file["name"]),
            "media_w": file["width"] or 0, "media_h": file["height"] or 0,
            "media_size": file["size"] or 0, "media_hash": packed, "media_orig": full, "preview_orig": thumb,
            "preview_w": width, "preview_h": height, "spoiler": file["spoiler"],
        }  # fmt: skip


def _key_columns(thread: int, post: PostRecord) -> dict[str, Any]:
    number, sub_number = post["number"], post.get("sub_number", 0)
    opens = number == thread and not sub_number
    return {"num": number, "subnum": sub_number, "thread_num": thread, "op": opens, "timestamp": post["time"]}


def _content_columns(record: ThreadRecord, post: PostRecord, opens: bool) -> dict[str, Any]:
    registry, extra = record["registry"], post["extra"]
    engine = next((registry[id]["engine"] for id in reversed(post["suppliers"]) if id in registry), "yotsuba")
    kept = extra.get("exif")
    exif = exif_of(post["html"] or "", engine) | (kept if isinstance(kept, dict) else {})
    archived = opens and record["state"] == "archived"
    return {
        "timestamp_expired": (record["ended_at"] or record["last_seen"] or post["time"]) if archived else 0,
        "deleted": post["deleted"] or (opens and record["state"] == "deleted"),
        "capcode": _CAPCODES.get(post["capcode"].lower(), "M") if post["capcode"] else "N",
        "email": email if isinstance(email := extra.get("email"), str) else None,
        "name": post["name"],
        "trip": post["trip"],
        "title": post["subject"],
        "comment": html_to_asagi(post["html"], engine) if post["html"] else post["text"],
        "sticky": opens and _is_set(extra, "sticky", "pinned"),
        "locked": archived or (opens and _is_set(extra, "closed", "locked")),
        "poster_hash": post["poster_id"],
        "poster_country": post["country"],
        "exif": orjson.dumps(exif).decode() if exif else None,
    }


def _is_set(extra: dict[str, Any], *keys: str) -> bool:
    return any(extra.get(key) in (1, "1") for key in keys)


def _upload_name(post: PostRecord, file: FileRecord) -> tuple[str, str]:
    """4chan's own name where there is one, else one like it: the post's time, then digits that make it unique."""
    extra = file["extra"]
    named = _UPLOAD_NAME.fullmatch(str(extra.get("media_orig") or f"{extra.get('tim')}{extra.get('ext')}"))
    stem = named[1] if named else f"{post['time']:010}{post['number'] % 10**6:06}"
    extension = named[2] if named else PurePath(file["name"] or "").suffix.lower()
    # Web servers take the type from the extension, so it must match the stored bytes.
    if file["type"]:
        extension = extension_of(file["type"])
    return stem, extension if _EXTENSION.fullmatch(extension) else ".bin"


def _thumbnail_size(file: FileRecord) -> tuple[int, int]:
    width, height = file["extra"].get("tn_w"), file["extra"].get("tn_h")
    if isinstance(width, int) and isinstance(height, int) and max(abs(width), abs(height)) < 10_000:
        return width, height
    scale = min(1, 250 / max(file["width"] or 1, file["height"] or 1))
    return round((file["width"] or 0) * scale), round((file["height"] or 0) * scale)
