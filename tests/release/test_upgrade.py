"""The step from format 1 to format 2, and what works when it can't be taken."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient

from crawler.scrape import crawling
from publish.server.app import create_app
from storage import lock, upgrade
from storage.database import DATABASE, Archive
from storage.errors import ArchiveError
from storage.migrations import format_2_scripts
from tests.release.sample import Sample

READING_COMMANDS = [
    "export",
    "export --format csv --query cranes --whole-threads",
    "search --json is:op",
    "search --count cranes",
    "stats --by hour --json",
    "stats cranes --by day --json",
    "resolve --json tea/a/1",
    "removals --json",
    "label list --json",
    "watch list --json",
    "verify",
]


@pytest.fixture
def sample(tmp_path):
    return Sample.copy("format_1", tmp_path / "sample")


def contents(sample):
    """Every row and definition, less the time of the upgrade and the search table, whose rows lie in other tables."""
    with sample.connect() as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        names = database.execute("SELECT name FROM pragma_table_list WHERE type IN ('table', 'shadow')").fetchall()
        rows = {name: database.execute(f"SELECT * FROM {name}").fetchall() for (name,) in names}
    rows["_sqlite_migrations"] = len(rows["_sqlite_migrations"])
    return rows


def withdraw_the_mirrored_thread(sample):
    """Record a withdrawal as version 1.0 did."""
    [tag] = (record["tag"] for record in sample.load("expected.json")["records"].values() if "mirrored_from" in record)
    with sample.connect() as database:
        database.execute("INSERT INTO withdrawn_tags VALUES (?)", [tag])


def before_each_script(monkeypatch, action):
    monkeypatch.setattr(upgrade._Progress, "start_script", lambda _, number, total: action(number))


def test_the_first_command_upgrades_and_shows_progress(sample, caplog, monkeypatch):
    monkeypatch.setattr(upgrade, "REPORT_SECONDS", 0)
    assert sample.run("search", "--count", "cranes").stdout == "2\n"
    total = len(format_2_scripts())
    assert "to format 2" in caplog.messages[0] and caplog.messages[-1].startswith("upgraded in")
    assert all(f"part {number} of {total}" in caplog.text for number in range(1, total + 1))
    assert sample.format() == 2


def test_it_is_refused_while_a_crawler_holds_the_archive(sample):
    before = contents(sample)
    with lock.crawling(sample.config.path, lock.DAEMON):
        for command in (["hide", "tea/a/1"], ["watch", "add", "tea/a"], ["verify", "--repair"]):
            result = sample.run(*command)
            assert result.exit_code == 1
            assert "can't be upgraded: it is being crawled by chanvault run" in result.stderr
    assert contents(sample) == before


def test_a_crawler_of_this_version_is_not_kept_out_by_its_own_lock(sample):
    with crawling(sample.config, lock.DAEMON):
        assert sample.format() == 2


def test_it_is_refused_without_enough_space(sample, monkeypatch, caplog):
    before = contents(sample)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3 * 1024**2))
    result = sample.run("hide", "tea/a/1")
    assert result.exit_code == 1 and "needs 17 MB of free space there, and 3 MB are free" in result.stderr
    assert sample.run("search", "--count", "cranes").stdout == "2\n"
    assert "without upgrading it" in caplog.text
    assert contents(sample) == before


def test_a_disk_that_fills_up_meanwhile_leaves_the_archive_as_it_was(sample):
    before = contents(sample)
    with sample.connect() as database:
        [pages] = database.execute("PRAGMA page_count").fetchone()
        database.execute(f"PRAGMA max_page_count = {pages + 10}")
        with pytest.raises(upgrade.CannotUpgrade, match=r"disk is full\. Nothing was changed"):
            upgrade.upgrade(database, sample.config.path)
    assert contents(sample) == before


def test_a_config_that_is_refused_upgrades_nothing(sample):
    sample.file.write_text(sample.file.read_text().replace("archive.example", "other.example"))
    assert (sample.run("search", "cranes").exit_code, sample.format()) == (2, 1)


KILLED_UPGRADES = """
import os, signal, sqlite3, sys
from pathlib import Path
from storage.upgrade import upgrade

sys.modules["pandas"] = sys.modules["numpy"] = None
import sqlite_utils  # once, for all the forks

for folder in map(Path, sys.argv[1:]):
    if os.fork():
        print(os.waitstatus_to_exitcode(os.wait()[1]))
        continue
    database = sqlite3.connect(folder / "archive/archive.db", isolation_level=None)
    database.execute("PRAGMA cache_size = 1")  # so that unfinished work reaches the disk
    database.set_trace_callback(lambda sql: folder.name in sql and os.kill(os.getpid(), signal.SIGKILL))
    upgrade(database, folder / "archive")
    os.kill(os.getpid(), signal.SIGTERM)  # after the commit, and before the log is moved into the database
