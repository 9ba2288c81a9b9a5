"""Capture from web pages: from the catalog theme, or from the index pages where that is missing or lags."""

import pytest

from crawler.schedule.index_walk import Counts, catalog_lags
from storage.database import Archive
from tests.crawler.world import PAGE, reply

INDEX_ONLY = "tinyboard with no catalog"
each_listing = pytest.mark.parametrize("engine", ["tinyboard", INDEX_ONLY])


def paths_since(world, count):
    return [request.url.partition("/a/")[2] for request in world.asked("/a/")[count:]]


def switch(world, engine):
    world.engine = engine
    world.archive.close()
    world.archive = world.crawl.archive = Archive.write(world.configure('media = "full"'))


@pytest.mark.parametrize("engines", [("vichan", "tinyboard", "vichan"), ("tinyboard", "vichan", "tinyboard")])
def test_switching_the_engine_causes_no_edit_deletion_or_second_copy(make, engines):
    world = make("tinyboard", "a")
    thread = world.start(subject="a & b", pictures=[1, 2, 3])
    world.reply(thread, ">green\n[code]a<b[/code]", quotes=[thread.opener], pictures=[1])
    world.site.delete_file(thread.opener, world.tick(), 1)
    for engine in engines:
        switch(world, engine)
        world.reply(thread, pictures=[4])
        assert world.scrape(full=True) == []
        [record] = world.records()
        assert [(post["deleted"], post["revisions"]) for post in record["posts"]] == [(False, [])] * len(thread.posts)
        files = [(file["deleted"], bool(file["sha256"])) for post in record["posts"] for file in post["files"]]
        assert files == [(file.deleted, not file.deleted) for post in thread.posts for file in post.files]
    fetched = [request.url for request in world.asked("/src/")]
    assert len(fetched) == len(set(fetched))


@each_listing
def test_deletions_and_moves(make, engine):
    world = make(engine)
    moved, deleted, kept = world.start(text="", pictures=[1]), world.start(), world.start()
    moved.opener.text = ""  # only its picture's stored name can show the move
    replies = [world.reply(kept) for _ in range(7)]
    world.start(), world.start()
    world.scrape()
    world.site.move(moved, "b", world.tick())
    world.site.delete_thread(deleted, world.tick())
    world.site.delete_reply(replies[0], world.tick())
    assert world.scrape() == []
    assert [post.number for post in replies if world.post(post)["deleted"]] == [replies[0].number]
    assert world.thread(deleted)["state"] != "live"
    assert "chan:sim/a-b/1" in world.uris() and len(world.uris()) == 5


def test_a_current_catalog_is_nearly_all_that_the_daemon_asks_for(make):
    world = make("tinyboard", "a")
    threads = [world.start() for _ in range(7)]
    world.run(60)
    count = len(world.asked("/a/"))
    post = world.reply(threads[0], sage=True)
    world.run(120)
    assert world.post(post)
    asked = paths_since(world, count)
    assert {path for path in asked if path not in ("catalog.html", "index.html")} == {"res/1.html"}


def test_index_pages_bring_replies_without_a_visit(make):
    world = make(INDEX_ONLY, "a")
    threads = [world.start() for _ in range(7)]
    for _ in range(6):
        world.reply(threads[0])
    world.scrape()
    count, posts = len(world.asked("/a/")), [world.reply(threads[0]), world.reply(threads[1], sage=True)]
    assert world.scrape() == []
    assert all(map(world.post, posts))
    assert [path for path in paths_since(world, count) if path != "res/2.html"] == ["index.html", "2.html", "3.html"]


def test_the_daemon_reads_later_index_pages_less_often_and_misses_nothing(make):
    world, posts = make(INDEX_ONLY, "a"), []
    threads = [world.start() for _ in range(12)]

    def post_now_and_then(now):
        if now > threads[-1].opener.time + 4 * (len(posts) + 1) and len(posts) < 40:
            is_sage = len(posts) % 10 == 9
            posts.append(world.site.reply(threads[0 if is_sage else -1], now, "a reply", sage=is_sage))

    world.before_answer = post_now_and_then
    world.run(340)
    assert len(posts) == 40 and all(map(world.post, posts))
    assert len(world.asked("/4.html")) * 3 < len(world.asked("/index.html"))
    assert {record["state"] for record in world.records()} == {"live"}


def test_a_thread_that_is_pushed_off_between_two_readings_of_every_page_was_pruned(make):
    world = make(INDEX_ONLY, "a", capacity=12)
    threads = [world.start() for _ in range(12)]
    due = world.crawl.now + 22

    def start_one(now):
        if now > due and len(threads) == 12:
            threads.append(world.site.start("a", now, "a new thread"))

    world.before_answer = start_one
    world.run(200)
    assert [world.thread(thread)["state"] for thread in threads] == ["pruned", *["live"] * 12]


