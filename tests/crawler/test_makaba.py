"""Capture from Makaba: tails after a post, the late board archive, and boards that are closed to us."""

import pytest

from tests.crawler.world import PAGE, reply
from tests.support.makaba import ARCHIVE_DELAY, error


def long_thread(world, replies=25, **options):
    thread = world.start(**options)
    for _ in range(replies):
        world.site.reply(thread, world.tick(1), "a reply")
    return thread


def paths(world, since=0):
    return [request.url.split("/", 3)[3] for request in world.crawl.requests[since:]]


def scrape_again(world):
    """The paths that a further pass asks for."""
    before = len(world.crawl.requests)
    assert world.scrape() == []
    return paths(world, before)


@pytest.fixture
def world(make):
    return make("makaba", "a")


def test_a_quiet_board_costs_one_request_and_new_replies_come_by_the_tail(world):
    thread, lone = long_thread(world), world.start()
    world.scrape()
    assert f"a/res/{lone.number}.json" not in paths(world) and world.post(lone.opener)
    assert scrape_again(world) == ["a/catalog.json"]
    newest, added = thread.posts[-1], [world.reply(thread) for _ in range(2)]
    assert scrape_again(world) == ["a/catalog.json", f"api/mobile/v2/after/a/{thread.number}/{newest.number}"]
    assert all(world.post(post) for post in added)
    assert not any(post["deleted"] or post["revisions"] for post in world.thread(thread)["posts"])


@pytest.mark.parametrize("index", [3, -1])
@pytest.mark.parametrize("new", [0, 1, 2])
def test_a_deletion_is_seen_whatever_new_replies_hide_it(world, index, new):
    thread = long_thread(world)
    world.scrape()
    world.site.delete_reply(victim := thread.posts[index], world.tick())
    for _ in range(new):
        world.reply(thread)
    scrape_again(world)
    stored = world.thread(thread)["posts"]
    assert len(stored) == 26 + new and [post for post in stored if post["deleted"]] == [world.post(victim)]


def test_fields_that_change_without_an_edit_change_no_post(world):
    thread = long_thread(world, 5)
    world.scrape()
    world.site.delete_reply(thread.posts[1], world.tick())
    before = [world.post(post) for post in thread.replies]
    world.reply(thread)
    scrape_again(world)
    assert [world.post(post) for post in thread.replies[:-1]] == before


@pytest.mark.parametrize("answer", [reply(404), reply(500), reply(200, error(-31)), reply(200, error(-22))])
def test_a_tail_that_fails_gives_way_to_the_whole_thread(world, answer):
    thread = long_thread(world)
    world.scrape()
    world.overrides["/after/"] = answer
    post = world.reply(thread)
    scrape_again(world)
    assert world.post(post) and world.thread(thread)["state"] == "live"


def test_an_endless_thread_loses_no_post_and_has_none_deleted(world):
    thread = long_thread(world, cap=25)
    world.scrape()
    for _ in range(3):
        world.reply(thread)
    scrape_again(world)
    stored = world.thread(thread)["posts"]
    assert len(stored) == 29 and not any(post["deleted"] for post in stored)


@pytest.mark.parametrize("daemon", [False, True])
def test_a_pruned_thread_is_completed_from_the_board_archive_an_hour_later(make, daemon):
    world = make("makaba", "a", watch='media = "full"', capacity=10)
    thread, short = long_thread(world, 49), long_thread(world, 2)
    for _ in range(8):
        world.start()
    step = (lambda: world.run(200)) if daemon else lambda: scrape_again(world)
    step()
    last = world.site.reply(thread, world.tick(1), "the last word", pictures=[1], sage=True)
    for _ in range(2):
        world.site.start("a", world.tick(1), "a newcomer")
    step()
    step()
    assert [world.thread(each)["state"] for each in (thread, short)] == ["pruned", "pruned"]
    world.tick(2 * ARCHIVE_DELAY)
    step()
    assert [world.thread(each)["state"] for each in (thread, short)] == ["archived", "pruned"]
    assert world.post(last)["files"][0]["sha256"]
    assert len(world.asked(f"a/res/{short.number}.json")) == 2


def test_a_thread_that_never_reaches_the_board_archive_is_given_up(make):
    world = make("makaba", "a", capacity=10, archive_size=0)
    thread = long_thread(world, 49)
    for _ in range(9):
        world.start()
    world.scrape()
    world.start()
    world.scrape()
    world.tick(2 * ARCHIVE_DELAY)
    assert f"a/arch/res/{thread.number}.json" in scrape_again(world)
    assert scrape_again(world) == ["a/catalog.json"] and world.thread(thread)["state"] == "pruned"


def test_the_board_archive_serves_named_threads_backfill_and_gaps(make):
    world = make("makaba", "a", capacity=1)
    old = [long_thread(world, 49) for _ in range(4)]
    world.start()
    world.tick(ARCHIVE_DELAY)
    assert world.scrape(f"sim/a/{old[0].number}") == [] and world.thread(old[0])["state"] == "archived"
    world.scrape()
    unseen = long_thread(world, 49)
    world.start()
    world.tick(ARCHIVE_DELAY)
    assert "a/arch/0.json" not in scrape_again(world)
    assert world.thread(unseen)["state"] == "archived" and old[1].opener.marker not in world.copies()
    assert world.scrape(backfill=True) == []
    assert [len(world.thread(thread)["posts"]) for thread in old] == [50] * 4


@pytest.mark.parametrize("answer", [reply(404), reply(403), reply(200, PAGE), reply(200, error(-4))])
def test_closed_boards_are_reported_and_cost_no_other(make, answer):
    world = make("makaba", "abcd")
    thread = long_thread(world, 2, board="d")
    world.overrides = {f"/{board}/": answer for board in "abc"}
    [problem] = world.scrape()
    assert "3 catalogs" in problem and "the board is closed to us" in problem
    assert len(world.thread(thread)["posts"]) == 3
