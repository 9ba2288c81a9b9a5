"""Whether one thread is another, moved. Pure: a false move would merge two people's threads, so doubt means no."""

from __future__ import annotations

import math
from dataclasses import dataclass

from chancore import Evidence
from crawler.ingest.pairing import Likeness, pair_posts
from storage.rows import Lead, Thread
from storage.write import HeldPost


@dataclass(frozen=True, slots=True)
class Side:
    """One end of a possible move."""

    thread: Thread
    posts: list[HeldPost]
    ended: bool  # we asked for it, and it has stopped
    complete: bool  # the source has shown no post that we lack
    arrived_late: bool  # its board numbered later posts before it
    absent_at: float | None  # when its board's catalog last lacked it

    @property
    def opener(self) -> Likeness | None:
        return next((Likeness.of(post) for post in self.posts if post.id == self.thread.opener_id), None)

    @property
    def replies(self) -> list[HeldPost]:
        return [post for post in self.posts if post.id != self.thread.opener_id and not post.sub_number]

    @property
    def closed(self) -> bool:
        return self.ended or self.thread.locked

    @property
    def lead(self) -> Lead | None:
        """A lead that is worth following: anyone can type a notice in an open thread."""
        lead = self.thread.lead
        return lead if lead and self.closed and not lead.refuted else None

    @property
    def unsettled(self) -> bool:
        """It may yet tell us where it went."""
        return bool(self.lead) or (self.thread.locked and not self.ended and not self.complete)


def resembles(one: Likeness | None, other: Likeness | None) -> bool:
    """Return whether two opening posts share their second, and have the same text or file."""
    if not one or not other or one.time != other.time:
        return False
    return (one.digest is not None and one.digest == other.digest) or one.shares_file(other)


def confirms(lead: Lead, source: Likeness | None, destination: Likeness | None) -> bool:
    """Return whether the opening post where a lead points is the source's."""
    if not source or not destination:
        return False
    if lead.by_staff and source.same_content(destination):
        return True  # not every engine is known to keep post times
    return resembles(source, destination) and (
        lead.by_staff or lead.evidence != "notice" or source.same_content(destination)
    )


def _shared_replies(source: Side, destination: Side) -> bool:
    theirs = {index: Likeness.of(post) for index, post in enumerate(destination.replies)}
    pairs = pair_posts(source.replies, theirs, retimed=False)
    return any(Likeness.of(mine).same_content(theirs[index]) for index, mine in pairs.items())


def _liveliness(side: Side) -> tuple[int, float, float]:
    thread = side.thread
    if side.ended:
        return 0, thread.last_post_time or 0, thread.last_seen or 0
    return 1 if thread.locked else 2, 0, 0


def entrance(source: Thread, destination: Thread) -> int | None:
    """Return the position in the destination's route that the source's lead names."""
    lead = source.lead
    named = (hop for hop in destination.hops if lead and lead.board == hop.board and lead.number in (hop.number, None))
    return next((hop.position for hop in named), None)


def judge(source: Side, destination: Side) -> Evidence | None:
    """Return why `destination` is `source` on another board, if it is."""
    mine, theirs = source.opener, destination.opener
    if source.lead and entrance(source.thread, destination.thread) is not None:
        return source.lead.evidence if confirms(source.lead, mine, theirs) else None
    if mine and destination.thread.ts == source.thread.here.ts:
        mine = mine._replace(time=destination.thread.ts)  # an earlier move may have changed the time
    if not (mine and theirs and resembles(mine, theirs)) or (mine.stable_id and theirs.stable_id):
        return None
    if not source.closed or source.unsettled or destination.unsettled:
        return None
    if _liveliness(source) >= _liveliness(destination):
        return None
    if not destination.ended and (destination.thread.last_seen or 0) < (source.thread.first_seen or 0):
        return None  # we only suppose that it lives: the move may have gone the other way
    if _shared_replies(source, destination):
        return "same posts"
    if not mine.same_content(theirs):
        return None
    if destination.arrived_late:
        return "same posts"
    if not source.ended or destination.ended or (source.thread.open_at or 0) >= (destination.thread.first_seen or 0):
        return None  # they stood side by side, as a crosspost does
    came_later = (destination.absent_at or 0) > (source.thread.first_seen or math.inf)
    lost_replies = any(post.fate is None for post in source.replies)
    return "same posts" if came_later or not lost_replies else None
