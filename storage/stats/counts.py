"""Counts a selection's posts by board and period."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from storage.database import Archive
from storage.read import Selection
from storage.read.visibility import Visibility
from storage.stats.coverage import Coverage, WatchedTime
from storage.stats.held_board import HeldBoard, held_boards
from storage.stats.matches import matches_by_hour
from storage.stats.periods import Period, Unit, periods, split_hours


class PeriodCount(NamedTuple):
    board: str  # where the posts were first made, as in 4chan/g
    period: str
    posts: int  # that the selection takes
    all_posts: int
    threads: int  # that began in the period
    coverage: float | None
    watched: float | None


def count_by_period(archive: Archive, selection: Selection, unit: Unit) -> Iterator[PeriodCount]:
    """Yield each board's periods in order, from its first selected post to its last."""
    boards = held_boards(archive, Visibility(archive))
    return _rows(boards, matches_by_hour(archive, selection, boards), unit)


def count_given(archive: Archive, posts_by_hour: dict[str, Counter[int]], unit: Unit) -> Iterator[PeriodCount]:
    """Like `count_by_period`, for posts that the caller has counted by the name of their board."""
    return _rows(held_boards(archive, Visibility(archive)), posts_by_hour, unit)


def _rows(boards: list[HeldBoard], matches: dict[str, Counter[int]], unit: Unit) -> Iterator[PeriodCount]:
    while boards:
        board = boards.pop(0)  # so that its totals are freed
        if hours := matches.get(board.name):
            yield from _board_rows(board, hours, unit)


def _board_rows(board: HeldBoard, matches: Counter[int], unit: Unit) -> Iterator[PeriodCount]:
    all_posts, threads = _by_period(board.posts, unit), _by_period(board.threads, unit)
    posts = all_posts if matches is board.posts else _by_period(matches, unit)
    coverage, watched = Coverage(board, unit), WatchedTime(board, unit)
    for period in periods(min(matches), max(matches), unit):
        yield PeriodCount(
            board.name, period.name, posts.get(period, 0), all_posts.get(period, 0), threads.get(period, 0),
            coverage.of(period), watched.of(period),
        )  # fmt: skip


def _by_period(by_hour: Counter[int], unit: Unit) -> dict[Period, int]:
    hours = sorted(by_hour)
    counts = list(map(by_hour.__getitem__, hours))
    return {period: sum(counts[part]) for period, part in split_hours(hours, unit)}
