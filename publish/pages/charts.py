"""A board's figures, scaled for the small charts of the home page."""

from __future__ import annotations

from typing import NamedTuple

from storage.read import DAY, HOUR, ThreadLists
from storage.rows import Board

BARS = 48
HEIGHT = 40


class Bar(NamedTuple):
    start: int
    posts: int
    height: float


class Activity(NamedTuple):
    posts: int  # on the board in total
    unit: str  # what one bar stands for
    bars: list[Bar]


def activity(lists: ThreadLists, board: Board) -> Activity:
    """Chart the time up to the board's last post, not up to now, so that repeated exports are identical."""
    posts, first, last = lists.totals(board)
    unit, step = ("hour", HOUR) if last - first < BARS * HOUR else ("day", DAY)
    start = last - last % step - (BARS - 1) * step
    counts = lists.activity(board, start, step, BARS) if posts else []
    peak = max(counts, default=0)
    bars = [
        Bar(start + index * step, count, round(max(HEIGHT * count / peak, 2), 1) if count > 0 else 0)
        for index, count in enumerate(counts)
    ]
    return Activity(posts, unit, bars)
