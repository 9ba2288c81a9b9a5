"""A single pass: `chanvault scrape`."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from chancore import ChanURI
from config import Config, ConfigError, Mirror, Target, Watch
from crawler import watches
from crawler.driver import CLOCK_JUMP, Driver, in_thread
from crawler.http import client
from crawler.http.client import Network
from crawler.lanes import Lanes
from crawler.schedule.scope import Scope
from storage import lock
from storage.database import Archive
from storage.maintenance import shift_plan
from storage.queue import list_jobs, media_jobs, tracks
from storage.read import lookup
from storage.takedowns import erase

log = logging.getLogger(__name__)

Progress = Callable[[Counter[str], int], None]  # what has been done, and how many requests are known to be left
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
STOP_DEADLINE = 2.5  # seconds
MAX_PROBLEMS = 20  # lines


def wanted(config: Config, targets: Sequence[Target], **options: object) -> list[Watch]:
    """The watches of a crawl: its targets, or else the config's."""
    found = watches.for_targets(config, targets, **options) if targets else watches.configured(config, **options)
    if not found and not config.mirrors:
        raise ConfigError("nothing to archive: name a target, such as 4chan/po, or add a [[watch]] (`chanvault init`)")
    watches.check(config, found)
    return found


@contextmanager
def crawling(config: Config, description: str) -> Iterator[Archive]:
    with lock.crawling(config.path, description), Archive.write(config) as archive:
        if (ahead := (archive.state.heartbeat.get() or 0) - time.time()) > CLOCK_JUMP:
            shift_plan(archive, -ahead)  # the clock was set back while nobody ran
        archive.state.heartbeat.set(time.time())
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
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel))
    _enforce_stop_deadline(status)
    await asyncio.wait([task])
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
    config: Config, targets: Sequence[Target], full: bool = False, progress: Progress | None = None, **options: object
) -> int:
    """One pass over the targets, or the config's watches and mirrors. Returns the exit status. Once per process."""
    found = wanted(config, targets, **options)
    try:
        with crawling(config, "chanvault scrape") as archive:
            lanes = Lanes(archive, Scope(one_pass=True, thorough=full, all_by_hand=not targets), found, time.time())
            status = client.run(partial(_pass, lanes, () if targets else config.mirrors, found, progress))
            erase.scrub(archive)  # a removed thread may have turned up again under another number
            return status
    except lock.Busy as busy:
        if not targets or not busy.holder.startswith("chanvault run"):
            raise
        with Archive.write(config) as archive, archive.transaction():
            for target in targets:
                list_jobs.hand_over(archive, str(target), full, watches.write_options(options))
        log.info("handed to %s; `chanvault status` shows how it goes", busy.holder)
        return 0


async def _pass(
    lanes: Lanes, mirrors: Sequence[Mirror], found: list[Watch], progress: Progress | None, network: Network
) -> int:
    crawl, driver = lanes.crawl, Driver(lanes, network)
    errors: list[str] = []
    network.contact = crawl.archive.config.contact

    async def report() -> None:
        while progress:
            threads = sum(tracks.count_owed(crawl.archive, crawl.scope.reach(s.supplier)) for s in crawl.sites.values())
            progress(crawl.tally, threads + media_jobs.count_due(crawl.archive, time.time()))
            await asyncio.sleep(0.5)

    async def work() -> None:
        _, *pulled = await asyncio.gather(driver.run(), *(pull(crawl.archive.config, mirror) for mirror in mirrors))
        errors.extend(error for each in pulled for error in each or ())

    reporting = asyncio.create_task(report())
    finished = await until_signalled(work(), status=1)
    reporting.cancel()
    errors += problems(lanes, found, time.time()) if finished else ["stopped early; the next scrape goes on from here"]
    for error in errors[:MAX_PROBLEMS]:
        log.error("%s", error)
    if len(errors) > MAX_PROBLEMS:
        log.error("and %d more: see `chanvault status`", len(errors) - MAX_PROBLEMS)
    if (tally := crawl.tally)["posts"] or tally["files"] or (found and not errors):
        log.info("%d new posts and %d files, in %d requests", tally["posts"], tally["files"], tally["requests"])
    return int(bool(errors or driver.shortage))


def problems(lanes: Lanes, found: list[Watch], now: float) -> list[str]:
    """What a pass could not do. A fail-over archive that is down is no failure, if the thread came from elsewhere."""
    named = [target for watch in found for target in watch.targets if isinstance(target, ChanURI)]
    lacking = [uri for uri in named if not lookup.find_uri(lanes.crawl.archive, uri)]
    lines = []
    for lane in lanes.all():
        if lanes.is_only_failover(lane) and not lacking:
            for line in lane.report(now):
                log.warning("%s; it will be asked again later", line)
        else:
            lines += lane.report(now)
    return lines or [f"{uri}: not found at its origin or in any archive that we know" for uri in lacking]
