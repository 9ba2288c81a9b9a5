"""The errors that storage raises. No error of `sqlite3` leaves this package."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager


class ArchiveError(ValueError):
    """The archive can't be opened or used as asked. The message says why, and what to do."""


class DatabaseError(Exception):
    """SQLite failed. This is not a ValueError, so that code which skips bad input never skips a failed write."""


class TemporaryError(DatabaseError):
    """The same operation may succeed later."""


class DatabaseBusy(TemporaryError):
    """Another connection held its lock for longer than we wait."""


class DiskError(TemporaryError):
    """The disk is full, or it failed to read or write."""


class DatabaseDamaged(DatabaseError):
    """The file is corrupt, or is not a database."""


class ConstraintError(DatabaseError):
    """A write would have broken a constraint of the schema."""


class QueryInterrupted(DatabaseError):
    """A query was stopped at its time limit."""


_BY_CODE: dict[int, type[DatabaseError]] = {
    sqlite3.SQLITE_BUSY: DatabaseBusy,
    sqlite3.SQLITE_FULL: DiskError,
    sqlite3.SQLITE_IOERR: DiskError,
    sqlite3.SQLITE_CORRUPT: DatabaseDamaged,
    sqlite3.SQLITE_NOTADB: DatabaseDamaged,
    sqlite3.SQLITE_CONSTRAINT: ConstraintError,
    sqlite3.SQLITE_MISMATCH: ConstraintError,
    sqlite3.SQLITE_INTERRUPT: QueryInterrupted,
}


def from_sqlite(error: sqlite3.Error) -> DatabaseError:
    code = getattr(error, "sqlite_errorcode", 0)  # missing where Python, not SQLite, raised the error
    return _BY_CODE.get(code & 0xFF, DatabaseError)(str(error))  # the low byte is the primary result code


@contextmanager
def translating_errors() -> Iterator[None]:
    """Raise the errors of `sqlite3` as storage's own. It also works as a decorator."""
    try:
        yield
    except sqlite3.Error as error:
        raise from_sqlite(error) from error
