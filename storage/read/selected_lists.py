"""The part of an archive that a static site shows."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from chancore import MessageId
from storage.database import Archive, to_json
from storage.read.lists import HOUR, ThreadLists
from storage.read.lookup import find_message
from storage.read.selection import BATCH, Selection, thread_ids

_TABLES = {
    "selected_threads": "(id INTEGER PRIMARY KEY, board_id, state, last_post_time)",
    "selected_posts": "(time INTEGER, id INTEGER, PRIMARY KEY (time, id)) WITHOUT ROWID",
    "selected_activity": "(board_id INTEGER, hour INTEGER, posts, PRIMARY KEY (board_id, hour)) WITHOUT ROWID",
    "selected_blobs": "(path TEXT PRIMARY KEY) WITHOUT ROWID",
}


class SelectedThreadLists(ThreadLists):
    """A selection as it stood at the start, so that no list links to what the daemon adds during an export.

    It is held in temporary tables, which lie on disk and need no right to write to the archive.
    """

    _threads, _posts, _activity = "selected_threads", "selected_posts", "selected_activity"

    def __init__(self, archive: Archive, selection: Selection) -> None:
        super().__init__(archive)
        for name, columns in _TABLES.items():
            archive.run(f"DROP TABLE IF EXISTS temp.{name}")
            archive.run(f"CREATE TEMP TABLE {name} {columns}")
        ids = thread_ids(archive, selection)
        while batch := list(islice(ids, BATCH)):
            with archive.snapshot():
                self._add_threads(to_json(batch))
        archive.run("CREATE INDEX temp.selected_by_board ON selected_threads (board_id, last_post_time, id, state)")

    def _add_threads(self, batch: str) -> None:
        run = self.archive.run
        posts = f"FROM posts p WHERE thread_id IN (SELECT value FROM json_each(?)) AND {self._shown.post('p')}"
        run(
            """INSERT INTO selected_threads SELECT id, board_id, state, last_post_time FROM threads
            WHERE id IN (SELECT value FROM json_each(?))""",
            batch,
        )
        run(f"INSERT OR IGNORE INTO selected_posts SELECT time, id {posts}", batch)
        run(
            f"""INSERT INTO selected_activity SELECT first_board_id, time / {HOUR}, count(*) {posts}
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
        sql = "SELECT 1 FROM selected_posts WHERE (time, id) = (?, ?)"
        return bool(found and self.archive.value(sql, id.time, found.post_id))

    def add_blob(self, path: str) -> None:
        """Record that a file has been copied to the site, so that pages may link to it."""
        self.archive.run("INSERT OR IGNORE INTO selected_blobs VALUES (?)", path)

    def includes_blob(self, path: str) -> bool:
        return bool(self.archive.value("SELECT 1 FROM selected_blobs WHERE path = ?", path))
