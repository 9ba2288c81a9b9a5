"""The daemon's timed jobs. None of them fetches: they make work due for the lanes, or run in a thread."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.interval import IntervalTrigger

from config import Config, Mirror, Watch
from config.cron import cron_trigger
from crawler import scrape, watches
from crawler.driver import in_thread
from crawler.jobs.boards import BOARD_LIST_LIFETIME, list_boards_later
from crawler.jobs.context import Crawl
from crawler.tasks import Task, TaskRunner
from storage.database import Archive
from storage.errors import TemporaryError
from storage.losses import Ledger
from storage.search import update_cluster
from storage.takedowns import scrub, scrub_index

log = logging.getLogger(__name__)

SCRUB_EVERY, CLUSTER_EVERY, WRITE_RETRY = 3600, 5, 2  # seconds


class Scheduler:
    """It starts when it is made."""

    def __init__(self, crawl: Crawl, wanted: Iterable[Watch], tasks: Iterable[Task], runner: TaskRunner) -> None:
        self._crawl, self._archive, self._runner = crawl, crawl.archive, runner
        self._jobs = jobs = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        for watch in wanted:
            if not watch.continuous:
                self._add(self._run_watch, watch, _key(watch))
        for task in tasks:
            self._add(self._run_task, task, task.name)
        for mirror in self._archive.config.mirrors:
            jobs.add_job(self._pull, "interval", [mirror], seconds=mirror.every, next_run_time=datetime.now(UTC))
        if self._archive.config.search.opensearch:
            task = Task("search index", partial(_update_cluster, self._archive.config))
            jobs.add_job(self._run_task, "interval", [task], seconds=CLUSTER_EVERY, next_run_time=datetime.now(UTC))
        jobs.add_job(self._list_boards, "interval", seconds=BOARD_LIST_LIFETIME)
        jobs.add_job(self._scrub, "interval", seconds=SCRUB_EVERY)
        jobs.start()

    def stop(self) -> None:
        self._jobs.shutdown(wait=False)

    def _add(self, job: Callable[[Any], object], timed: Watch | Task, key: str) -> None:
        """Runs that were missed while no daemon ran become one, which starts at once."""
        now, last_run = time.time(), self._archive.state.last_run(key)
        last = last_run.get()
        if timed.cron:
            trigger = cron_trigger(timed.cron, timed.timezone)
            first = trigger.get_next_fire_time(None, datetime.fromtimestamp(min(last or now, now) + 1, UTC))
            if last is None:
                with suppress(TemporaryError):
                    last_run.set(now)  # so that even its first run can be missed
        else:
            trigger = IntervalTrigger(seconds=timed.every)
            first = datetime.fromtimestamp(min(last, now) + (timed.every or 0) if last else now, UTC)
        # Given a time in the past, APScheduler would list every missed run, and hold up capture meanwhile.
        self._jobs.add_job(job, trigger, [timed], next_run_time=first and max(first, datetime.fromtimestamp(now, UTC)))

    async def _write(self, change: Callable[[float], object]) -> None:
        """Make a change in one transaction, putting it off for as long as the archive can't be written."""
        with suppress(asyncio.CancelledError):  # the scheduler would report a stop as an error
            while True:
                with suppress(TemporaryError):  # the lanes report a full disk
                    with self._archive.transaction():
                        change(time.time())
                    return
                await asyncio.sleep(WRITE_RETRY)

    async def _run_watch(self, watch: Watch) -> None:
        def start(now: float) -> None:
            watches.start_pass(self._crawl, watch, False, now)
            self._archive.state.last_run(_key(watch)).set(now)

        await self._write(start)

    async def _list_boards(self) -> None:
        def queue(now: float) -> None:
            for supplier in self._crawl.scope.sites:
                list_boards_later(self._crawl.sites[supplier], now)

        await self._write(queue)

    async def _run_task(self, task: Task) -> None:
        self._runner.start(task)

    async def _pull(self, mirror: Mirror) -> None:
        with suppress(asyncio.CancelledError):
            for error in await scrape.pull(self._archive.config, mirror):
                log.warning("%s", error)

    async def _scrub(self) -> None:
        """Forget old losses, and scrub: a removed thread may have turned up under another number, and been erased."""

        def work() -> None:
            with Archive.write(self._archive.config) as archive:
                Ledger(archive).forget_old(time.time())
                scrub(archive)
                scrub_index(archive)
                scrub(archive)  # the rewrite has passed through the log

        with suppress(asyncio.CancelledError, TemporaryError):
            await in_thread(work)


def _update_cluster(config: Config) -> list[str]:
    """An outage is reported when it begins, and not at every try."""
    with Archive.write(config) as archive:
        was_down = archive.state.cluster_error.get()
        return [problem] if (problem := update_cluster(archive)) and not was_down else []


def _key(watch: Watch) -> str:
    return f"{watch.cron or watch.every} {' '.join(map(str, watch.targets))}"
