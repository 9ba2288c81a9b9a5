"""Reads another archiver's Asagi database, which it never changes."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Self

from storage.asagi.schema import ESSENTIAL_COLUMNS, PUBLIC_COLUMNS, SIDE_TABLES, quoted
from storage.errors import DatabaseError, translating_errors

AsagiRow = dict[str, Any]  # by the names of Asagi's columns; a cell may hold any type

READ_COLUMNS = (*PUBLIC_COLUMNS, "doc_id", "unix_timestamp")
IMAGE_DETAILS = ("media", "preview_op", "preview_reply", "banned")
CLOCK_SAMPLE = 1000


class AsagiReader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = partial(bytes.decode, errors="replace")  # MySQL cut characters in half

    @classmethod
    @translating_errors()
    def open(cls, path: Path) -> Self:
        return cls(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", timeout=60, uri=True))

    def close(self) -> None:
        self._connection.close()

    def _stored_name(self, table: str) -> str:
        return table

    def _quoted(self, table: str) -> str:
        return quoted(self._stored_name(table))

    def _columns(self, table: str) -> set[str]:
        rows = self._connection.execute("SELECT name FROM pragma_table_info(?)", [self._stored_name(table)])
        return {name.lower() for (name,) in rows}

    def _holds_posts(self, table: str) -> bool:
        return self._columns(table) >= ESSENTIAL_COLUMNS

    @translating_errors()
    def tables(self) -> list[str]:
        return [name for (name,) in self._connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]

    @translating_errors()
    def boards(self) -> list[str]:
        return sorted(name for name in self.tables() if not name.endswith(SIDE_TABLES) and self._holds_posts(name))

    def _post_tables(self, board: str) -> list[str]:
        """Passing over a table of takedowns could publish what they took down, so one that is unusable is an error."""
        if not (columns := self._columns(deleted := f"{board}_deleted")):
            return [board]
        if lacking := sorted(ESSENTIAL_COLUMNS - columns):
            raise DatabaseError(f"the table {deleted} has no column {' or '.join(lacking)}: add it, or drop the table")
        return [board, deleted]

    @translating_errors()
    def count(self, board: str) -> int:
        counts = (self._connection.execute(f"SELECT count(*) FROM {self._quoted(t)}") for t in self._post_tables(board))
        return sum(cursor.fetchone()[0] for cursor in counts)

    @translating_errors()
    def upload_lags(self, board: str) -> list[int]:
        """For some posts, the seconds by which `timestamp` is behind the Unix time in their file's name."""
        if "media_orig" not in self._columns(board):
            return []
        rows = self._connection.execute(
            f"""SELECT CAST(substr(trim(media_orig), 1, 10) AS INTEGER) - timestamp FROM {self._quoted(board)}
            WHERE trim(media_orig) GLOB '{"[0-9]" * 10}*' AND timestamp LIMIT {CLOCK_SAMPLE}"""
        )
        return [lag for (lag,) in rows]

    def rows(self, board: str) -> Iterator[AsagiRow]:
        """The public columns, thread by thread. `taken_down` marks the rows of `_deleted`."""
        selects = (self._select(board, table) for table in self._post_tables(board))
        names = (*READ_COLUMNS, *IMAGE_DETAILS, "taken_down")
        with translating_errors():
            for row in self._connection.execute(f"{' UNION ALL '.join(selects)} ORDER BY thread_num"):
                yield dict(zip(names, row, strict=True))

    def _select(self, board: str, table: str) -> str:
        present, images = self._columns(table), self._columns(f"{board}_images")
        joined = "media_hash" in present & images
        columns = [
            *(f"p.{name} AS {name}" if name in present else "NULL" for name in READ_COLUMNS),
            *(f"i.{name}" if joined and name in images else "NULL" for name in IMAGE_DETAILS),
            str(int(table != board)),
        ]
        join = f"LEFT JOIN {self._quoted(f'{board}_images')} i ON i.media_hash = p.media_hash" if joined else ""
        return f"SELECT {', '.join(columns)} FROM {self._quoted(table)} p {join}"
