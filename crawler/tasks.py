"""Work that a crawl does beside capture, such as exports and alerts. `chanvault` supplies it."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from storage.errors import TemporaryError

log = logging.getLogger(__name__)

AFTER_FAILED_WRITE, AFTER_ERROR = 10, 60  # seconds


class Task(NamedTuple):
    name: str  # if `run` sets `state.last_run` under this name, a restart neither skips a run nor repeats one
    run: Callable[[], list[str]]  # blocks, and returns what went wrong
    every: float | None = None
    cron: str | None = None
    timezone: str = "UTC"


class TaskRunner:
    """Runs each task in a thread, never twice at once. It outlives a reload, since those threads do."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[str] = set()
        self._due: dict[str, Task] = {}

    def start(self, task: Task) -> None:
        """If the task is running, it runs once more afterwards."""
        with self._lock:
            self._due[task.name] = task
            if task.name not in self._running:
                self._running.add(task.name)
                threading.Thread(target=self._work, args=[task.name], daemon=True).start()

    def _work(self, name: str) -> None:
        while task := self._take(name):
            try:
                for problem in task.run():
                    log.warning("%s", problem)
            except TemporaryError:  # the lanes report a full disk
                time.sleep(AFTER_FAILED_WRITE)
                self.start(task)
            except Exception:
                log.exception("%s failed", name)
                time.sleep(AFTER_ERROR)

    def _take(self, name: str) -> Task | None:
        with self._lock:
            if name not in self._due:
                self._running.remove(name)
            return self._due.pop(name, None)
