"""The coverage of a board since a moment, for `status`. Unlike the periods of `stats`, it starts at any second."""

from __future__ import annotations

from dataclasses import dataclass

from storage.database import Archive
from storage.read.lists import HOUR
from storage.read.visibility import Visibility
from storage.stats.coverage import split_at_resets
from storage.stats.held_board import HeldBoard, NumberedPost


@dataclass(frozen=True, slots=True)
class RecentCoverage:
    held: int
    numbers: int  # given out by the board, from the first post that we hold in the window to the last
    share: float
    since: int  # the time of that first post


def measure_coverage(archive: Archive, board_id: int, since: float) -> RecentCoverage | None:
    """The share of a board's post numbers since a time that are held, or None if none is.

    It starts no earlier than our first visit to the board, or than the last time that its numbers began again.
    """
    if not (start := _start(archive, board_id, max(since, _first_visit(archive, board_id, since)))):
        return None
    highest = archive.value(
        """SELECT first_number FROM posts INDEXED BY posts_by_message_id
        WHERE first_board_id = ? AND first_number >= ? AND sub_number = 0 AND time >= ?
        ORDER BY first_number DESC LIMIT 1""",
        *(board_id, *start),
    )
    numbers = highest - start.number + 1
    held = min(_count(archive, board_id, start, highest), numbers)
    return RecentCoverage(held, numbers, held / numbers, start.time)


def _first_visit(archive: Archive, board_id: int, since: float) -> float:
    """When we first saw the board; the search ends early at any sighting from before `since`."""
    earliest: float | None = archive.value(
        """SELECT coalesce((SELECT first_seen FROM threads WHERE board_id = ?1 AND first_seen <= ?2),
            (SELECT min(first_seen) FROM threads WHERE board_id = ?1))""",
        *(board_id, since),
    )
    return int(earliest or since)


def _start(archive: Archive, board_id: int, since: float) -> NumberedPost | None:
    """The first post of the window, or of the latest hour in which the numbers began again."""
    hours = HeldBoard(archive, Visibility(archive), "", [board_id]).numbered_hours(int(since // HOUR))
    if not hours:
        return None
    first = split_at_resets(hours)[-1][0]
    row = archive.one(
        """SELECT first_number, time FROM posts INDEXED BY posts_by_message_id
        WHERE first_board_id = ? AND first_number >= ? AND sub_number = 0 AND time >= ?
        ORDER BY first_number LIMIT 1""",
        *(board_id, first.lowest_number, max(since, first.hour * HOUR)),
    )
    return NumberedPost(*row) if row else None


def _count(archive: Archive, board_id: int, start: NumberedPost, highest: int) -> int:
    """How many numbers from `start` to `highest` are held.

    Posts that were moved here keep their old times. So a post also counts if we saw it within the window, which
    leaves out older posts that had the same numbers.
    """
    held: int = archive.value(
        """SELECT (
            SELECT count(*) FROM posts INDEXED BY posts_by_message_id
            WHERE first_board_id = ?1 AND first_number BETWEEN ?2 AND ?4 AND sub_number = 0
                AND (time >= ?3 OR captured_at >= ?3)
        ) + (
            SELECT count(DISTINCT s.number) FROM stops s CROSS JOIN posts p ON p.id = s.post_id
                CROSS JOIN threads t ON t.id = p.thread_id
            WHERE s.board_id = ?1 AND s.number BETWEEN ?2 AND ?4 AND p.sub_number = 0
                AND (p.first_board_id, p.first_number) != (s.board_id, s.number) AND t.last_seen >= ?3
        )""",
        *(board_id, *start, highest),
    )
    return held