def test_a_catalog_that_is_rebuilt_only_for_a_new_thread_is_given_up(make):
    world = make("tinyboard", "a")
    thread = world.start()
    world.overrides["catalog.html"] = world.freeze("/a/catalog.html")
    world.scrape()
    for _ in range(2):
        post = world.reply(thread)
        assert world.scrape() == []
        assert world.post(post)
    assert len(world.asked("catalog.html")) == 2


@pytest.mark.parametrize(
    ("catalog", "front", "lags"),
    [
        (Counts({1: 2}, None), Counts({1: 3}, None), True),
        (Counts({1: 3}, None), Counts({1: 2}, None), False),  # a reply came between the two requests
        (Counts({1: 2}, 20), Counts({1: 3}, 10), False),  # a deletion did
        (Counts({1: 3}, 10), Counts({1: 2}, 20), True),
        (Counts({1: 2, 5: 0}, 10), Counts({1: 2}, 20), True),
        (Counts({1: 2, 5: 0}, 10), Counts({1: 2}, 20, has_next=True), False),
        (Counts({}, 20), Counts({1: 0}, 10), True),  # a script fills it
    ],
)
def test_whether_a_catalog_lags(catalog, front, lags):
    assert catalog_lags(catalog, front) is lags


def test_a_catalog_is_found_by_its_link_and_threads_by_their_slugs(make):
    world = make("tinyboard", "a")
    world.api.catalog, world.api.slug = "catalog", "-slug"
    thread = world.start()
    world.scrape()
    world.site.edit(thread.opener, world.tick(), "an opening post")
    post = world.reply(thread)
    assert world.scrape() == world.scrape(full=True) == []
    assert world.post(post) and world.thread(thread)["state"] == "live"
    assert (len(world.asked("catalog.html")), len(world.asked("/1.html"))) == (1, 0)


@each_listing
def test_a_named_thread_and_its_move_are_found_by_their_slugs(make, engine):
    world = make(engine, watched="")
    world.api.slug, thread = "-slug", world.start()
    assert world.scrape("sim/a/1") == []
    world.site.move(thread, "b", world.tick(), notice=True)
    post = world.reply(thread)
    assert world.scrape("sim/a/1") == []
    assert world.post(post) and (world.thread(thread)["boards"], world.thread(thread)["state"]) == (["a", "b"], "live")
    world.site.delete_thread(thread, world.tick())
    world.run(600)
    assert world.thread(thread)["state"] == "gone"


@each_listing
@pytest.mark.parametrize("fault", ["login", "cut off", "new theme", "missing page"])
def test_a_strange_page_marks_nothing_and_is_reported(make, engine, fault):
    world = make(engine, "a")
    threads = [world.start() for _ in range(4)]
    world.reply(threads[0])
    world.scrape()
    before = world.records()
    world.overrides[".html"] = {
        "login": reply(200, PAGE + b"</html>"),
        "cut off": lambda url: reply(200, world.truth(url).body[:300])(url),
        "new theme": lambda url: reply(200, world.truth(url).body.replace(b'class="', b'class="x-'))(url),
        "missing page": lambda url: (
            reply(404)(url) if url.endswith(("/2.html", "catalog.html")) and "res" not in url else None
        ),
    }[fault]
    for _ in range(3):
        assert world.scrape(full=True)
    assert [(each["state"], each["posts"]) for each in world.records()] == [("live", each["posts"]) for each in before]
    world.overrides.clear()
    post = world.reply(threads[1])
    assert world.scrape() == [] and world.post(post)


def test_a_page_with_none_of_the_replies_that_the_catalog_counts_is_not_believed(make):
    world = make("tinyboard", "a")
    thread = world.start()
    bare = world.freeze("/a/res/1.html", last_modified="")
    posts = [world.reply(thread), world.reply(thread)]
    world.scrape()
    world.overrides["res/"] = bare
    assert "shows none of the 2 replies" in str(world.scrape(full=True))
    assert not any(world.post(post)["deleted"] for post in posts)
    world.overrides.clear()
    for post in posts:
        world.site.delete_reply(post, world.tick())
    assert world.scrape() == [] and all(world.post(post)["deleted"] for post in posts)


def test_a_site_with_neither_index_html_nor_catalog_html(make):
    world = make("tinyboard", "a")
    world.api.catalog, world.overrides["index.html"] = "catalog", reply(404)
    thread = world.start()
    assert world.scrape() == [] and world.thread(thread)
    world.api.catalog, post = "catalog.html", world.reply(thread)
    assert world.scrape() == [] and world.post(post)


def test_a_board_that_does_not_exist_is_named(make):
    [problem] = make("tinyboard", "a", watched="b").scrape()
    assert "no such board" in str(problem)
