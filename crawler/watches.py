"""Adding watches to a crawl, and starting passes over them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from chancore import ChanURI, Place
from config import BoardTarget, Config, ConfigError, Target, Watch
from crawler.jobs import failover
from crawler.jobs.boards import (
    list_boards_later,
    prepare_board,
    start_board_pass,
)
from crawler.jobs.context import Crawl, Site
from crawler.schedule.scope import capture_options
from crawler.schedule.track_state import Named
from storage.queue import Catalogs
from storage.read import find_uri
from storage.rows import Board, Thread, find_board, get_board, get_thread
from storage.write import ensure_board


def for_targets(config: Config, targets: Iterable[Target], **options: Any) -> list[Watch]:
    """The watches for targets on the command line: the config's, without their schedules, and with `options` on top."""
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
    """The watch for a scrape that the daemon takes over: a board gets one pass, and a thread is followed to its end."""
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
            _check_owner(site, target.board)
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


def _check_owner(site: Site, board: str) -> None:
    """Refuse a board that may be a third-party archive's own, whose numbers would collide with the origin's."""
    try:
        origin = site.supplier.chain_for(board)[0]
        if not find_board(site.archive, origin, board):
            site.archive.config.registry.check_owner(site.supplier, board)
    except ValueError as error:
        raise ConfigError(str(error)) from error


def prepare(crawl: Crawl, now: float) -> None:
    """Call this once the watches are added. It acts on those that differ from the last run's."""
    for board_id in crawl.scope.boards:
        board = get_board(crawl.archive, board_id)
        prepare_board(crawl.sites[board.supplier], board, now)
    for supplier in crawl.scope.sites:
        list_boards_later(crawl.sites[supplier], now)
    crawl.archive.state.watched_boards.set(crawl.scope.continuous_boards())


def start_pass(crawl: Crawl, watch: Watch, full: bool, now: float) -> None:
    """Make one pass over a watch due."""
    for target in watch.targets:
        if isinstance(target, ChanURI):
            _follow_named(crawl, target, watch, now)
        elif target.board is None:
            crawl.scope.sites_in_pass.add(target.supplier)
    board_ids = [id for id, watches in crawl.scope.boards.items() if watch in watches]
    suppliers = {target.supplier for target in watch.targets if isinstance(target, BoardTarget)}
    start_board_pass(crawl, board_ids, suppliers, full, now)


def _locate(crawl: Crawl, uri: ChanURI) -> tuple[Place, Thread | None]:
    """Where the thread stands now, as far as we know."""
    found = find_uri(crawl.archive, uri.with_post(None))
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
    _check_owner(site, place.board)
    crawl.scope.suppliers.add(site.supplier.id)
    thread_id = thread.id if thread and site.is_origin else None
    site.schedule_now(site.follow(*place, options, None), now, Named(ts, thread_id))
