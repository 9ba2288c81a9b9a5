"""An open archive: one SQLite connection, and the settings that it was opened with."""

from __future__ import annotations

import logging
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import orjson

from chancore import Registry, Supplier
from config import Config, ConfigError
from storage.errors import ArchiveError, DatabaseError, from_sqlite, translating_errors
from storage.migrations import FORMAT, migrate
from storage.overlay import add_overlay
from storage.state import State
from storage.upgrade import CannotUpgrade, upgrade

log = logging.getLogger(__name__)

DATABASE = "archive.db"
OLDEST_SQLITE = (3, 37)  # for STRICT tables
BUSY_SECONDS = 60
WRITER_CACHE_KIB = 32 * 1024

# Without these, Python 3.11 searches each None and bool for an adapter, which triples the cost of binding a row.
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(type(None), lambda _: None)


def to_json(value: object) -> str:
    return orjson.dumps(value).decode()


class _Cursor(sqlite3.Cursor):
    """SQLite reads rows as they are asked for, so a loop over them can fail too."""

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        try:
            yield from iter(self.fetchone, None)
        except sqlite3.Error as error:
            raise from_sqlite(error) from error


class Archive:
    """Any number of these may read at once; writers take turns, one `transaction` at a time."""

    def __init__(self, config: Config, connection: sqlite3.Connection) -> None:
        self.config, self.connection = config, connection
        self.folder: Path = config.path
        self._unlocked_mtime: int | None = None  # of a file that is being read without locks
        self._overlaid_version: int | None = None  # SQLite's data version when the overlay was added

    @classmethod
    def read(cls, config: Config, may_upgrade: bool = True) -> Self:
        """Open read-only. An archive of format 1 is upgraded first if it can be, and is otherwise read as it is."""
        archive = cls._connect(config, "ro")
        found = archive._read_format()
        if not found or (found < FORMAT and may_upgrade):
            archive.close()
            try:
                cls.write(config, create=False).close()
            except CannotUpgrade as error:
                log.warning("reading %s without upgrading it from the format of 1.0: %s", config.path, error.reason)
            archive = cls._connect(config, "ro")
        archive.overlay_old_format()
        archive._check_authority()
        return archive

    @classmethod
    def write(cls, config: Config, create: bool = True) -> Self:
        """Open for writing. An archive of format 1 is upgraded first."""
        if create:
            config.path.mkdir(parents=True, exist_ok=True)
        archive = cls._connect(config, "rwc" if create else "rw")
        try:
            archive._prepare_for_writing()
        except BaseException:
            archive.close()
            raise
        return archive

    def _prepare_for_writing(self) -> None:
        found = self._read_format()
        is_old = 0 < found < FORMAT
        if not (os.access(self.folder, os.W_OK) and os.access(self.folder / DATABASE, os.W_OK)):
            remedy = "Run the command as the archive's owner."
            if is_old:
                raise CannotUpgrade(self.folder, "this user can't write to it", remedy)
            raise ArchiveError(f"this user can't write to {self.folder}. {remedy}")
        for setting in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            self.run(f"PRAGMA {setting}")
        self.run(f"PRAGMA cache_size = -{WRITER_CACHE_KIB}")
        self.run(f"PRAGMA journal_size_limit = {64 * 1024**2}")
        if is_old:
            self._check_authority()  # a config that is refused must not upgrade the archive
            upgrade(self.connection, self.folder)
        elif not found:
            with self.transaction():
                migrate(self.connection)
        self.reconfigure(self.config)

    @classmethod
    def upgrade_if_old(cls, config: Config) -> None:
        """A crawler calls this before it takes the lock, which would keep its own upgrade out."""
        if (config.path / DATABASE).is_file():
            with closing(cls._connect(config, "rw")) as archive:
                if 0 < archive._read_format() < FORMAT:
                    archive._prepare_for_writing()

    def overlay_old_format(self) -> None:
        """If the archive has format 1, let this connection read it as if it had today's."""
        version = self.value("PRAGMA data_version")
        if self._read_format() < FORMAT:
            add_overlay(self.connection)
            self._overlaid_version = version

    def is_current(self) -> bool:
        """Whether this connection still shows what a new one would."""
        if self._unlocked_mtime is not None and (_has_log(self.folder) or self._changed_while_unlocked()):
            return False
        if self._overlaid_version is not None:
            return bool(self._overlaid_version == self.value("PRAGMA data_version"))
        return bool(self.value("PRAGMA user_version") == FORMAT)

    def _changed_while_unlocked(self) -> bool:
        return self._unlocked_mtime is not None and self._unlocked_mtime != (self.folder / DATABASE).stat().st_mtime_ns

    def reconfigure(self, config: Config) -> None:
        """Use new settings. The first domain that is configured is stored, and can never change."""
        self.config = config
        self.__dict__.pop("authority", None)
        self._check_authority()
        if self.authority and not self.state.authority.get():
            self.state.authority.set(self.authority)

    @classmethod
    def _connect(cls, config: Config, mode: str) -> Self:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise ArchiveError(
                f"chanvault needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
                f"{sqlite3.sqlite_version}: install it with a newer Python, such as one from uv or conda-forge"
            )
        file = (config.path / DATABASE).absolute()
        if mode != "rwc" and not file.is_file():
            raise ArchiveError(
                f"there is no archive in {config.path}: start one with `chanvault scrape TARGET`, "
                "or name yours with `chanvault --archive PATH`"
            )
        # SQLite keeps its locks beside the log. If there is none and we can't create one, we must read without locks.
        is_unlocked = file.is_file() and not os.access(config.path, os.W_OK) and not _has_log(config.path)
        mtime = file.stat().st_mtime_ns if is_unlocked else None
        uri = f"{file.as_uri()}?mode={'ro&immutable=1' if is_unlocked else mode}"
        try:
            connection = sqlite3.connect(
                uri, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
        except sqlite3.OperationalError as error:
            raise ArchiveError(f"cannot open {file}: {error}") from error
        connection.row_factory = sqlite3.Row
        archive = cls(config, connection)
        archive._unlocked_mtime = mtime
        return archive

    def _read_format(self) -> int:
        file = self.folder / DATABASE
        try:
            found: int = self.value("PRAGMA user_version")
        except DatabaseError as error:
            raise ArchiveError(f"cannot read {file}: {error}") from error
        if found > FORMAT:
            raise ArchiveError(
                f"{file} has format {found}, from a newer chanvault; this one reads up to {FORMAT}. Upgrade chanvault."
            )
        if not found and self.value("SELECT 1 FROM sqlite_schema") and not self.value("PRAGMA user_version"):
            raise ArchiveError(f"{file} is not a chanvault archive; `chanvault import` reads other archivers' files")
        return found

    def _check_authority(self) -> None:
        used, configured = self.state.authority.get(), self.config.authority
        if used and configured and used != configured:
            domain, founded = used.split(",")
            raise ConfigError(
                f'this archive has issued tags under domain = "{domain}" and founded = {founded}, which can never '
                f'change. Put them back; to move house, add moved_to = "new.domain" to [archive].'
            )

    @cached_property
    def authority(self) -> str | None:
        """The "domain,date" of the tags that this archive issues."""
        return self.state.authority.get() or self.config.authority

    @property
    def registry(self) -> Registry:
        """The configured suppliers, and any others whose posts are held here."""
        known, added = self.config.registry, []
        for entry in (orjson.loads(entry) for id, entry in self.all("SELECT * FROM suppliers")):
            if not (configured := known.get(entry["id"])):
                added.append(Supplier.from_dict(entry))
            elif "plugin_pages" in entry and entry["engine"] == configured.engine:  # in case the plug-in is gone
                added.append(replace(configured, plugin_pages=Supplier.from_dict(entry).plugin_pages))
        return known.with_suppliers(added)

    @cached_property
    def state(self) -> State:
        return State(self)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inside another transaction, it is part of that one."""
        # A deferred transaction would fail at once if another writer began in between.
        with self._outermost_transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads that agree with each other. Keep it short: the write-ahead log grows while it is open."""
        with self._outermost_transaction("BEGIN"):
            yield

    @contextmanager
    def _outermost_transaction(self, begin: str) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        self.run(begin)
        with translating_errors(), self.connection:
            yield

    def run(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        try:  # `translating_errors` would add a microsecond to every statement
            return self.connection.cursor(_Cursor).execute(sql, parameters)
        except sqlite3.Error as error:
            raise from_sqlite(error) from error

    def run_many(self, sql: str, rows: Iterable[Sequence[object] | sqlite3.Row]) -> None:
        try:
            self.connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise from_sqlite(error) from error

    def all(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise from_sqlite(error) from error

    def tuples(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Like `all`, for many rows: plain tuples are quicker to make and to unpack."""
        cursor = self.connection.cursor()
        cursor.row_factory = None
        try:
            return cursor.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise from_sqlite(error) from error

    def one(self, sql: str, *parameters: object) -> sqlite3.Row | None:
        try:
            row: sqlite3.Row | None = self.connection.execute(sql, parameters).fetchone()
        except sqlite3.Error as error:
            raise from_sqlite(error) from error
        return row

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.one(sql, *parameters)
        return row[0] if row else None

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.all(sql, *parameters)]

    def insert(self, table: str, **columns: object) -> int:
        marks = ", ".join("?" * len(columns))
        return (
            self.run(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values()).lastrowid or 0
        )

    def update(self, table: str, id: int, /, **columns: object) -> None:
        self.run(f"UPDATE {table} SET {' = ?, '.join(columns)} = ? WHERE id = ?", *columns.values(), id)

    def empty_log(self, wait: float = 0) -> bool:
        """Move the write-ahead log into the database. False if a reader holds it. Waiting stops every writer."""
        self.run(f"PRAGMA busy_timeout = {int(wait * 1000)}")
        deadline = time.monotonic() + (BUSY_SECONDS if wait else 0)
        try:
            while True:
                busy, pages, _ = self.all("PRAGMA wal_checkpoint(TRUNCATE)")[0]
                # SQLite never waits for another connection's checkpoint, and reports one as busy with no page count.
                if not busy or pages >= 0 or time.monotonic() >= deadline:
                    return not busy
                time.sleep(0.02)
        finally:
            self.run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        if self._changed_while_unlocked():
            raise ArchiveError(f"{self.folder} was changed while it was read, so the result may be wrong: try again")


def _has_log(folder: Path) -> bool:
    return (folder / f"{DATABASE}-wal").exists()
