"""The archive works with the oldest SQLite that we name, and with other programs."""

import re
import sqlite3
from pathlib import Path

import pytest

import storage
from config import load
from storage.database import Archive
from storage.errors import ArchiveError, ConstraintError

NEWER_THAN_3_37 = re.compile(
    r"->>|unixepoch\(|IS (NOT )?DISTINCT|(RIGHT|FULL)( OUTER)? JOIN|jsonb|octet_length|concat_ws|unhex\("
)


@pytest.fixture
def config(tmp_path):
    (tmp_path / "chanvault.toml").write_text("")
    return load(tmp_path / "chanvault.toml")


def test_no_sql_needs_a_newer_sqlite():
    sources = (path for path in Path(storage.__file__).parent.rglob("*") if path.suffix in (".py", ".sql"))
    assert [path.name for path in sources if NEWER_THAN_3_37.search(path.read_text())] == []


def test_every_foreign_key_names_its_column_as_datasette_needs(config):
    with Archive.write(config) as archive:
        keys = archive.all('SELECT t.name, k."to" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k')
        assert keys and [table for table, column in keys if not column] == []
        assert archive.value("PRAGMA integrity_check") == "ok"
        with pytest.raises(ConstraintError):
            archive.run("INSERT INTO listings (board_id) VALUES (1)")


def test_an_older_sqlite_is_refused_by_name(config, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 36, 0))
    with pytest.raises(ArchiveError, match=r"SQLite 3\.37"):
        Archive.write(config)
