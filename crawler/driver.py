"""Runs a crawl's lanes in real time."""

from __future__ import annotations

import asyncio
import errno
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

from crawler.http.client import FILE_TIMEOUT, Network, steady_time
from crawler.http.lane import Lane, Request
from crawler.http.messages import Response
from crawler.lanes import Lanes
from storage.errors import ArchiveError, TemporaryError
from storage.maintenance import Shortage, find_shortage, shift_plan

log = logging.getLogger(__name__)
T = TypeVar("T")

IDLE = 0.25  # seconds between looks at an empty queue
CLOCK_JUMP = 30
AFTER_FAILED_WRITE = 10
SLOW_AFTER = {"pages": 5.0, "media": 30.0}  # seconds, after which a lane goes on without waiting


async def in_thread(work: Callable[[], T]) -> T:
    """Like asyncio.to_thread, but a stop never waits for it."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _is_temporary(error: Exception) -> bool:
    """Whether a write failed for a full disk or a long lock, as opposed to a broken archive."""
    disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return disk_full or isinstance(error, TemporaryError)


class Driver:
    def __init__(self, lanes: Lanes, network: Network) -> None:
        self.lanes, self.network, self.archive = lanes, network, lanes.crawl.archive
        self.one_pass = lanes.crawl.scope.one_pass
        self.shortage: Shortage | None = None
        self.clock_jumped = False
        self._failed_write: tuple[float, Shortage] | None = None
        self._last_loop: dict[int, float] = {}  # when each lane last ran its loop, by the lane's id
        self._in_flight = 0
        self._exchanges: set[asyncio.Task[None]] = set()
        self._clock_offset = time.time() - steady_time()

    @property
    def is_responsive(self) -> bool:
        """Whether every lane has run its loop lately, even if it found nothing to do."""
        return all(steady_time() - at < FILE_TIMEOUT + 60 for at in self._last_loop.values())

    async def run(self) -> None:
        """Until cancelled or, in a single pass, until nothing is left that can be done."""
        tasks: list[asyncio.Task[None]] = []
        try:
            while True:
                self._check_disk()
                lanes = self.lanes.all()
                for lane in lanes:
                    if id(lane) not in self._last_loop:
                        self._last_loop[id(lane)] = steady_time()
                        tasks.append(asyncio.create_task(self._drive(lane)))
                if self.one_pass and not self._in_flight and not any(map(self._can_continue, lanes)):
                    return
                await asyncio.sleep(0.05 if self.one_pass else 1)
                for task in (*tasks, *self._exchanges):
                    if task.done():
                        self._exchanges.discard(task)
                        task.result()
        finally:
            for task in (*tasks, *self._exchanges):
                task.cancel()
            self._last_loop.clear()

    def _can_continue(self, lane: Lane) -> bool:
        return not self._is_stopped(lane) and lane.has_work(time.time())

    def _is_stopped(self, lane: Lane) -> bool:
        short = self.shortage is not None and (self.shortage.stops_posts or lane.host.budget == "media")
        return short or (self.one_pass and lane.given_up(time.time()))

    def now(self) -> float:
        now, offset = time.time(), time.time() - steady_time()
        if abs(jump := offset - self._clock_offset) > CLOCK_JUMP:
            log.warning("the clock has jumped by %+.0f s; the plan moves with it", jump)
            shift_plan(self.archive, jump)
            self.clock_jumped = True
            for lane in self.lanes.all():
                lane.host.last_request += jump
                lane.host.paused_until += jump
        self._clock_offset = offset
        return now

    def _check_disk(self) -> None:
        found = find_shortage(self.archive)
        if self._failed_write and (self.one_pass or steady_time() < self._failed_write[0]):
            found = found if found and found.stops_posts else self._failed_write[1]
        if found != self.shortage:
            log.warning("%s", found.reason) if found else log.info("there is room again: capture goes on")
            self.shortage = found
        with suppress(TemporaryError):  # there may be no room even for this
            if self.archive.state.disk_shortage.get() != (reason := found.reason if found else None):
                self.archive.state.disk_shortage.set(reason)

    async def _drive(self, lane: Lane) -> None:
        while True:
            self._last_loop[id(lane)] = steady_time()
            with self._pausing_if_unwritable():
                await asyncio.sleep(await self._step(lane))

    @contextmanager
    def _pausing_if_unwritable(self) -> Iterator[None]:
        try:
            yield
        except (TemporaryError, OSError) as error:
            if not _is_temporary(error):
                raise
            stops_posts = isinstance(error, TemporaryError)
            reason = f"cannot write to the archive ({error}): {'capture' if stops_posts else 'media'} is paused"
            self._failed_write = steady_time() + AFTER_FAILED_WRITE, Shortage(reason, stops_posts)
            self._check_disk()

    async def _step(self, lane: Lane) -> float:
        """Send the lane's next request if its time has come. Returns how long to sleep."""
        now, idle = self.now(), 0.02 if self.one_pass else IDLE
        if self._is_stopped(lane):
            return idle
        if (wait := min(lane.free_at() - now, 1)) > 0:
            return wait
        if not (request := lane.next(now)):
            return idle
        self._in_flight += 1
        self._exchanges.add(exchange := asyncio.create_task(self._exchange(lane, request)))
        while not (await asyncio.wait([exchange], timeout=SLOW_AFTER[lane.host.budget]))[0]:
            if lane.leave_running(request, now):
                exchange.add_done_callback(lambda _: lane.forget_slow(request))
                return 0
        self._exchanges.discard(exchange)
        exchange.result()
        return 0

    async def _exchange(self, lane: Lane, request: Request) -> None:
        """Send a request, and commit what follows from its response."""
        with self._pausing_if_unwritable():
            try:
                job, sent = request.job, steady_time()
                response, answered = await self.network.get(request.url, job.headers(), job.max_size, job.spool_folder)
                self.now()
                lane.record_request(sent + self._clock_offset, answered + self._clock_offset)
                lane.finish(request, await self._prepared(request, response), self.now())
            except BaseException:
                request.release()
                raise
            finally:
                self._in_flight -= 1

    async def _prepared(self, request: Request, response: Response) -> Response:
        if work := request.job.prepare(response):
            try:
                await in_thread(work)
            except (OSError, ArchiveError) as error:
                if _is_temporary(error):
                    raise
                return Response(request.url, 0, error=f"cannot store the file: {error}")
        return response
