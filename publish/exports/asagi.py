"""An Asagi database and media folders, in the dialect of Ritual and Ayase Quart: UTC, and a file for each post."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from chancore import PostRecord, ThreadRecord
from publish.exports.asagi_columns import content_columns, file_columns, shown_file
from publish.exports.file_copies import BlobCopier, safe_name
from publish.exports.output import new_folder
from publish.exports.post_rows import engine_of_post, last_place
from storage.asagi import SIDE_TABLES, AsagiWriter, media_path
from storage.database import Archive
from storage.media import media_store
from storage.read import shown_blobs

DATABASE = "asagi.db"
MEDIA = "media"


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
        if not (file := shown_file(post)):
            return {}
        columns = file_columns(self._archive, post, file)
        if file["banned"] and columns["media_hash"]:
            self._writer.ban(table, columns["media_hash"])
        paths = media_path(table, "image", columns["media_orig"]), media_path(table, "thumb", columns["preview_orig"])
        for blob, path in zip(shown_blobs(file), paths, strict=True):
            if blob:
                self._copier.copy(*blob, self._media / path)
        return columns


def _key_columns(thread: int, post: PostRecord) -> dict[str, Any]:
    number, sub_number = post["number"], post.get("sub_number", 0)
    opens = number == thread and not sub_number
    return {"num": number, "subnum": sub_number, "thread_num": thread, "op": opens, "timestamp": post["time"]}


def _content_columns(record: ThreadRecord, post: PostRecord, opens: bool) -> dict[str, Any]:
    engine = engine_of_post(record, post)
    columns = content_columns(post, engine, record["state"] if opens else None) | {"timestamp_expired": 0}
    if opens and record["state"] == "archived":  # which Ritual writes as locked, with the time of archiving
        columns |= {"locked": True, "timestamp_expired": record["ended_at"] or record["last_seen"] or post["time"]}
    return columns
