"""The real daemon as a child process, pointed at a simulated site, and what it has archived so far."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from chancore import PostRecord, ThreadRecord
from chanvault.demo.server import Server
from chanvault.demo.words import marker_in
from config import load
from storage.database import Archive
from storage.errors import ArchiveError
from storage.read import Selection, selected_records

SUPPLIER = "demo"
CHANVAULT = (sys.executable, "-P", "-m", "chanvault")  # -P: a folder named `config` in the cwd must not shadow ours
PATIENCE = 60  # seconds to wait for the daemon; only a bug or a very busy machine takes that long

_CONFIG = """\
[archive]
path = "archive"
min_free_space = "10 MB"

[suppliers.{supplier}]
engine = "{engine}"
url = "{url}"
volatile_ids = true
requests_per_second = {rate}
media_requests_per_second = {rate}
min_thread_interval = {interval}

{watches}
"""


class DaemonError(RuntimeError):
    pass


def write_config(folder: Path, server: Server, watches: str = "", rate: float = 50, interval: float = 0.2) -> Path:
    """Settings for an archive in `folder` that knows the server as the supplier `demo`. `watches` is TOML."""
    file = folder / "chanvault.toml"
    site = {"supplier": SUPPLIER, "engine": server.api.engine, "url": server.url}
    file.write_text(_CONFIG.format(**site, rate=rate, interval=interval, watches=watches), encoding="utf-8")
    return file


def watch(*boards: str, media: str = "none") -> str:
    names = ", ".join(f'"{SUPPLIER}/{board}"' for board in boards)
    return f'[[watch]]\nboards = [{names}]\nmedia = "{media}"\n'


def held_threads(config_file: Path) -> list[ThreadRecord]:
    """Every thread in the archive; none while a starting daemon has yet to create it."""
    try:
        archive = Archive.read(load(config_file, None))
    except ArchiveError:
        return []
    with archive, archive.snapshot():
        return list(selected_records(archive, Selection()))


def held_posts(config_file: Path) -> dict[str, PostRecord]:
    """The archived posts by their marker words."""
    posts = (post for thread in held_threads(config_file) for post in thread["posts"])
    return {marker: post for post in posts if (marker := marker_in(post["text"]))}


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that `with` blocks stop the daemon that they started."""
    numbers = (signal.SIGTERM, signal.SIGHUP)
    before = [signal.signal(number, lambda number, _: sys.exit(128 + number)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


class Daemon:
    """`chanvault run`, which logs to a file beside its config and ends with the `with` block."""

    def __init__(self, config_file: Path, *targets: str, environment: Mapping[str, str] | None = None) -> None:
        self.log_file = config_file.with_name("daemon.log")
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                [*CHANVAULT, "--config", config_file, "run", *targets],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, "no_proxy": "127.0.0.1", **(environment or {})},
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    @property
    def log(self) -> str:
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def check(self) -> None:
        if (status := self.process.poll()) is not None:
            raise self._error(f"the daemon ended with status {status}")

    def wait_for(self, condition: Callable[[], object], patience: float = PATIENCE) -> None:
        """Return once `condition` is true."""
        asked = time.monotonic()
        deadline = asked + patience
        while not condition():
            self.check()
            if (now := time.monotonic()) > deadline:
                raise self._error(f"the daemon did not get there in {patience:g} s")
            time.sleep(min(max(0.05, 2 * (now - asked)), 5))  # a slow check must leave CPU time for the daemon
            asked = time.monotonic()

    def _error(self, what: str) -> DaemonError:
        return DaemonError("\n".join([f"{what}; {self.log_file} ends:", *self.log.splitlines()[-30:]]))

    def stop(self) -> int:
        """SIGTERM, and SIGKILL if that is not enough. Returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(10)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self.process.kill()
        return self.process.wait()
