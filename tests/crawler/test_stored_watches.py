"""`watch add`, `list` and `drop`, against a daemon in virtual time."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from chanvault.cli import main
from config import load, parse_target
from crawler import scrape
from storage.database import Archive
from storage.queue import Source, StoredWatches
from tests.crawler.world import HOME, World, failure, reply


class Steered(World):
    def cli(self, *arguments, status=0, input=None):
        result = CliRunner().invoke(main, ["--config", str(self.settings), *arguments], input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def rows(self):
        lines = self.cli("watch", "list", "--json").stdout.splitlines()
        rows = {row["target"].removeprefix("chan:"): row for row in map(json.loads, lines)}
        assert len(rows) == len(lines)
        return rows

    def hand_over(self, target, **options):
        StoredWatches(self.archive).add(parse_target(target, self.archive.config.registry), Source.SCRAPE, options)

    def holds(self, post):
        return post.marker in self.copies()

    def has_full_file(self, post):
        return self.post(post)["files"][0]["stored"]

    def edit_config(self, text):
        self.archive.reconfigure(self.configure("", text))
        self.crawl.start()


@pytest.fixture
def world(tmp_path):
    world = Steered(tmp_path, watched="")
    yield world
    world.archive.close()


def name(thread):
    return f"sim/{thread.board.name}/{thread.number}"


def test_a_running_daemon_takes_up_a_watch_with_its_options(world):
    wanted, other = world.start(text="cats", pictures=[1]), world.start(text="dogs")
    world.run(5)
    world.cli("watch", "add", "sim/a", "--include", "CATS", "--file-types", "image", "--label", "pets")
    world.run(30)
    assert world.has_full_file(wanted.opener) and world.thread(wanted)["labels"] == ["pets"]
    assert not world.holds(other.opener)
    row = world.rows()["sim/a"]
    assert (row["source"], row["state"], row["posts"], row["files"]) == ("command", "watched", 1, 1)


def test_a_list_is_added_whole_but_for_its_bad_line(world):
    first, second = world.start(), world.start()
    url = f"{HOME}/a/thread/{first.number}"
    listed = f"\ufeff# mine\r\n{url}#p{first.number}\r\n\r\nnonsense\r\n{url}\r\n{name(second)}  # too\r\n"
    before = world.settings.read_bytes()
    result = world.cli("watch", "add", "-i", "-", input=listed.encode(), status=1)
    assert "standard input, line 4" in result.stderr
    assert {target: row["state"] for target, row in world.rows().items()} == dict.fromkeys(
        map(name, [first, second]), "waiting"
    )
    assert world.scrape() == [] and len(world.records()) == 2
    assert world.settings.read_bytes() == before


@pytest.mark.parametrize("listed", ["# nothing\n", "nonsense\n"])
def test_a_list_with_no_target_never_means_everything(world, listed):
    world.cli("watch", "add", "sim/a")
    world.cli("scrape", "-i", "-", input=listed, status=2)


def test_the_list_says_what_was_never_found_and_what_fails(world):
    failing = world.start()
    world.overrides[f"thread/{failing.number}.json"] = reply(500)
    world.hand_over("sim/a/999")
    world.cli("watch", "add", name(failing), "sim/zz")
    world.run(200)
    rows = world.rows()
    assert rows["sim/a/999"]["state"] == "not found" and rows["sim/a/999"]["last_look"]
    assert rows[name(failing)]["state"] == "failing" and "500" in rows[name(failing)]["error"]
    assert "no such board" in rows["sim/zz"]["error"]
    assert "never found" in world.cli("watch", "list").stdout
    world.cli("watch", "drop", "--ended")
    assert world.rows().keys() == {name(failing), "sim/zz"}


def test_a_dropped_thread_keeps_its_posts_and_loses_only_its_own_queued_files(world):
    dropped, kept = world.start(pictures=[1]), world.start(pictures=[2])
    world.overrides[".png"] = world.overrides[".jpg"] = failure()
    world.cli("watch", "add", name(dropped), name(kept))
    world.run(10)
    assert [row["files_waiting"] for row in world.rows().values()] == [1, 1]
    world.cli("watch", "drop", f"{HOME}/a/thread/{dropped.number}#p1")
    world.overrides.clear()
    late = [world.reply(thread) for thread in (dropped, kept)]
    world.run(1200)
    assert list(map(world.holds, late)) == [False, True]
    assert [world.has_full_file(thread.opener) for thread in (dropped, kept)] == [False, True]
    assert list(world.rows()) == [name(kept)]
    assert "not followed" in world.cli("watch", "drop", name(dropped), status=1).stderr


def test_a_thread_stays_out_of_its_watched_board_until_it_is_added_again(world):
    dropped, kept = world.start(), world.start()
    world.cli("watch", "add", "sim/a")
    world.run(20)
    world.cli("watch", "drop", name(dropped))
    world.cli("watch", "add", "sim/a", "--media", "full", "--backfill")
    late = [world.reply(thread) for thread in (dropped, kept)]
    world.crawl.start()
    world.run(120)
    assert list(map(world.holds, late)) == [False, True] and list(world.rows()) == ["sim/a"]
    world.cli("watch", "add", name(dropped))
    world.run(30)
    assert world.holds(late[0])


def test_a_dropped_board_leaves_the_files_of_a_named_thread_queued(world):
    unnamed, named = world.start(pictures=[1]), world.start(pictures=[2])
    world.overrides[".png"] = world.overrides[".jpg"] = failure()
    world.cli("watch", "add", "sim/a", name(named), "--media", "full")
    world.run(20)
    world.cli("watch", "drop", "sim/a")
    world.overrides.clear()
    late, catalogs = world.reply(unnamed), len(world.asked("catalog"))
    world.run(1200)
    assert [world.has_full_file(thread.opener) for thread in (unnamed, named)] == [False, True]
    assert len(world.asked("catalog")) == catalogs and not world.holds(late)
    world.cli("watch", "add", "sim/a", "--media", "full")
    world.run(120)
    assert world.has_full_file(unnamed.opener) and world.holds(late)


def test_a_watch_in_the_config_is_dropped_by_deleting_its_line(world):
    first, second = world.start(), world.start()
    text = f'[[watch]]\nthreads = [\n  "{name(first)}",\n  "{name(second)}",\n]\n'
    world.edit_config(text)
    world.run(10)
    assert "chanvault.toml, line 7" in world.cli("watch", "drop", name(second), status=1).stderr
    assert [row["source"] for row in world.rows().values()] == ["config", "config"]
    world.configure("", text := text.replace(f'  "{name(second)}",\n', ""))
    assert list(world.rows()) == [name(first)]
    world.edit_config(text)
    late = [world.reply(thread) for thread in (first, second)]
    world.run(1200)
    assert list(map(world.holds, late)) == [True, False]


def test_another_config_file_drops_nothing(world, tmp_path):
    thread = world.start()
    world.edit_config(f'[[watch]]\nthreads = ["{name(thread)}"]')
    world.run(10)
    world.settings = tmp_path / "other.toml"
    world.edit_config("")
    late = world.reply(thread)
    world.run(1200)
    assert world.holds(late)


def test_a_bare_scrape_follows_a_thread_that_was_scraped_before(world):
    thread = world.start()
    with pytest.raises(Exception, match="nothing to archive"):
        scrape.check_not_idle(world.archive.config)
    world.scrape(name(thread))
    scrape.check_not_idle(world.archive.config)
    late = world.reply(thread)
    assert world.scrape() == [] and world.holds(late) and list(world.rows()) == [name(thread)]


def test_a_scrape_keeps_the_options_of_a_stored_watch(world):
    cats, dogs = world.start(text="cats"), world.start(text="dogs")
    world.cli("watch", "add", "sim/a", "--exclude", "dogs")
    world.cli("watch", "add", "sim/a", "--media", "none")
    world.scrape("sim/a")
    assert [world.holds(thread.opener) for thread in (cats, dogs)] == [True, False]


def test_a_handed_board_gets_one_pass_across_a_reload_and_changes_no_other(world):
    watched, handed = world.start("a", pictures=[1]), [world.start("b", pictures=[n]) for n in range(2, 6)]
    replies = [world.reply(thread) for thread in handed for _ in range(7)]
    world.edit_config('[[watch]]\nboards = ["sim/a"]\nmedia = "none"')
    world.hand_over("sim/b", media="full")
    world.run(3)
    assert world.rows()["sim/b"]["state"] == "one pass" and not all(map(world.holds, replies))
    world.crawl.start()
    world.run(120)
    assert all(map(world.holds, replies)) and all(world.has_full_file(thread.opener) for thread in handed)
    late = world.reply(handed[0])
    world.run(600)
    assert not world.has_full_file(watched.opener) and not world.holds(late) and list(world.rows()) == ["sim/a"]


def test_a_watch_whose_site_left_the_config_costs_only_itself(world):
    thread = world.start()
    world.configure("", f'[suppliers.old]\nengine = "vichan"\nurl = "{HOME}0"')
    world.cli("watch", "add", "old/x", name(thread))
    world.edit_config("")
    world.run(10)
    assert world.holds(thread.opener) and "not a known supplier" in world.rows()["old/x"]["error"]
    world.cli("watch", "drop", "old/x")


def test_the_hand_overs_of_format_1_become_watches(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "release/samples/format_1", tmp_path, dirs_exist_ok=True)
    rows = [("4chan/g", 1, '{"include":["a"]}'), ("chan:4chan/g/1", 0, "{}"), ("4chan/g", 0, '{"media":"full"}')]
    with closing(sqlite3.connect(tmp_path / "archive/archive.db")) as db, db:
        db.executemany("INSERT INTO handovers (target, full, options) VALUES (?, ?, ?)", rows)
    with Archive.read(load(tmp_path / "chanvault.toml")) as archive:
        assert [(w.target, w.source, w.options, w.full) for w in StoredWatches(archive).active()] == [
            ("4chan/g", Source.SCRAPE, {"include": ["a"], "media": "full"}, True),
            ("chan:4chan/g/1", Source.COMMAND, {}, False),
        ]
