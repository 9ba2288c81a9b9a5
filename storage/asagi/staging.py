"""A temporary database, in which the rows of a dump are sorted into threads."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from storage.asagi.reader import IMAGE_DETAILS, READ_COLUMNS, AsagiReader
from storage.errors import translating_errors


class Staging(AsagiReader):
    """Tables go by the names that their dump gives them, which SQLite might refuse or take for the same."""

    @translating_errors()
    def __init__(self, path: Path) -> None:
        super().__init__(sqlite3.connect(path))
        self._names: dict[str, str] = {}
        self._connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        path.unlink()  # it stays open, and even a kill then leaves nothing behind

    def _stored_name(self, table: str) -> str:
        return self._names.get(table, "absent")

    def tables(self) -> list[str]:
        return list(self._names)

    @translating_errors()
    def add(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """The columns get no types, since SQLite would take a spreadsheet's 1.7E+09 for a true integer."""
        if table not in self._names:
            self._names[table] = f"t{len(self._names)}"
            every = ("doc_id", "media_hash", *IMAGE_DETAILS) if table.endswith("_images") else READ_COLUMNS
            self._connection.execute(f"CREATE TABLE {self._names[table]} ({', '.join(every)})")
        marks = ", ".join("?" * len(columns))
        self._connection.executemany(f"INSERT INTO {self._names[table]} ({', '.join(columns)}) VALUES ({marks})", rows)

    @translating_errors()
    def finish(self) -> None:
        """Call once, before any rows are read."""
        with self._connection as db:
            for table, name in self._names.items():
                if table.endswith("_images"):
                    db.execute(f"CREATE INDEX {name}_index ON {name} (media_hash)")
                else:  # Fuuka gives an opening post no parent
                    db.execute(f"UPDATE {name} SET thread_num = num WHERE coalesce(thread_num, 0) = 0")
                    db.execute(f"CREATE INDEX {name}_index ON {name} (thread_num)")

    @translating_errors()
    def add_json(self, posts: Iterable[tuple[str, int, int, str]]) -> int:
        """Take each post's board, thread, line and JSON, and return how many there were. Call once."""
        with self._connection as db:
            db.execute("CREATE TABLE json_posts (board, thread, line, post)")
            count = db.executemany("INSERT INTO json_posts VALUES (?, ?, ?, ?)", posts).rowcount
            db.execute("CREATE INDEX json_posts_index ON json_posts (board, thread)")
        return count

    def json_posts(self) -> Iterator[tuple[str, int, int, str]]:
        """What `add_json` was given, thread by thread."""
        with translating_errors():
            yield from self._connection.execute("SELECT * FROM json_posts ORDER BY board, thread")
