"""An absurd count, a slow filter, a wrong clock or a slow response costs only itself, and so does a long thread."""

import asyncio
import json
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from chancore import Post, Snapshot
from config import patterns
from crawler import driver, scrape
from crawler.http.client import steady_time
from crawler.http.messages import parse_date
from crawler.ingest import snapshot as ingest
from storage.losses import Cause
from tests.crawler.test_losses import edited, long_thread, lost
from tests.crawler.world import HOME, START, reply


@pytest.mark.parametrize("count", [2**63 - 1, 10**9])
def test_an_absurd_reply_count_costs_one_visit(make, engine, count):
    world = make(engine)
    long_thread(world), long_thread(world)
    edited(world, "/a/catalog.json", lambda data: [thread.update(replies=count) for thread in data[0]["threads"]])
    assert world.scrape() == []
    assert len(world.copies()) == 26


def test_a_filter_with_nested_repeats_is_reported_and_holds_up_no_other_thread(make, monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.01)
    world = make(watch="media = 'none'\ninclude = ['(a|aa)+[bc]']")
    world.start(text="a" * 80), world.start(text="aab")
    assert "(a|aa)+[bc]" in world.scrape()[0]
    assert (lost(world), world.uris()) == ({Cause.FILTER_TOO_SLOW: 1}, ["chan:sim/a/2"])


def test_a_listed_board_whose_name_no_import_would_take_is_reported(world):
    world.start()
    world.overrides["/boards.json"] = reply(200, {"boards": [{"board": "a"}, {"board": "x y"}]})
    assert world.scrape("sim/*") and lost(world) == {Cause.BOARD_NAME_UNUSABLE: 1}
    assert world.uris() == ["chan:sim/a/1"]


@pytest.mark.parametrize("ahead", [300, 365 * 86400])
def test_a_sites_clock_that_is_set_back_loses_no_post(make, engine, ahead):
    world, clock = make(engine, boards="a"), {"ahead": ahead}

    def by_the_sites_clock(url):
        response = world.truth(url)
        if "last-modified" not in response.headers:
            return None
        modified = parse_date(response.headers["last-modified"]) + clock["ahead"]
        dates = {"date": world.crawl.now + clock["ahead"], "last-modified": modified}
        since = parse_date(world.headers[url].get("If-Modified-Since"))
        headers = {name: formatdate(date, usegmt=True) for name, date in dates.items()}
        return replace(response, status=304 if since and modified <= since else 200, headers=headers)

    world.overrides[HOME] = by_the_sites_clock
    thread = long_thread(world)
    world.run(60)
    clock["ahead"] = 0
    posts = [world.site.reply(thread, world.tick(1)) for _ in range(3)]
    world.run(120)
    assert all(post.marker in world.copies() for post in posts)


@pytest.mark.parametrize("one_pass", [False, True])
@pytest.mark.parametrize("dripping", ["/a/thread/1.json", "/a/catalog.json"])
def test_a_response_that_never_ends_holds_up_nothing_else_and_is_asked_for_once(make, monkeypatch, dripping, one_pass):
    monkeypatch.setitem(driver.SLOW_AFTER, "pages", 0.05)
    monkeypatch.setattr(driver, "IDLE", 0.01)
    world, asked = make(more="requests_per_second = 100\nmin_thread_interval = 0"), []
    long_thread(world)
    other = world.start("b")
    for text in ["meanwhile" if one_pass else "earlier", *"1234567"]:  # the catalog shows only the last few
        world.reply(other, text)
    world.crawl.now = time.time()
    lanes = scrape.start_pass(world.archive, [], False, time.time())[0] if one_pass else world.crawl.start()

    class Network:
        async def get(self, url, *_):
            asked.append(url)
            if url.endswith(dripping):
                world.site.reply(other, time.time(), "meanwhile")
                await asyncio.Event().wait()
            return world.truth(url), steady_time()

    async def main():
        running = asyncio.create_task(driver.Driver(lanes, Network()).run())
        async with asyncio.timeout(30):
            while "meanwhile" not in json.dumps(world.records()) and not running.done():
                await asyncio.sleep(0.05)
        running.cancel()

    asyncio.run(main())
    assert "meanwhile" in json.dumps(world.records()) and asked.count(HOME + dripping) == 1


@pytest.mark.parametrize(("shown", "cyclic"), [(0, False), (5, False), (5, True), (20, True)])
def test_storing_a_poll_takes_no_more_steps_in_a_longer_thread(world, shown, cyclic):
    archive, supplier = world.archive, world.archive.config.registry["sim"]
    archive.run("INSERT INTO removals VALUES ('sim', 'z', 1, 0, 1, 0, NULL, 0)")  # every new post is checked against it

    def steps_of_a_poll(board, size):
        posts, steps = [Post(number, START + number, text="words") for number in range(1, size + 3)], []

        def store(last, shown, count):
            snapshot = Snapshot(board, 1, posts[0], tuple(posts[last - shown : last]), count, cyclic=cyclic)
            with archive.transaction():
                ingest.store(archive, supplier, snapshot, START + last)

        store(size, size - 1, None)
        store(size + 1, 20, 20 if cyclic else size)
        archive.connection.set_progress_handler(lambda: steps.append(1), 20)
        store(size + 2, shown, 20 if cyclic else size + 1)
        archive.connection.set_progress_handler(None, 0)
        return len(steps)

    assert steps_of_a_poll("b", 1000) < 1.5 * steps_of_a_poll("a", 100)
