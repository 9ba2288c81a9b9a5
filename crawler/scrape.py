"""A single pass: `chanvault scrape`."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from chancore import ChanURI, ThreadRecord
from config import Config, ConfigError, Mirror, Target, Watch
from crawler import stored_watches, watches
from crawler.driver import CLOCK_JUMP, Driver, in_thread
from crawler.http.client import Network
from crawler.http.session import Session
from crawler.items import Items
from crawler.jobs.missing_engines import engine_problem
from crawler.lanes import Lanes
from crawler.schedule.scope import Scope
from crawler.tasks import Task
from storage import lock
from storage.database import DATABASE, Archive
from storage.losses import FAILED_REQUESTS, Cause, Ledger
from storage.maintenance import shift_plan
from storage.queue import Source, StoredWatches
from storage.read import find_uri
from storage.search import update_cluster
from storage.takedowns import scrub

log = logging.getLogger(__name__)

Progress = Callable[[Counter[str], int], None]  # what has been done, and how many requests are known to be left
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
STOP_DEADLINE = 2.5  # seconds
KILL_DEADLINE = 5  # seconds; SIGALRM ends the process even if a long call keeps every other thread from running
ITEM_INTERVAL = 0.1  # seconds between looks for threads to hand to Scrapy
MAX_PROBLEMS = 20  # lines

stop_signalled = threading.Event()  # once it is set, the process has only seconds left


def wanted(config: Config, targets: Sequence[Target], **options: object) -> list[Watch]:
    """The watches of a crawl: its targets, or else the config's."""
    found = watches.for_targets(config, targets, **options) if targets else watches.configured(config, **options)
    watches.check(config, found)
    if problem := _why_none_can_be_fetched(config, targets):
        raise ConfigError(problem)
    return found


def _why_none_can_be_fetched(config: Config, targets: Sequence[Target]) -> str | None:
    """A missing engine costs only its own sites, so it refuses a crawl only if that has no other target."""
    problems = [engine_problem(config.registry, target) for target in targets]
    return f"{targets[0]} cannot be fetched: {problems[0]}" if problems and all(problems) else None


def check_not_idle(config: Config) -> None:
    """Refuse a crawl with no target, unless the config or the archive gives it something to do."""
    problem = _why_none_can_be_fetched(config, [target for watch in config.watches for target in watch.targets])
    if (config.watches and not problem) or config.mirrors or config.exports:
        return
    if (config.path / DATABASE).is_file():
        with Archive.read(config) as archive:
            if stored_watches.has_any(archive):
                return
    hint = "name a target, such as 4chan/po, or add one with `chanvault watch add`"
    raise ConfigError(problem or f"nothing to archive: {hint}")


def start_pass(
    archive: Archive, targets: Sequence[Target], full: bool, now: float, **options: object
) -> tuple[Lanes, list[Watch]]:
    """Make a single pass due. Returns its lanes, and the watches that it is to report on."""
    found = wanted(stored_watches.with_stored(archive) if targets else archive.config, targets, **options)
    lanes = Lanes(archive, Scope(one_pass=True, thorough=full, all_named=not targets), found, now, **options)
    return lanes, [*found, *lanes.stored.started]


@contextmanager
def crawling(config: Config, description: str) -> Iterator[Archive]:
    Archive.upgrade_if_old(config)
    with lock.crawling(config.path, description), Archive.write(config) as archive:
        if (ahead := (archive.state.heartbeat.get() or 0) - time.time()) > CLOCK_JUMP:
            shift_plan(archive, -ahead)  # the clock was set back while nobody ran
        archive.state.heartbeat.set(time.time())
        StoredWatches(archive).delete_all(Source.RUN)
        yield archive


