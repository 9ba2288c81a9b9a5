"""Spends each request where it saves the most. Pure: docs/planner.md explains the figures."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from chancore import State
from storage.queue.catalogs import Look
from storage.queue.list_jobs import Errand
from storage.queue.tracks import Tier, Track

# Scores are post-seconds of waiting that a request would end.
BACKFILL_SHARE = 0.1
FULL_LOAD = 150  # posts: a visit that brings fewer uses up the share that much faster ...
CHORE_COST = 6  # ... up to this, as does one that will likely bring none
UNHURRIED = 30  # below this, back-fill goes first
WORTH_A_REQUEST = 10  # below this, a catalog waits even if the budget is idle
ASKED_FOR = 1e9

# Weights: the score that a thread gains each second.
MISSING_POST = 5.0
HIDDEN_DELETION = 1.5
POSSIBLE_GAP = 0.2
LAST_LOOK = 1.0
POLL = 5.0
AT_ONCE = 1e6

# Ranks within back-fill, beside a thread's count of missing posts.
NO_ARCHIVE_FACTOR = 4
UNEXPLAINED_END = 20.0
POSSIBLE_EDIT = 0.5
QUIET_END = 0.25

SLOWEST_PACE, UNKNOWN_PACE = 1 / 3600, 1 / 60
LONGEST_WAIT = 600
SECOND_OPINION = 60  # seconds until a cache has surely let go of a stale copy


def waiting(look: Look, now: float) -> float:
    """How long a board's unseen posts have waited in all."""
    if look.wanted_at is not None or look.listed_at is None:
        return ASKED_FOR
    pace = min(look.pace or UNKNOWN_PACE, 5 / (look.quiet_for or 1e-3))  # a long silence belies a brisk pace
    return max(pace, SLOWEST_PACE) * max(0, now - look.listed_at) ** 2 / 2


def urgency(track: Track, now: float) -> float:
    return track.weight * (now - track.since + 1)


def _worth_a_look(look: Look, now: float, rate: float) -> bool:
    """A budget is a ceiling, not a quota: the longer a board has been quiet, the longer it is left."""
    if look.listed_at is None or waiting(look, now) >= WORTH_A_REQUEST:
        return True
    return now - look.listed_at >= min(max(look.quiet_for / 4, 10 / rate, 0.2), LONGEST_WAIT)


def _cost(track: Track) -> float:
    if track.listed and track.missing:
        return min(max(FULL_LOAD / max(track.weight, 1), 1), CHORE_COST)
    return CHORE_COST if track.weight < 1 else 1


@dataclass(slots=True)
class Planner:
    """One for each site. Its only memory is how much of its share back-fill has had."""

    rate: float
    credit: float = 0

    def choose(
        self, looks: Iterable[Look], threads: Iterable[Track], backlog: Track | Errand | None, now: float
    ) -> Look | Track | Errand | None:
        """A catalog, one of the pressing threads, the first of the backlog, or nothing."""
        options: list[tuple[float, Look | Track]] = [(urgency(track, now), track) for track in threads]
        options += [
            (waiting(look, now), look) for look in looks if look.retry_at <= now and _worth_a_look(look, now, self.rate)
        ]
        score, best = max(options, key=lambda option: option[0], default=(0, None))
        cost = _cost(backlog) if isinstance(backlog, Track) else 1
        if best or backlog:
            self.credit = min(self.credit + BACKFILL_SHARE, CHORE_COST + 1)
        if backlog and (score < UNHURRIED or (self.credit >= cost and score < AT_ONCE)):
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
    lately = posts / max(seconds, 1) if posts >= 10 else 0  # a rush is believed at once
    memory = min(max(50 / max(pace, lately), 120), 3 * 3600)
    return (pace * memory + posts) / (memory + max(seconds, 0))


def owe(track: Track, tier: Tier, weight: float, since: float, rest: float, whole: bool = True) -> None:
    """Add a reason to visit. `rest` is the least time between two fetches of one thread."""
    owed = track.tier in (Tier.URGENT, Tier.BACKFILL)
    track.whole = whole or (owed and track.whole)
    if track.tier == tier == Tier.URGENT:
        total = track.weight + weight
        track.since, track.weight = (track.since * track.weight + since * weight) / total, total
    elif track.tier == tier:
        track.weight = max(track.weight, weight)
    elif track.tier != Tier.URGENT:
        track.tier, track.weight, track.since = tier, weight, since
    if not (owed and track.failures):
        track.due = (track.fetched_at or 0) + rest


def poll(track: Track, after: float, now: float) -> None:
    track.tier, track.weight, track.since, track.due = Tier.POLL, POLL, now, now + after


def poll_interval(quiet_for: float, rest: float) -> float:
    """For a thread that no catalog vouches for."""
    return max(min(quiet_for / 4, LONGEST_WAIT), rest, 1)


def sweep(track: Track, quiet_for: float, reveals_edits: bool, now: float) -> None:
    """Edits come soon after a post or never, so rechecks thin out as a thread goes quiet."""
    after = min(max(quiet_for, 4 * 3600), 86400) if reveals_edits else min(max(quiet_for, 300), 6 * 3600)
    track.tier, track.weight, track.since, track.due = Tier.SWEEP, 0, now, now + after


class Departure(NamedTuple):
    verdict: State  # should the thread turn out to be no more
    pushed_off: bool


def departure(
    number: int, before: Sequence[int], unmoved: set[int], *, full: bool, recent: bool, has_archive: bool, spared: bool
) -> Departure:
    """Why a thread left the catalog. `unmoved` are still listed and unchanged; `spared`: too big for early pruning."""
    outlived = number in before and not unmoved.isdisjoint(before[before.index(number) + 1 :])
    pushed_off = full and not outlived
    if has_archive and recent:
        return Departure("deleted", pushed_off)  # a pruned thread would be in the archive
    if outlived:
        return Departure("deleted" if spared else "gone", False)
    return Departure("pruned" if pushed_off and recent else "gone", pushed_off)
