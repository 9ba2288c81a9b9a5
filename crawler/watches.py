"""From watches to work: the boards to list and the threads to visit."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import orjson

from chancore import ChanURI, Place
from config import BoardTarget, Config, ConfigError, Target, Watch
from crawler.jobs import failover, unlisted
from crawler.jobs.context import Crawl, Site
from crawler.schedule.scope import capture_options
from crawler.schedule.track_state import Named, PassStarted, WatchesChanged
from spiders import base
from storage.queue import Catalogs, ListKind, TrackFilter
from storage.read import lookup
from storage.rows import Board, Thread, find_board, get_board, get_thread
from storage.write import describe_board, ensure_board

BOARDS_KEEP = 86400  # seconds until a site's list of boards is read again


def for_targets(config: Config, targets: Iterable[Target], **options: Any) -> list[Watch]:
    """Watches for targets named on the command line: as the config has them, but now, and with `options` on top."""
    found = []
    for target in targets:
        covering = [target, replace(target, board=None)] if isinstance(target, BoardTarget) else [target]
        configured = [watch for watch in config.watches if any(each in watch.targets for each in covering)]
        for watch in configured or [Watch(())]:
            found.append(replace(watch, targets=(target,), every=None, cron=None, **options))
    return found


def configured(config: Config, **options: Any) -> list[Watch]:
    return [replace(watch, **options) for watch in config.watches]


def for_handover(target: Target, watch: Watch) -> Watch:
    """As the daemon takes over a scrape: a board gets one pass, and a thread is followed until it ends."""
    return watch if isinstance(target, ChanURI) else replace(watch, every=math.inf)


def check(config: Config, watches: Iterable[Watch]) -> None:
    for target in (target for watch in watches for target in watch.targets):
        origin = target.suppliers[0] if isinstance(target, ChanURI) else target.supplier
        if origin not in config.registry:
            raise ConfigError(f"{target}: no supplier is called {origin}; add [suppliers.{origin}] to the config")


def add(crawl: Crawl, watch: Watch, now: float) -> None:
    """Take a watch into the scope. One with a schedule then waits for `start_pass`."""
    for target in watch.targets:
        if isinstance(target, ChanURI):
            if watch.continuous or crawl.scope.one_pass:
                _follow_named(crawl, target, watch, now)
            else:
                crawl.scope.scheduled.add(_locate(crawl, target)[0])
            continue
        site = crawl.site(crawl.archive.config.registry[target.supplier])
        crawl.scope.suppliers.add(target.supplier)
        if target.board is None:
            _add_site(site, watch)
        else:
            _add_board(site, ensure_board(crawl.archive, target.supplier, target.board), watch)


def _add_site(site: Site, watch: Watch) -> None:
    supplier = site.supplier
    names = [*supplier.boards, *(name for held in supplier.archives.values() for name in held)]
    if not names and not site.spider.boards_url():
        raise ConfigError(
            f"{supplier.id} lists no boards: name them, as in boards = [...] under [suppliers.{supplier.id}]"
        )
    site.scope.sites.setdefault(supplier.id, []).append(watch)
    for name in [*names, *Catalogs(site.archive).boards_with_threads(supplier.id)]:  # its list of boards may be down
        _add_board(site, ensure_board(site.archive, supplier.id, name), watch)


def _add_board(site: Site, board: Board, watch: Watch) -> None:
    try:
        site.supplier.chain_for(board.name)
    except ValueError as error:
        raise ConfigError(str(error)) from error
    site.scope.add_board(board.supplier, board.id, watch)


def prepare(crawl: Crawl, now: float) -> None:
    """Call once the watches are added: it acts on those that differ from last time."""
    for board_id in crawl.scope.boards:
        board = get_board(crawl.archive, board_id)
        _prepare_board(crawl.sites[board.supplier], board, now)
    for supplier in crawl.scope.sites:
        list_boards_later(crawl.sites[supplier], now)
    crawl.archive.state.watched_boards.set(crawl.scope.continuous_boards())


def _prepare_board(site: Site, board: Board, now: float) -> None:
    state, watches = site.archive.state, site.scope.boards[board.id]
    fingerprint = "\n".join(sorted({_fingerprint(watch) for watch in watches}))
    if changed := state.board_options(board.id).get() != fingerprint:
        state.board_options(board.id).set(fingerprint)
        Catalogs(site.archive).forget_validator(board.id)
        for track in site.tracks.listed(board.id):
            site.save(track, WatchesChanged())
    if any(watch.backfill for watch in watches) and (changed or site.scope.thorough):
        unlisted.queue_board_archive(site, board, 0, now)
    is_due = now - (state.boards_listed_at(board.supplier).get() or 0) > BOARDS_KEEP
    if board.has_archive is None and site.spider.archive_url(board.name) and (is_due or changed):
        list_boards_later(site, now)


def _fingerprint(watch: Watch) -> str:
    """Text that changes with whatever decides what a watch captures. Archives store it, so its form must stay."""
    filters = ([pattern.pattern for pattern in patterns] for patterns in (watch.include, watch.exclude))
    return orjson.dumps([*capture_options(watch), watch.backfill, *filters]).decode()


def list_boards_later(site: Site, now: float) -> None:
    if url := site.spider.boards_url():
        site.queue_list(ListKind.BOARDS, url, 0)
        site.archive.state.boards_listed_at(site.supplier.id).set(now)


def learn_boards(site: Site, listed: Iterable[base.Board], now: float) -> None:
    archive, whole = site.archive, site.scope.sites.get(site.supplier.id, [])
    for name, title, has_archive in listed:
        if not (board := (ensure_board if whole else find_board)(archive, site.supplier.id, name)):
            continue
        describe_board(archive, board.id, title, has_archive)
        if sum(site.scope.add_board(board.supplier, board.id, watch) for watch in whole):
            _prepare_board(site, get_board(archive, board.id), now)
            if site.scope.one_pass or site.supplier.id in site.scope.sites_in_pass:
                _start_board_pass(site.crawl, [board.id], {site.supplier.id}, site.scope.thorough, now)
    archive.state.watched_boards.set(site.scope.continuous_boards())


def start_pass(crawl: Crawl, watch: Watch, full: bool, now: float) -> None:
    """Make one pass over a watch due."""
    for target in watch.targets:
        if isinstance(target, ChanURI):
            _follow_named(crawl, target, watch, now)
        elif target.board is None:
            crawl.scope.sites_in_pass.add(target.supplier)
    board_ids = [id for id, watches in crawl.scope.boards.items() if watch in watches]
    suppliers = {target.supplier for target in watch.targets if isinstance(target, BoardTarget)}
    _start_board_pass(crawl, board_ids, suppliers, full, now)


def _start_board_pass(crawl: Crawl, board_ids: list[int], suppliers: set[str], full: bool, now: float) -> None:
    Catalogs(crawl.archive).request(board_ids, now)
    for site in crawl.sites.values():
        if suppliers & {site.supplier.id, *site.supplier.archives}:  # its threads may have failed over
            start_track_pass(site, TrackFilter(site.supplier.id, board_ids), full, now)


def start_track_pass(site: Site, among: TrackFilter, full: bool, now: float) -> None:
    for track in site.tracks.for_pass(among, full, now):
        site.save(track, PassStarted(full))


def _locate(crawl: Crawl, uri: ChanURI) -> tuple[Place, Thread | None]:
    """Where the thread stands now, as far as we know."""
    found = lookup.find_uri(crawl.archive, uri.with_post(None))
    thread = found and get_thread(crawl.archive, found.thread_id)
    if thread and uri.ts is not None and uri.ts > max(thread.last_seen or 0, thread.ts) and thread.state != "live":
        thread = None  # a later holder of the number is meant
    if thread and (thread.authority or (uri.ts is not None and uri.ts < thread.ts)):
        thread = None
    return (thread.here.place, thread) if thread else (uri.hops[-1], None)


def _follow_named(crawl: Crawl, uri: ChanURI, watch: Watch, now: float) -> None:
    registry, options = crawl.archive.config.registry, capture_options(watch, named=True)
    place, thread = _locate(crawl, uri)
    if thread and thread.state == "removed":
        return
    ts = (thread.here.ts if thread else None) or uri.ts
    crawl.scope.named.add(place)
    if not watch.continuous:
        crawl.scope.scheduled.add(place)
    readable = [registry[id] for id in uri.suppliers if id in registry and registry[id].readable]
    if not readable:
        failover.ask(crawl, registry[uri.suppliers[0]], place, options, None, now, ts)
        return
    site = crawl.site(readable[-1])
    crawl.scope.suppliers.add(site.supplier.id)
    thread_id = thread.id if thread and site.is_origin else None
    site.schedule_now(site.follow(*place, options, None), now, Named(ts, thread_id))


# Old forms, until their callers have moved.
call, call_tracks, once = start_pass, start_track_pass, for_handover


def write_options(options: Any) -> Any:
    return options


read_options = write_options
