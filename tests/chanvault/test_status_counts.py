"""What `status` says to someone who only scrapes, and how it counts tombstones."""

import json

import pytest

from tests.crawler.test_stored_watches import Steered, name


@pytest.fixture
def world(tmp_path):
    world = Steered(tmp_path, watched="")
    yield world
    world.archive.close()


def test_a_stopped_daemon_is_a_problem_only_once_there_has_been_one(world):
    world.scrape(name(world.start()))
    assert "problem" not in world.cli("status").stdout
    assert "not running" in world.cli("status", "--check", status=1).stdout
    world.archive.state.daemon_has_run.set(True)
    assert "problem: the daemon is not running" in world.cli("status").stdout


def test_named_threads_are_shown_and_tombstones_are_counted_apart(world):
    kept, removed = world.start(), world.start()
    hidden, _ = world.reply(kept), world.reply(kept)
    world.scrape(name(kept), name(removed))
    world.cli("remove", name(removed), "--yes")
    world.cli("hide", f"{name(kept)}#{hidden.number}")
    data, text = json.loads(world.cli("status", "--json").stdout), world.cli("status").stdout
    [board] = data["boards"]
    assert (data["threads"], data["posts"], board["removed_threads"], board["removed_posts"]) == (1, 2, 1, 2)
    assert [(each["name"], each["posts"]) for each in data["named_threads"]] == [(name(kept), 2)]
    assert data["log_bytes"] == (world.archive.folder / "archive.db-wal").stat().st_size
    assert "2 more posts and 1 more thread" in text and name(kept) in text
