"""[[export]]: its keys, its runs and its failures."""

import asyncio
import threading
import time
from dataclasses import fields

import pytest

from chanvault.commands.export import FORMATS, command
from chanvault.operations import scheduled_exports
from chanvault.operations.scheduled_exports import run_here
from chanvault.operations.tasks import daemon_tasks
from config import ConfigError, load
from config.cron import CrontabTrigger
from config.exports import FOLDERS, STREAMS
from config.scheduled_exports import Export
from crawler.scheduler import Scheduler
from crawler.tasks import Task, TaskRunner
from tests.crawler.world import World
from tests.support.holdings import Vault, post


def configured(tmp_path, table):
    vault = Vault(tmp_path, f"[[export]]\n{table}")
    vault.see("a", post(1, 0, "hello"))
    config = load(vault.settings)
    return vault, lambda: run_here(config, config.exports[0])


def test_every_option_and_format_of_the_command_can_be_scheduled():
    assert {option.name for option in command.params} <= {field.name for field in fields(Export)}
    assert set(FORMATS) == {*STREAMS, *FOLDERS}


def test_an_output_lies_beside_the_config_and_may_carry_the_date(tmp_path):
    _, run = configured(tmp_path, 'output = "dumps/{date}.csv"\ntargets = "lain/a"\nstate = "live"\nsince = 2023-01-01')
    assert run() == []
    [file] = (tmp_path / "dumps").iterdir()
    assert time.strptime(file.name, "%Y-%m-%d.csv") and "hello" in file.read_text()
    in_tokyo = Export(output=tmp_path / "{date:%Y-%m-%dT%H}", timezone="Asia/Tokyo")
    assert in_tokyo.output_at(0).name == "1970-01-01T09"


def test_a_folder_is_replaced_at_each_run_unless_someone_has_added_to_it(tmp_path):
    vault, run = configured(tmp_path, 'format = "asagi"\noutput = "out"')
    assert run() == []
    vault.see("b", post(1, 0, "a later post"))
    assert run() == [] and b"a later post" in (tmp_path / "out/asagi.db").read_bytes()
    (tmp_path / "out/notes.txt").write_text("mine")
    assert "did not write" in run()[0] and "did not write" in vault.run("status").stdout
    (tmp_path / "out/notes.txt").unlink()
    assert run() == [] and "did not write" not in vault.run("status").stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["archive", "chanvault.toml", "out"]


def test_a_file_that_is_added_while_the_export_runs_is_kept(tmp_path, monkeypatch):
    _, run = configured(tmp_path, 'format = "asagi"\noutput = "out"')
    assert run() == []
    export = scheduled_exports.export
    monkeypatch.setattr(scheduled_exports, "export", lambda *args: (tmp_path / "out/mine").touch() or export(*args))
    assert "did not write" in run()[0] and (tmp_path / "out/mine").exists() and not (tmp_path / ".out.new").exists()


def test_a_takedown_names_the_scheduled_exports_that_have_run(tmp_path):
    vault, run = configured(tmp_path, 'output = "all.csv"')
    assert "all.csv" not in vault.run("hide", "lain/a/1", "--dry-run").stderr
    assert run() == [] and str(tmp_path / "all.csv") in vault.run("hide", "lain/a/1").stderr


def test_a_key_is_not_made_in_the_folder_that_each_run_replaces(tmp_path):
    _, run = configured(tmp_path, 'format = "dataset"\noutput = "out"\npseudonymise = true\nkey_file = "out/key"')
    (tmp_path / "out").mkdir()
    assert "must not be part of the export" in run()[0]


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ('format = "files"', "name its file or folder"),
        ('output = "a"\nevery = "1h"\ncron = "@daily"', "one schedule"),
        ('output = "a.csv"\nformat = "csv"\nlink = true', "option of the format files"),
        ('output = "a"\nformat = "fils"', "did you mean"),
        ('output = "a"\nname = "{titel}"', "not a field"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(tmp_path, table, advice):
    with pytest.raises(ConfigError, match=f"line [0-9]: export.*{advice}"):
        configured(tmp_path, table)


def test_the_daemon_runs_an_export_by_cron_and_a_year_of_missed_runs_becomes_one(tmp_path, monkeypatch):
    tables = '[[export]]\noutput = "due.csv"\ncron = "* * * * *"\n[[export]]\noutput = "later.csv"\ncron = "0 0 29 2 *"'
    world = World(tmp_path, more=tables)
    world.start(text="hello")
    world.scrape()
    due, _ = tasks = daemon_tasks(world.archive.config)
    last_run, began = world.archive.state.last_run(due.name), time.time()
    last_run.set(began - 365 * 86400)
    asked, next_time = [], CrontabTrigger.get_next_fire_time
    monkeypatch.setattr(CrontabTrigger, "get_next_fire_time", lambda *args: asked.append(1) or next_time(*args))

    async def run_until_exported():
        scheduler = Scheduler(world.crawl.start().crawl, [], tasks, TaskRunner())
        async with asyncio.timeout(60):
            while last_run.get() < began:
                await asyncio.sleep(0.05)
        scheduler.stop()

    with world.archive:
        asyncio.run(run_until_exported())
    assert "hello" in (tmp_path / "due.csv").read_text() and not (tmp_path / "later.csv").exists()
    assert len(asked) < 20


def test_runs_never_overlap_and_those_missed_become_one():
    runs, may_end, runner = [], threading.Event(), TaskRunner()
    started = threading.Semaphore(0)

    def run():
        runs.append(may_end.is_set())
        started.release()
        may_end.wait(10)
        return []

    runner.start(task := Task("slow", run))
    assert started.acquire(timeout=10)
    for _ in range(5):
        runner.start(task)
    may_end.set()
    assert started.acquire(timeout=10) and not started.acquire(timeout=0.1)
    assert runs == [False, True]
