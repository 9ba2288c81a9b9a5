"""The list of the files that exports have written to a folder. It is on disk, since it has a row for each post."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from storage.database import to_json
from storage.errors import ArchiveError, DatabaseBusy, DatabaseError, translating_errors

_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;  -- a path can hold a name that a takedown erases
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, digest BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS unfinished (path TEXT PRIMARY KEY, old_digest BLOB) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    COMMIT;
"""


class ManifestError(ArchiveError):
    """The manifest is in use by another export, or is damaged."""


class Manifest:
    """Paths and digests of exported files. Without a `file`, the manifest is temporary.

    A file is entered before it is written, so that a killed export leaves nothing that a takedown would miss.
    """

    def __init__(self, file: Path | None = None) -> None:
        with translating_errors():
            self._db = sqlite3.connect(file or "", timeout=0)
        try:
            self.create(_SCHEMA)
        except DatabaseError as error:
            self._db.close()
            busy = isinstance(error, DatabaseBusy)
            advice = "wait for the other export to this folder" if busy else "export to a new folder"
            raise ManifestError(f"cannot use {file} ({error}): {advice}") from error

    def create(self, script: str) -> None:
        with translating_errors():
            self._db.executescript(script)

    def run(self, sql: str, *parameters: object) -> list[Any]:
        with translating_errors():
            return self._db.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        return rows[0][0] if (rows := self.run(sql, *parameters)) else None

    def digest(self, path: str) -> bytes | None:
        digest: bytes | None = self.value("SELECT digest FROM files WHERE path = ?", path)
        return digest

    def digests_of(self, paths: Iterable[str]) -> dict[str, bytes]:
        sql = "SELECT path, digest FROM files WHERE path IN (SELECT value FROM json_each(?))"
        return dict(self.run(sql, to_json(list(paths))))

    def digests(self) -> list[tuple[str, bytes]]:
        return self.run("SELECT path, digest FROM files")

    def digests_after(self, last: str, limit: int) -> list[tuple[str, bytes]]:
        return self.run("SELECT path, digest FROM files WHERE path > ? ORDER BY path LIMIT ?", last, limit)

    def record(self, path: str, digest: bytes) -> None:
        self.run("INSERT OR REPLACE INTO files VALUES (?, ?)", path, digest)

    def forget(self, path: str) -> None:
        self.run("DELETE FROM files WHERE path = ?", path)

    def begin_writing(self, digests: dict[str, bytes]) -> None:
        """Record these files durably, as unfinished. Write them, and then call `end_writing`."""
        old = self.digests_of(digests)
        if changed := [(path, digest) for path, digest in digests.items() if digest != old.get(path)]:
            with translating_errors():
                self._db.executemany(
                    "INSERT OR IGNORE INTO unfinished VALUES (?, ?)", [(p, old.get(p)) for p, _ in changed]
                )
                self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?)", changed)
            self.commit()

    def end_writing(self) -> None:
        self.run("DELETE FROM unfinished WHERE path != ''")  # a bare DELETE would write even to an empty table

    def unfinished(self) -> list[tuple[str, bytes | None]]:
        """The files that a stopped export may or may not have written, each with the digest that it had before."""
        return self.run("SELECT path, old_digest FROM unfinished")

    def setting(self, name: str) -> str | None:
        value: str | None = self.value("SELECT value FROM settings WHERE name = ?", name)
        return value

    def keep_setting(self, name: str, value: str) -> None:
        if self.setting(name) != value:
            self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def commit(self) -> None:
        with translating_errors():
            self._db.commit()

    def close(self) -> None:
        try:
            self.commit()
        finally:
            self._db.close()
