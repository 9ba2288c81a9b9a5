"""What must hold between tables beyond what SQLite enforces, and how to restore it where that loses nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from storage.database import Archive
from storage.write import refresh_thread
from storage.write.activity import hourly_totals, recount_board, recount_thread_starts


class Rule(NamedTuple):
    description: str  # what the offending rows are, in the plural
    query: str  # their ids
    repair: Callable[[Archive, int], object] | None = None


def _dangling(table: str, column: str, target: str, repair: Callable[[Archive, int], object] | None = None) -> Rule:
    return Rule(
        f"rows of {table} whose {column} leads nowhere",
        f"""SELECT id FROM {table} r WHERE {column} IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM {target} t WHERE t.id = r.{column})""",
        repair,
    )


def _unlink_track(archive: Archive, id: int) -> None:
    archive.update("tracks", id, thread_id=None)


RULES = (
    _dangling("posts", "thread_id", "threads"),
    _dangling("posts", "hop_id", "hops"),
    _dangling("posts", "first_board_id", "boards"),
    Rule(  # a negative hop_id stands for a thread that an import or a mirror has not brought yet
        "rows of stops whose hop_id leads nowhere",
        "SELECT id FROM stops s WHERE hop_id > 0 AND NOT EXISTS (SELECT 1 FROM hops WHERE id = s.hop_id)",
    ),
    _dangling("stops", "board_id", "boards"),
    _dangling("tracks", "thread_id", "threads", _unlink_track),
    Rule("threads that stand on no board", "SELECT id FROM threads EXCEPT SELECT thread_id FROM hops"),
    Rule(
        "threads with a wrong post count or opening post",
        """SELECT id FROM threads t WHERE state != 'removed' AND id IN (SELECT thread_id FROM hops) AND (
            post_count != (SELECT count(*) FROM posts WHERE thread_id = t.id)
            OR post_count AND NOT EXISTS (SELECT 1 FROM posts WHERE id = t.opener_id))""",
        refresh_thread,
    ),
    Rule(
        "boards with wrong hourly totals",
        f"""SELECT DISTINCT board_id FROM (
            SELECT board_id, hour, posts, ghosts, unshown FROM ({hourly_totals("true")})
            UNION ALL SELECT board_id, hour, -posts, -ghosts, -unshown FROM activity
        ) GROUP BY board_id, hour HAVING sum(posts) OR sum(ghosts) OR sum(unshown)""",
        recount_board,
    ),
    Rule(
        "boards with wrong totals of threads",
        """SELECT DISTINCT board_id FROM (
            SELECT board_id, ts / 3600 AS hour, 1 AS threads FROM threads WHERE state != 'removed'
            UNION ALL SELECT board_id, hour, -threads FROM thread_starts
        ) GROUP BY board_id, hour HAVING sum(threads)""",
        recount_thread_starts,
    ),
)
