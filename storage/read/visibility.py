"""The one rule for what may be shown. Pages, search, exports, feeds and APIs all ask it.

A thread, a post or an attachment is kept from every outlet for one of two reasons:

- It is *erased*: a takedown destroyed its content and left a tombstone.
- It is *withheld*: its content is still stored, but the reader gives out a tombstone in its place. That holds for a
  mirrored copy whose issuer has withdrawn its tag, and for an attachment with a blocked hash.

A new reason to withhold something belongs in `Visibility`, and nowhere else.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from chancore import FileRecord, TagURI
from storage.database import Archive, to_json
from storage.read.lookup import authority_of, find_tag


class Withheld(NamedTuple):
    """The ids of rows that are not erased, but may not be shown."""

    threads: Sequence[int] = ()
    posts: Sequence[int] = ()
    files: Sequence[int] = ()


class Visibility:
    """SQL conditions that are true for the rows that may be shown. Each method takes the alias of its table.

    What is withheld is looked up once, so make a new one for each request or export.
    """

    def __init__(self, archive: Archive, include_withheld: bool = False) -> None:
        self._archive, self._include_withheld = archive, include_withheld

    def thread(self, t: str) -> str:
        return f"({t}.state != 'removed'{_excluding(f'{t}.id', self._withheld.threads)})"

    def post(self, p: str) -> str:
        return f"({p}.fate IS NOT 'removed'{_excluding(f'{p}.id', self._withheld.posts)})"

    def withheld_post_ids(self) -> str | None:
        """With `hidden_board_ids`, this is `post` for a count that reads no posts: a SELECT of ids, or None."""
        return f"SELECT value FROM json_each('{to_json(self._withheld.posts)}')" if self._withheld.posts else None

    @property
    def hidden_board_ids(self) -> Sequence[int]:
        """The boards of which no post may be shown."""
        return ()

    def file(self, f: str) -> str:
        condition = f"NOT {f}.removed"
        condition += _excluding(f"{f}.id", self._withheld.files) + _excluding(f"{f}.post_id", self._withheld.posts)
        if self._has_blocklist:
            hashes = f"{f}.sha256, {f}.thumb_sha256, {f}.md5, {f}.key"
            condition += f" AND NOT EXISTS (SELECT 1 FROM blocked_hashes WHERE hash IN ({hashes}))"
        return f"({condition})"

    def file_bytes(self, f: str) -> str:
        """An attachment that its source has banned is still named, but its file and thumbnail are not given out."""
        return f"({self.file(f)} AND NOT {f}.banned)"

    def threads_with_tombstones(self, thread_ids: Sequence[int]) -> set[int]:
        """Return those of the threads in which something is erased or withdrawn, without reading all their posts."""
        found = self._archive.column(
            """SELECT id FROM threads WHERE id IN (SELECT value FROM json_each(?1)) AND state = 'removed'
            UNION SELECT thread_id FROM posts INDEXED BY posts_removed
            WHERE fate = 'removed' AND thread_id IN (SELECT value FROM json_each(?1))
            UNION SELECT thread_id FROM files INDEXED BY files_removed CROSS JOIN posts p ON p.id = post_id
            WHERE removed""",
            to_json(thread_ids),
        )
        return {*found, *affected_threads(self._archive, self._withheld)} & set(thread_ids)

    def fingerprint(self) -> object:
        """Return a value that changes with every takedown, so that an export knows when to check all that it holds."""
        counts = self._archive.all(
            """SELECT (SELECT count(*) FROM posts INDEXED BY posts_removed WHERE fate = 'removed'),
                (SELECT count(*) FROM files INDEXED BY files_removed WHERE removed),
                (SELECT count(*) FROM blocked_hashes)"""
        )[0]
        return tuple(counts), [sorted(ids) for ids in self._withheld]

    @cached_property
    def _has_blocklist(self) -> bool:
        return not self._include_withheld and bool(self._archive.value("SELECT 1 FROM blocked_hashes"))

    @cached_property
    def _withheld(self) -> Withheld:
        return Withheld() if self._include_withheld else withheld_by(self._archive, open_withdrawals(self._archive))


def _excluding(column: str, ids: Sequence[int]) -> str:
    return f" AND {column} NOT IN ({', '.join(map(str, ids))})" if ids else ""


def open_withdrawals(archive: Archive) -> list[str]:
    """Return the entries of `withdrawn_tags` that may name a copy which is not erased.

    Nearly all withdrawals come from a peer's feed and erase the copy at once, so `withdraw` keeps a list of the few
    others. An archive that has no such list yet must check every entry.
    """
    listed = archive.state.open_withdrawals.get()
    return archive.column("SELECT tag FROM withdrawn_tags") if listed is None else listed


def withheld_by(archive: Archive, withdrawals: Iterable[str]) -> Withheld:
    """Find what these entries of `withdrawn_tags` name. Each is a tag, or `tag#hash` for one attachment of a post."""
    threads, posts, files = [], [], []
    for withdrawal in withdrawals:
        text, _, hash = withdrawal.partition("#")
        tag = TagURI.parse(text)
        if tag.kind == "file":
            files += archive.column(
                """SELECT f.id FROM files f CROSS JOIN posts p ON p.id = post_id
                    CROSS JOIN boards b ON b.id = first_board_id
                WHERE (f.sha256 = ?1 OR f.thumb_sha256 = ?1) AND authority = ?2 AND NOT removed""",
                *(tag.name, authority_of(archive, tag)),
            )
        elif not (found := find_tag(archive, tag)):
            continue
        elif found.post_id is None:
            threads += archive.column("SELECT id FROM threads WHERE id = ? AND state != 'removed'", found.thread_id)
            posts += archive.column(
                "SELECT id FROM posts WHERE thread_id = ? AND fate IS NOT 'removed'", found.thread_id
            )
        elif hash:
            files += archive.column(
                "SELECT id FROM files WHERE post_id = ? AND ? IN (key, md5, sha256) AND NOT removed",
                *(found.post_id, hash),
            )
        else:
            posts += archive.column("SELECT id FROM posts WHERE id = ? AND fate IS NOT 'removed'", found.post_id)
    return Withheld(threads, posts, files)


def affected_threads(archive: Archive, withheld: Withheld) -> list[int]:
    """Return the threads whose records these rows are part of."""
    return archive.column(
        """SELECT value FROM json_each(?) UNION SELECT thread_id FROM posts WHERE id IN (
            SELECT value FROM json_each(?)
            UNION SELECT post_id FROM files WHERE id IN (SELECT value FROM json_each(?)))""",
        *map(to_json, withheld),
    )


class ShownBlob(NamedTuple):
    sha256: str
    type: str


def shown_blobs(file: FileRecord) -> tuple[ShownBlob | None, ShownBlob | None]:
    """Return an attachment's full file and its thumbnail, each only if it is stored and may be given out."""
    if file["removed"] or file["banned"]:
        return None, None
    full = ShownBlob(file["sha256"], file["type"]) if file["sha256"] and file["type"] else None
    thumb = ShownBlob(file["thumb_sha256"], file["thumb_type"]) if file["thumb_sha256"] and file["thumb_type"] else None
    return full, thumb
