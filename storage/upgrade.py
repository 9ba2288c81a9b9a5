"""Upgrades an archive of format 1. It is one transaction, so a process that is killed leaves the archive as it was."""

from __future__ import annotations

import logging
import shutil
import sqlite3
import time
from contextlib import ExitStack
from pathlib import Path

from storage import lock
from storage.errors import ArchiveError, DatabaseBusy, DatabaseError, QueryInterrupted, translating_errors
from storage.migrations import FORMAT, migrate

# Progress is logged as warnings, since only those reach stderr in the commands that set up no log.
log = logging.getLogger(__name__)

REPORT_SECONDS = 5
_INSTRUCTIONS_PER_CHECK = 100_000
_MEGABYTE = 1024**2
_BASE_SPACE = 16 * _MEGABYTE
# Upper bounds on what the step writes for each row, to the write-ahead log and then to the database.
_SPACE_PER_ROW = {
    "threads": 300,
    "activity": 100,
    "media_jobs": 800,
    "(SELECT 1 FROM blobs LIMIT 200000)": 200,  # format_2/files.sql leaves a larger table alone
    "files WHERE EXISTS (SELECT 1 FROM suppliers WHERE json_extract(entry, '$.engine') != 'yotsuba')": 400,
}


class CannotUpgrade(ArchiveError):
    """The archive still has format 1, and can be read as it is."""

    def __init__(self, folder: Path, reason: str, remedy: str) -> None:
        super().__init__(f"{folder} has the format of chanvault 1.0, and can't be upgraded: {reason}. {remedy}")
        self.reason = reason


def upgrade(connection: sqlite3.Connection, folder: Path) -> None:
    """Bring the archive to today's format, or wait while another process does."""
    try:
        with translating_errors(), ExitStack() as held:
            try:
                held.enter_context(lock.no_crawling(folder))
            except lock.Busy as busy:
                if _is_upgraded(connection):  # a crawler of this version upgrades before it takes the lock
                    return
                reason = f"it is being crawled by {busy.holder}"
                raise CannotUpgrade(folder, reason, "Stop that first, then try again.") from None
            _begin(connection, folder)
            with connection:
                if _is_upgraded(connection):
                    return
                _check_space(connection, folder)
                progress = _Progress(folder)
                connection.set_progress_handler(progress.report, _INSTRUCTIONS_PER_CHECK)
                held.callback(connection.set_progress_handler, None, 0)
                migrate(connection, progress.start_script)
            progress.finish()
    except QueryInterrupted:
        raise KeyboardInterrupt from None  # sqlite3 swallows a Ctrl-C that arrives in the progress handler
    except DatabaseError as error:
        remedy = "Nothing was changed. Check the free space there and in TMPDIR, and run `chanvault verify`."
        raise CannotUpgrade(folder, str(error), remedy) from error


def _is_upgraded(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA user_version").fetchone()[0] >= FORMAT)


def _begin(connection: sqlite3.Connection, folder: Path) -> None:
    """Wait for the write lock without a limit, since another process's upgrade of a large archive takes minutes."""
    [usual_wait] = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute(f"PRAGMA busy_timeout = {int(REPORT_SECONDS * 1000)}")
    while not (connection.in_transaction or _is_upgraded(connection)):
        try:
            with translating_errors():
                connection.execute("BEGIN IMMEDIATE")
        except DatabaseBusy:
            log.warning("waiting for another process that is upgrading %s, or writing to it", folder)
    connection.execute(f"PRAGMA busy_timeout = {usual_wait}")


def space_needed(connection: sqlite3.Connection) -> int:
    """Return the free bytes that the upgrade may need."""
    counts = {rows: connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0] for rows in _SPACE_PER_ROW}
    return _BASE_SPACE + sum(int(count) * _SPACE_PER_ROW[rows] for rows, count in counts.items())


def _check_space(connection: sqlite3.Connection, folder: Path) -> None:
    needed, free = space_needed(connection), shutil.disk_usage(folder).free
    if free < needed:
        reason = f"that needs {needed // _MEGABYTE + 1:,} MB of free space there, and {free // _MEGABYTE:,} MB are free"
        raise CannotUpgrade(folder, reason, "Free some space, then try again.")


class _Progress:
    """Logs the start, the end, and a line every few seconds between them."""

    def __init__(self, folder: Path) -> None:
        self._started = self._reported = time.monotonic()
        self._part = "starting"
        log.warning("upgrading %s to format %d, which chanvault 1.0 can't open; it is safe to stop", folder, FORMAT)

    def start_script(self, number: int, total: int) -> None:
        self._part = f"part {number} of {total}"
        self.report()

    def report(self) -> None:
        if (now := time.monotonic()) - self._reported >= REPORT_SECONDS:
            self._reported = now
            log.warning("upgrading: %s, after %.0f s", self._part, now - self._started)

    def finish(self) -> None:
        log.warning("upgraded in %.1f s", time.monotonic() - self._started)
