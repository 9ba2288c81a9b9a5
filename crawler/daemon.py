"""`chanvault run`: the lanes, with scheduled watches, reloads and a heartbeat."""

from __future__ import annotations

import asyncio
import logging
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.interval import IntervalTrigger

from config import Config, ConfigError, Mirror, Watch, parse_target
from config.cron import cron_trigger
from crawler import scrape, systemd, watches
from crawler.driver import Driver, in_thread
from crawler.http.client import Network
from crawler.http.session import Session
from crawler.jobs.boards import BOARD_LIST_LIFETIME, list_boards_later
from crawler.lanes import Lanes
from crawler.loss_log import LossLog
from crawler.schedule.scope import Scope
from storage.database import Archive
from storage.errors import ArchiveError, TemporaryError
from storage.losses import Ledger
from storage.queue import Handovers, MediaJobs
from storage.takedowns import scrub

log = logging.getLogger(__name__)

Settings = tuple[Config, list[Watch]]
HEARTBEAT, SCRUB_EVERY = 5, 3600  # seconds


def run(load: Callable[[], Settings]) -> int:
    """Run until SIGTERM or SIGINT. `load` reads the settings, at the start and at each SIGHUP."""
    config, wanted = load()
    with scrape.crawling(config, "chanvault run") as archive:
        return Session.without_items().run(_Daemon(archive, wanted, load).main)


class _Daemon:
    def __init__(self, archive: Archive, wanted: list[Watch], load: Callable[[], Settings]) -> None:
        self.archive, self.load = archive, load
        self._loss_log = LossLog(archive)
        self._configure(wanted)

    def _configure(self, wanted: list[Watch]) -> None:
        self.lanes = Lanes(self.archive, Scope(one_pass=False, all_named=True), wanted, time.time())
        self.wanted = wanted

    async def main(self, network: Network) -> int:
        await scrape.until_signalled(self._run(network), status=0)
        systemd.stopping()
        return 0

    async def _run(self, network: Network) -> None:
        hangup, loop = asyncio.Event(), asyncio.get_running_loop()
        signal.signal(signal.SIGHUP, lambda *_: loop.call_soon_threadsafe(hangup.set))
        while True:
            network.contact = self.archive.config.contact
            driver, scheduler = Driver(self.lanes, network), self._scheduler()
            work = [
                asyncio.create_task(each) for each in (driver.run(), self._housekeeping(driver), self._reload(hangup))
            ]
            log.info("archiving %s into %s", self._summary(), self.archive.folder)
            systemd.ready()
            try:
                for task in (await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED))[0]:
                    task.result()
            finally:
                scheduler.shutdown(wait=False)
                for task in work:
                    task.cancel()
            await asyncio.sleep(1)  # a request that was cut off counts against the rate limit too

    def _summary(self) -> str:
        names = [str(target) for watch in self.wanted for target in watch.targets]
        names += [mirror.url for mirror in self.archive.config.mirrors]
        return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")

    async def _reload(self, hangup: asyncio.Event) -> None:
        """Returns once new settings have taken the place of the old."""
        while True:
            await hangup.wait()
            hangup.clear()
            systemd.reloading()
            before = self.archive.config
            try:
                config, wanted = self.load()
                if config.path != before.path:
                    raise ConfigError("the archive's path can change only with a restart")
                self.archive.reconfigure(config)
                self._configure(wanted)
            except (ConfigError, ArchiveError, OSError, TemporaryError) as error:
                self.archive.reconfigure(before)
                log.error("keeping the old settings: %s", error)
                systemd.ready()
            else:
                return

    def _scheduler(self) -> AsyncIOScheduler:
        """Start the timed jobs. They only mark threads and catalogs as due, and the lanes fetch them."""
        scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        now = time.time()
        for watch in self.wanted:
            if watch.continuous:
                continue
            last = self.archive.state.last_run(_key(watch)).get()
            if watch.cron:
                trigger = cron_trigger(watch.cron, watch.timezone)
                first = trigger.get_next_fire_time(None, datetime.fromtimestamp(min((last or now) + 1, now + 1), UTC))
            else:
                trigger = IntervalTrigger(seconds=watch.every)
                first = datetime.fromtimestamp(min(last, now) + (watch.every or 0) if last else now, UTC)
            scheduler.add_job(self._run_watch, trigger, [watch], next_run_time=first)  # a missed run starts at once
        for mirror in self.archive.config.mirrors:
            scheduler.add_job(self._pull, "interval", [mirror], seconds=mirror.every, next_run_time=datetime.now(UTC))
        scheduler.add_job(self._list_boards, "interval", seconds=BOARD_LIST_LIFETIME)
        scheduler.add_job(self._scrub, "interval", seconds=SCRUB_EVERY)
        scheduler.start()
        return scheduler

    async def _run_watch(self, watch: Watch) -> None:
        with self.archive.transaction():
            watches.start_pass(self.lanes.crawl, watch, False, time.time())
            self.archive.state.last_run(_key(watch)).set(time.time())

    async def _pull(self, mirror: Mirror) -> None:
        with suppress(asyncio.CancelledError):  # the scheduler would report a stop as an error
            for error in await scrape.pull(self.archive.config, mirror):
                log.warning("%s", error)

    async def _scrub(self) -> None:
        """Forget old losses, and scrub: a removed thread may have turned up under another number, and been erased."""

        def work() -> None:
            with Archive.write(self.archive.config) as archive:
                Ledger(archive).forget_old(time.time())
                scrub(archive)

        with suppress(asyncio.CancelledError, TemporaryError):
            await in_thread(work)

    async def _list_boards(self) -> None:
        crawl = self.lanes.crawl
        with self.archive.transaction():
            for supplier in crawl.scope.sites:
                list_boards_later(crawl.sites[supplier], time.time())

    async def _housekeeping(self, driver: Driver) -> None:
        """Take handovers and report health. Returns if the clock jumps, since the scheduler must then start again."""
        beat = 0.0
        while not driver.clock_jumped:
            with suppress(TemporaryError):  # the lanes report a full disk
                self._take_handovers()
                is_capturing = driver.is_responsive and not (driver.shortage and driver.shortage.stops_posts)
                if is_capturing and time.monotonic() - beat >= HEARTBEAT:
                    self.archive.state.heartbeat.set(time.time())
                    beat, tally = time.monotonic(), self.lanes.crawl.tally
                    systemd.status(f"{tally['posts']:,} posts and {tally['files']:,} files since the start")
            self._loss_log.update(time.monotonic())
            if driver.is_responsive:
                systemd.watchdog()
            await asyncio.sleep(min(systemd.watchdog_interval() or 1, 1))

    def _take_handovers(self) -> None:
        config, crawl = self.archive.config, self.lanes.crawl
        for handover in Handovers(self.archive).all():
            try:
                with self.archive.transaction():
                    target, now = parse_target(handover.target, config.registry), time.time()
                    found = watches.for_targets(config, [target], **handover.options)
                    watches.check(config, found)
                    for watch in map(partial(watches.for_handover, target), found):
                        watches.add(crawl, watch, now)
                        watches.prepare(crawl, now)
                        watches.start_pass(crawl, watch, handover.full, now)
                    if handover.full:
                        MediaJobs(self.archive).retry_all(now)
                    Handovers(self.archive).drop(handover)
                log.info("scraping %s, as asked", target)
            except ConfigError as error:
                Handovers(self.archive).drop(handover)
                log.error("cannot scrape %s: %s", handover.target, error)


def _key(watch: Watch) -> str:
    return f"{watch.cron or watch.every} {' '.join(map(str, watch.targets))}"
