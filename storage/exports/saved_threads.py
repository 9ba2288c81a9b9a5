"""The part of a manifest that says which thread and post each file of a `files` export belongs to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from storage.database import to_json
from storage.exports.manifest import Manifest

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS threads (
        id INTEGER PRIMARY KEY, opener TEXT NOT NULL, authority TEXT NOT NULL, thread_id INTEGER NOT NULL,
        site TEXT NOT NULL, board TEXT NOT NULL, number INTEGER NOT NULL, subject TEXT NOT NULL, folder TEXT NOT NULL,
        written TEXT, checked TEXT, folded TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS threads_by_opener ON threads (opener);
    CREATE INDEX IF NOT EXISTS threads_by_folder ON threads (folded);
    CREATE TABLE IF NOT EXISTS saved (
        path TEXT PRIMARY KEY, owner INTEGER NOT NULL, post TEXT NOT NULL, position INTEGER NOT NULL,
        kind TEXT NOT NULL, folded TEXT NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS saved_by_owner ON saved (owner);
    CREATE INDEX IF NOT EXISTS saved_by_post ON saved (post);
    CREATE INDEX IF NOT EXISTS saved_by_name ON saved (folded);
"""
_LISTED = "(SELECT value FROM json_each(?))"


class SavedThread(NamedTuple):
    """A thread as it was named when it was first written. A move or an edit changes none of its paths."""

    id: int
    opener: str  # with `authority`: its name, which holds in any archive
    authority: str
    thread_id: int  # in the archive, when it was last looked up
    site: str
    board: str
    number: int
    subject: str
    folder: str
    written: str | None = None  # the version of the thread that its files were last brought up to
    checked: str | None = None  # the version that was last checked for takedowns


class SavedFile(NamedTuple):
    """A path that has been given out. It stays taken even if the user deletes the file."""

    path: str
    owner: int  # the id of a SavedThread
    post: str  # a message id; '' for a transcript
    position: int  # among the post's attachments
    kind: Literal["full", "thumb", "transcript"]


_THREAD, _FILE = ", ".join(SavedThread._fields), ", ".join(SavedFile._fields)


def _folded(path: str) -> str:
    """Windows and macOS take names that differ only in case for the same."""
    return path.upper().casefold()


class SavedThreads:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        manifest.create(_SCHEMA)

    def all(self) -> list[SavedThread]:
        return list(map(SavedThread._make, self._manifest.run(f"SELECT {_THREAD} FROM threads ORDER BY id")))

    def find(self, openers: Iterable[str], authority: str) -> list[SavedThread]:
        sql = f"SELECT {_THREAD} FROM threads WHERE opener IN {_LISTED} AND authority = ? ORDER BY id"
        return list(map(SavedThread._make, self._manifest.run(sql, to_json(list(openers)), authority)))

    def save(self, thread: SavedThread) -> SavedThread:
        """An id of 0 adds the thread."""
        values = (thread.id or None, *thread[1:], _folded(thread.folder))
        self._manifest.run(f"INSERT OR REPLACE INTO threads VALUES ({', '.join('?' * len(values))})", *values)
        return thread._replace(id=thread.id or self._manifest.value("SELECT last_insert_rowid()"))

    def forget(self, thread: SavedThread) -> None:
        self._manifest.run("DELETE FROM threads WHERE id = ?", thread.id)

    def has_folder(self, folder: str) -> bool:
        return bool(self._manifest.value("SELECT 1 FROM threads WHERE folded = ?", _folded(folder)))

    def files_of(self, thread: SavedThread) -> list[SavedFile]:
        return list(map(SavedFile._make, self._manifest.run(f"SELECT {_FILE} FROM saved WHERE owner = ?", thread.id)))

    def files_of_posts(self, posts: Iterable[str], authority: str) -> list[SavedFile]:
        """Whichever thread's folder they are in, since posts can move."""
        sql = f"""SELECT {_FILE} FROM saved WHERE post IN {_LISTED}
            AND (SELECT authority FROM threads WHERE id = owner) = ?"""
        return list(map(SavedFile._make, self._manifest.run(sql, to_json(list(posts)), authority)))

    def has_path(self, path: str) -> bool:
        return bool(self._manifest.value("SELECT 1 FROM saved WHERE folded = ?", _folded(path)))

    def add_file(self, file: SavedFile) -> SavedFile:
        self._manifest.run("INSERT INTO saved VALUES (?, ?, ?, ?, ?, ?)", *file, _folded(file.path))
        return file

    def forget_file(self, file: SavedFile) -> None:
        self._manifest.run("DELETE FROM saved WHERE path = ?", file.path)
