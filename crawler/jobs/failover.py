"""Asking third-party archives, in turn, for what the origin no longer has."""

from __future__ import annotations

from chancore import Place, Snapshot, Supplier
from crawler.http.rate_limit import REFUSALS, TOLERATED_FAILURES
from crawler.http.robots import Robots
from crawler.jobs import losses
from crawler.jobs.context import Crawl, Site
from crawler.schedule import planner
from crawler.schedule.track_state import Failed, FailedOver, NeedsVisit
from storage.losses import Cause, Ledger
from storage.queue import CaptureOptions, Host, Hosts, Track, Tracks, host_of
from storage.rows import find_board, get_board
from storage.write import posts_of_thread

CLOSED_FOR = 86400  # seconds after a refusal for which an archive is asked only as a last resort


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
    """Queue a thread at the open third-party archive that follows `after`. If that one is failing, ask the next too.

    Where no open one is left, that is reported, and the closed ones are asked in case they have opened.
    """
    origin = after.chain_for(place.board)[0]
    holders = crawl.archive.config.registry.archives_for(origin, place.board)
    closed = {holder: reason for holder in holders if (reason := why_closed(crawl.site(holder), place, now))}

    def queue(holder: Supplier) -> Track:
        site = crawl.site(holder)
        track = site.follow(*place, options, watch_board_id)
        site.save(track, FailedOver(ts, reply_count), NeedsVisit(planner.LAST_POSTS, now))
        if watch_board_id is None:
            crawl.scope.named.add(place)
        return track

    for holder in holders[holders.index(after) + 1 :] if after in holders else holders:
        if holder not in closed:
            losses.clear(crawl.archive, holder, place)
            if not queue(holder).failures and not _host(crawl, holder).failures:
                return
    for holder in closed:
        if not _track_at(crawl, holder, place):
            queue(holder)
    # A watch asks for fail-over by its own choice, so it is also told if there is no archive at all.
    if closed or (not holders and watch_board_id is not None):
        reasons = "; ".join(f"{holder.id}: {reason}" for holder, reason in closed.items())
        Ledger(crawl.archive).report(
            Cause.FAILOVER_FAILED,
            f"{origin}/{place.board}",
            _ledger_item(origin, place),
            now,
            reasons or "none that can be read holds this board",
        )


def why_closed(site: Site, place: Place, now: float) -> str | None:
    """How a third-party archive has refused us within the last day, if it has."""
    host, supplier = _host(site.crawl, site.supplier), site.supplier
    if host.error in REFUSALS and now - (host.error_at or 0) < CLOSED_FOR:
        return host.error
    if host.robots and not supplier.api_rules and now - (host.robots_at or 0) < CLOSED_FOR:
        allowed = Robots(site.archive, host, supplier).allows(site.spider.thread_url(*place))
        return None if allowed else "its robots.txt forbids it"
    return None


def pass_on_waiting(site: Site, now: float) -> None:
    """After a third-party archive has failed: if it is closed or down, no thread waits for its own turn there."""
    host = _host(site.crawl, site.supplier)
    if host.error in REFUSALS or host.failures >= TOLERATED_FAILURES:
        for track in site.tracks.untried(site.supplier.id):
            try_next(site, site.save(track, Failed(now, 0)), now)


def finish(site: Site, place: Place) -> None:
    """One third-party archive had the whole thread, so those that failed need not be asked again."""
    crawl, origin, ledger = site.crawl, site.supplier.chain_for(place.board)[0], Ledger(site.archive)
    ledger.clear(_ledger_item(origin, place))
    for holder in crawl.archive.config.registry.archives_for(origin, place.board):
        track = _track_at(crawl, holder, place)
        if track and track.failures and not track.listed and holder.id not in crawl.scope.suppliers:
            crawl.site(holder).discard(track)
            ledger.clear_request(f"{holder.id}/{place.board}/{place.number}")


def _host(crawl: Crawl, supplier: Supplier) -> Host:
    return Hosts(crawl.archive).get(host_of(supplier.api_url), "pages")


def _track_at(crawl: Crawl, supplier: Supplier, place: Place) -> Track | None:
    board = find_board(crawl.archive, supplier.id, place.board)
    return Tracks(crawl.archive).find(board.id, place.number) if board else None


def _ledger_item(origin: str, place: Place) -> str:
    return f"fail-over of {origin}/{place.board}/{place.number}"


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
