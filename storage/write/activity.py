"""Keeps `activity`, the totals of posts by board and hour, in step with the posts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from storage.database import Archive, to_json

_NO_NUMBER = 2**63 - 1


def hourly_totals(condition: str, sign: int = 1) -> str:
    """A query for the rows of `activity` that the posts `p` which meet a condition would give."""
    return f"""SELECT first_board_id AS board_id, time / 3600 AS hour, {sign} * count(*) AS posts,
            min(iif(sub_number, {_NO_NUMBER}, first_number)) AS lowest_number, {sign} * sum(sub_number > 0) AS ghosts,
            {sign} * sum(fate IS 'removed' OR EXISTS (SELECT 1 FROM withheld_posts WHERE post_id = p.id)) AS unshown
        FROM posts p WHERE {condition} GROUP BY 1, 2"""


def _add(archive: Archive, totals: str, parameter: object) -> None:
    archive.run(
        f"""INSERT INTO activity (board_id, hour, posts, lowest_number, ghosts, unshown) {totals} ON CONFLICT DO UPDATE
        SET posts = posts + excluded.posts, lowest_number = min(lowest_number, excluded.lowest_number),
            ghosts = ghosts + excluded.ghosts, unshown = unshown + excluded.unshown""",
        parameter,
    )


def count_posts(archive: Archive, ids: Sequence[int], sign: int) -> None:
    """Add posts to the totals, or with a `sign` of -1 take them out."""
    _add(archive, hourly_totals("id IN (SELECT value FROM json_each(?))", sign), to_json(ids))


@contextmanager
def recounted(archive: Archive, ids: Sequence[int]) -> Iterator[None]:
    """Wraps any change to whether posts are withheld. A trigger counts those that are erased."""
    count_posts(archive, ids, -1)
    yield
    count_posts(archive, ids, +1)


def recount_board(archive: Archive, board_id: int) -> None:
    archive.run("DELETE FROM activity WHERE board_id = ?", board_id)
    _add(archive, hourly_totals("first_board_id = ?"), board_id)


def recount_thread_starts(archive: Archive, board_id: int) -> None:
    """Triggers keep these totals; this is for repairs."""
    archive.run("DELETE FROM thread_starts WHERE board_id = ?", board_id)
    archive.run(
        """INSERT INTO thread_starts SELECT board_id, ts / 3600, count(*) FROM threads
        WHERE board_id = ? AND state != 'removed' GROUP BY 2""",
        board_id,
    )
