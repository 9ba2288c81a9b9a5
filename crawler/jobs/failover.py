"""Asking third-party archives, in turn, for what the origin no longer has."""

from __future__ import annotations

from chancore import Place, Snapshot, Supplier
from crawler.jobs.context import Crawl
from crawler.schedule import planner
from crawler.schedule.scope import Terms
from storage.queue import hosts, tracks
from storage.queue.tracks import Tier, Track
from storage.write import boards, posts


def try_next(crawl: Crawl, after: Supplier, track: Track, now: float) -> None:
    """Pass a wanted thread on from the origin, or from one archive, to the next."""
    place = Place(boards.get(crawl.archive, track.board_id).name, track.number)
    ask(crawl, after, place, Terms.widest([track]), track.watch_board_id, now, track.ts, track.reply_count)


def ask(
    crawl: Crawl,
    after: Supplier,
    place: Place,
    terms: Terms,
    watch_board_id: int | None,
    now: float,
    ts: int | None = None,
    reply_count: int | None = None,
) -> None:
    """An archive that is paused keeps its request for later, and the one after it is asked as well."""
    holders = crawl.archive.config.registry.archives_for(after.chain_for(place.board)[0], place.board)
    for holder in holders[holders.index(after) + 1 :] if after in holders else holders:
        site = crawl.site(holder)
        track = site.track(*place, terms, watch_board_id)
        track.ts, track.reply_count = ts, reply_count
        site.owe(track, Tier.URGENT, planner.LAST_LOOK, now)
        tracks.save(crawl.archive, track)
        if watch_board_id is None:
            crawl.scope.named.add(place)
        if not track.failures and not hosts.get(crawl.archive, hosts.host_of(holder.api_url), "pages").failures:
            return


def falls_short(crawl: Crawl, track: Track, snapshot: Snapshot) -> bool:
    """Whether another archive might add to what this one gave."""
    held = [post for post in posts.of_thread(crawl.archive, track.thread_id or 0) if not post.sub_number]
    if len(held) <= (track.reply_count or 0) or not any(post.number == track.number for post in held):
        return True
    offered = {
        file.key
        for post in snapshot.posts
        for file in post.files
        if (file.urls if track.media == "full" else file.thumb_urls)
    }
    return track.media != "none" and any(
        file.key and file.key not in offered and not (file.banned or file.removed)
        for post in held
        for file in post.files
        if not (file.sha256 if track.media == "full" else file.thumb_sha256)
    )
