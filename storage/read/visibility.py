"""The one rule for what may be shown. Pages, search, counts, exports, feeds and APIs all ask it.

A thread, a post or an attachment is kept from every outlet for one of two reasons:

- It is *erased*: a takedown destroyed its content and left a tombstone.
- It is *withheld*: its content is still stored, but the reader gives out a tombstone in its place. That holds for what
  the operator has *hidden*, for a mirrored copy whose issuer has *withdrawn* its tag, and for an attachment with a
  blocked hash.

A new reason to withhold something belongs in `Visibility`, and in the SQL views of `schema/format_2/views.sql`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from chancore import FileRecord
from storage.database import Archive, to_json

_FILE_TABLES = ("blocked_hashes", "hidden_hashes", "withdrawn_attachments", "withdrawn_files")
_TABLES = ("hidden_boards", "withheld_threads", "withheld_posts", *_FILE_TABLES)


class Visibility:
    """SQL conditions that are true for the rows that may be shown. Each method takes the alias of its table.

    It looks once at which kinds of takedown there are, so make a new one for each request or export.
    `include_hidden` lets through what the operator has hidden, and `include_withheld` all that is not erased.
    """

    def __init__(self, archive: Archive, include_withheld: bool = False, include_hidden: bool = False) -> None:
        self._archive, self._include_withheld, self._include_hidden = archive, include_withheld, include_hidden

    def board(self, board_id: str) -> str:
        """Unlike the others, this takes a column that holds a board's id."""
        hidden = ", ".join(map(str, self.hidden_board_ids))
        return f"({board_id} NOT IN ({hidden}))" if hidden else "true"

    def thread(self, t: str) -> str:
        return _all(f"{t}.state != 'removed'", self._not_withheld("thread", f"{t}.id"), self.board(f"+{t}.board_id"))

    def post(self, p: str) -> str:
        return _all(f"{p}.fate IS NOT 'removed'", self._post_not_withheld(p))

    def post_by_id(self, p: str) -> str:
        """`post` for a query that an index can answer without reading the posts."""
        erased = "SELECT id FROM posts INDEXED BY posts_removed WHERE fate = 'removed'"
        return _all(f"{p}.id NOT IN ({erased})", self._post_not_withheld(p))

    def withheld_post_ids(self) -> str | None:
        """With `hidden_board_ids`, this is `post` for a count that reads no posts: a SELECT of ids, or None."""
        reason = " WHERE reason != 'hidden'" if self._include_hidden else ""
        return f"SELECT post_id FROM withheld_posts{reason}" if "withheld_posts" in self._used else None

    def file(self, f: str) -> str:
        hashes, of_post = f"{f}.sha256, {f}.thumb_sha256", f"FROM posts owner WHERE owner.id = {f}.post_id"
        matches = {
            "blocked_hashes": f"hash IN ({hashes}, {f}.md5, {f}.key)",
            "hidden_hashes": f"hash IN ({hashes}, {f}.md5, {f}.key)",
            "withdrawn_attachments": f"file_id = {f}.id",
            "withdrawn_files": f"""sha256 IN ({hashes})
                AND authority = (SELECT authority FROM boards WHERE id = (SELECT first_board_id {of_post}))""",
        }
        parts = [f"NOT EXISTS (SELECT 1 FROM {name} WHERE {matches[name]})" for name in matches if name in self._used]
        if self.withholds_posts:
            parts.append(f"EXISTS (SELECT 1 {of_post} AND {self._post_not_withheld('owner')})")
        return _all(f"NOT {f}.removed", *parts)

    def file_bytes(self, f: str) -> str:
        """An attachment that its source has banned is still named, but its file and thumbnail are not given out."""
        return f"({self.file(f)} AND NOT {f}.banned)"

    def post_count(self, t: str) -> str:
        """An expression for how many of a thread's posts may be shown."""
        count = f"SELECT count(*) FROM posts counted WHERE counted.thread_id = {t}.id"
        shown = f"{t}.post_count - ({count} AND counted.fate = 'removed')"
        if self.withholds_posts:  # counted apart from the erased posts, so that each count can keep to an index
            shown += f" - ({count} AND NOT {self._post_not_withheld('counted')} AND counted.fate IS NOT 'removed')"
        return f"({shown})"

    def activity(self) -> str:
        """A table of how many posts may be shown, with the columns `board_id`, `hour` and `posts`."""
        return f"(SELECT board_id, hour, posts - unshown AS posts FROM activity WHERE {self.board('+board_id')})"

    def thread_starts(self) -> str:
        """A table of how many threads may be shown, with the columns `board_id`, `hour` and `threads`.

        An hour can have several rows, which are to be added up.
        """
        if not self._used & {"withheld_threads", "hidden_boards"}:
            return "thread_starts"
        return f"""(SELECT * FROM (
            SELECT * FROM thread_starts UNION ALL SELECT board_id, ts / 3600, -1 FROM threads
            WHERE id IN (SELECT thread_id FROM withheld_threads) AND state != 'removed'
        ) WHERE {self.board("+board_id")})"""

    def threads_with_tombstones(self, thread_ids: Sequence[int]) -> set[int]:
        """Return those of the threads in which something is erased or withheld."""
        posts = "SELECT 1 FROM posts p WHERE thread_id = t.id"
        tests = [
            f"NOT {self.thread('t')}",
            "EXISTS (SELECT 1 FROM posts INDEXED BY posts_removed WHERE fate = 'removed' AND thread_id = t.id)",
            """t.id IN (SELECT thread_id FROM files INDEXED BY files_removed CROSS JOIN posts p ON p.id = post_id
                WHERE removed)""",
        ]
        if self.withholds_posts:
            tests.append(f"EXISTS ({posts} AND NOT {self._post_not_withheld('p')})")
        if self._used & {*_FILE_TABLES} - {"blocked_hashes"}:  # blocking a hash erases its attachments
            files = f"SELECT 1 FROM files f WHERE post_id = p.id AND NOT {self.file('f')}"
            tests.append(f"EXISTS ({posts} AND EXISTS ({files}))")
        sql = f"SELECT id FROM threads t WHERE id IN (SELECT value FROM json_each(?)) AND ({' OR '.join(tests)})"
        return set(self._archive.column(sql, to_json(thread_ids)))

    def fingerprint(self) -> object:
        """Return a value that changes with every takedown, so that an export knows when to check all that it holds."""
        sources = [
            "posts INDEXED BY posts_removed WHERE fate = 'removed'",
            "files INDEXED BY files_removed WHERE removed",
            *("takedown_log", "withdrawn_tags", *_TABLES),
        ]
        return tuple(self._archive.value(f"SELECT count(*) FROM {source}") for source in sources)

    def _post_not_withheld(self, p: str) -> str:
        return _all(self._not_withheld("post", f"{p}.id"), self.board(f"+{p}.first_board_id"))

    def _not_withheld(self, kind: str, id: str) -> str:
        if f"withheld_{kind}s" not in self._used:
            return "true"
        reason = " AND reason != 'hidden'" if self._include_hidden else ""
        return f"NOT EXISTS (SELECT 1 FROM withheld_{kind}s WHERE {kind}_id = {id}{reason})"

    @property
    def withholds_posts(self) -> bool:
        return "withheld_posts" in self._used or "hidden_boards" in self._used

    @cached_property
    def _used(self) -> set[str]:
        """The tables of takedowns that apply and have rows. The conditions name no other, to stay quick."""
        if self._include_withheld:
            return set()
        tables = [table for table in _TABLES if not (self._include_hidden and table.startswith("hidden"))]
        sql = " UNION ALL ".join(f"SELECT '{table}' WHERE EXISTS (SELECT 1 FROM {table})" for table in tables)
        return set(self._archive.column(sql))

    @cached_property
    def hidden_board_ids(self) -> Sequence[int]:
        """The boards of which no post may be shown."""
        sql = "SELECT id FROM hidden_boards JOIN boards USING (supplier, name)"
        return self._archive.column(sql) if "hidden_boards" in self._used else ()


def _all(*conditions: str) -> str:
    return f"({' AND '.join(each for each in conditions if each not in ('true', '(true)')) or 'true'})"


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
