"""The part of a manifest that says what each file of a static site was made from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from storage.database import to_json
from storage.exports.manifest import Manifest

_SCHEMA = """
    BEGIN;
    CREATE TABLE parts (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, version TEXT, summary TEXT);
    CREATE TABLE claims (part INTEGER NOT NULL, path TEXT NOT NULL, PRIMARY KEY (part, path)) WITHOUT ROWID;
    CREATE INDEX claims_by_path ON claims (path);
    CREATE TABLE links (part INTEGER NOT NULL, target TEXT NOT NULL, PRIMARY KEY (part, target)) WITHOUT ROWID;
    CREATE INDEX links_by_target ON links (target);
    CREATE TABLE released (path TEXT PRIMARY KEY) WITHOUT ROWID;  -- to be deleted, unless a part claims it again
    INSERT INTO released SELECT path FROM files;  -- version 1.0 wrote these
    COMMIT;
"""
_LISTED = "(SELECT value FROM json_each(?))"


class Part(NamedTuple):
    version: str | None  # of what it was made from; None if it must be written again
    summary: str | None  # a digest: of how lists of posts show a thread, or of the sources of a list


class SiteParts:
    """A part is a set of files that are written together: a thread's pages and media, or a page of a list."""

    def __init__(self, manifest: Manifest) -> None:
        self._run, self._value = manifest.run, manifest.value
        if not manifest.value("SELECT 1 FROM sqlite_schema WHERE name = 'parts'"):
            manifest.create(_SCHEMA)

    def all(self) -> dict[str, Part]:
        return {name: Part(*rest) for name, *rest in self._run("SELECT name, version, summary FROM parts")}

    def discard(self, name: str) -> None:
        """Forget a part, and release its files."""
        if id := self._value("SELECT id FROM parts WHERE name = ?", name):
            self._run("INSERT OR IGNORE INTO released SELECT path FROM claims WHERE part = ?", id)
            for table, column in (("claims", "part"), ("links", "part"), ("parts", "id")):
                self._run(f"DELETE FROM {table} WHERE {column} = ?", id)

    def _id(self, name: str) -> int:
        self._run("INSERT OR IGNORE INTO parts (name) VALUES (?)", name)
        return int(self._value("SELECT id FROM parts WHERE name = ?", name))

    def claim(self, name: str, paths: Iterable[str]) -> None:
        self._run(f"INSERT OR IGNORE INTO claims SELECT ?, * FROM {_LISTED}", self._id(name), to_json(list(paths)))

    def claimed(self, paths: Iterable[str]) -> set[str]:
        return {path for (path,) in self._run(f"SELECT path FROM claims WHERE path IN {_LISTED}", to_json(list(paths)))}

    def finish(self, name: str, part: Part, links: Iterable[str] = ()) -> None:
        """`links` name what the part links to, or would if the site had it."""
        self._run("UPDATE parts SET (version, summary) = (?, ?) WHERE id = ?", *part, id := self._id(name))
        self._run(f"INSERT OR IGNORE INTO links SELECT ?, * FROM {_LISTED}", id, to_json(list(links)))

    def linking_to(self, targets: Iterable[str]) -> set[str]:
        sql = f"SELECT name FROM links JOIN parts ON id = part WHERE target IN {_LISTED}"
        return {name for (name,) in self._run(sql, to_json(list(targets)))}

    def invalidate_owners(self, path: str) -> None:
        self._run("UPDATE parts SET version = NULL WHERE id IN (SELECT part FROM claims WHERE path = ?)", path)

    def release(self, path: str) -> None:
        self._run("INSERT OR IGNORE INTO released VALUES (?)", path)

    def take_unclaimed(self) -> Iterator[str]:
        """Yield the released paths that nothing has claimed again. The caller may change the manifest meanwhile."""
        self._run("DELETE FROM released WHERE EXISTS (SELECT 1 FROM claims WHERE claims.path = released.path)")
        while rows := self._run("SELECT path FROM released LIMIT 1000"):
            for (path,) in rows:
                yield path
                self._run("DELETE FROM released WHERE path = ?", path)
