"""The real crawler and storage with no network and no waiting, for tests and benchmarks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from config import Target, Watch
from crawler import scrape
from crawler.http.lane import Lane
from crawler.http.messages import Response
from crawler.lanes import Lanes
from crawler.schedule.scope import Scope
from storage.database import Archive

Answer = Callable[[str, dict[str, str], float], Response]  # from a URL, the request's headers and the time
IDLE = 1.0  # seconds


class Request(NamedTuple):
    time: float
    url: str
    status: int


class VirtualCrawl:
    """Its clock moves only as far as the lanes must wait, and by `latency` for each answer."""

    def __init__(self, archive: Archive, answer: Answer, now: float, latency: float = 0.02) -> None:
        self.archive, self.answer, self.now, self.latency = archive, answer, now, latency
        self.requests: list[Request] = []
        self._daemon: Lanes | None = None

    def scrape(self, targets: Iterable[Target] = (), full: bool = False, **options: Any) -> list[str]:
        """One pass. Returns the problems that `chanvault scrape` would print."""
        lanes, wanted = scrape.start_pass(self.archive, list(targets), full, self.now, **options)
        while ready := [lane for lane in lanes.all() if not lane.given_up(self.now) and lane.has_work(self.now)]:
            self._step(ready, math.inf)
        lanes.stored.end_finished_passes()
        return scrape.problems(lanes, wanted, self.now)

    def start(self, watches: Iterable[Watch] | None = None) -> Lanes:
        """Start the daemon, or start it again."""
        wanted = self.archive.config.watches if watches is None else watches
        self._daemon = Lanes(self.archive, Scope(one_pass=False, all_named=True), wanted, self.now)
        return self._daemon

    def run(self, seconds: float) -> None:
        lanes, end = self._daemon or self.start(), self.now + seconds
        lanes.stored.end_finished_passes()
        lanes.stored.refresh(self.now)
        while self.now < end:
            self._step(lanes.all(), end)

    def _step(self, lanes: list[Lane], end: float) -> None:
        """Let each lane that is free make one request. If none has one to make, move the clock on."""
        before = self.now
        for lane in lanes:
            if lane.free_at() <= self.now and (turn := lane.next(self.now)):
                response = self.answer(turn.url, turn.job.headers(), self.now)
                self.requests.append(Request(self.now, turn.url, response.status))
                lane.record_request(self.now, self.now + self.latency)
                self.now += self.latency
                if work := turn.job.prepare(response):
                    work()
                lane.finish(turn, response, self.now)
        if self.now == before:
            wake_ups = [free if (free := lane.free_at()) > self.now else self.now + IDLE for lane in lanes]
            self.now = min([end, *wake_ups])
