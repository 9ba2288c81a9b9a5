"""Work that a crawl does beside capture, such as exports and alerts. `chanvault` supplies it."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from config import Config
from storage.database import Archive
from storage.errors import TemporaryError

log = logging.getLogger(__name__)


class Task(NamedTuple):
    name: str
    run: Callable[[], list[str]]  # blocks, and returns what went wrong
    every: float | None = None
    cron: str | None = None
    timezone: str = "UTC"
    remembers_runs: bool = True  # so that a restart neither skips a run nor repeats one


class TaskRunner:
    """Runs each task in a thread, never twice at once. It outlives a reload, since those threads do."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[str] = set()
        self._due: dict[str, tuple[Task, Config]] = {}

    def start(self, task: Task, config: Config) -> None:
        """If the task is running, it runs once more afterwards."""
        with self._lock:
            self._due[task.name] = task, config
            if task.name not in self._running:
                self._running.add(task.name)
                threading.Thread(target=self._work, args=[task.name], daemon=True).start()

    def _work(self, name: str) -> None:
        while due := self._take(name):
            try:
                _run(*due)
            except Exception:
                log.exception("%s failed", name)

    def _take(self, name: str) -> tuple[Task, Config] | None:
        with self._lock:
            if name not in self._due:
                self._running.remove(name)
            return self._due.pop(name, None)


def _run(task: Task, config: Config) -> None:
    began = time.time()
    with suppress(TemporaryError):  # the lanes report a full disk
        for problem in task.run():
            log.warning("%s", problem)
        if task.remembers_runs:
            with Archive.write(config) as archive:
                archive.state.last_run(task.name).set(began)
