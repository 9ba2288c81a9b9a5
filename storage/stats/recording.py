"""Records how each board was captured, which its posts alone don't show."""

from __future__ import annotations

from collections.abc import Sequence

from storage.database import Archive, to_json

LONGEST_PAUSE = 1200  # seconds between two readings of a catalog; twice what the planner allows a quiet board


def note_watching(archive: Archive, board_id: int, now: float) -> None:
    """Record that the board's catalog has just been read."""
    extended = archive.run(
        """UPDATE watch_periods SET ended = max(ended, ?2) WHERE board_id = ?1 AND ended >= ?2 - ?3
        AND started = (SELECT max(started) FROM watch_periods WHERE board_id = ?1 AND started <= ?2)""",
        *(board_id, now, LONGEST_PAUSE),
    )
    if not extended.rowcount:
        archive.insert("watch_periods", board_id=board_id, started=now, ended=now)


def note_picked(archive: Archive, post_ids: Sequence[int]) -> None:
    """Record that these new posts were captured without the rest of their board."""
    archive.run(
        """INSERT INTO picked_posts SELECT first_board_id, time / 3600, count(*) FROM posts
        WHERE id IN (SELECT value FROM json_each(?)) GROUP BY 1, 2
        ON CONFLICT DO UPDATE SET posts = posts + excluded.posts""",
        to_json(post_ids),
    )
