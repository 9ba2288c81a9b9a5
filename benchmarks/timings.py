"""Times by the clock and by CPU time, and their summaries."""

from __future__ import annotations

import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import quantiles

Figures = dict[str, str]


class Timings:
    def __init__(self) -> None:
        self.wall: list[float] = []
        self.cpu: list[float] = []

    @contextmanager
    def timed(self) -> Iterator[None]:
        wall, cpu = time.perf_counter(), _cpu_time()
        yield
        self.wall.append(time.perf_counter() - wall)
        self.cpu.append(_cpu_time() - cpu)

    def milliseconds(self, summary: Callable[[list[float]], float]) -> str:
        return f"{summary(self.wall) * 1000:.2f} ({summary(self.cpu) * 1000:.2f})"


def _cpu_time() -> float:
    """Of this process, and of those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def p95(samples: list[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]
