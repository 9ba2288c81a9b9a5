"""The part of an archive that a static site shows."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from chancore import MessageId
from storage.database import Archive, to_json
from storage.read.lists import HOUR, Shelf
from storage.read.lookup import find_message
from storage.read.selection import BATCH, Selection, thread_ids

_TABLES = {
    "chosen_threads": "(id INTEGER PRIMARY KEY, board_id, state, last_post_time)",
    "chosen_posts": "(time INTEGER, id INTEGER, PRIMARY KEY (time, id)) WITHOUT ROWID",
    "chosen_activity": "(board_id INTEGER, hour INTEGER, posts, PRIMARY KEY (board_id, hour)) WITHOUT ROWID",
    "chosen_blobs": "(path TEXT PRIMARY KEY) WITHOUT ROWID",
}
_POSTS_OF_BATCH = "FROM posts WHERE thread_id IN (SELECT value FROM json_each(?)) AND fate IS NOT 'removed'"


class ChosenShelf(Shelf):
    """A selection as it stood at the start, so that no list links to what the daemon adds during an export.

    It is held in temporary tables, which lie on disk and need no right to write to the archive.
    """

    _threads, _posts, _activity = "chosen_threads", "chosen_posts", "chosen_activity"

    def __init__(self, archive: Archive, selection: Selection) -> None:
        super().__init__(archive)
        for name, columns in _TABLES.items():
            archive.run(f"DROP TABLE IF EXISTS temp.{name}")
            archive.run(f"CREATE TEMP TABLE {name} {columns}")
        ids = thread_ids(archive, selection)
        while batch := list(islice(ids, BATCH)):
            with archive.snapshot():
                self._choose(to_json(batch))
        archive.run("CREATE INDEX temp.chosen_by_board ON chosen_threads (board_id, last_post_time, id, state)")

    def _choose(self, batch: str) -> None:
        run = self.archive.run
        run(
            """INSERT INTO chosen_threads SELECT id, board_id, state, last_post_time FROM threads
            WHERE id IN (SELECT value FROM json_each(?))""",
            batch,
        )
        run(f"INSERT OR IGNORE INTO chosen_posts SELECT time, id {_POSTS_OF_BATCH}", batch)
        run(
            f"""INSERT INTO chosen_activity SELECT first_board_id, time / {HOUR}, count(*) {_POSTS_OF_BATCH}
            GROUP BY 1, 2 ON CONFLICT DO UPDATE SET posts = posts + excluded.posts""",
            batch,
        )

    def thread_ids(self) -> Iterator[int]:
        sql, last = f"SELECT id FROM chosen_threads WHERE id > ? ORDER BY id LIMIT {BATCH}", 0
        while ids := self.archive.column(sql, last):
            yield from ids
            last = ids[-1]

    def shows_post(self, message_id: str, authority: str) -> bool:
        id = MessageId.parse(message_id)
        found = find_message(self.archive, id, authority)
        sql = "SELECT 1 FROM chosen_posts WHERE (time, id) = (?, ?)"
        return bool(found and self.archive.value(sql, id.time, found.post_id))

    def add_blob(self, path: str) -> None:
        """Say that a file has reached the site."""
        self.archive.run("INSERT OR IGNORE INTO chosen_blobs VALUES (?)", path)

    def shows_blob(self, path: str) -> bool:
        return bool(self.archive.value("SELECT 1 FROM chosen_blobs WHERE path = ?", path))
