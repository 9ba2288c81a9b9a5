"""What `status` says to someone who only scrapes, and how it counts tombstones."""

import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from publish.monitoring import metrics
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


@pytest.mark.parametrize(("hidden", "threads", "posts"), [("sim/a/1#2", 0, 1), ("sim/a/1", 1, 2), ("sim/a", 2, 3)])
def test_metrics_count_what_is_hidden_apart(world, hidden, threads, posts):
    world.reply(world.start())
    world.start()
    world.scrape("sim/a")
    world.cli("hide", hidden)
    families = text_string_to_metric_families(metrics.render(world.archive, world.crawl.now).decode())
    values = {family.name.removeprefix("chanvault_"): family.samples[0].value for family in families if family.samples}
    assert (values["removed_threads"], values["removed_posts"]) == (threads, posts)
    assert (values["threads"], values["posts"]) == (2 - threads, 3 - posts)
