"""The steps from an empty file to today's format. A released step never changes: add another."""

from __future__ import annotations

import sqlite3
from importlib.resources import files

from sqlite_utils import Database, Migrations

migrations = Migrations("chanvault")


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
    db.execute("PRAGMA user_version = 2")


def migrate(connection: sqlite3.Connection) -> None:
    migrations.apply(Database(connection, execute_plugins=False))
