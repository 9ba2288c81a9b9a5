"""Asking third-party archives, in turn, for what the origin no longer has."""

from __future__ import annotations

from chancore import Place, Snapshot, Supplier
from crawler.jobs import losses
from crawler.jobs.context import Crawl, Site
from crawler.schedule import planner
from crawler.schedule.track_state import FailedOver, NeedsVisit
from storage.queue import CaptureOptions, Hosts, Track, host_of
from storage.rows import get_board
from storage.write import posts_of_thread


def try_next(site: Site, track: Track, now: float) -> None:
    """Pass a thread on from this supplier to the next third-party archive, if its options allow that."""
    if track.options.failover:
        place = Place(get_board(site.archive, track.board_id).name, track.number)
        ask(site.crawl, site.supplier, place, track.options, track.watch_board_id, now, track.ts, track.reply_count)


def ask(
    crawl: Crawl,
    after: Supplier,
    place: Place,
    options: CaptureOptions,
    watch_board_id: int | None,
    now: float,
    ts: int | None = None,
    reply_count: int | None = None,
) -> None:
    """Queue a thread at the third-party archive that follows `after`. If that one is failing, ask the next too."""
    holders = crawl.archive.config.registry.archives_for(after.chain_for(place.board)[0], place.board)
    for holder in holders[holders.index(after) + 1 :] if after in holders else holders:
        site = crawl.site(holder)
        track = site.follow(*place, options, watch_board_id)
        site.save(track, FailedOver(ts, reply_count), NeedsVisit(planner.LAST_POSTS, now))
        losses.clear(crawl.archive, holder, place)
        if watch_board_id is None:
            crawl.scope.named.add(place)
        if not track.failures and not Hosts(crawl.archive).get(host_of(holder.api_url), "pages").failures:
            return


def is_incomplete(crawl: Crawl, track: Track, snapshot: Snapshot) -> bool:
    """Whether another third-party archive might add to what this one gave."""
    held = [post for post in posts_of_thread(crawl.archive, track.thread_id or 0) if not post.sub_number]
    if len(held) <= (track.reply_count or 0) or not any(post.number == track.number for post in held):
        return True
    if track.options.media == "none":
        return False
    full = track.options.media == "full"
    offered = {file.key for post in snapshot.posts for file in post.files if (file.urls if full else file.thumb_urls)}
    lacking = (file for post in held for file in post.files if not (file.sha256 if full else file.thumb_sha256))
    return any(file.key and file.key not in offered and not (file.banned or file.removed) for file in lacking)
