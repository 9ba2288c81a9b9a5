"""A track and its three axes. docs/internals/track-states.md shows how they change."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from chancore import State
from config import Media
from config.file_rules import ANY_FILE, FileRule

FINAL_CHECK_WEIGHT = 0.25  # below that of all back-fill, whose queue it shares


class Reason(Enum):
    """Why we follow the thread."""

    NAMED = auto()  # the operator named it
    WATCHED = auto()  # its board is watched
    FOLLOWED = auto()  # it came from a watched board, by a move or by fail-over


class Presence(Enum):
    """Whether the thread is still there, according to its board's catalog."""

    UNLISTED = auto()  # no catalog tells
    LISTED = auto()
    RECONSIDER = auto()  # listed, and to be judged again by watches that have changed
    LEFT = auto()  # missing from a catalog that lists every thread


class NextVisit(Enum):
    """When to request the thread."""

    NEVER = auto()
    URGENT = auto()  # competes with the catalogs, by weight × time waited
    POLL = auto()  # likewise, but routine, since no catalog shows the thread's changes
    BACKFILL = auto()  # has a fixed share of the requests, heaviest first
    FINAL_CHECK = auto()  # fell off its board; comes after back-fill, unless it is ended with others first
    SWEEP = auto()  # has what is left of that share, longest due first


class CaptureOptions(NamedTuple):
    media: Media
    failover: bool
    labels: list[str]
    file_rules: tuple[FileRule, ...] = ANY_FILE  # a full file is wanted if any of them takes it


class Track(NamedTuple):
    """A followed thread's row in the queue. `crawler.schedule.track_state` makes every change to it."""

    supplier: str
    board_id: int
    number: int
    watch_board_id: int | None  # the board whose watch brought it
    options: CaptureOptions

    thread_id: int | None = None  # None until a post is stored
    lead_thread_id: int | None = None  # the thread that a lead says has moved here
    ts: int | None = None  # which holder of the number is wanted

    presence: Presence = Presence.UNLISTED
    signature: str | None = None  # of its catalog entry, while LISTED
    end_state: State | None = None  # while LEFT: the thread's state, should a visit confirm that it is gone
    absent_at: float | None = None  # the last catalog before it appeared
    not_found: int = 0  # 404s in a row

    next_visit: NextVisit = NextVisit.SWEEP
    weight: float = 0
    since: float = 0  # when the need for the visit arose
    due: float = 0
    whole: bool = True  # the thread's tail would not be enough
    failures: int = 0  # in a row

    cyclic: bool = False
    reply_count: int | None = None
    missing: int = 0  # posts that the supplier has counted and not shown us
    unconfirmed_loss: bool = False  # the last copy lacked posts, and a second must agree
    fetched_at: float | None = None
    changed_at: float | None = None
    modified: float | None = None  # by the site's clock
    validator: str | None = None
    tail_validator: str | None = None

    @property
    def reason(self) -> Reason:
        if self.watch_board_id is None:
            return Reason.NAMED
        return Reason.WATCHED if self.watch_board_id == self.board_id else Reason.FOLLOWED

    @property
    def listed(self) -> bool:
        return self.presence in (Presence.LISTED, Presence.RECONSIDER)

    @property
    def ignored(self) -> bool:
        return self.next_visit is NextVisit.NEVER
