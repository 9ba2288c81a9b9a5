"""The list of the files that exports have written to a folder. It lies on disk, since it has a row for each post."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from storage.errors import ArchiveError

CHANGES_A_COMMIT = 20_000


class Manifest:
    """An export that changes nothing leaves its file untouched. With no file, it is forgotten when closed."""

    def __init__(self, file: Path | None = None) -> None:
        self._db = sqlite3.connect(file or "", timeout=0)
        self._committed = 0
        try:
            self._db.executescript(
                """PRAGMA locking_mode = EXCLUSIVE;
                BEGIN EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, digest BLOB NOT NULL) WITHOUT ROWID;
                CREATE TEMP TABLE claimed (path TEXT PRIMARY KEY) WITHOUT ROWID;
                COMMIT;"""
            )
        except sqlite3.DatabaseError as error:
            self._db.close()
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            advice = "wait for the other export to this folder" if busy else "export to a new folder"
            raise ArchiveError(f"cannot use {file} ({error}): {advice}") from error

    def claim(self, path: str) -> bool:
        """Note that this export has a file of this name. False if it had one already."""
        if self._db.total_changes - self._committed >= CHANGES_A_COMMIT:
            self._db.commit()
            self._committed = self._db.total_changes
        return bool(self._db.execute("INSERT OR IGNORE INTO claimed VALUES (?)", (path,)).rowcount)

    def is_claimed(self, path: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM claimed WHERE path = ?", (path,)).fetchone())

    def digest(self, path: str) -> bytes | None:
        row = self._db.execute("SELECT digest FROM files WHERE path = ?", (path,)).fetchone()
        return row[0] if row else None

    def record(self, path: str, digest: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO files VALUES (?, ?)", (path, digest))

    def forget(self, path: str) -> None:
        self._db.execute("DELETE FROM files WHERE path = ?", (path,))

    def unclaimed(self) -> Iterator[str]:
        """What an earlier export wrote and this one has not. The caller may record and forget meanwhile."""
        sql, last = "SELECT path FROM files WHERE path > ? AND path NOT IN claimed ORDER BY path LIMIT 1000", ""
        while paths := [path for (path,) in self._db.execute(sql, (last,))]:
            yield from paths
            last = paths[-1]

    def close(self) -> None:
        self._db.commit()
        self._db.close()