def _enforce_stop_deadline(status: int) -> None:
    """Exit soon after a stop signal, which is safe since every write is atomic.

    This needs a thread, because no signal handler runs while SQLite waits for a lock.
    """
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up)

    def watch() -> None:
        while os.read(signals, 1)[0] not in STOP_SIGNALS:
            pass
        time.sleep(STOP_DEADLINE)
        os._exit(status)

    threading.Thread(target=watch, daemon=True).start()


async def until_signalled(work: Awaitable[None], status: int) -> bool:
    """Run the work until it ends or a stop signal comes. Returns whether it ended by itself."""
    task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()

    def stop(*_: object) -> None:
        signal.alarm(KILL_DEADLINE)
        stop_signalled.set()
        loop.call_soon_threadsafe(task.cancel)

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    _enforce_stop_deadline(status)
    await asyncio.wait([task])
    if not task.cancelled():  # whatever the process does next, these signals must still end it
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: sys.exit(status))
    if not task.cancelled():
        task.result()
    return not task.cancelled()


async def pull(config: Config, mirror: Mirror) -> list[str]:
    """Pull a mirror once. Returns what went wrong."""
    from crawler.mirrors.pull import pull as pull_mirror  # slow to import, and most archives follow no mirror

    stop = threading.Event()
    try:
        result = await in_thread(partial(pull_mirror, config, mirror, stop))
    finally:
        stop.set()
    if result.threads:
        log.info("%s: threads mirrored: %d", mirror.url, result.threads)
    return list(result.errors)


def scrape(
    config: Config,
    targets: Sequence[Target],
    full: bool = False,
    progress: Progress | None = None,
    session: Session | None = None,
    tasks: Sequence[Task] = (),
    **options: object,
) -> int:
    """One pass over the targets, or the config's watches and mirrors. Returns the exit status. Once per process.

    `session` is that of `scrapy crawl`, whose spider is then handed the threads. `tasks` run after the last request.
    """
    wanted(config, targets, **options)  # a bad target must not create an archive
    if not targets:
        check_not_idle(config)
    try:
        with crawling(config, "chanvault scrape") as archive:
            lanes, found = start_pass(archive, targets, full, time.time(), **options)
            items = Items(archive, targets, lanes.began) if session else None
            session = session or Session.without_items()
            mirrors = () if targets else config.mirrors
            status = session.run(_Pass(lanes, mirrors, found, progress, session, items, tasks).main)
            scrub(archive)  # a removed thread may have turned up again under another number
            if problem := update_cluster(archive):
                log.warning("%s", problem)
            return status
    except lock.Busy as busy:
        wants_items = session and any(session.crawler.settings.getdict(name) for name in ("FEEDS", "ITEM_PIPELINES"))
        if not targets or wants_items or not busy.holder.startswith(lock.DAEMON):
            raise
        with Archive.write(config) as archive, archive.transaction():
            watches.check_sites(archive, wanted(config, targets))
            for target in targets:
                StoredWatches(archive).add(target, Source.SCRAPE, options, full)
        log.info("handed to %s; `chanvault watch list` shows how it goes", busy.holder)
        return 0


