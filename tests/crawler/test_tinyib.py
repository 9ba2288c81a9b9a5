"""TinyIB goes on serving a thread's JSON after its end."""

import pytest

from tests.crawler.world import reply


@pytest.mark.parametrize("in_daemon", [False, True])
def test_the_catalog_ends_a_thread_whose_last_posts_are_still_read(make, in_daemon):
    world = make("tinyib", "a", capacity=10)
    look = (lambda: world.run(90)) if in_daemon else world.scrape
    pruned, *others = [world.start() for _ in range(10)]
    look()
    last = world.reply(others[5], sage=True)
    world.site.delete_thread(others[5], world.tick())
    world.start(), world.start()
    look()
    assert not world.post(last)["deleted"]
    assert (world.thread(pruned)["state"], world.thread(others[5])["state"]) == ("pruned", "deleted")
    assert sum(record["state"] == "live" for record in world.records()) == 10
    ended = world.thread(pruned)
    world.scrape(f"sim/a/{pruned.number}")
    assert world.thread(pruned) == ended


def test_a_named_thread_ends_once_a_catalog_that_is_no_older_lacks_it(make):
    world = make("tinyib", "a", watched="")
    world.start()
    world.overrides["catalog"] = world.freeze("/a/catalog.json")
    thread = world.start()
    name = f"sim/a/{thread.number}"
    assert world.scrape(name) == [] and world.thread(thread)["state"] == "live"
    world.overrides["catalog"] = reply(200, {"error": "busy"})
    assert world.scrape(name) and world.thread(thread)["state"] == "live"
    world.overrides.clear()
    assert world.scrape(name) == [] and world.thread(thread)["state"] == "live"
    world.site.delete_thread(thread, world.tick())
    world.run(3000)
    assert world.thread(thread)["state"] == "gone"
    count = len(world.asked())
    world.run(3000)
    assert len(world.asked()) == count
