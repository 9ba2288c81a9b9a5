"""The list of the files that exports have written to a folder. It is on disk, since it has a row for each post."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from storage.errors import ArchiveError, DatabaseBusy, DatabaseError, translating_errors

CHANGES_PER_COMMIT = 20_000


class ManifestError(ArchiveError):
    """The manifest is in use by another export, or is damaged."""


class Manifest:
    """Paths and digests of exported files. Without a `file`, the manifest is temporary."""

    def __init__(self, file: Path | None = None) -> None:
        with translating_errors():
            self._db = sqlite3.connect(file or "", timeout=0)
        self._committed = 0
        try:
            with translating_errors():
                self._db.executescript(
                    """PRAGMA locking_mode = EXCLUSIVE;
                BEGIN EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, digest BLOB NOT NULL) WITHOUT ROWID;
                CREATE TEMP TABLE claimed (path TEXT PRIMARY KEY) WITHOUT ROWID;
                COMMIT;"""
                )
        except DatabaseError as error:
            self._db.close()
            busy = isinstance(error, DatabaseBusy)
            advice = "wait for the other export to this folder" if busy else "export to a new folder"
            raise ManifestError(f"cannot use {file} ({error}): {advice}") from error

    @translating_errors()
    def _run(self, sql: str, parameters: tuple[object, ...]) -> sqlite3.Cursor:
        return self._db.execute(sql, parameters)

    @translating_errors()
    def _commit(self) -> None:
        self._db.commit()
        self._committed = self._db.total_changes

    def claim(self, path: str) -> bool:
        """Mark the path as part of the current export. Return False if it already was."""
        if self._db.total_changes - self._committed >= CHANGES_PER_COMMIT:
            self._commit()
        return bool(self._run("INSERT OR IGNORE INTO claimed VALUES (?)", (path,)).rowcount)

    def is_claimed(self, path: str) -> bool:
        return bool(self._run("SELECT 1 FROM claimed WHERE path = ?", (path,)).fetchone())

    def digest(self, path: str) -> bytes | None:
        row = self._run("SELECT digest FROM files WHERE path = ?", (path,)).fetchone()
        return row[0] if row else None

    def record(self, path: str, digest: bytes) -> None:
        self._run("INSERT OR REPLACE INTO files VALUES (?, ?)", (path, digest))

    def forget(self, path: str) -> None:
        self._run("DELETE FROM files WHERE path = ?", (path,))

    def unclaimed(self) -> Iterator[str]:
        """Yield the paths that only earlier exports wrote. The caller may change the manifest meanwhile."""
        sql, last = "SELECT path FROM files WHERE path > ? AND path NOT IN claimed ORDER BY path LIMIT 1000", ""
        while paths := [path for (path,) in self._run(sql, (last,))]:
            yield from paths
            last = paths[-1]

    def close(self) -> None:
        self._commit()
        self._db.close()
