"""How much of a board is held in each period, from the gaps in its post numbers.

docs/reference/datasets.md gives the method.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from storage.read import HOUR
from storage.stats.held_board import HeldBoard, NumberedHour
from storage.stats.periods import Period, Unit, periods, split_hours

MOST_STRAY_HOURS = 12  # in a row; if more hours have numbers that are too high, the numbers have begun again
# Steps between held numbers are mostly 1 on a whole board. Single threads have three in four that are this long.
STEP_OF_SINGLE_THREADS = 3
FEWEST_STEPS = 8  # to judge by


@dataclass(slots=True)
class _Span:
    """The posts of one period, between two resets."""

    period: Period
    hours: list[NumberedHour]
    posts: int
    picked: bool  # none came from a capture of the whole board


class Coverage:
    def __init__(self, board: HeldBoard, unit: Unit) -> None:
        self._board, self._unit = board, unit
        self._moved_numbers, self._picked = board.numbers_of_moved_posts(), board.picked_posts()
        self._held: dict[Period, int] = {}
        self._missing: defaultdict[Period, float] = defaultdict(float)
        hours = board.numbered_hours()
        for index, run in enumerate([] if _holds_single_threads(board, hours) else split_at_resets(hours)):
            spans = list(self._spans(run))
            self._add(spans)
            if index:
                self._held.pop(spans[0].period, None)

    def of(self, period: Period) -> float | None:
        """The share of the period's post numbers that are held, or None if that can't be known."""
        if (held := self._held.get(period)) is None:
            return None
        missing = self._missing.get(period)
        if not missing:
            return 1.0
        # Rounding must not make a period with losses look complete, or one with posts look empty.
        return min(max(round(held / (held + missing), 4), 0.0001), 0.9999) if held else 0.0

    def _spans(self, run: list[NumberedHour]) -> Iterator[_Span]:
        for period, part in split_hours([hour.hour for hour in run], self._unit):
            hours = run[part]
            picked = bool(self._picked) and all(self._picked[hour.hour] >= hour.posts for hour in hours)
            yield _Span(period, hours, sum(hour.posts for hour in hours), picked)

    def _add(self, spans: list[_Span]) -> None:
        self._held |= {span.period: span.posts for span in spans if not span.picked}
        for span, following in pairwise(spans):
            if span.period.end < following.period.start and not (span.picked or following.picked):
                self._held |= dict.fromkeys(periods(span.period.end, following.period.start - 1, self._unit), 0)
            if following.hours[0].lowest_number - span.hours[0].lowest_number > span.posts:
                self._add_gaps(span, following.hours[0])
        self._add_gaps(spans[-1], None)

    def _add_gaps(self, span: _Span, following: NumberedHour | None) -> None:
        """Count the numbers missing inside the span, and share those after it among the periods up to the next post."""
        last = self._board.last_post(span.hours[-1], following.lowest_number if following else None)
        inside = self._numbers(span.hours[0].lowest_number, last.number + 1) - span.posts
        self._missing[span.period] += max(inside, 0)
        if following and (gap := self._numbers(last.number + 1, following.lowest_number)) > 0:
            start, end = last.time, self._board.first_post(following).time
            for period in periods(start // HOUR, end // HOUR, self._unit):
                self._missing[period] += gap * overlap(period, start, end) / (end - start)

    def _numbers(self, start: int, end: int) -> int:
        """Count the numbers from `start` up to `end`, less those that went to posts moved from elsewhere."""
        return end - start - (bisect_left(self._moved_numbers, end) - bisect_left(self._moved_numbers, start))


def _holds_single_threads(board: HeldBoard, hours: list[NumberedHour]) -> bool:
    """Whether even around the board's fullest hour, the numbers are as far apart as those within a thread.

    Imports and mirrors don't say whether their threads were chosen. A board that we watched is known either way.
    """
    if not hours or board.watch_periods():
        return False
    numbers = board.numbers_around(max(hours, key=attrgetter("posts")).lowest_number)
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if sum(board.threads.values()) == 1:
        return any(step > 1 for step in steps)
    return len(steps) >= FEWEST_STEPS and sorted(steps)[len(steps) // 4] >= STEP_OF_SINGLE_THREADS


def split_at_resets(hours: list[NumberedHour]) -> list[list[NumberedHour]]:
    """Split the hours wherever the board's numbers began again.

    A thread that was moved here unseen has new numbers with its old times. Hours that hold nothing else are left out,
    which is told from a reset by the next hour's numbers going on from an earlier one's.
    """
    runs: list[list[NumberedHour]] = []
    for hour in hours:
        if runs and hour.lowest_number > runs[-1][-1].lowest_number:
            runs[-1].append(hour)
            continue
        run = runs[-1] if runs else []
        kept = bisect_left(run, hour.lowest_number, key=lambda earlier: earlier.lowest_number)
        goes_on = kept > 0 and run[kept - 1].lowest_number + run[kept - 1].posts <= hour.lowest_number
        if goes_on and len(run) - kept <= MOST_STRAY_HOURS and hour.lowest_number < run[kept].lowest_number:
            run[kept:] = [hour]
        else:
            runs.append([hour])
    return runs


def overlap(period: Period, start: float, end: float) -> float:
    """The seconds that a stretch of time has in the period."""
    return min(end, period.end * HOUR) - max(start, period.start * HOUR)


class WatchedTime:
    """How much of each period a board was being watched for."""

    def __init__(self, board: HeldBoard, unit: Unit) -> None:
        stretches = board.watch_periods()
        self._first = stretches[0][0] if stretches else None
        self._seconds: defaultdict[Period, float] = defaultdict(float)
        for start, end in stretches:
            for period in periods(int(start // HOUR), int(end // HOUR), unit):
                self._seconds[period] += overlap(period, start, end)

    def of(self, period: Period) -> float | None:
        """The share of the period, or None if it lies before the first watch that was recorded."""
        if self._first is None or period.end * HOUR <= self._first:
            return None
        return round(min(self._seconds.get(period, 0) / ((period.end - period.start) * HOUR), 1.0), 4)
