"""A board's figures, scaled for the charts of the home page and for its calendar."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from publish.pages.periods import Period
from storage.read import DAY, HOUR, ThreadLists
from storage.rows import Board

BARS = 48
HEIGHT = 40
SHADES = 4  # of a calendar's months, as in site.css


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


class CalendarMonth(NamedTuple):
    period: Period
    threads: int
    shade: int


def calendar(months: Iterable[tuple[Period, int]]) -> dict[str, list[CalendarMonth | None]]:
    """Arrange months with their counts in years of twelve places, latest year first."""
    counts, years = dict(months), dict[str, list[CalendarMonth | None]]()
    peak = max(counts.values(), default=1)
    for period, count in reversed(counts.items()):
        year, month = period.name.split("-")
        years.setdefault(year, [None] * 12)[int(month) - 1] = CalendarMonth(period, count, -(-SHADES * count // peak))
    return years
