"""Spends each request where it saves the most. Pure: docs/internals/planner.md explains the figures."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from chancore import State
from storage.queue import CatalogStatus, QueuedList, Track

# Scores are post-seconds of waiting that a request would end.
BACKFILL_SHARE = 0.1
FULL_LOAD = 150  # posts; a visit that brings fewer uses up back-fill's share faster, in proportion
HIGHEST_COST = 6  # the limit of that, and the cost of a visit that will likely bring nothing
NOT_PRESSING = 30  # below this, back-fill goes first
WORTH_A_REQUEST = 10  # below this, a catalog waits even if the budget is idle
REQUESTED = 1e9

# Weights: the score that a thread gains each second.
MISSING_POST = 5.0
HIDDEN_DELETION = 1.5
POSSIBLE_GAP = 0.2
LAST_POSTS = 1.0
POLL = 5.0
AT_ONCE = 1e6

# Ranks within back-fill, beside a thread's count of missing posts.
NO_ARCHIVE_FACTOR = 4
UNEXPLAINED_END = 20.0
POSSIBLE_EDIT = 0.5

SLOWEST_PACE, UNKNOWN_PACE = 1 / 3600, 1 / 60
LONGEST_WAIT = 600
CACHE_LIFETIME = 60  # seconds until a cache has surely let go of a stale copy


def waiting(catalog: CatalogStatus, now: float) -> float:
    """How long a board's unseen posts have waited in all."""
    if catalog.wanted_at is not None or catalog.listed_at is None:
        return REQUESTED
    pace = min(catalog.pace or UNKNOWN_PACE, 5 / (catalog.quiet_for or 1e-3))  # a long silence overrules the mean
    return max(pace, SLOWEST_PACE) * max(0, now - catalog.listed_at) ** 2 / 2


def urgency(track: Track, now: float) -> float:
    return track.weight * (now - track.since + 1)


def _is_worth_a_request(catalog: CatalogStatus, now: float, rate: float) -> bool:
    """A budget is a ceiling, not a quota: the longer a board has been quiet, the longer it is left."""
    if catalog.listed_at is None or waiting(catalog, now) >= WORTH_A_REQUEST:
        return True
    return now - catalog.listed_at >= min(max(catalog.quiet_for / 4, 10 / rate, 0.2), LONGEST_WAIT)


def _cost(track: Track) -> float:
    if track.listed and track.missing:
        return min(max(FULL_LOAD / max(track.weight, 1), 1), HIGHEST_COST)
    return HIGHEST_COST if track.weight < 1 else 1


@dataclass(slots=True)
class Planner:
    """One for each site. Its only memory is how much of its share back-fill has had."""

    rate: float
    credit: float = 0

    def choose(
        self,
        catalogs: Iterable[CatalogStatus],
        threads: Iterable[Track],
        backlog: Track | QueuedList | None,
        now: float,
    ) -> CatalogStatus | Track | QueuedList | None:
        """Return the next request: a catalog, one of the pressing threads, the first of the backlog, or nothing."""
        options: list[tuple[float, CatalogStatus | Track]] = [(urgency(track, now), track) for track in threads]
        options += [
            (waiting(catalog, now), catalog)
            for catalog in catalogs
            if catalog.retry_at <= now and _is_worth_a_request(catalog, now, self.rate)
        ]
        score, best = max(options, key=lambda option: option[0], default=(0, None))
        cost = _cost(backlog) if isinstance(backlog, Track) else 1
        if best or backlog:
            self.credit = min(self.credit + BACKFILL_SHARE, HIGHEST_COST + 1)
        if backlog and (score < NOT_PRESSING or (self.credit >= cost and score < AT_ONCE)):
            self.credit = max(0, self.credit - cost)
            return backlog
        return best


def first_pace(posts: Iterable[tuple[int, int]]) -> float | None:
    """Post numbers are consecutive, so the (number, time) of a few recent posts give a board's pace."""
    newest = sorted(posts, reverse=True)[:30]
    if len(newest) < 2:
        return None
    times = sorted(time for _, time in newest)
    start = times[min(1, len(times) - 2)]  # a moved thread has a new number and an old time
    return min((newest[0][0] - newest[-1][0]) / max(times[-1] - start, 1), 20)


def next_pace(pace: float | None, posts: int, seconds: float) -> float:
    """A mean over the last fifty posts or so, which follows a board through its day."""
    pace = max(pace or UNKNOWN_PACE, SLOWEST_PACE)
    lately = posts / max(seconds, 1) if posts >= 10 else 0  # a burst shortens the mean's memory
    memory = min(max(50 / max(pace, lately), 120), 3 * 3600)
    return (pace * memory + posts) / (memory + max(seconds, 0))


def poll_interval(quiet_for: float) -> float:
    """Seconds until the next visit to a thread whose changes no catalog shows."""
    return max(min(quiet_for / 4, LONGEST_WAIT), 1)


def sweep_interval(quiet_for: float, reveals_edits: bool) -> float:
    """Edits come soon after a post or never, so rechecks thin out as a thread goes quiet."""
    return min(max(quiet_for, 4 * 3600), 86400) if reveals_edits else min(max(quiet_for, 300), 6 * 3600)


class Departure(NamedTuple):
    end_state: State  # should a visit confirm that the thread is gone
    pushed_off: bool


def explain_departure(
    number: int,
    before: Sequence[int],
    unchanged: set[int],
    *,
    full: bool,
    recent: bool,
    has_archive: bool,
    safe_from_early_pruning: bool,
) -> Departure:
    """Why a thread left the catalog, given the last catalog's order and the threads that are listed as they were."""
    # Pruning takes the last thread, so one that stood lower and was not bumped would have gone first.
    left_out_of_turn = number in before and not unchanged.isdisjoint(before[before.index(number) + 1 :])
    pushed_off = full and not left_out_of_turn
    if has_archive and recent:
        return Departure("deleted", pushed_off)  # a pruned thread would be in the board archive
    if left_out_of_turn:
        return Departure("deleted" if safe_from_early_pruning else "gone", False)
    return Departure("pruned" if pushed_off and recent else "gone", pushed_off)
