"""Keeps a crawl in step with the watches that are stored in its archive."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from chancore import ChanURI
from config import BoardTarget, Config, ConfigError, Watch
from config.stored_watch import parse_stored
from crawler import unwatch, watches
from crawler.jobs.context import Crawl
from storage.database import Archive
from storage.losses import Cause, Ledger
from storage.queue import MediaJobs, Source, StoredWatch, StoredWatches, Tracks

log = logging.getLogger(__name__)


def has_any(archive: Archive) -> bool:
    """Whether a crawl with no target and no config would have something to follow."""
    lasting = any(row.source is not Source.RUN for row in StoredWatches(archive).all())
    return lasting or bool(Tracks(archive).named())


def with_stored(archive: Archive) -> Config:
    """The config with the lasting stored watches beside its own, so that a target keeps the options of either."""
    found: list[Watch] = []
    for row in StoredWatches(archive).all():
        if row.source is not Source.SCRAPE:
            with suppress(ConfigError):
                found += _read(row, archive.config)
    return replace(archive.config, watches=(*archive.config.watches, *found))


def _read(row: StoredWatch, config: Config) -> list[Watch]:
    target, options = parse_stored(row.target, row.options, config.registry)
    return watches.for_targets(config, [target], **options)


class StoredWatchFollower:
    """`overrides` are the flags of a crawl with no target, which apply to every board."""

    def __init__(self, crawl: Crawl, configured: Iterable[Watch], overrides: Mapping[str, Any]) -> None:
        self._crawl, self._configured, self._overrides = crawl, list(configured), overrides
        self._archive, self._store = crawl.archive, StoredWatches(crawl.archive)
        self._seen: list[StoredWatch] | None = None
        self._boards: list[tuple[StoredWatch, list[Watch]]] = []
        self.started: list[Watch] = []  # by the last change

    @property
    def board_watches(self) -> list[Watch]:
        return [watch for _, found in self._boards for watch in found]

    def refresh(self, now: float) -> None:
        """Act on the watches that were added, changed or dropped since the last call."""
        if self._store.active() == self._seen:
            return
        is_first, self._seen = self._seen is None, None  # should the transaction fail, the next call does it all
        with self._archive.transaction():
            rows = [(row, self._watches_of(row, now)) for row in self._store.active()]
            boards = [(row, found) for row, found in rows if not row.is_thread]
            if is_first or _described(boards) != _described(self._boards):
                self._replace_boards(boards, now)
            self._start(rows, now)
            seen = self._store.active()
        self._seen = seen

    def start_alerted(self, now: float) -> bool:
        """For a single pass: start on the threads that alerts have asked for. Return whether there are any."""
        with self._archive.transaction():
            rows = (row for row in self._store.active() if row.source is Source.ALERT)
            self._start([(row, self._watches_of(row, now)) for row in rows], now)
        return bool(self.started)

    def _start(self, rows: list[tuple[StoredWatch, list[Watch]]], now: float) -> None:
        self.started = []
        for row, found in rows:
            if row.pending and found:
                watches.start_stored(self._crawl, found, row.full, row.source is Source.COMMAND, now)
                if row.full:
                    MediaJobs(self._archive).retry_all(now - 1)
                self._store.mark_started(row, now)
                self.started += found
                log.info("%s %s, as asked", "scraping" if row.source is Source.SCRAPE else "following", row.target)

    def _replace_boards(self, boards: list[tuple[StoredWatch, list[Watch]]], now: float) -> None:
        crawl, kept = self._crawl, {row.target for row, _ in boards}
        for row, found in self._boards:
            if found and row.target not in kept and row.source is not Source.SCRAPE:
                # `watch drop` has done this, but more files may have been queued before we noticed.
                unwatch.release(self._archive, found[0].targets[0], now)
        crawl.scope.clear_boards()
        for watch in [*self._configured, *(watch for _, found in boards for watch in found)]:
            watches.add_boards(crawl, watch)
        for row, found in boards:
            if row.source is Source.SCRAPE:
                crawl.scope.sites_in_pass.update(target.supplier for target in _whole_sites(found))
        watches.prepare(crawl, now)
        self._boards = boards

    def _watches_of(self, row: StoredWatch, now: float) -> list[Watch]:
        """A watch that this config can't follow is reported and kept, and costs only itself."""
        once = row.source is Source.SCRAPE
        config = with_stored(self._archive) if once else self._archive.config
        try:
            watches.check_sites(self._archive, found := _read(row, config))
        except ConfigError as error:
            if row.error != str(error):
                self._store.set_error(row, str(error))
                Ledger(self._archive).report(Cause.PASS_DROPPED, row.target, f"watch {row.target}", now, str(error))
            return []
        if row.error or row.pending:
            self._store.set_error(row, None)
            Ledger(self._archive).clear(f"watch {row.target}")
        if once:
            return [replace(watch, every=math.inf) for watch in found]
        return found if row.is_thread or row.source is Source.RUN else [replace(w, **self._overrides) for w in found]

    def end_finished_passes(self) -> None:
        """Delete the watches of the boards that were handed over for one pass, once they have had it."""
        for row, found in self._boards:
            if row.source is Source.SCRAPE and found and self._is_pass_done(found):
                with self._archive.transaction():
                    for current in self._store.active():
                        if current.id == row.id and not current.pending:  # unless it was just handed over again
                            self._store.delete(current)

    def _is_pass_done(self, found: list[Watch]) -> bool:
        target = found[0].targets[0]
        assert not isinstance(target, ChanURI)
        board_ids = [id for id, watching in self._crawl.scope.boards.items() if found[0] in watching]
        return self._store.is_pass_done(target.supplier, board_ids)


def _described(boards: list[tuple[StoredWatch, list[Watch]]]) -> list[tuple[int, list[Watch]]]:
    return [(row.id, found) for row, found in boards]


def _whole_sites(found: list[Watch]) -> list[BoardTarget]:
    targets = (target for watch in found for target in watch.targets)
    return [target for target in targets if isinstance(target, BoardTarget) and target.board is None]
