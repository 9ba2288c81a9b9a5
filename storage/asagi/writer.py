"""Writes a new Asagi database. MySQL's triggers would fill the side tables, so here that is done at the end."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

from storage.asagi.schema import IMAGE_COLUMNS, POST_COLUMNS, TEXT_COLUMNS, THREAD_COLUMNS, quoted
from storage.database import Archive, to_json
from storage.errors import translating_errors

_EMPTY_POST = {name: None if name in TEXT_COLUMNS else 0 for name in POST_COLUMNS[1:]} | {
    "poster_ip": "0",
    "capcode": "N",
}


def _definition(columns: Sequence[str], *constraints: str) -> str:
    rest = (f"{name} {'TEXT' if name in TEXT_COLUMNS else 'INTEGER'}" for name in columns[1:])
    return ", ".join([f"{columns[0]} INTEGER PRIMARY KEY", *rest, *constraints])


def md5_of(archive: Archive, sha256: str) -> str | None:
    """Asagi knows files by their MD5, which some engines don't state."""
    md5: str | None = archive.value("SELECT md5 FROM blobs WHERE sha256 = ?", sha256)
    return md5


class AsagiWriter:
    @translating_errors()
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path)
        self._db.execute("PRAGMA journal_mode = OFF")  # nobody sees the file until it is complete
        self._boards: list[str] = []

    @translating_errors()
    def add_board(self, board: str) -> None:
        for suffix, definition in (
            ("", _definition(POST_COLUMNS, "UNIQUE (num, subnum)")),
            ("_deleted", _definition(POST_COLUMNS, "UNIQUE (num, subnum)")),
            ("_images", _definition(IMAGE_COLUMNS, "UNIQUE (media_hash)")),
            ("_threads", _definition(THREAD_COLUMNS)),
        ):
            self._db.execute(f"CREATE TABLE {quoted(board + suffix)} ({definition})")
        self._boards.append(board)

    @translating_errors()
    def has_any(self, board: str, numbers: Sequence[tuple[int, int]]) -> bool:
        """Whether a post with any of these numbers and sub-numbers is there already."""
        listed = "(num, subnum) IN (SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?))"
        queries = (f"SELECT 1 FROM {quoted(table)} WHERE {listed}" for table in (board, f"{board}_deleted"))
        return any(self._db.execute(query, [to_json(numbers)]).fetchone() for query in queries)

    @translating_errors()
    def add_posts(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        marks = ", ".join(f":{name}" for name in _EMPTY_POST)
        sql = f"INSERT INTO {quoted(table)} ({', '.join(_EMPTY_POST)}) VALUES ({marks})"
        self._db.executemany(sql, [{**_EMPTY_POST, **row} for row in rows])

    @translating_errors()
    def ban(self, board: str, media_hash: str) -> None:
        sql = f"INSERT OR IGNORE INTO {quoted(f'{board}_images')} (media_hash, total, banned) VALUES (?, 0, 1)"
        self._db.execute(sql, [media_hash])

    @translating_errors()
    def finish(self) -> None:
        for board in self._boards:
            posts, images, threads = (quoted(board + suffix) for suffix in ("", "_images", "_threads"))
            self._db.executescript(
                f"""INSERT INTO {images} (media_hash, media, preview_op, preview_reply, total, banned)
                SELECT media_hash, min(media_orig), min(iif(op, preview_orig, NULL)), min(iif(op, NULL, preview_orig)),
                    count(*), 0
                FROM {posts} WHERE media_hash IS NOT NULL GROUP BY 1 ON CONFLICT DO UPDATE SET total = excluded.total;

                UPDATE {posts} AS p SET media_id = i.media_id FROM {images} i WHERE i.media_hash = p.media_hash;

                INSERT INTO {threads}
                SELECT thread_num, max(iif(op, timestamp, 0)), max(iif(subnum, 0, timestamp)),
                    max(iif(op OR NOT (subnum OR email IS 'sage'), timestamp, 0)), max(iif(subnum, timestamp, NULL)),
                    max(iif(subnum AND email IS NOT 'sage', timestamp, NULL)), max(timestamp), count(*),
                    count(media_orig), max(sticky), max(locked)
                FROM {posts} GROUP BY 1 HAVING max(op);"""
            )
            for column in ("thread_num", "timestamp", "media_hash"):
                self._db.execute(f"CREATE INDEX {quoted(f'{board} by {column}')} ON {posts} ({column})")
            self._db.execute(f"CREATE INDEX {quoted(f'{board} by time_bump')} ON {threads} (time_bump)")
        self._db.commit()

    def close(self) -> None:
        self._db.close()
