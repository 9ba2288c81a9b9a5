"""Adding watches to a crawl, and starting passes over them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from chancore import ChanURI, Supplier
from config import BoardTarget, Config, ConfigError, Target, Watch
from crawler.jobs import failover
from crawler.jobs.boards import (
    list_boards_later,
    prepare_board,
    start_board_pass,
)
from crawler.jobs.context import Crawl, Site
from crawler.jobs.missing_engines import engine_problem
from crawler.schedule.scope import capture_options
from crawler.schedule.track_state import Named, Wanted, widest
from spiders.registry import spider_for
from storage.database import Archive
from storage.queue import CaptureOptions, Catalogs, DroppedThreads, locate
from storage.rows import Board, find_board, get_board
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


def check(config: Config, watches: Iterable[Watch]) -> None:
    for target in (target for watch in watches for target in watch.targets):
        origin = target.suppliers[0] if isinstance(target, ChanURI) else target.supplier
        if origin not in config.registry:
            raise ConfigError(f"{target}: no supplier is called {origin}; add [suppliers.{origin}] to the config")


def check_sites(archive: Archive, watches: Iterable[Watch]) -> None:
    """Raise, without changing anything, the ConfigError that taking these watches into a crawl would."""
    registry = archive.config.registry
    check(archive.config, watches := list(watches))
    for target in (target for watch in watches for target in watch.targets):
        if problem := engine_problem(registry, target):
            raise ConfigError(f"{target} cannot be fetched: {problem}")
        if isinstance(target, ChanURI):
            if supplier := _last_readable(archive, target):
                _check_owner(archive, supplier, locate(archive, target)[0].board)
        elif target.board is None:
            _listed_boards(registry[target.supplier])
        else:
            _check_owner(archive, registry[target.supplier], target.board)


def add(crawl: Crawl, watch: Watch, now: float) -> None:
    """Take a watch into the scope. One with a schedule then waits for `start_pass`."""
    for target in watch.targets:
        if isinstance(target, ChanURI):
            if watch.continuous or crawl.scope.one_pass:
                _follow_named(crawl, target, watch, now)
            else:
                crawl.scope.scheduled.add(locate(crawl.archive, target)[0])
    add_boards(crawl, watch)


def add_boards(crawl: Crawl, watch: Watch) -> None:
    """The part of `add` that causes no request, and so can be repeated."""
    for target in watch.targets:
        if isinstance(target, BoardTarget) and not engine_problem(crawl.archive.config.registry, target):
            site = crawl.site(crawl.archive.config.registry[target.supplier])
            crawl.scope.suppliers.add(target.supplier)
            if target.board is None:
                _add_site(site, watch)
            else:
                _check_owner(crawl.archive, site.supplier, target.board)
                _add_board(site, ensure_board(crawl.archive, target.supplier, target.board), watch)


def _listed_boards(supplier: Supplier) -> list[str]:
    names = [*supplier.boards, *(name for held in supplier.archives.values() for name in held)]
    if not names and not spider_for(supplier).boards_url():
        raise ConfigError(
            f"{supplier.id} lists no boards: name them, as in boards = [...] under [suppliers.{supplier.id}]"
        )
    return names


def _add_site(site: Site, watch: Watch) -> None:
    supplier, names = site.supplier, _listed_boards(site.supplier)
    site.scope.sites.setdefault(supplier.id, []).append(watch)
    for name in [*names, *Catalogs(site.archive).boards_with_threads(supplier.id)]:  # its list of boards may be down
        _add_board(site, ensure_board(site.archive, supplier.id, name), watch)


def _add_board(site: Site, board: Board, watch: Watch) -> None:
    try:
        site.supplier.chain_for(board.name)
    except ValueError as error:
        raise ConfigError(str(error)) from error
    site.scope.add_board(board.supplier, board.id, watch)


def _check_owner(archive: Archive, supplier: Supplier, board: str) -> None:
    """Refuse a board that may be a third-party archive's own, whose numbers would collide with the origin's."""
    try:
        origin = supplier.chain_for(board)[0]
        if not find_board(archive, origin, board):
            archive.config.registry.check_owner(supplier, board)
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


def start_stored(crawl: Crawl, found: list[Watch], full: bool, replace_options: bool, now: float) -> None:
    """Start on the one target of these watches. With `replace_options`, a thread gives up those that it had."""
    options = widest(capture_options(watch, named=True) for watch in found)
    for watch in found:
        if isinstance(target := watch.targets[0], ChanURI):
            _follow_named(crawl, target, watch, now, options if replace_options else None)
        else:
            start_pass(crawl, watch, full, now)


def _last_readable(archive: Archive, uri: ChanURI) -> Supplier | None:
    known = (archive.config.registry.get(id) for id in reversed(uri.suppliers))
    return next((supplier for supplier in known if supplier and supplier.readable), None)


def _follow_named(crawl: Crawl, uri: ChanURI, watch: Watch, now: float, exactly: CaptureOptions | None = None) -> None:
    registry, options = crawl.archive.config.registry, capture_options(watch, named=True)
    place, thread = locate(crawl.archive, uri)
    if (thread and thread.state == "removed") or engine_problem(registry, uri):
        return
    ts = (thread.here.ts if thread else None) or uri.ts
    crawl.scope.named.add(place)
    if not watch.continuous:
        crawl.scope.scheduled.add(place)
    if not (supplier := _last_readable(crawl.archive, uri)):
        failover.ask(crawl, registry[uri.suppliers[0]], place, options, None, now, ts)
        return
    site = crawl.site(supplier)
    _check_owner(crawl.archive, supplier, place.board)
    crawl.scope.suppliers.add(site.supplier.id)
    thread_id = thread.id if thread and site.is_origin else None
    track = site.follow(*place, options, None)
    DroppedThreads(crawl.archive).remove(track.board_id, track.number)
    site.schedule_now(site.apply(track, Wanted(exactly)) if exactly else track, now, Named(ts, thread_id))
