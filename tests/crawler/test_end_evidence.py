"""A thread or a post is marked as gone only on the evidence that docs/internals/track-states.md lists."""

from dataclasses import replace

import pytest

from crawler.jobs.thread import MAX_FAILURES
from crawler.jobs.unlisted import FINAL_CHECKS_AT_ONCE
from crawler.schedule import planner
from tests.crawler.world import reply

CATALOG, THREAD = "/a/catalog.json", "/a/thread/1.json"


@pytest.fixture
def world(make):
    return make(boards="a")


def answer_once(response):
    answers = iter([response])
    return lambda url: next(answers, lambda url: None)(url)


def fail_for_good(world):
    """Fail every request for a thread until the daemon gives up. Each wait is skipped, as it can last a day."""
    world.overrides["/thread/"] = reply(200, {"error": "maintenance"})
    world.crawl.requests.clear()
    for _ in range(MAX_FAILURES):
        world.tick(86400)
        world.run(4)
    assert len(world.asked("/thread/")) >= MAX_FAILURES - 3  # a pass may have made the first three attempts


@pytest.mark.parametrize("catalog", [reply(200, []), reply(404)])
def test_one_empty_catalog_and_a_404_end_no_thread(world, catalog):
    thread = world.start()
    world.scrape()
    world.overrides = {CATALOG: answer_once(catalog), "/thread/": reply(404)}
    world.scrape()
    assert world.thread(thread)["state"] == "live"


def test_one_older_catalog_and_a_404_end_no_thread(world):
    world.start()
    older = world.freeze(CATALOG)
    thread = world.start()
    world.scrape()
    world.overrides = {CATALOG: answer_once(older), "/thread/": reply(404)}
    world.scrape()
    assert world.thread(thread)["state"] == "live"


def test_a_catalog_that_is_older_than_the_last_visit_marks_no_reply(world):
    thread = world.start()
    world.scrape()
    world.reply(thread)
    hidden = world.reply(thread)
    world.reply(thread)
    thread.posts.remove(hidden)  # held back by the site, and shown later
    older = world.freeze(CATALOG)
    thread.posts.insert(2, hidden)
    world.reply(thread)
    world.scrape("chan:sim/a/1")
    world.overrides = {CATALOG: older, "/thread/": reply(500)}
    world.scrape()
    assert not world.post(hidden)["deleted"]


def test_an_older_copy_of_a_thread_marks_no_reply(make):
    world = make(watched="")
    thread = world.start()
    older = world.freeze(THREAD)
    newest = world.reply(thread)
    world.scrape("chan:sim/a/1")
    for _ in range(2):
        world.overrides[THREAD] = answer_once(older)
        world.scrape("chan:sim/a/1")
    assert not world.post(newest)["deleted"] and len(world.asked(THREAD)) == 5


def test_the_loss_of_the_newest_reply_is_confirmed_by_a_second_full_copy(make):
    world = make(watched="")
    thread = world.start()
    newest = world.reply(thread)
    world.scrape("chan:sim/a/1")
    world.site.delete_reply(newest, newest.time + 5)
    world.scrape("chan:sim/a/1")
    assert not world.post(newest)["deleted"]
    world.run(2 * planner.CACHE_LIFETIME)
    assert world.post(newest)["deleted"]


def test_a_missing_tail_is_no_404_of_the_thread(world):
    thread = world.start()
    for _ in range(110):
        world.reply(thread)
    world.scrape()
    for _ in range(9):
        world.reply(thread)
    world.overrides = {"-tail": reply(404), THREAD: reply(500)}
    world.scrape()
    assert world.asked("-tail")
    world.start()
    world.site.delete_thread(thread, world.tick())
    world.scrape()
    assert world.thread(thread)["state"] == "live"


def test_failures_never_end_a_thread_that_no_catalog_has_dropped(make):
    world = make(watched="")
    thread = world.start()
    world.scrape("chan:sim/a/1")
    fail_for_good(world)
    assert world.thread(thread)["state"] == "live"
    world.overrides["/thread/"] = answer_once(reply(404))
    world.scrape("chan:sim/a/1")
    assert world.thread(thread)["state"] == "live"


def test_a_thread_that_left_the_catalog_and_only_fails_is_gone_but_not_deleted(world):
    thread, _ = world.start(), world.start()
    world.scrape()
    world.site.delete_thread(thread, world.tick())
    world.overrides["/thread/"] = reply(500)
    world.scrape()
    assert world.thread(thread)["state"] == "live"
    fail_for_good(world)
    assert world.thread(thread)["state"] == "gone"


def test_a_thread_that_returns_to_the_catalog_needs_two_404s_again(world):
    world.start()
    without = world.freeze(CATALOG, last_modified="")
    thread = world.start()
    world.scrape()
    world.overrides = {CATALOG: without}
    world.scrape()
    world.overrides = {}
    world.scrape()
    world.overrides = {"/thread/": answer_once(reply(404))}
    world.scrape("chan:sim/a/2")
    assert world.thread(thread)["state"] == "live"


def test_a_thread_that_the_board_archive_omits_is_visited_before_it_is_judged(make):
    world = make(boards="a", capacity=FINAL_CHECKS_AT_ONCE)
    old = [world.start() for _ in range(FINAL_CHECKS_AT_ONCE)]
    world.run(10)
    for _ in old:
        world.site.start("a", world.crawl.now, "new")
    world.overrides = {"archive.json": reply(200, [thread.number for thread in old[1:]]), "/thread/": reply(500)}
    world.run(60)
    assert [world.thread(thread)["state"] for thread in old[:3]] == ["live", "archived", "archived"]


def test_a_catalog_that_leaves_threads_out_says_nothing_of_them(world, monkeypatch):
    thread, _ = world.start(), world.start()
    for _ in range(9):
        world.reply(thread)
    spider = world.crawl.start().crawl.sites["sim"].spider
    monkeypatch.setattr(type(spider), "traits", replace(spider.traits, lists_every_thread=False))
    world.overrides["/thread/"] = reply(500)
    world.scrape()
    world.site.delete_thread(thread, world.tick())
    world.overrides = {}
    world.scrape()
    assert world.thread(thread)["state"] == "gone" and [r.status for r in world.asked("/thread/")].count(404) == 2


@pytest.mark.parametrize(("safe", "state"), [(True, "deleted"), (False, "gone")])
def test_a_thread_that_leaves_out_of_turn_is_deleted_only_if_it_cannot_have_been_pruned(safe, state):
    facts = {"full": True, "recent": True, "has_archive": False, "safe_from_early_pruning": safe}
    assert planner.explain_departure(1, [1, 2], {2}, **facts).end_state == state
