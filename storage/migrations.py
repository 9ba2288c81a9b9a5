"""The steps from an empty file to today's format. A released step never changes: add another."""

from __future__ import annotations

import re
import sqlite3
from contextlib import suppress
from importlib.resources import files

from sqlite_utils import Database, Migrations

migrations = Migrations("chanvault")

_UNNAMED_COLUMN = re.compile(r"(REFERENCES (?:boards|threads|posts|files))\b(?! ?\()")


@migrations()
def create_format_1(db: Database) -> None:
    for script in ("posts.sql", "plan.sql", "views.sql", "search.sql", "linking.sql"):
        db.executescript(files("storage").joinpath("schema", "format_1", script).read_text("utf-8"))
    db.execute("PRAGMA user_version = 1")


@migrations()
def upgrade_to_format_2(db: Database) -> None:
    for script in sorted(files("storage").joinpath("schema", "format_2").iterdir(), key=lambda script: script.name):
        if script.name.endswith(".sql"):
            db.executescript(script.read_text("utf-8"))
    _name_foreign_key_columns(db)
    db.execute("PRAGMA user_version = 2")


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


def migrate(connection: sqlite3.Connection) -> None:
    migrations.apply(Database(connection, execute_plugins=False))
