"""Whatever capture wants and does not keep is in the ledger, once, and leaves it when it is kept after all."""

import json
import logging
import re
from pathlib import Path

import pytest

import crawler
from chancore.markup_limits import MAX_COMMENT_CHARS
from crawler.loss_log import REPEAT_AFTER, LossLog
from publish.monitoring import metrics
from publish.monitoring.problems import RECENT_LOSS, alerts
from storage.losses import Cause, Ledger
from storage.maintenance import measure_health
from tests.crawler.world import HOME, reply


def lost(world):
    return {loss.cause: loss.count for loss in Ledger(world.archive).totals()}


def long_thread(world, replies=12):
    thread = world.start()
    for _ in range(replies):
        world.reply(thread)
    return thread


def edited(world, path, change):
    """An override that serves the page as it is now, changed."""
    data = json.loads(world.truth(HOME + path).body)
    change(data)
    world.overrides[path] = reply(200, data)


def test_a_clean_pass_loses_nothing(make, engine):
    world = make(engine)
    long_thread(world)
    assert (world.scrape(), lost(world)) == ([], {})


def test_unreadable_posts_count_once_until_they_can_be_read(world):
    long_thread(world)
    edited(world, "/a/thread/1.json", lambda data: [post.pop("time") for post in data["posts"][2:4]])
    for _ in range(2):
        [line] = world.scrape(full=True)
        assert line.startswith("sim/a: 2 posts that could not be read") and lost(world) == {Cause.POST_UNREADABLE: 2}
    world.overrides.clear()
    assert (world.scrape(full=True), lost(world)) == ([], {})


def test_a_catalog_entry_without_a_number_is_reported(world):
    world.start(), world.start()
    edited(world, "/a/catalog.json", lambda data: data[0]["threads"][0].pop("no"))
    assert world.scrape() and lost(world) == {Cause.THREAD_UNREADABLE: 1}
    assert len(world.records()) == 1


def test_a_thread_with_no_readable_post_is_reported(world):
    long_thread(world)
    edited(world, "/a/thread/1.json", lambda data: [post.pop("time") for post in data["posts"]])
    assert world.scrape("sim/a/1") and lost(world) == {Cause.THREAD_UNREADABLE: 1}


def test_the_manual_lists_every_cause():
    manual = (Path(__file__).parents[2] / "docs/reference/monitoring.md").read_text()
    assert [cause.key for cause in Cause if f"`{cause.key}`" not in manual] == []


def test_a_comment_past_the_limit_is_reported(world):
    long_thread(world)
    edited(world, "/a/thread/1.json", lambda data: data["posts"][1].update(com="x " * MAX_COMMENT_CHARS))
    [line] = world.scrape()
    assert "sim/a/1#2" in line and "200,000" in line


@pytest.mark.parametrize("daemon", [False, True])
def test_a_listed_thread_that_answers_404_is_reported(make, engine, daemon):
    world = make(engine)
    long_thread(world)
    world.overrides["/1.json"] = reply(404)
    if daemon:
        world.run(120)
    else:
        assert "1.json" in world.scrape()[0]
    assert lost(world) == {Cause.THREAD_LISTED_BUT_NOT_FOUND: 1}
    world.overrides.clear()
    world.scrape(full=True)
    assert lost(world) == {}


def test_posts_that_were_counted_and_never_fetched_are_reported(world):
    thread, _ = long_thread(world), world.start()
    world.overrides["/thread/1.json"] = reply(500)
    world.scrape()
    assert lost(world) == {Cause.THREAD_FAILED: 1}
    world.overrides.clear()
    world.site.delete_thread(thread, world.tick())
    world.scrape()
    assert lost(world) == {Cause.POST_MISSED: 7}  # the catalog showed the last five


def test_the_daemon_reports_a_named_thread_that_is_nowhere(make):
    world = make(watched="", more='[[watch]]\nthreads = ["sim/a/99"]')
    world.run(60)
    assert lost(world) == {Cause.THREAD_NOT_FOUND: 1}


def test_a_failing_catalog_is_reported_until_it_answers(world):
    world.start()
    world.overrides["/a/catalog.json"] = reply(200, {"not": "a catalog"})
    world.run(60)
    assert lost(world) == {Cause.CATALOG_FAILED: 1}
    world.overrides.clear()
    world.run(120)
    assert lost(world) == {}


def test_status_and_metrics_read_the_ledger(world):
    ledger, now = Ledger(world.archive), world.crawl.now
    ledger.report(Cause.PASS_DROPPED, "sim/a", "the scrape of sim/a", now)
    ledger.report(Cause.POST_MISSED, "sim/a", "sim/a/1", now, count=3)
    ledger.report(Cause.FILE_TYPE_NOT_WANTED, "sim/b", "a file", now)

    def failing(at):
        return [alert.failing for alert in alerts(measure_health(world.archive, at)) if alert.kind == "loss"]

    assert (failing(now), failing(now + RECENT_LOSS)) == ([True, False], [])
    text = metrics.render(world.archive, now).decode()
    assert 'chanvault_lost{cause="post_missed",source="sim/a",unit="post"} 3.0' in text
    assert 'chanvault_skipped{cause="file_type_not_wanted",source="sim/b",unit="file"} 1.0' in text


def test_the_log_tells_of_a_loss_at_once_and_then_seldom(world, caplog):
    ledger, loss_log = Ledger(world.archive), LossLog(world.archive)
    with caplog.at_level(logging.WARNING):
        for number, at in enumerate([0, 1, REPEAT_AFTER]):
            ledger.report(Cause.POST_MISSED, "sim/a", f"sim/a/{number}", at)
            loss_log.update(at)
        loss_log.update(3 * REPEAT_AFTER)
    assert [message.split()[1] for message in caplog.messages] == ["1", "3"]


def test_no_job_drops_a_track_without_saying_whether_it_was_wanted():
    """`Site.drop` reports what the thread lacks, and `Site.discard` states that nobody wanted it."""
    sources = Path(crawler.__file__).parent.rglob("*.py")
    dropping = {path.name for path in sources if re.search(r"[tT]racks(\(.*\))?\.drop\(", path.read_text())}
    # The second acts on the operator's `watch drop`, and the third hands the thread to fail-over, which reports.
    assert dropping == {"context.py", "unwatch.py", "missing_suppliers.py"}
