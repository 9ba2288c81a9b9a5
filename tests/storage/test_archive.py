"""Opening an archive, sharing it, and keeping it fit to be written to."""

import shutil
import sqlite3
from dataclasses import replace

import pytest

from config import load
from storage import lock
from storage.database import DATABASE, Archive
from storage.errors import ArchiveError, ConstraintError, DatabaseBusy, DatabaseDamaged, DatabaseError, DiskError
from storage.maintenance import disk
from storage.migrations import FORMAT


@pytest.fixture
def config(tmp_path):
    (tmp_path / "chanvault.toml").write_text("")
    return load(tmp_path / "chanvault.toml", tmp_path / "an archive?#%")


def test_a_new_archive_is_in_wal_mode_with_strict_tables_and_readable_views(config):
    with Archive.write(config) as archive:
        assert (archive.value("PRAGMA journal_mode"), archive.value("PRAGMA user_version")) == ("wal", FORMAT)
        loose = archive.column("SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT strict")
        assert {name for name in loose if not name.startswith("sqlite_")} == {"_sqlite_migrations"}
        assert [archive.all(f"SELECT * FROM {kind}_view") for kind in ("thread", "post", "file")] == [[]] * 3


@pytest.mark.parametrize("open_it", [Archive.read, Archive.write])
@pytest.mark.parametrize(
    ("sql", "message"),
    [(f"PRAGMA user_version = {FORMAT + 1}", "newer chanvault"), ("CREATE TABLE g (num)", "not a chanvault archive")],
)
def test_a_database_that_is_not_ours_to_read_is_refused_untouched(config, open_it, sql, message):
    config.path.mkdir()
    connection = sqlite3.connect(config.path / DATABASE)
    connection.execute(sql)
    connection.close()
    before = (config.path / DATABASE).read_bytes()
    with pytest.raises(ArchiveError, match=message):
        open_it(config)
    assert (config.path / DATABASE).read_bytes() == before


def test_reading_creates_nothing(config):
    with pytest.raises(ArchiveError, match="no archive"):
        Archive.read(config)
    assert not config.path.exists()


def test_a_failed_transaction_leaves_nothing_even_of_its_inner_parts(config):
    with Archive.write(config) as archive:
        with pytest.raises(KeyError), archive.transaction():
            with archive.transaction():
                archive.state.heartbeat.set(1)
            raise KeyError
        assert archive.state.heartbeat.get() is None


def test_a_second_crawler_is_told_who_holds_the_archive(config):
    with lock.crawling(config.path, "chanvault run"):
        assert lock.holder(config.path).startswith("chanvault run (process ")
        with pytest.raises(lock.Busy, match="chanvault run"), lock.crawling(config.path, "another"):
            pass
    assert lock.holder(config.path) is None


def test_low_space_stops_media_first_and_then_posts(config):
    with Archive.write(config) as archive:
        free, found = shutil.disk_usage(config.path).free, []
        for floor in (free // 2, free * 2, free * 8):
            archive.reconfigure(replace(config, min_free_space=floor))
            found.append((shortage := disk.find_shortage(archive)) and shortage.stops_posts)
    assert found == [None, False, True]


def test_a_long_reader_pauses_capture_before_the_log_grows_without_bound(config, monkeypatch):
    monkeypatch.setattr(disk, "LARGEST_LOG", 100_000)
    with Archive.write(replace(config, min_free_space=0)) as archive, Archive.read(config) as reader:
        with reader.snapshot():
            reader.state.heartbeat.get()
            archive.state.disk_shortage.set("x" * 200_000)
            assert disk.find_shortage(archive).stops_posts
        assert disk.find_shortage(archive) is None
        assert (config.path / f"{DATABASE}-wal").stat().st_size == 0


def test_failures_of_sqlite_are_raised_as_storage_errors(config):
    with Archive.write(config) as archive, Archive.write(config) as other:
        other.run("PRAGMA busy_timeout = 0")
        with archive.transaction(), pytest.raises(DatabaseBusy), other.transaction():
            pass
        with pytest.raises(ConstraintError):
            archive.run_many("INSERT INTO meta VALUES (?, 1)", [("twice",), ("twice",)])
        archive.run("PRAGMA max_page_count = 1")
        with pytest.raises(DiskError):
            archive.state.disk_shortage.set("x" * 200_000)
        rows = archive.run("SELECT json(value) FROM json_each(?)", '["1", "2", "3", "not JSON"]')
        with pytest.raises(DatabaseError, match="malformed JSON") as caught:
            list(rows)
        assert not isinstance(caught.value, ValueError | sqlite3.Error)


def test_a_damaged_table_is_reported_as_damage(config):
    with Archive.write(config) as archive:
        page, size = archive.value("SELECT rootpage FROM sqlite_schema WHERE name = 'posts'"), 4096
        assert archive.value("PRAGMA page_size") == size
    with (config.path / DATABASE).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with Archive.read(config) as archive, pytest.raises(DatabaseDamaged):
        archive.all("SELECT * FROM posts")


def test_state_is_read_in_the_form_that_format_1_stored(config):
    with Archive.write(config) as archive:
        archive.run_many("INSERT INTO meta VALUES (?, ?)", [("watched", "[1,2]"), ("import abc", "30 2")])
        assert archive.state.watched_boards.get() == [1, 2]
        progress = archive.state.import_progress("abc")
        progress.clear_if((29, 2))
        assert progress.get() == (30, 2)
        progress.clear_if((30, 2))
        assert progress.get() is None
