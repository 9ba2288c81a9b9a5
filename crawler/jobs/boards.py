"""Making work due on watched boards: when they are discovered, when their watches change, and for a pass."""

from __future__ import annotations

from collections.abc import Iterable

import orjson

from chancore.suppliers import is_board_name
from config import Watch
from crawler.jobs import unlisted
from crawler.jobs.context import Crawl, Site
from crawler.schedule.scope import capture_options
from crawler.schedule.track_state import PassStarted, WatchesChanged
from spiders import base
from storage.losses import Cause, Ledger
from storage.queue import Catalogs, ListKind, TrackFilter
from storage.rows import Board, find_board, get_board
from storage.write import describe_board, ensure_board

BOARD_LIST_LIFETIME = 86400  # seconds until a site's list of boards is read again


def prepare_board(site: Site, board: Board, now: float) -> None:
    """Have the board read afresh if its watches differ from the last run's, and queue the lists that it needs."""
    state, watches = site.archive.state, site.scope.boards[board.id]
    fingerprint = "\n".join(sorted({_fingerprint(watch) for watch in watches}))
    if changed := state.board_options(board.id).get() != fingerprint:
        state.board_options(board.id).set(fingerprint)
        Catalogs(site.archive).forget_validator(board.id)
        for track in site.tracks.listed(board.id):
            site.save(track, WatchesChanged())
    if any(watch.backfill for watch in watches) and (changed or site.scope.thorough):
        unlisted.queue_board_archive(site, board, 0, now)
    is_due = now - (state.boards_listed_at(board.supplier).get() or 0) > BOARD_LIST_LIFETIME
    if board.has_archive is None and site.spider.archive_url(board.name) and (is_due or changed):
        list_boards_later(site, now)


def _fingerprint(watch: Watch) -> str:
    """Text that changes with whatever decides what a watch captures. Archives store it, so its form must stay."""
    filters = ([pattern.pattern for pattern in patterns] for patterns in (watch.include, watch.exclude))
    media, failover, labels, [rule] = capture_options(watch)
    return orjson.dumps([media, failover, labels, watch.backfill, *filters, *(rule if any(rule) else ())]).decode()


def list_boards_later(site: Site, now: float) -> None:
    if url := site.spider.boards_url():
        site.queue_list(ListKind.BOARDS, url, 0)
        site.archive.state.boards_listed_at(site.supplier.id).set(now)


def read_board_list(site: Site, listed: Iterable[base.Board], now: float) -> None:
    """Store what a site says of its boards. If the whole site is watched, start on those that are new."""
    archive, site_watches = site.archive, site.scope.sites.get(site.supplier.id, [])
    for name, title, has_archive in listed:
        if not is_board_name(name):
            if site_watches:
                Ledger(archive).report(
                    Cause.BOARD_NAME_UNUSABLE, site.supplier.id, f"{site.supplier.id}/{name!r:.60}", now
                )
            continue
        if not (board := (ensure_board if site_watches else find_board)(archive, site.supplier.id, name)):
            continue
        describe_board(archive, board.id, title, has_archive)
        if sum(site.scope.add_board(board.supplier, board.id, watch) for watch in site_watches):
            prepare_board(site, get_board(archive, board.id), now)
            if site.scope.one_pass or site.supplier.id in site.scope.sites_in_pass:
                start_board_pass(site.crawl, [board.id], {site.supplier.id}, site.scope.thorough, now)
    archive.state.watched_boards.set(site.scope.continuous_boards())


def start_board_pass(crawl: Crawl, board_ids: list[int], suppliers: set[str], full: bool, now: float) -> None:
    Catalogs(crawl.archive).request(board_ids, now)
    for site in crawl.sites.values():
        if suppliers & {site.supplier.id, *site.supplier.archives}:  # its threads may have failed over
            start_track_pass(site, TrackFilter(site.supplier.id, board_ids), full, now)


def start_track_pass(site: Site, among: TrackFilter, full: bool, now: float) -> None:
    for track in site.tracks.for_pass(among, full, now):
        site.save(track, PassStarted(full))
