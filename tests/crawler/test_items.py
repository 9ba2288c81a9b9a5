from config import parse_target
from crawler.items import Items
from tests.crawler.world import failure


def crawl_items(world, *targets):
    """Each item of one pass, with the number of requests that had been sent when it was handed over."""
    world.crawl.requests.clear()
    parsed = [parse_target(target, world.archive.config.registry) for target in targets]
    items, found = Items(world.archive, parsed, world.tick()), []
    world.before_answer = lambda now: found.extend((len(world.asked()), item) for item in items.complete(now))
    world.scrape(*targets)
    return found + [(len(world.asked()), item) for item in items.remaining()]


def uris(found):
    return sorted(item["uri"] for _, item in found)


def test_each_thread_comes_once_as_soon_as_its_posts_and_files_are_stored(make):
    world = make(watch='media = "full"')
    world.start(), world.start(pictures=[1, 2])
    long = world.start()
    for _ in range(9):
        world.reply(long)
    found = crawl_items(world, "sim/a")
    assert sorted((item for _, item in found), key=lambda item: item["uri"]) == sorted(
        world.records(), key=lambda item: item["uri"]
    )
    assert len(found) == 3 and found[0][0] < found[-1][0]


def test_a_later_pass_gives_unchanged_threads_too_but_only_those_that_it_saw(world):
    world.start(), world.start("b")
    ending = world.start()
    world.scrape()
    world.site.delete_thread(ending, world.tick())
    assert uris(crawl_items(world, "sim/a")) == ["chan:sim/a/1", "chan:sim/a/2"]
    assert uris(crawl_items(world, "sim/a")) == ["chan:sim/a/1"]
    assert uris(crawl_items(world, "chan:sim/a/2")) == ["chan:sim/a/2"]
    world.overrides["/a/"] = failure()
    assert crawl_items(world, "sim/a") == []
