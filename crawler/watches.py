"""From watches to work: the boards to list and the threads to visit."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import orjson

from chancore import ChanURI, Place
from config import BoardTarget, Config, ConfigError, Target, Watch
from crawler.jobs import failover, unlisted
from crawler.jobs.context import Crawl, Site
from crawler.schedule.scope import Terms
from spiders import base
from storage.database import to_json
from storage.queue import catalogs, list_jobs, tracks
from storage.queue.tracks import Reach
from storage.read import lookup
from storage.write import boards, threads
from storage.write.boards import Board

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


def once(target: Target, watch: Watch) -> Watch:
    """As the daemon takes over a scrape: a board gets one pass, and a thread is followed until it ends."""
    return watch if isinstance(target, ChanURI) else replace(watch, every=math.inf)


def write_options(options: Mapping[str, object]) -> str:
    return orjson.dumps(options, default=lambda pattern: pattern.pattern).decode()


def read_options(text: str) -> dict[str, Any]:
    return {
        key: tuple(re.compile(each, re.IGNORECASE) for each in value) if isinstance(value, list) else value
        for key, value in orjson.loads(text).items()
    }


def check(config: Config, watches: Iterable[Watch]) -> None:
    for target in (target for watch in watches for target in watch.targets):
        origin = target.suppliers[0] if isinstance(target, ChanURI) else target.supplier
        if origin not in config.registry:
            raise ConfigError(f"{target}: no supplier is called {origin}; add [suppliers.{origin}] to the config")


def add(crawl: Crawl, watch: Watch, now: float) -> None:
    """Take a watch into the scope. One with a schedule then waits for `call`."""
    for target in watch.targets:
        if isinstance(target, ChanURI):
            if watch.continuous or crawl.scope.one_pass:
                _visit(crawl, target, watch, now)
            else:
                crawl.scope.scheduled.add(_whereabouts(crawl, target)[0])
            continue
        site = crawl.site(crawl.archive.config.registry[target.supplier])
        crawl.scope.suppliers.add(target.supplier)
        if target.board is None:
            _add_site(site, watch)
        else:
            _add_board(site, boards.ensure(crawl.archive, target.supplier, target.board), watch)


def _add_site(site: Site, watch: Watch) -> None:
    supplier = site.supplier
    names = [*supplier.boards, *(name for held in supplier.archives.values() for name in held)]
    if not names and not site.spider.boards_url():
        raise ConfigError(
            f"{supplier.id} lists no boards: name them, as in boards = [...] under [suppliers.{supplier.id}]"
        )
    site.scope.sites.setdefault(supplier.id, []).append(watch)
    for name in [*names, *catalogs.inhabited(site.archive, supplier.id)]:  # its list of boards may be down
        _add_board(site, boards.ensure(site.archive, supplier.id, name), watch)


def _add_board(site: Site, board: Board, watch: Watch) -> None:
    try:
        site.supplier.chain_for(board.name)
    except ValueError as error:
        raise ConfigError(str(error)) from error
    site.scope.watch(board, watch)


def prepare(crawl: Crawl, now: float) -> None:
    """Call once the watches are added: it acts on those that differ from last time."""
    for board_id in crawl.scope.boards:
        board = boards.get(crawl.archive, board_id)
        _prepare_board(crawl.sites[board.supplier], board, now)
    for supplier in crawl.scope.sites:
        list_boards_later(crawl.sites[supplier], now)
    crawl.archive.set_meta("watched", to_json(crawl.scope.continuous_boards()))


def _prepare_board(site: Site, board: Board, now: float) -> None:
    archive, watches = site.archive, site.scope.boards[board.id]
    each = {
        to_json(
            [
                *Terms.of(watch, False),
                watch.backfill,
                *([p.pattern for p in ps] for ps in (watch.include, watch.exclude)),
            ]
        )
        for watch in watches
    }
    changed = archive.meta(f"terms:{board.id}") != (terms := "\n".join(sorted(each)))
    if changed:
        archive.set_meta(f"terms:{board.id}", terms)
        tracks.reconsider(archive, board.id)
    if any(watch.backfill for watch in watches) and (changed or site.scope.thorough):
        unlisted.read_archive_later(site, board, 0, now)
    is_due = now - (archive.meta(f"boards:{board.supplier}") or 0) > BOARDS_KEEP
    if board.has_archive is None and site.spider.archive_url(board.name) and (is_due or changed):
        list_boards_later(site, now)


def list_boards_later(site: Site, now: float) -> None:
    if url := site.spider.boards_url():
        list_jobs.add(site.archive, site.supplier.id, "boards", url, 0)
        site.archive.set_meta(f"boards:{site.supplier.id}", now)


def learn_boards(site: Site, listed: Iterable[base.Board], now: float) -> None:
    archive, whole = site.archive, site.scope.sites.get(site.supplier.id, [])
    for name, title, has_archive in listed:
        if not (board := (boards.ensure if whole else boards.find)(archive, site.supplier.id, name)):
            continue
        boards.describe(archive, board.id, title, has_archive)
        if sum(site.scope.watch(board, watch) for watch in whole):
            _prepare_board(site, boards.get(archive, board.id), now)
            if site.scope.one_pass or site.supplier.id in site.scope.called:
                _call_boards(site.crawl, [board.id], {site.supplier.id}, site.scope.thorough, now)
    archive.set_meta("watched", to_json(site.scope.continuous_boards()))


def call(crawl: Crawl, watch: Watch, full: bool, now: float) -> None:
    """Make one pass over a watch due."""
    for target in watch.targets:
        if isinstance(target, ChanURI):
            _visit(crawl, target, watch, now)
        elif target.board is None:
            crawl.scope.called.add(target.supplier)
    board_ids = [id for id, watches in crawl.scope.boards.items() if watch in watches]
    suppliers = {target.supplier for target in watch.targets if isinstance(target, BoardTarget)}
    _call_boards(crawl, board_ids, suppliers, full, now)


def _call_boards(crawl: Crawl, board_ids: list[int], suppliers: set[str], full: bool, now: float) -> None:
    catalogs.ask_for(crawl.archive, board_ids, now)
    for site in crawl.sites.values():
        if suppliers & {site.supplier.id, *site.supplier.archives}:  # a thread's trail may lead to an archive
            call_tracks(site, Reach(site.supplier.id, to_json(board_ids), False), full, now)


def call_tracks(site: Site, reach: Reach, full: bool, now: float) -> None:
    tracks.call(site.archive, reach, full, site.supplier.min_thread_interval, now)


def _whereabouts(crawl: Crawl, uri: ChanURI) -> tuple[Place, threads.Thread | None]:
    """Where the thread stands now, as far as we know."""
    found = lookup.find_uri(crawl.archive, uri.with_post(None))
    thread = found and threads.get(crawl.archive, found.thread_id)
    if thread and uri.ts is not None and uri.ts > max(thread.last_seen or 0, thread.ts) and thread.state != "live":
        thread = None  # a later holder of the number is meant
    if thread and (thread.authority or (uri.ts is not None and uri.ts < thread.ts)):
        thread = None
    return (thread.here.place, thread) if thread else (uri.hops[-1], None)


def _visit(crawl: Crawl, uri: ChanURI, watch: Watch, now: float) -> None:
    registry, terms = crawl.archive.config.registry, Terms.of(watch, by_hand=True)
    place, thread = _whereabouts(crawl, uri)
    if thread and thread.state == "removed":
        return
    ts = (thread.here.ts if thread else None) or uri.ts
    crawl.scope.named.add(place)
    if not watch.continuous:
        crawl.scope.scheduled.add(place)
    readable = [registry[id] for id in uri.suppliers if id in registry and registry[id].readable]
    if not readable:
        failover.ask(crawl, registry[uri.suppliers[0]], place, terms, None, now, ts)
        return
    site = crawl.site(readable[-1])
    crawl.scope.suppliers.add(site.supplier.id)
    track = site.track(*place, terms, None)
    track.ts, track.failures = ts, 0
    if thread and not site.supplier.archives:
        track.thread_id = thread.id
    site.hurry(track, now)