"""


def test_a_kill_at_any_stage_leaves_the_old_archive_or_the_new(sample, tmp_path):
    stages = ["DROP INDEX", "UPDATE blobs", "DROP VIEW", "UPDATE sqlite_schema", "COMMIT", "the end"]
    copies = [Sample.copy("format_1", tmp_path / stage) for stage in stages]
    command = [sys.executable, "-uc", KILLED_UPGRADES, *(copy.folder for copy in copies)]
    done = subprocess.run(command, capture_output=True)
    assert list(map(int, done.stdout.split())) == [-signal.SIGKILL] * 5 + [-signal.SIGTERM], done.stderr
    old = contents(sample)
    Archive.write(sample.config).close()
    new = contents(sample)
    assert [contents(copy) for copy in copies] == [old] * 5 + [new]
    for copy in copies:
        Archive.write(copy.config).close()
        assert contents(copy) == new


def test_others_that_open_it_meanwhile_wait(sample, monkeypatch, caplog):
    monkeypatch.setattr(upgrade, "REPORT_SECONDS", 0.01)
    waiting, all_wait, others = set(), threading.Event(), []

    def note_waiting(record):
        if record.msg.startswith("waiting"):
            waiting.add(record.thread)
        if len(waiting) == 3:
            all_wait.set()
        return True

    def count_posts(open_it):
        with open_it(sample.config) as archive:
            return archive.value("PRAGMA user_version"), archive.value("SELECT count(*) > 0 FROM post_view")

    def start_others(number):
        if number == 2:
            ways = (Archive.read, Archive.write, lambda config: crawling(config, lock.DAEMON))
            others.extend(threads.submit(count_posts, way) for way in ways)
            assert all_wait.wait(30)

    monkeypatch.setattr(upgrade.log, "filters", [note_waiting])
    before_each_script(monkeypatch, start_others)
    with ThreadPoolExecutor(3) as threads:
        Archive.write(sample.config).close()
    assert [other.result() for other in others] == [(2, 1)] * 3
    assert caplog.text.count("upgraded in") == 1


def test_an_archive_that_is_not_upgraded_reads_like_one_that_is(sample, tmp_path):
    with sample.connect() as database:
        database.execute("UPDATE posts SET sub_number = 1 WHERE text = 'Buy my paper'")  # a ghost post
    withdraw_the_mirrored_thread(sample)

    def read_everything():
        results = {command: sample.run(*command.split()) for command in READING_COMMANDS}
        assert {command: result.stderr for command, result in results.items() if result.exit_code} == {}
        with Archive.read(sample.config) as archive:
            derived = ("post_view", "thread_view", "file_view", "quote_view", "thread_starts", "picked_posts")
            rows = {name: set(archive.tuples(f"SELECT * FROM {name}")) for name in derived}
            rows["activity"] = set(archive.tuples("SELECT board_id, hour, posts, ghosts, unshown FROM activity"))
            rows["bytes"] = archive.value("SELECT sum(bytes) FROM media_bytes")
        return rows | {command: result.stdout for command, result in results.items()}

    with lock.crawling(sample.config.path, "chanvault scrape"):
        as_it_is = read_everything()
        for name in ("files", "dataset", "mbox", "asagi"):
            assert sample.run("export", "--format", name, "--output", tmp_path / name).exit_code == 0
    assert sample.format() == 1
    assert as_it_is == read_everything()
    assert sample.format() == 2 and "another archive" not in as_it_is["export"]


def test_a_server_follows_the_old_crawler_and_then_the_upgrade(sample):
    web = TestClient(create_app(sample.config))

    def found():
        return web.get("/search.json", params={"q": "cranes"}).json()["total"]

    assert found() == 2
    withdraw_the_mirrored_thread(sample)
    assert (found(), sample.format()) == (1, 1)
    assert sample.run("hide", "tea/a/1").exit_code == 0
    assert (found(), sample.format()) == (0, 2)


def test_a_backup_leaves_both_archives_in_the_old_format(sample, tmp_path):
    for _ in range(2):
        assert sample.run("backup", tmp_path / "backup").exit_code == 0
    assert sample.run("--archive", tmp_path / "backup", "verify").exit_code == 0
    copy = sqlite3.connect(tmp_path / "backup" / DATABASE)
    assert (copy.execute("PRAGMA user_version").fetchone()[0], sample.format()) == (1, 1)
    copy.close()


def test_an_archive_that_the_user_cannot_write_is_read_as_it_is(sample):
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []  # root may write anywhere
    if as_user and (not shutil.which("setpriv") or subprocess.run([*as_user, "true"], capture_output=True).returncode):
        pytest.skip("root can't give up its right to write here")

    def run(*arguments):
        command = [*as_user, sys.executable, "-m", "chanvault", "--config", sample.file, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    (sample.config.path / DATABASE).chmod(0o444)
    sample.config.path.chmod(0o555)
    try:
        search, hide = run("search", "--count", "cranes"), run("hide", "tea/a/1")
    finally:
        sample.config.path.chmod(0o755)
    assert search.stdout == "2\n" and "this user can't write to it" in search.stderr
    assert hide.returncode == 1 and "as the archive's owner" in hide.stderr
    assert sorted(file.name for file in sample.config.path.iterdir()) == [DATABASE, "media"]


def test_a_read_without_locks_notices_a_writer(sample, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        reader = Archive.read(sample.config)
    assert reader.is_current()
    with Archive.write(sample.config):
        assert not reader.is_current()
    with pytest.raises(ArchiveError, match="changed while it was read"), reader:
        assert not reader.is_current()
