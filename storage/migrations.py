"""The steps from an empty file to today's format. A released step never changes: add another."""

from __future__ import annotations

import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

FORMAT = 2
_UNNAMED_COLUMN = re.compile(r"(REFERENCES (?:boards|threads|posts|files))\b(?! ?\()")


def script(path: str) -> str:
    """Return the text of a file in storage/schema/."""
    return files("storage").joinpath("schema").joinpath(path).read_text("utf-8")


def format_1_scripts() -> list[str]:
    return [script(f"format_1/{name}.sql") for name in ("posts", "plan", "views", "search", "linking")]


def format_2_scripts() -> list[str]:
    names = sorted(file.name for file in files("storage").joinpath("schema").joinpath("format_2").iterdir())
    return [script(f"format_2/{name}") for name in names if name.endswith(".sql")]


def migrate(connection: sqlite3.Connection, on_script: Callable[[int, int], None] = lambda number, total: None) -> None:
    """Take the steps that the database lacks. `on_script` is called before each script of the step to format 2."""
    with _hidden_modules("pandas", "numpy"):
        from sqlite_utils import Database, Migrations

    migrations = Migrations("chanvault")  # an archive records the steps that it has taken by their functions' names

    @migrations()
    def create_format_1(db: Database) -> None:
        for sql in format_1_scripts():
            db.executescript(sql)
        db.execute("PRAGMA user_version = 1")

    @migrations()
    def upgrade_to_format_2(db: Database) -> None:
        scripts = format_2_scripts()
        for number, sql in enumerate(scripts, 1):
            on_script(number, len(scripts))
            db.executescript(sql)
        _name_foreign_key_columns(db)
        db.execute("PRAGMA user_version = 2")

    migrations.apply(Database(connection, execute_plugins=False))


@contextmanager
def _hidden_modules(*names: str) -> Iterator[None]:
    """Make these modules look uninstalled. sqlite-utils imports them if it can, for data types that we never store."""
    hidden = [name for name in names if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail
    try:
        yield
    finally:
        for name in hidden:
            sys.modules.pop(name, None)


def _name_foreign_key_columns(db: Database) -> None:
    """Format 1 says `REFERENCES boards`, which Datasette can't follow. `REFERENCES boards (id)` means the same.

    No stored row changes, so the declarations are edited in place, as SQLite's manual allows under ALTER TABLE.
    """
    db.execute("PRAGMA writable_schema = ON")
    # Apple's build of SQLite refuses the edit. The archive works as well without it, except in Datasette.
    with suppress(sqlite3.OperationalError):
        for name, sql in db.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'table'").fetchall():
            if (named := _UNNAMED_COLUMN.sub(r"\1 (id)", sql)) != sql:
                db.execute("UPDATE sqlite_schema SET sql = ? WHERE name = ?", [named, name])
    db.execute("PRAGMA writable_schema = RESET")