@dataclass
class _Pass:
    lanes: Lanes
    mirrors: Sequence[Mirror]
    watches: list[Watch]
    progress: Progress | None
    session: Session
    items: Items | None
    tasks: Sequence[Task]
    errors: list[str] = field(default_factory=list)

    async def main(self, network: Network) -> int:
        crawl, driver, errors = self.lanes.crawl, Driver(self.lanes, network), self.errors
        network.contact = crawl.archive.config.contact
        if not await until_signalled(self._until_closed(driver), status=1):
            errors.append("stopped early; the next scrape goes on from here")
        for error in errors[:MAX_PROBLEMS]:
            log.error("%s", error)
        if len(errors) > MAX_PROBLEMS:
            log.error("and %d more: see `chanvault status`", len(errors) - MAX_PROBLEMS)
        if (tally := crawl.tally)["posts"] or tally["files"] or (tally["requests"] and not errors):
            counts = {"new post": tally["posts"], "file": tally["files"], "request": tally["requests"]}
            log.info("%s and %s, in %s", *(f"{n} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items()))
        return int(bool(errors or driver.shortage))

    async def _until_closed(self, driver: Driver) -> None:
        """Do the work, unless Scrapy closes the spider first, as it does at a CLOSESPIDER limit."""
        steps = (self._work(driver), self.session.closed.wait(), self._report())
        tasks = [asyncio.ensure_future(step) for step in steps]
        try:
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            self._update_stats()
        if self.session.crawler.stats.get_value("finish_reason") == "start_error":
            self.errors.append("the spider failed; the next scrape goes on from here")

    async def _work(self, driver: Driver) -> None:
        fetching = asyncio.create_task(self._fetch(driver))
        try:
            while self.items and not fetching.done():
                await self._hand_over(self.items.complete(time.time()))
                await asyncio.wait([fetching], timeout=ITEM_INTERVAL)
            await fetching
        finally:
            fetching.cancel()
        if self.items:
            await self._hand_over(self.items.remaining())
        self.session.finish_reason = "finished"

    async def _fetch(self, driver: Driver) -> None:
        config = self.lanes.crawl.archive.config
        _, *pulled = await asyncio.gather(driver.run(), *(pull(config, mirror) for mirror in self.mirrors))
        self.errors += [error for each in pulled for error in each or ()]
        for task in self.tasks:
            self.errors += await in_thread(task.run)
        if self.tasks and self.lanes.stored.start_alerted(time.time()):
            await driver.run()
        self.lanes.stored.end_finished_passes()
        self.errors += problems(self.lanes, self.watches, time.time())

    async def _hand_over(self, records: Iterator[ThreadRecord]) -> None:
        for record in records:
            self._update_stats()
            await self.session.hand_over(record)

    def _update_stats(self) -> None:
        for name in ("posts", "files"):
            self.session.crawler.stats.set_value(f"archive/new_{name}", self.lanes.crawl.tally[name])

    async def _report(self) -> None:
        while True:
            self._update_stats()
            if self.progress:
                self.progress(self.lanes.crawl.tally, self.lanes.count_requests_left(time.time()))
            await asyncio.sleep(0.5)


def problems(lanes: Lanes, found: list[Watch], now: float) -> list[str]:
    """What a pass wanted and could not keep. Losses that are no failure of the pass are only logged."""
    archive, ledger = lanes.crawl.archive, Ledger(lanes.crawl.archive)
    named = [target for watch in found for target in watch.targets if isinstance(target, ChanURI)]
    lacking = [uri for uri in named if not find_uri(archive, uri)]
    lines, failed_hosts = [], set()
    for lane in lanes.all():
        if failure := lane.host_failure(now):
            failed_hosts.add(lane.host.host)
            if lanes.is_only_failover(lane) and not lacking:  # the thread came from elsewhere
                log.warning("%s; it will be asked again later", failure)
            else:
                lines.append(failure)
    for loss in ledger.since(lanes.ledger_position):
        if loss.cause in FAILED_REQUESTS and loss.source in failed_hosts:
            continue
        if loss.cause is Cause.THREAD_NOT_FOUND and lacking:  # each is named below
            continue
        if loss.cause.fails_pass or (lacking and not loss.cause.value.asked_for):
            lines.append(str(loss))
        else:
            log.log(logging.INFO if loss.cause.value.asked_for else logging.WARNING, "%s", loss)
    if lines:  # a failure above may be the reason why a thread is lacking
        lacking = [uri for uri in lacking if ledger.cause_of(_item(uri)) is Cause.THREAD_NOT_FOUND]
    return lines + [f"{uri}: {Cause.THREAD_NOT_FOUND.value.phrase}" for uri in lacking]


def _item(uri: ChanURI) -> str:
    return f"{uri.suppliers[0]}/{uri.hops[-1].board}/{uri.hops[-1].number}"
