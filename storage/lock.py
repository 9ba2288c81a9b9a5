"""One crawler to an archive: two would share no rate limit. The kernel frees the lock when its holder dies."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from storage.errors import ArchiveError

LOCK_FILE = "crawler.lock"
DAEMON = "chanvault run"  # how the daemon describes itself in the lock


class Busy(ArchiveError):
    def __init__(self, folder: Path, holder: str) -> None:
        super().__init__(f"{folder} is being crawled by {holder}; stop that first, or use another --archive")
        self.holder = holder


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def holder(folder: Path) -> str | None:
    """A description of the process that is crawling, or None."""
    try:
        with (folder / LOCK_FILE).open() as file:
            return None if _try_lock(file, fcntl.LOCK_SH) else file.read().strip() or "another chanvault"
    except FileNotFoundError:
        return None


@contextmanager
def no_crawling(folder: Path) -> Iterator[None]:
    """Raise Busy if a crawler is running, and make any that starts wait. Many processes can hold this at once."""
    with (folder / LOCK_FILE).open("a+") as file:
        while not _try_lock(file, fcntl.LOCK_SH):
            if other := holder(folder):
                raise Busy(folder, other)
        yield


@contextmanager
def crawling(folder: Path, description: str) -> Iterator[None]:
    """Hold the crawler's lock on an archive, or raise Busy."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOCK_FILE).open("a+") as file:
        while not _try_lock(file, fcntl.LOCK_EX):
            if other := holder(folder):
                raise Busy(folder, other)
            time.sleep(0.01)  # `holder` and `no_crawling` take a shared lock
        file.truncate(0)
        file.write(
            f"{description} (process {os.getpid()}, since {time.strftime('%Y-%m-%d %H:%M:%S UTC', time.gmtime())})"
        )
        file.flush()
        yield
