"""An open archive: one SQLite connection, and the settings that it was opened with."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import orjson

from chancore import Registry, Supplier
from config import Config, ConfigError
from storage.errors import ArchiveError, DatabaseError, from_sqlite, translating_errors
from storage.state import State

FORMAT = 2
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

    @classmethod
    def read(cls, config: Config) -> Self:
        archive = cls._connect(config, "ro")
        if archive._read_format() < FORMAT:
            archive.close()
            cls.write(config, create=False).close()
            archive = cls._connect(config, "ro")
        archive._check_authority()
        return archive

    @classmethod
    def write(cls, config: Config, create: bool = True) -> Self:
        if create:
            config.path.mkdir(parents=True, exist_ok=True)
        archive = cls._connect(config, "rwc" if create else "rw")
        outdated = archive._read_format() < FORMAT
        for setting in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            archive.run(f"PRAGMA {setting}")
        archive.run(f"PRAGMA cache_size = -{WRITER_CACHE_KIB}")
        archive.run(f"PRAGMA journal_size_limit = {64 * 1024**2}")
        if outdated:
            archive._migrate()
        archive.reconfigure(config)
        return archive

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
            raise ArchiveError(f"there is no archive in {config.path}: start one with `chanvault scrape TARGET`")
        uri = f"{file.as_uri()}?mode={mode}"
        try:
            connection = sqlite3.connect(
                uri, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
        except sqlite3.OperationalError as error:
            raise ArchiveError(f"cannot open {file}: {error}") from error
        connection.row_factory = sqlite3.Row
        return cls(config, connection)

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

    def _migrate(self) -> None:
        from storage.migrations import migrate  # sqlite-utils is slow to import, and seldom needed

        with self.transaction():
            migrate(self.connection)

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
        stored = (orjson.loads(entry) for id, entry in self.all("SELECT * FROM suppliers"))
        known = self.config.registry
        return known.with_suppliers(Supplier.from_dict(entry) for entry in stored if entry["id"] not in known)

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
