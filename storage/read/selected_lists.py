"""The part of an archive that a static site shows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from chancore import MessageId
from storage.database import Archive, to_json
from storage.read.lists import HOUR, ThreadLists
from storage.read.lookup import find_boards, find_message
from storage.read.selected import BATCH, thread_ids
from storage.read.selection import Selection

_TABLES = {
    "selected_threads": "(id INTEGER PRIMARY KEY, board_id, state, last_post_time, ts)",
    "selected_posts": "(time INTEGER, id INTEGER, thread_id, number, PRIMARY KEY (time, id)) WITHOUT ROWID",
    "selected_activity": "(board_id INTEGER, hour INTEGER, posts, PRIMARY KEY (board_id, hour)) WITHOUT ROWID",
}


class SelectedThreadLists(ThreadLists):
    """A selection as it stood at the start, so that no list links to what the daemon adds during an export.

    It is held in temporary tables, which lie on disk and need no right to write to the archive.
    """

    _threads, _posts = "selected_threads", "selected_posts"

    @property
    def _activity(self) -> str:
        return "selected_activity"

    def __init__(
        self, archive: Archive, selection: Selection, has_blob: Callable[[str], bool] = lambda _: False
    ) -> None:
        """`has_blob` says whether a stored file has been copied to the site, so that pages may link to it."""
        super().__init__(archive)
        self._has_blob = has_blob
        named = [board for name in selection.board_names for board in find_boards(archive, name)]
        self._whole_boards = [board.id for board in (named if selection.targets else self.all_boards())]
        self._linked_threads: set[int] = set()
        for name, columns in _TABLES.items():
            archive.run(f"DROP TABLE IF EXISTS temp.{name}")
            archive.run(f"CREATE TEMP TABLE {name} {columns}")
        ids = thread_ids(archive, selection)
        while batch := list(islice(ids, BATCH)):
            with archive.snapshot():
                self._add_threads(to_json(batch))
        archive.run("CREATE INDEX temp.selected_by_board ON selected_threads (board_id, last_post_time, id, state)")
        archive.run("CREATE INDEX temp.selected_by_start ON selected_threads (board_id, ts, id, state)")

    def _add_threads(self, batch: str) -> None:
        run = self.archive.run
        posts = f"FROM posts p WHERE thread_id IN (SELECT value FROM json_each(?)) AND {self._shown.post('p')}"
        run(
            """INSERT INTO selected_threads SELECT id, board_id, state, last_post_time, ts FROM threads
            WHERE id IN (SELECT value FROM json_each(?))""",
            batch,
        )
        run(f"INSERT OR IGNORE INTO selected_posts SELECT time, id, thread_id, number {posts}", batch)
        # A moved post counts on its first board, unless that board is outside the selection.
        board = f"""iif(first_board_id IN ({", ".join(map(str, self._whole_boards))}), first_board_id,
            (SELECT board_id FROM threads WHERE id = p.thread_id))"""
        run(
            f"""INSERT INTO selected_activity SELECT {board}, time / {HOUR}, count(*) {posts}
            GROUP BY 1, 2 ON CONFLICT DO UPDATE SET posts = posts + excluded.posts""",
            batch,
        )

    def thread_ids(self) -> Iterator[int]:
        sql, last = f"SELECT id FROM selected_threads WHERE id > ? ORDER BY id LIMIT {BATCH}", 0
        while ids := self.archive.column(sql, last):
            yield from ids
            last = ids[-1]

    def includes_post(self, message_id: str, authority: str) -> bool:
        id = MessageId.parse(message_id)
        found = find_message(self.archive, id, authority)
        if found:
            self._linked_threads.add(found.thread_id)
        sql = "SELECT 1 FROM selected_posts WHERE (time, id) = (?, ?)"
        return bool(found and self.archive.value(sql, id.time, found.post_id))

    def includes_thread(self, thread_id: int) -> bool:
        self._linked_threads.add(thread_id)
        return super().includes_thread(thread_id)

    def includes_blob(self, path: str) -> bool:
        return self._has_blob(path)

    def take_linked_threads(self) -> set[int]:
        """The threads that pages have asked about since the last call."""
        linked, self._linked_threads = self._linked_threads, set()
        return linked

    def post_keys(self, start: int, end: int) -> list[tuple[int, ...]]:
        """The thread, id, number and time of each post of a period, in the order of `posts`."""
        sql = "SELECT thread_id, id, number, time FROM selected_posts WHERE time >= ? AND time < ? ORDER BY time, id"
        cursor = self.archive.run(sql, start, end)
        cursor.row_factory = None
        return cursor.fetchall()

    def post_numbers(self, thread_id: int) -> list[str]:
        """Each board and number, such as `g/123`, by which a post of the thread can be quoted."""
        return self.archive.column(
            """SELECT b.name || '/' || first_number FROM posts JOIN boards b ON b.id = first_board_id
            WHERE thread_id = ?1
            UNION ALL SELECT b.name || '/' || s.number FROM posts p JOIN stops s ON s.post_id = p.id
                JOIN boards b ON b.id = s.board_id WHERE thread_id = ?1 AND moved""",
            thread_id,
        )
