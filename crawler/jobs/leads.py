"""Going where the site says that a thread went: by a notice, a redirect or a public log."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

from chancore import Place, Snapshot
from crawler.ingest import move_evidence, moved_replies, moves
from crawler.ingest.diff import Likeness
from crawler.ingest.match import VANISHED
from crawler.jobs.context import Site
from crawler.schedule.scope import Terms
from spiders.base import Entry, LoggedMove
from storage.queue import list_jobs, tracks
from storage.write import boards, posts, threads
from storage.write.threads import Lead, Thread

LONGEST_CHAIN = 8


def open_lead(thread: Thread | None) -> Lead | None:
    """Anyone can type a notice, so one counts only once the thread has stopped."""
    if not thread or not thread.lead or thread.lead.refuted or thread.state in ("merged", "removed"):
        return None
    return thread.lead if thread.locked or thread.state != "live" else None


def _terms(site: Site, thread: Thread) -> tuple[Terms, int | None]:
    if track := site.track_of(thread):
        return Terms.widest([track]), track.watch_board_id
    subject = posts.subject_and_text(site.archive, thread.opener_id)
    for hop in reversed(thread.hops):
        if terms := site.scope.terms(hop.board_id, *subject):
            return terms, hop.board_id
    return Terms("full", True, []), None


def _probe(site: Site, thread: Thread, place: Place, now: float, on: tuple[Terms, int | None] | None = None) -> None:
    track = site.track(*place, *(on or _terms(site, thread)))
    if track.expects != thread.id:
        track.expects = thread.id
        if track.watch_board_id is None:
            site.scope.named.add(place)
        site.hurry(track, now)


def follow(site: Site, thread: Thread, now: float) -> None:
    if not (lead := open_lead(thread)):
        return
    if lead.number is None:
        board = boards.ensure(site.archive, site.supplier.id, lead.board)
        url = site.spider.catalog_url(lead.board)
        list_jobs.add(site.archive, site.supplier.id, "scout", url, now, board.id, thread.id)
    elif Place(lead.board, lead.number) in (hop.place for hop in thread.hops):
        refute(site, thread)
    else:
        _probe(site, thread, Place(lead.board, lead.number), now)


def refute(site: Site, thread: Thread) -> None:
    """A wrong guess leaves the lead open for the next."""
    if lead := thread.lead:
        was_guess = lead.guessed is not None and lead.number is not None
        threads.set_lead(
            site.archive, thread.id, replace(lead, number=None) if was_guess else replace(lead, refuted=True)
        )


def is_sought(site: Site, source: Thread, snapshot: Snapshot) -> bool:
    """Whether a probe found the thread, or any of its posts; if not, it is a stranger that nobody asked for."""
    held = posts.of_thread(site.archive, source.id)
    mine = {(post.time, post.digest) for post in held} | {post.stable_id for post in held if post.stable_id}
    if any((post.time, posts.digest(post)) in mine or post.stable_id in mine for post in snapshot.posts):
        return True
    opener = next((Likeness.of(post) for post in held if post.id == source.opener_id), None)
    return bool(
        source.lead and snapshot.opener and move_evidence.confirms(source.lead, opener, Likeness.of(snapshot.opener))
    )


def redirected(site: Site, thread: Thread, place: Place) -> None:
    threads.set_lead(site.archive, thread.id, Lead("redirect", *place))


def forward(site: Site, track: tracks.Track, place: Place, now: float) -> None:
    """A thread that was named by hand had moved before we ever saw it."""
    if place not in site.scope.named:
        site.scope.named.add(place)
        site.hurry(site.track(*place, Terms.widest([track]), None), now)


def passed_on(site: Site, source: Thread, probe: tracks.Track, place: Place, now: float) -> None:
    """The place that a lead named redirects in its turn."""
    lead = source.lead
    if not lead or lead.number is None or len(lead.via) >= LONGEST_CHAIN or place in lead.via:
        refute(site, source)
        return
    onward = replace(lead, board=place.board, number=place.number, via=(*lead.via, (lead.board, lead.number)))
    threads.set_lead(site.archive, source.id, onward)
    _probe(site, source, place, now, (Terms.widest([probe]), probe.watch_board_id))


def found_nothing(site: Site, source: Thread, now: float) -> Thread | None:
    """The destination is 404 already. Only staff's notice in a closed thread is enough to say that it was there."""
    lead, archive = source.lead, site.archive
    closed = source.locked or source.state == "archived"
    if not (lead and lead.number and lead.evidence == "notice" and lead.by_staff and closed):
        refute(site, source)
        return None
    moves.leave_notice(archive, source, posts.of_thread(archive, source.id), now)
    board = boards.ensure(archive, site.supplier.id, lead.board)
    threads.set_state(archive, source.id, "gone", now)
    thread = threads.add_hop(archive, source.id, board.id, lead.number, None, "notice", now)
    if site.spider.traits.moves_replies:
        moved_replies.find_survivors(archive, thread, now)
    return thread


def consult_log(site: Site, thread: Thread, now: float) -> None:
    if not open_lead(thread) and (url := site.spider.log_url(thread.here.board)):
        list_jobs.add(site.archive, site.supplier.id, "log", url, now, thread.here.board_id)


def read_log(site: Site, board_id: int, entries: Iterable[LoggedMove], now: float) -> None:
    for entry in entries:
        for post in posts.last_seen_at(site.archive, board_id, entry.number):
            thread = threads.load(site.archive, post.thread_id)
            if post.id != thread.opener_id:
                if post.fate == "deleted" and entry.thread:
                    _probe(site, thread, Place(entry.board, entry.thread), now)
            elif thread.state in VANISHED and not (thread.lead and thread.lead.evidence == "log"):
                threads.set_lead(site.archive, thread.id, Lead("log", entry.board, entry.thread))
                follow(site, threads.load(site.archive, thread.id), now)


def scout(site: Site, thread: Thread, entries: Iterable[Entry], now: float) -> None:
    """A lead named only a board: try the threads in its catalog that open with the same words, newest first."""
    if not (lead := open_lead(thread)) or lead.number is not None:
        return
    held = posts.get(site.archive, thread.opener_id)
    sought = {posts.gist(*posts.subject_and_text(site.archive, thread.opener_id)), held and held.digest}
    untried = (entry for entry in entries if entry.number < (lead.guessed or math.inf))
    for entry in sorted(untried, key=lambda entry: entry.number, reverse=True):
        opener = snapshot.opener if (snapshot := entry.snapshot()) else None
        if (posts.digest(opener) if opener else posts.gist(entry.subject, entry.text)) in sought:
            threads.set_lead(site.archive, thread.id, replace(lead, number=entry.number, guessed=entry.number))
            _probe(site, thread, Place(lead.board, entry.number), now)
            return
    refute(site, thread)
