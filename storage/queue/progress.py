"""Which threads a crawl has changed, and whether it has more to fetch for them."""

from __future__ import annotations

from storage.database import Archive, to_json
from storage.queue.tracks import _SWEEP


class ChangedThreads:
    """Collects the threads whose records change from now on. Each is taken once, unless it changes again."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._last_change: int = archive.value("SELECT coalesce(max(change), 0) FROM threads")
        self._ids: set[int] = set()

    def take_complete(self, now: float) -> list[int]:
        """The ids of those for which no page and no file is waiting to be fetched."""
        self._collect()
        complete = self._archive.column(
            f"""SELECT value FROM json_each(?)
            WHERE NOT EXISTS (SELECT 1 FROM tracks WHERE thread_id = value AND tier < {_SWEEP})
            AND NOT EXISTS (
                SELECT 1 FROM posts p JOIN files f ON f.post_id = p.id JOIN media_jobs j ON j.file_id = f.id
                WHERE p.thread_id = value AND j.due <= ?
            )""",
            to_json(sorted(self._ids)),
            now,
        )
        self._ids.difference_update(complete)
        return complete

    def take_all(self) -> list[int]:
        self._collect()
        ids, self._ids = sorted(self._ids), set()
        return ids

    def _collect(self) -> None:
        for id, change in self._archive.all("SELECT id, change FROM threads WHERE change > ?", self._last_change):
            self._ids.add(id)
            self._last_change = max(self._last_change, change)
