"""The state machine of a track. It is pure, and no other code changes a track.

A job reports what it has learnt as events. For each event, `transition` looks up the track's new presence and next
visit in the two tables below, and then updates the details that go with them. A state that an event's row leaves out
stays as it is. docs/internals/track-states.md shows the same tables.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from chancore import State
from config import Media
from crawler.schedule.planner import POLL, POSSIBLE_EDIT
from storage.queue import FINAL_CHECK_WEIGHT, CaptureOptions, NextVisit, Presence, Track


@dataclass(frozen=True)
class Event:
    pass


# Why we follow the thread.


@dataclass(frozen=True)
class Followed(Event):
    """A watch, or the operator if `watch_board_id` is None, has led to this place."""

    options: CaptureOptions
    watch_board_id: int | None


@dataclass(frozen=True)
class Wanted(Event):
    """The watches want the thread, with exactly these options."""

    options: CaptureOptions


@dataclass(frozen=True)
class Ignored(Event):
    """The thread is filtered out, taken down, or only the shadow of a move."""


@dataclass(frozen=True)
class Named(Event):
    """The operator has asked for the thread, so a back-off no longer holds."""

    ts: int | None
    thread_id: int | None


@dataclass(frozen=True)
class FailedOver(Event):
    """The thread is to be asked of a third-party archive. This is what the origin last showed."""

    ts: int | None
    reply_count: int | None


@dataclass(frozen=True)
class LeadFound(Event):
    """A lead says that another thread has moved to this place."""

    thread_id: int


@dataclass(frozen=True)
class WatchesChanged(Event):
    """The filters or options of the board's watches differ from the last run's."""


# What a catalog showed.


@dataclass(frozen=True)
class Listed(Event):
    signature: str
    cyclic: bool
    absent_at: float | None


@dataclass(frozen=True)
class Counted(Event):
    reply_count: int | None
    missing: int
    changed_at: float | None


@dataclass(frozen=True)
class Unlisted(Event):
    """The thread is missing from a catalog that does not list every thread."""


@dataclass(frozen=True)
class Left(Event):
    """The thread is missing from a catalog that lists every thread."""

    end_state: State


@dataclass(frozen=True)
class FellOff(Event):
    """The thread that left was pushed off the end of its board, so a visit is unlikely to bring anything."""

    end_state: State
    now: float


@dataclass(frozen=True)
class Expired(Event):
    """The thread that left had no board archive to go to, so a pending visit can no longer bring its posts."""


# What a request for the thread brought.


@dataclass(frozen=True)
class Answered(Event):
    """The supplier gave a usable answer. One of the next five events says which."""

    now: float


@dataclass(frozen=True)
class PostsStored(Event):
    """This also follows a catalog entry that shows posts."""

    thread_id: int


@dataclass(frozen=True)
class Fetched(Event):
    is_tail: bool
    validator: str | None
    modified: float | None
    cyclic: bool
    unconfirmed_loss: bool


@dataclass(frozen=True)
class NotModified(Event):
    pass


@dataclass(frozen=True)
class CacheStale(Event):
    """A 304, although the catalog shows a change."""

    now: float


@dataclass(frozen=True)
class NotFound(Event):
    pass


@dataclass(frozen=True)
class Failed(Event):
    """An error, a challenge or a stale copy. It says nothing about the thread."""

    now: float
    back_off: float


# When to look next.


@dataclass(frozen=True)
class NeedsVisit(Event):
    """Posts may be lost unless the thread is read soon. The weights of several such needs add up."""

    weight: float
    since: float
    whole: bool = True  # the thread's tail would not be enough
    unconditional: bool = False  # a 304 would not be enough


@dataclass(frozen=True)
class NeedsBackfill(Event):
    """The thread should be read when there is room. Of several such needs, the heaviest counts."""

    weight: float
    since: float
    unconditional: bool = False


@dataclass(frozen=True)
class PollLater(Event):
    now: float
    delay: float


@dataclass(frozen=True)
class SweepLater(Event):
    now: float
    delay: float


@dataclass(frozen=True)
class PutOff(Event):
    """A request for the thread is still running."""

    until: float


@dataclass(frozen=True)
class PassStarted(Event):
    full: bool


_ROUTINE = (NextVisit.POLL, NextVisit.SWEEP)
_PENDING = (NextVisit.URGENT, NextVisit.BACKFILL, NextVisit.FINAL_CHECK)

PRESENCE: dict[type[Event], dict[Presence, Presence]] = {
    Listed: dict.fromkeys(Presence, Presence.LISTED),
    WatchesChanged: {Presence.LISTED: Presence.RECONSIDER},
    Unlisted: dict.fromkeys((Presence.LISTED, Presence.RECONSIDER), Presence.UNLISTED),
    Left: dict.fromkeys(Presence, Presence.LEFT),
    FellOff: dict.fromkeys(Presence, Presence.LEFT),
}

NEXT_VISIT: dict[type[Event], dict[NextVisit, NextVisit]] = {
    Wanted: {NextVisit.NEVER: NextVisit.SWEEP},
    Ignored: dict.fromkeys(NextVisit, NextVisit.NEVER),
    Listed: {NextVisit.FINAL_CHECK: NextVisit.BACKFILL},
    FellOff: dict.fromkeys(_ROUTINE, NextVisit.FINAL_CHECK),
    Expired: dict.fromkeys((*_PENDING, NextVisit.POLL), NextVisit.SWEEP),
    NeedsVisit: dict.fromkeys(NextVisit, NextVisit.URGENT),
    NeedsBackfill: dict.fromkeys((*_ROUTINE, NextVisit.FINAL_CHECK, NextVisit.NEVER), NextVisit.BACKFILL),
    PollLater: dict.fromkeys((*_PENDING, *_ROUTINE), NextVisit.POLL),
    SweepLater: dict.fromkeys((*_PENDING, *_ROUTINE), NextVisit.SWEEP),
    PassStarted: dict.fromkeys((*_ROUTINE, NextVisit.FINAL_CHECK), NextVisit.BACKFILL),
}


def transition(track: Track, event: Event, min_interval: float) -> Track:
    """Return the track after an event. `min_interval` is the least time between two requests for one thread."""
    presence = PRESENCE.get(type(event), {}).get(track.presence, track.presence)
    next_visit = NEXT_VISIT.get(type(event), {}).get(track.next_visit, track.next_visit)
    track = _update_details(track, event, min_interval)
    if (presence, next_visit) == (track.presence, track.next_visit):
        return track
    signature = track.signature if presence is Presence.LISTED else None
    return track._replace(presence=presence, next_visit=next_visit, signature=signature)


def _update_details(track: Track, event: Event, min_interval: float) -> Track:
    """Update all but the presence and the next visit, which are still those from before the event."""
    match event:
        case Followed(options, watch_board_id) if track.ignored:
            return track._replace(options=options, watch_board_id=watch_board_id)
        case Followed(options, watch_board_id):
            kept = None if watch_board_id is None else track.watch_board_id
            return track._replace(options=widest([options, track.options]), watch_board_id=kept)
        case Wanted(options):
            return track._replace(options=options, reply_count=None if track.ignored else track.reply_count)
        case Named(ts, thread_id):
            return track._replace(ts=ts, thread_id=thread_id or track.thread_id, failures=0)
        case FailedOver(ts, reply_count):
            return track._replace(ts=ts, reply_count=reply_count)
        case LeadFound(thread_id):
            return track._replace(lead_thread_id=thread_id)
        case Listed(signature, cyclic, absent_at):
            if track.next_visit is NextVisit.FINAL_CHECK:  # it is back, and may have changed meanwhile
                track = track._replace(weight=POSSIBLE_EDIT)
            return track._replace(signature=signature, cyclic=cyclic, absent_at=absent_at, end_state=None, not_found=0)
        case Counted(reply_count, missing, changed_at):
            return track._replace(reply_count=reply_count, missing=missing, changed_at=changed_at)
        case Left(end_state):
            return track._replace(end_state=end_state)
        case FellOff(end_state, now):
            track = _add_backfill(track._replace(end_state=end_state), FINAL_CHECK_WEIGHT, now)
            return _make_due(track, min_interval)
        case Answered(now):
            return track._replace(fetched_at=now, failures=0, lead_thread_id=None)
        case PostsStored(thread_id):
            if track.thread_id not in (None, thread_id):  # another thread has the number now
                track = track._replace(reply_count=None, missing=0, validator=None, tail_validator=None)
            return track._replace(thread_id=thread_id, not_found=0)
        case Fetched(is_tail, validator, modified, cyclic, unconfirmed_loss):
            track = track._replace(modified=modified, cyclic=cyclic, unconfirmed_loss=unconfirmed_loss, ts=None)
            if is_tail:
                return track._replace(tail_validator=validator)
            return track._replace(validator=None if unconfirmed_loss else validator)  # a 304 would confirm nothing
        case NotModified():
            return track._replace(not_found=0)
        case CacheStale(now):
            return track._replace(validator=None, tail_validator=None, due=now + min_interval)
        case NotFound():
            return track._replace(not_found=track.not_found + 1, validator=None)
        case Failed(now, back_off):
            return track._replace(fetched_at=now, failures=track.failures + 1, due=now + max(back_off, min_interval))
        case NeedsVisit(weight, since, whole, unconditional):
            if track.next_visit is NextVisit.URGENT:
                total = track.weight + weight
                weight, since = total, (track.since * track.weight + since * weight) / total
            return _make_due(track._replace(weight=weight, since=since), min_interval, whole, unconditional)
        case NeedsBackfill(weight, since, unconditional):
            return _make_due(_add_backfill(track, weight, since), min_interval, unconditional=unconditional)
        case PollLater(now, delay):
            return track._replace(weight=POLL, since=now, due=now + max(delay, min_interval), whole=True)
        case SweepLater(now, delay):
            return track._replace(weight=0, since=now, due=now + max(delay, min_interval), whole=True)
        case PutOff(until):
            return track._replace(due=until)
        case PassStarted(full):
            due = 0 if track.fetched_at is None else track.fetched_at + min_interval
            return track._replace(failures=0, due=due, whole=track.whole or full, weight=max(track.weight, 1))
    return track


def _add_backfill(track: Track, weight: float, since: float) -> Track:
    if track.next_visit is NextVisit.URGENT:
        return track
    if track.next_visit in _PENDING:
        return track._replace(weight=max(track.weight, weight))
    return track._replace(weight=weight, since=since)


def _make_due(track: Track, min_interval: float, whole: bool = True, unconditional: bool = False) -> Track:
    """Make a visit due as soon as the rate limit allows, unless one is pending already and backing off."""
    pending = track.next_visit in _PENDING
    return track._replace(
        due=track.due if pending and track.failures else (track.fetched_at or 0) + min_interval,
        whole=whole or (pending and track.whole),
        validator=None if unconditional else track.validator,
    )


def widest(each: Iterable[CaptureOptions]) -> CaptureOptions:
    """The options that capture all that any of these would."""
    media, failover, labels, rules = zip(*each, strict=True)
    most = max(media, key=get_args(Media).index)
    in_force = {rule for level, some in zip(media, rules, strict=True) if level == most for rule in some}
    return CaptureOptions(most, any(failover), sorted(set().union(*labels)), tuple(sorted(in_force, key=str)))


def is_end_confirmed(track: Track, still_listed: bool) -> bool:
    """Whether the 404 just counted ends the thread. One is not enough: the catalog must agree, or a second 404."""
    if still_listed:
        return False
    return track.presence is Presence.LEFT or track.not_found > 1
