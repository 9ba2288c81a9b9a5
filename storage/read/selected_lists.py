"""The part of an archive that a static site shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from chancore import MessageId
from storage.database import Archive, to_json
from storage.read.lists import HOUR, ListedPost, ThreadLists
from storage.read.lookup import find_message
from storage.read.selected import BATCH

_LISTED = "(SELECT value FROM json_each(?))"


class SiteContents(NamedTuple):
    """A selection as it stood at the start, so that no list links to what the daemon adds during an export."""

    thread_ids: Sequence[int]
    last_post_id: int

    @classmethod
    def now(cls, archive: Archive, thread_ids: Sequence[int]) -> SiteContents:
        return cls(thread_ids, archive.value("SELECT coalesce(max(id), 0) FROM posts"))


class SelectedThreadLists(ThreadLists):
    """It works in temporary tables, which lie on disk and need no right to write to the archive."""

    _threads = "selected_threads"

    def __init__(self, archive: Archive, contents: SiteContents) -> None:
        super().__init__(archive)
        self.contents = contents
        self._linked_threads: set[int] = set()
        self._last_keys: dict[tuple[int, int], list[tuple[int, ...]]] = {}
        self._has_page = f"+p.id <= {contents.last_post_id} AND {self._shown.post_by_id('p')}"
        self._create("selected_threads", "(id INTEGER PRIMARY KEY, board_id, state, last_post_time, ts)")
        self._for_threads(
            f"""INSERT INTO selected_threads SELECT id, board_id, state, last_post_time, ts FROM threads
            WHERE id IN {_LISTED}"""
        )
        archive.run("CREATE INDEX temp.selected_by_board ON selected_threads (board_id, last_post_time, id, state)")
        archive.run("CREATE INDEX temp.selected_by_start ON selected_threads (board_id, ts, id, state)")

    def _create(self, table: str, definition: str) -> None:
        self.archive.run(f"DROP TABLE IF EXISTS temp.{table}")
        self.archive.run(f"CREATE TEMP TABLE {table} {definition}")

    def _for_threads(self, sql: str) -> None:
        """Run it in batches, so that a long export never holds the daemon's write-ahead log back."""
        ids = self.contents.thread_ids
        for start in range(0, len(ids), BATCH):
            self.archive.run(sql, to_json(ids[start : start + BATCH]))

    @cached_property
    def _hours(self) -> str:
        """A table of each thread's posts by the hour. An index holds all that it is made from."""
        self._create(
            "selected_hours", "(hour INTEGER, thread_id INTEGER, posts, PRIMARY KEY (hour, thread_id)) WITHOUT ROWID"
        )
        self._for_threads(
            f"""INSERT INTO selected_hours SELECT time / {HOUR}, thread_id, count(*) FROM posts p
            WHERE thread_id IN {_LISTED} AND {self._has_page} GROUP BY 1, 2"""
        )
        return "selected_hours"

    @cached_property
    def _activity(self) -> str:
        self._create(
            "selected_activity", "(board_id INTEGER, hour INTEGER, posts, PRIMARY KEY (board_id, hour)) WITHOUT ROWID"
        )
        self.archive.run(
            f"""INSERT INTO selected_activity SELECT board_id, hour, sum(posts)
            FROM {self._hours} CROSS JOIN selected_threads t ON t.id = thread_id GROUP BY 1, 2"""
        )
        return "selected_activity"

    @cached_property
    def _moved_posts(self) -> dict[int, Counter[int]]:
        return {}  # `_activity` counts each post where it stands

    def includes_post(self, message_id: str, authority: str) -> bool:
        found = find_message(self.archive, MessageId.parse(message_id), authority)
        sql = f"SELECT 1 FROM posts p WHERE id = ? AND {self._has_page}"
        return bool(found and self.includes_thread(found.thread_id) and self.archive.value(sql, found.post_id))

    def includes_thread(self, thread_id: int) -> bool:
        self._linked_threads.add(thread_id)
        return super().includes_thread(thread_id)

    def take_linked_threads(self) -> set[int]:
        """The threads that pages have asked about since the last call."""
        linked, self._linked_threads = self._linked_threads, set()
        return linked

    def post_counts(self, thread_ids: Sequence[int]) -> dict[int, int]:
        sql = f"SELECT id, post_count FROM threads WHERE id IN {_LISTED}"
        return dict(self.archive.tuples(sql, to_json(thread_ids)))

    def active_threads(self, start: int, end: int) -> list[int]:
        """The threads with a post in a period of whole hours."""
        sql = f"SELECT DISTINCT thread_id FROM {self._hours} WHERE hour >= ? AND hour < ? ORDER BY 1"
        return self.archive.column(sql, start // HOUR, end // HOUR)

    def post_keys(self, start: int, end: int) -> list[tuple[int, ...]]:
        """The time, id, thread and number of each post of a period, in the order of `posts`."""
        if (start, end) not in self._last_keys:
            keys = self.archive.tuples(
                f"""SELECT time, id, thread_id, number FROM posts p
                WHERE thread_id IN {_LISTED} AND time >= ? AND time < ? AND {self._has_page}""",
                *(to_json(self.active_threads(start, end)), start, end),
            )
            self._last_keys = {(start, end): sorted(keys)}
        return self._last_keys[start, end]

    def posts(self, start: int, end: int, offset: int, limit: int) -> list[ListedPost]:
        ids = [key[1] for key in self.post_keys(start, end)[offset : offset + limit]]
        return self._listed_posts("SELECT value AS id FROM json_each(?)", to_json(ids))

    def count_listed(self, start: int, end: int) -> int:
        return self.count_posts(start, end)

    def has_posts(self, start: int, end: int, offset: int) -> bool:
        return self.count_posts(start, end) > offset

    def post_numbers(self, thread_id: int) -> list[str]:
        """Each board and number, such as `g/123`, by which a post of the thread can be quoted."""
        return self.archive.column(
            """SELECT b.name || '/' || first_number FROM posts JOIN boards b ON b.id = first_board_id
            WHERE thread_id = ?1
            UNION ALL SELECT b.name || '/' || s.number FROM posts p JOIN stops s ON s.post_id = p.id
                JOIN boards b ON b.id = s.board_id WHERE thread_id = ?1 AND moved""",
            thread_id,
        )
