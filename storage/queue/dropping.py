"""What leaves the queue when a thread or a board is no longer followed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from storage.database import Archive, to_json

_FIRST, _SECOND, _THIRD = (f"(SELECT value FROM json_each(?{number}))" for number in (1, 2, 3))


@dataclass(frozen=True, slots=True)
class DroppedThreads:
    """The threads that the watches of their boards must pass over."""

    archive: Archive

    def add(self, board_id: int, number: int, now: float) -> None:
        self.archive.run("INSERT OR REPLACE INTO dropped_threads VALUES (?, ?, ?)", board_id, number, now)

    def remove(self, board_id: int, number: int) -> None:
        self.archive.run("DELETE FROM dropped_threads WHERE board_id = ? AND number = ?", board_id, number)

    def includes(self, board_id: int, number: int, started: float = 0) -> bool:
        sql = "SELECT 1 FROM dropped_threads WHERE board_id = ? AND number = ? AND dropped_at >= ?"
        return bool(self.archive.value(sql, board_id, number, started))


def drop_files_of_thread(archive: Archive, thread_id: int) -> int:
    """Return how many media jobs were dropped."""
    files = "SELECT f.id FROM posts p JOIN files f ON f.post_id = p.id WHERE p.thread_id = ?"
    return archive.run(f"DELETE FROM media_jobs WHERE file_id IN ({files})", thread_id).rowcount


def drop_work_of_boards(
    archive: Archive, board_ids: Collection[int], kept_board_ids: Collection[int], kept_thread_ids: Collection[int]
) -> int:
    """Drop the boards' catalogs, lists, and those files that nothing else wants. Return the number of files."""
    dropped = to_json(list(board_ids))
    archive.run(f"UPDATE listings SET wanted_at = NULL WHERE board_id IN {_FIRST}", dropped)
    archive.run(f"DELETE FROM errands WHERE board_id IN {_FIRST}", dropped)
    archive.run(f"DELETE FROM dropped_threads WHERE board_id IN {_FIRST}", dropped)
    return archive.run(
        f"""DELETE FROM media_jobs WHERE EXISTS (
            SELECT 1 FROM files f JOIN posts p ON p.id = f.post_id JOIN threads t ON t.id = p.thread_id
            WHERE f.id = file_id AND t.id NOT IN {_THIRD} AND t.board_id NOT IN {_SECOND}
            AND (t.board_id IN {_FIRST}
                OR EXISTS (SELECT 1 FROM tracks WHERE thread_id = t.id AND watch_board_id IN {_FIRST}))
            AND NOT EXISTS (
                SELECT 1 FROM tracks WHERE thread_id = t.id AND (watch_board_id IS NULL OR watch_board_id IN {_SECOND})
            )
        )""",
        *(dropped, to_json(list(kept_board_ids)), to_json(list(kept_thread_ids))),
    ).rowcount
