"""The events that the demo shows (deletions, an edit, a move, a reset), and how to find each in the archive."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from chancore import PostRecord, ThreadRecord
from chanvault.demo import words
from chanvault.demo.crowd import Crowd, Habits
from chanvault.demo.model import Board, Post, Thread
from chanvault.demo.site import Site

BUSY_BOARDS = ("craft", "tea", "sky")
QUIET_BOARD = "lit"  # the crowd stays away, since the reset would wipe what it had only just posted
POSTS_PER_SECOND = 8
HABITS = Habits(pictures=0.15, deleted_replies=0.06, deletion_delay=5, deleted_threads=0, edits=0, deleted_files=0)


class Outcome(NamedTuple):
    description: str
    uris: list[str]


@dataclass(frozen=True, slots=True)
class Scene:
    title: str
    act: Callable[[float], object]  # given the time
    outcome: Callable[[Sequence[ThreadRecord]], Outcome | None]  # None until the archive has noticed


def make_crowd(now: float) -> Crowd:
    """The demo's site, with some old threads, and the crowd that goes on posting there."""
    site = Site(*(Board(name, words.BOARDS[name]) for name in (*BUSY_BOARDS, QUIET_BOARD)), keep_truth=False)
    crowd = Crowd(site, now, POSTS_PER_SECOND, habits=HABITS, boards=BUSY_BOARDS)
    crowd.fill(threads=4, replies=4)
    return crowd


def prepare_scenes(site: Site, now: float) -> list[Scene]:
    """Post what the scenes need. Call each scene's `act` only after the archive holds those posts."""
    cranes = _start(site, "craft", now, "A thousand cranes", "Folded number 612 today. Post your progress.", 5)
    advert = site.reply(cranes, now, "Buy my marvellous paper, only 3 acorns a sheet!", pictures=[11])
    site.reply(cranes, now, ">3 acorns\nIn this economy?", quotes=[advert])
    contest = _start(site, "craft", now - 60, "Folding contest: results", "How long did your entry take?", 13)
    typo = site.reply(contest, now - 60, "Mine took 3 weeks and 1,000 sheep.", quotes=[contest.opener])
    site.lock(contest, now - 60)  # an edit that new replies push out of the catalog's previews is found hours later
    party = _start(site, "sky", now, "Surprise party for the admin", "Friday, on the hill. Bring a telescope.", 17)
    site.reply(party, now, "[spoiler]The admin reads this board.[/spoiler]", quotes=[party.opener])
    scones = _start(site, "sky", now, "Scones: jam or cream first?", "I hope this is the right board.", 23)
    site.reply(scones, now, "Jam. And it isn't.", quotes=[scones.opener])
    club = _start(site, QUIET_BOARD, now - 3600, "Book club", "This month: anything with a lighthouse in it.", 29)

    def reset(now: float) -> None:
        site.reset(QUIET_BOARD, now)
        _start(site, QUIET_BOARD, now, "Where did everything go?", "Post number 1, again.", 31)

    corrected = typo.text.replace("sheep", "sheets")
    return [
        Scene("A reply is deleted", partial(site.delete_reply, advert), partial(_deleted_reply, advert)),
        Scene("A post is edited", partial(site.edit, typo, text=corrected), partial(_edited, typo)),
        Scene("A thread is deleted", partial(site.delete_thread, party), partial(_deleted_thread, party)),
        Scene("A thread moves to /tea/", partial(site.move, scones, "tea", notice=True), partial(_moved, scones)),
        Scene(f"/{QUIET_BOARD}/ is wiped, and counts from 1 again", reset, partial(_reset, club)),
    ]


def _start(site: Site, board: str, now: float, subject: str, text: str, picture: int) -> Thread:
    return site.start(board, now, text, subject=subject, pictures=[picture])


def _archived_threads(thread: Thread, held: Sequence[ThreadRecord]) -> Iterator[ThreadRecord]:
    """The archived threads that began where this one did."""
    return (record for record in held if (record["boards"][0], record["ids"][0]) == thread.route[0])


def _archived_posts(post: Post, held: Sequence[ThreadRecord]) -> Iterator[PostRecord]:
    return (
        copy
        for record in _archived_threads(post.thread, held)
        for copy in record["posts"]
        if copy["number"] == post.number
    )


def _last_line(text: str | None) -> str:
    return (text or "").rpartition("\n")[2]


def _deleted_reply(post: Post, held: Sequence[ThreadRecord]) -> Outcome | None:
    for copy in _archived_posts(post, held):
        if copy["deleted"]:
            return Outcome(f"Kept, marked deleted: “{_last_line(copy['text'])}”", [copy["uri"]])
    return None


def _edited(post: Post, held: Sequence[ThreadRecord]) -> Outcome | None:
    for copy in _archived_posts(post, held):
        for earlier in copy["revisions"]:
            return Outcome(f"Both versions kept; the first: “{_last_line(earlier['text'])}”", [copy["uri"]])
    return None


def _deleted_thread(thread: Thread, held: Sequence[ThreadRecord]) -> Outcome | None:
    for record in _archived_threads(thread, held):
        if record["state"] != "live":
            return Outcome(f"Kept, marked {record['state']}: “{record['subject']}”", [record["uri"]])
    return None


def _moved(thread: Thread, held: Sequence[ThreadRecord]) -> Outcome | None:
    for record in _archived_threads(thread, held):
        for move in record["moves"]:
            return Outcome(
                f"Still one thread, with both places in its name (evidence: {move['evidence']})", [record["uri"]]
            )
    return None


def _reset(thread: Thread, held: Sequence[ThreadRecord]) -> Outcome | None:
    holders = list(_archived_threads(thread, held))
    if len(holders) < 2:
        return None
    subjects = " and ".join(f"“{record['subject']}”" for record in holders)
    return Outcome(f"Two threads have number {thread.number}: {subjects}", [record["uri"] for record in holders])
