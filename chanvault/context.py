"""What every command shares: the settings, the archive, and how an error becomes an exit status."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from config import Config
    from storage.database import Archive

FAILED, BAD_USAGE, REMOVED = 1, 2, 3


class Failure(click.ClickException):
    """One clear line on stderr, and an exit status."""

    def __init__(self, message: str, status: int = FAILED) -> None:
        super().__init__(message)
        self.exit_code = status  # type: ignore[misc]  # click reads it from the instance


@dataclass
class Context:
    config_file: Path | None
    archive_folder: Path | None

    @cached_property
    def config(self) -> Config:
        from config import load

        return load(self.config_file, self.archive_folder)

    def read(self) -> Archive:
        """The archive, read-only."""
        from storage.database import Archive

        return Archive.read(self.config)

    def write(self, create: bool = True) -> Archive:
        from storage.database import Archive

        return Archive.write(self.config, create)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Turn the errors that a user can act on into messages; any other is a bug and keeps its traceback."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except (OSError, sqlite3.DatabaseError, ValueError) as error:
        from config import ConfigError
        from storage.errors import ArchiveError

        if isinstance(error, ValueError) and not isinstance(error, ConfigError | ArchiveError):
            raise
        prefix = "the archive's database: " if isinstance(error, sqlite3.DatabaseError) else ""
        raise Failure(f"{prefix}{error}", BAD_USAGE if isinstance(error, ConfigError) else FAILED) from error
