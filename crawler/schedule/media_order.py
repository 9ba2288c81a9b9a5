"""Spends each request for a file where it saves the most. Pure: docs/internals/planner.md explains the order."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from storage.media import Kind
from storage.queue import Head, MediaHost, Priority, Tier

NEW_FOR = 3600  # seconds after posting, for which a file goes before the backlog
BACKLOG_SHARE = 0.02

# A rank is the time of posting, so that the newest file, which is the likeliest to exist, goes first. These add to it.
THUMBNAIL = 60  # seconds
NO_BOARD_ARCHIVE = 120
REPOST = 240  # another post waits for the same file, so one request serves both
ABOUT_TO_FALL_OFF = 1e11  # above any time
LAST_SHARE_OF_BOARD = 0.1  # of its threads, which count as about to fall off
SMALLEST_BOARD = 10  # threads; with fewer, none is pushed off for want of room
SLOWEST_HOPELESS_FALL = 60  # seconds from a thread's last post to that place

DEMAND_MEMORY = 120  # seconds over which the arrival of files is averaged
SHORTEST_MEASUREMENT = 30
JUST_POSTED = 600  # seconds; an older file that is found now says nothing about the pace

PROBES = 2  # files of vanished posts that may be missing in a row, before the rest are given up unasked
PROBE_AGAIN_AFTER = 6 * 3600

THROTTLED_VIDEO_GAP = 3  # times the host's interval, where the engine is known to throttle videos
FIRST_VIDEO_PAUSE, LONGEST_VIDEO_PAUSE = 30, 1800  # intervals, and seconds
GREATEST_SLOWDOWN, RECOVERY = 64, 0.98


def priority(posted: float, now: float, *, named: bool, safe: bool, falling: bool, reposted: bool) -> Priority:
    """`safe` means that the file will outlast its thread's place on the board, as in a board archive."""
    tier = Tier.NAMED if named else Tier.NEW if now - posted < NEW_FOR else Tier.BACKLOG
    bonus = NO_BOARD_ARCHIVE * (not safe) + REPOST * reposted + ABOUT_TO_FALL_OFF * falling
    return Priority(tier, min(posted, now) + bonus)


def about_to_fall_off(catalog: Sequence[int]) -> Sequence[int]:
    """Return the last few threads of a catalog."""
    return catalog[-math.ceil(len(catalog) * LAST_SHARE_OF_BOARD) :] if len(catalog) >= SMALLEST_BOARD else ()


def can_be_saved(last_post_time: float, now: float) -> bool:
    """Return whether a falling thread will outlast a request. One that sank within a minute has only seconds left."""
    return now - last_post_time > SLOWEST_HOPELESS_FALL


@dataclass(slots=True)
class MediaOrder:
    """One for each host. It remembers how much of its share the backlog has had, and how fast new files come."""

    credit: float = 0
    _counts: dict[Kind, float] = field(default_factory=lambda: {"thumb": 0, "full": 0})
    _counted_at: float = 0
    _first_posted: float = math.inf

    def note_arrival(self, kind: Kind, posted: float, now: float) -> None:
        """Count a file that needs a request. It counts at the time of its post, since files are found in bursts."""
        if now - posted < JUST_POSTED:
            decay = _decay(now - self._counted_at)
            self._counts = {each: count * decay for each, count in self._counts.items()}
            self._counts[kind] += _decay(now - posted)
            self._counted_at, self._first_posted = now, min(self._first_posted, posted)

    def demand(self, now: float) -> dict[Kind, float]:
        """Return the requests a second that the files of new posts need, by kind."""
        seconds = DEMAND_MEMORY * (1 - _decay(max(now - self._first_posted, SHORTEST_MEASUREMENT)))
        return {kind: count * _decay(now - self._counted_at) / seconds for kind, count in self._counts.items()}

    def choose(self, heads: Iterable[Head], budget: float, now: float) -> Head | None:
        """Return the next job. Call `note_request` if it takes a request."""
        demand = self.demand(now)
        # With room for every full file but not for both kinds, a thumbnail would cost a whole picture.
        only_full_files_fit = demand["full"] <= budget < demand["full"] + demand["thumb"]

        def place(head: Head) -> tuple[bool, int, bool, float]:
            has_turn = head.tier is Tier.BACKLOG and self.credit >= 1
            must_wait = only_full_files_fit and head.tier is Tier.NEW and head.kind == "thumb"
            return has_turn, -head.tier, not must_wait, head.rank + THUMBNAIL * (head.kind == "thumb")

        return max(heads, key=place, default=None)

    def note_request(self, tier: Tier) -> None:
        self.credit = max(self.credit - 1, 0) if tier is Tier.BACKLOG else min(self.credit + BACKLOG_SHARE, 1)


def _decay(seconds: float) -> float:
    return math.exp(-max(seconds, 0) / DEMAND_MEMORY)


def may_probe(host: MediaHost, now: float) -> bool:
    """Return whether to ask for a file whose post is gone. Some sites, and some caches, still serve them."""
    return host.probe_misses < PROBES or now - host.probed_at > PROBE_AGAIN_AFTER


def record_probe(host: MediaHost, found: bool, now: float) -> None:
    host.probe_misses, host.probed_at = 0 if found else host.probe_misses + 1, now


def record_video(host: MediaHost, refused: bool, interval: float, known_to_throttle: bool, now: float) -> None:
    """A refusal pauses videos and halves their pace. Each video that comes wins a little of the pace back."""
    if refused:
        host.video_refusals += 1
        host.video_slowdown = min(host.video_slowdown * (2 if host.video_refusals == 1 else 1), GREATEST_SLOWDOWN)
        wait = min(FIRST_VIDEO_PAUSE * interval * 2 ** min(host.video_refusals - 1, 30), LONGEST_VIDEO_PAUSE)
    else:
        host.video_refusals, host.video_slowdown = 0, max(host.video_slowdown * RECOVERY, 1)
        gap = host.video_slowdown * (THROTTLED_VIDEO_GAP if known_to_throttle else 1)
        wait = gap * interval if gap > 1 else 0  # the lane keeps the host's own interval
    host.next_video_at = now + wait
