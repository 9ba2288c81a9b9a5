"""Lets a connection read an archive of format 1 as if it had been upgraded, without writing to it.

SQLite looks for a name among a connection's temporary tables and views first. The overlay puts there whatever format 2
adds or changes, so the code that reads needs to know only one format.
"""

from __future__ import annotations

import re
import sqlite3
from contextlib import closing
from functools import cache

from storage.errors import translating_errors
from storage.migrations import format_1_scripts, format_2_scripts, script


@translating_errors()
def add_overlay(connection: sqlite3.Connection) -> None:
    connection.executescript(_overlay())


@cache
def _overlay() -> str:
    """Return the script. New tables are empty and new columns have their defaults, unless overlay.sql computes them."""
    computed = script("overlay.sql")
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript("".join(format_1_scripts()))
        before = {name: _columns(blank, name) for name, _ in _definitions(blank)}
        blank.executescript("".join(format_2_scripts()))
        statements = []
        for name, sql in _definitions(blank):
            if re.search(rf"CREATE TEMP VIEW {name}\b", computed):
                continue
            if name not in before or sql.startswith("CREATE VIEW"):
                statements.append(sql.replace("CREATE", "CREATE TEMP", 1))
            elif (columns := _columns(blank, name)) != before[name]:
                values = (each if each in before[name] else f"{columns[each]} AS {each}" for each in columns)
                statements.append(f"CREATE TEMP VIEW {name} AS SELECT {', '.join(values)} FROM main.{name}")
    return ";\n".join([*statements, computed, script("format_2/takedowns_by_peers.sql")])


def _definitions(database: sqlite3.Connection) -> list[tuple[str, str]]:
    sql = "SELECT name, sql FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    return database.execute(sql).fetchall()


def _columns(database: sqlite3.Connection, table: str) -> dict[str, str]:
    """Return each column's default value, as SQL."""
    return dict(database.execute("SELECT name, coalesce(dflt_value, 'NULL') FROM pragma_table_info(?)", [table]))
