"""`chanvault run`: the lanes, with stored and scheduled watches, reloads and a heartbeat."""

from __future__ import annotations

import asyncio
import logging
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from config import Config, ConfigError, Target, Watch
from crawler import scrape, systemd, watches
from crawler.driver import Driver
from crawler.http.client import Network
from crawler.http.session import Session
from crawler.jobs.missing_engines import engine_problem
from crawler.lanes import Lanes
from crawler.loss_log import LossLog
from crawler.schedule.scope import Scope
from crawler.scheduler import Scheduler
from crawler.tasks import Task, TaskRunner
from storage import lock
from storage.database import Archive
from storage.errors import ArchiveError, TemporaryError
from storage.queue import Source, StoredWatches

log = logging.getLogger(__name__)

HEARTBEAT = 5  # seconds


class Settings(NamedTuple):
    config: Config
    wanted: list[Watch]  # besides the stored watches
    overrides: Mapping[str, Any]  # options for every board that is watched
    tasks: Sequence[Task]


def run(load: Callable[[], Settings], targets: Sequence[Target], options: Mapping[str, Any]) -> int:
    """Run until SIGTERM or SIGINT. `load` reads the settings, at the start and at each SIGHUP."""
    settings = load()
    with scrape.crawling(settings.config, lock.DAEMON) as archive:
        usable = [target for target in targets if not engine_problem(settings.config.registry, target)]
        watches.check_sites(archive, scrape.wanted(settings.config, usable) if usable else ())
        with archive.transaction():
            archive.state.daemon_has_run.set(True)
            for target in targets:
                StoredWatches(archive).add(target, Source.RUN, options)
        return Session.without_items().run(_Daemon(archive, settings, load).main)


class _Daemon:
    def __init__(self, archive: Archive, settings: Settings, load: Callable[[], Settings]) -> None:
        self.archive, self.load = archive, load
        self._loss_log, self._runner = LossLog(archive), TaskRunner()
        self._configure(settings)

    def _configure(self, settings: Settings) -> None:
        scope = Scope(one_pass=False, all_named=True)
        self.lanes = Lanes(self.archive, scope, settings.wanted, time.time(), **settings.overrides)
        self.settings = settings

    async def main(self, network: Network) -> int:
        await scrape.until_signalled(self._run(network), status=0)
        systemd.stopping()
        return 0

    async def _run(self, network: Network) -> None:
        hangup, loop = asyncio.Event(), asyncio.get_running_loop()
        signal.signal(signal.SIGHUP, lambda *_: loop.call_soon_threadsafe(hangup.set))
        while True:
            network.contact = self.archive.config.contact
            driver = Driver(self.lanes, network)
            scheduler = Scheduler(self.lanes.crawl, self.settings.wanted, self.settings.tasks, self._runner)
            work = [
                asyncio.create_task(each) for each in (driver.run(), self._housekeeping(driver), self._reload(hangup))
            ]
            log.info("archiving %s into %s", self._summary(), self.archive.folder)
            systemd.ready()
            try:
                for task in (await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED))[0]:
                    task.result()
            finally:
                scheduler.stop()
                for task in work:
                    task.cancel()
            await asyncio.sleep(1)  # a request that was cut off counts against the rate limit too

    def _summary(self) -> str:
        names = [str(target) for watch in self.settings.wanted for target in watch.targets]
        names += [row.target for row in StoredWatches(self.archive).all()]
        names += [mirror.url for mirror in self.archive.config.mirrors]
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        return ", ".join(names[:5]) + more or "whatever is named"

    async def _reload(self, hangup: asyncio.Event) -> None:
        """Returns once new settings have taken the place of the old."""
        while True:
            await hangup.wait()
            hangup.clear()
            systemd.reloading()
            before = self.archive.config
            try:
                settings = self.load()
                if settings.config.path != before.path:
                    raise ConfigError("the archive's path can change only with a restart")
                self.archive.reconfigure(settings.config)
                self._configure(settings)
            except (ConfigError, ArchiveError, OSError, TemporaryError) as error:
                self.archive.reconfigure(before)
                log.error("keeping the old settings: %s", error)
                systemd.ready()
            else:
                return

    async def _housekeeping(self, driver: Driver) -> None:
        """Take up stored watches and report health. Returns if the clock jumps, so that the scheduler starts again."""
        beat = 0.0
        while not driver.clock_jumped:
            with suppress(TemporaryError):  # the lanes report a full disk
                self.lanes.stored.end_finished_passes()
                self.lanes.stored.refresh(time.time())
                is_capturing = driver.is_responsive and not (driver.shortage and driver.shortage.stops_posts)
                if is_capturing and time.monotonic() - beat >= HEARTBEAT:
                    self.archive.state.heartbeat.set(time.time())
                    beat, tally = time.monotonic(), self.lanes.crawl.tally
                    systemd.status(f"{tally['posts']:,} posts and {tally['files']:,} files since the start")
            self._loss_log.update(time.monotonic())
            if driver.is_responsive:
                systemd.watchdog()
            await asyncio.sleep(min(systemd.watchdog_interval() or 1, 1))
