"""A failure says nothing about a thread, costs as little as it can, and never makes us a bad guest."""

from email.utils import formatdate
from itertools import pairwise
from random import Random

import pytest

from chanvault.demo import Crowd
from crawler.http.messages import Response
from storage.maintenance import disk
from storage.queue import Hosts
from tests.crawler.world import HOME, PAGE, START, failure, reply

BAD_ANSWERS = {
    "an empty body": reply(200),
    "a web page": reply(200, PAGE),
    "cut-off JSON": reply(200, b'{"posts":[{"no":1,'),
    "JSON of another shape": reply(200, {"error": "maintenance"}),
    "a challenge": reply(403, PAGE, cf_mitigated="challenge"),
    "a server error": reply(502),
    "a refused connection": failure(),
    "a gate page": reply(302, location="/disclaimer.html"),
    "a redirect to itself": lambda url: Response(url, 302, headers={"location": url}),
    "a redirect to a third host": reply(302, location="http://127.0.0.1:2/b/thread/1.json"),
    "an answer past the limit": lambda url: Response(url, 0, error="too large", too_large=True),
}


def conversation(world, replies=3):
    thread = world.start()
    for _ in range(replies):
        world.reply(thread)
    return thread


def content(world):
    return [(record["state"], record["posts"]) for record in world.records()]


@pytest.mark.parametrize("answer", BAD_ANSWERS)
def test_a_bad_answer_changes_nothing_and_is_reported(make, engine, answer):
    world = make(engine, "a")
    thread = conversation(world)
    world.scrape()
    before = content(world)
    world.overrides = {"/a/": BAD_ANSWERS[answer], "disclaimer": reply(200, PAGE)}
    for _ in range(3):
        assert world.scrape(full=True)
    assert content(world) == before
    assert all(request.url.startswith(f"{HOME}/") for request in world.asked())
    world.overrides = {}
    late = world.reply(thread)
    assert world.scrape(full=True) == [] and world.post(late)


@pytest.mark.parametrize("catalog", [reply(200, []), reply(404)])
def test_an_empty_or_missing_catalog_ends_no_thread_that_still_answers(world, catalog):
    thread = conversation(world)
    world.run(30)
    world.overrides["/a/catalog"] = catalog
    world.run(600)
    assert world.thread(thread)["state"] == "live"


def test_a_404_is_not_believed_while_the_catalog_lists_the_thread(world):
    thread = conversation(world, 9)
    world.overrides["/thread/"] = reply(404)
    world.run(600)
    assert world.thread(thread)["state"] == "live" and len(world.asked("/thread/")) < 6
    world.overrides = {}
    world.run(1800)
    assert len(world.thread(thread)["posts"]) == 10


def test_one_404_does_not_end_a_thread_that_was_named_by_hand(make):
    world = make(watched="")
    thread = conversation(world)
    world.scrape("chan:sim/a/1")
    answers = iter([reply(404)])
    world.overrides["/thread/"] = lambda url: next(answers, lambda url: None)(url)
    world.scrape("chan:sim/a/1")
    assert world.thread(thread)["state"] == "live"
    world.site.delete_thread(thread, world.tick())
    world.scrape("chan:sim/a/1")
    assert world.thread(thread)["state"] == "gone"


@pytest.mark.parametrize("redated", [False, True])
def test_a_stale_copy_deletes_nothing(world, redated):
    thread = conversation(world)
    pages = ("/a/catalog.json", "/a/thread/1.json")
    date = {"last_modified": formatdate(world.crawl.now + 45, usegmt=True)} if redated else {}
    stale = {path: world.freeze(path, **date) for path in pages}
    newest = world.reply(thread)
    world.scrape(full=True)
    world.overrides = stale
    world.scrape(full=True)
    assert not world.post(newest)["deleted"]


def test_a_reply_that_comes_back_is_deleted_no_more(world):
    thread = conversation(world)
    world.scrape()
    post = thread.posts[1]
    world.site.delete_reply(post, world.tick())
    world.scrape()
    assert world.post(post)["deleted"]
    thread.posts.insert(1, post)
    world.reply(thread)
    world.scrape()
    assert (world.post(post)["deleted"], world.post(post)["deleted_at"]) == (False, None)


def test_the_newest_reply_deleted_at_once_is_marked_after_a_second_look(make, engine):
    world = make(engine)
    thread = conversation(world)
    world.run(30)
    post = world.site.reply(thread, world.crawl.now, "oops")
    world.run(25)
    world.site.delete_reply(post, world.crawl.now)
    world.run(240)
    assert world.post(post)["deleted"]


def test_a_malformed_post_costs_nothing_and_proves_no_deletion(world):
    conversation(world)
    world.scrape()
    body = world.truth(f"{HOME}/a/thread/1.json").body.replace(b'"no":2,', b"")
    world.overrides["/thread/1.json"] = reply(200, body)
    assert "1 post that could not be read" in world.scrape(full=True)[0]
    assert [post["deleted"] for post in world.records()[0]["posts"]] == [False] * 4


def test_two_changes_in_one_second_do_not_hide_behind_a_304(make):
    world = make(boards="a", more="requests_per_second = 100")
    thread = conversation(world)
    world.scrape()
    world.crawl.now = START + 1000
    world.site.reply(thread, world.crawl.now)
    world.crawl.scrape()
    second = world.site.reply(thread, world.crawl.now)
    world.scrape()
    assert world.post(second)


@pytest.mark.parametrize("ahead", [3600, 9 * 365 * 86400])
def test_a_date_in_the_future_does_not_freeze_a_thread(world, ahead):
    thread = conversation(world)
    future = formatdate(START + ahead, usegmt=True)
    world.overrides = {
        path: world.freeze(path, last_modified=future) for path in ("/a/catalog.json", "/a/thread/1.json")
    }
    world.scrape(full=True)
    world.overrides = {}
    late = world.reply(thread)
    world.crawl.requests.clear()
    assert world.scrape() == [] and world.post(late)
    assert len(world.asked("/a/")) == 1


def test_retry_after_is_obeyed_across_restarts_and_scrapes(world):
    conversation(world)
    world.run(10)
    world.overrides[HOME] = reply(429, retry_after="3600")
    world.run(60)
    refused = world.asked()[-1]
    world.overrides = {}
    [problem] = world.scrape()
    assert "HTTP 429" in problem and "asks us to wait" in problem
    world.crawl.start()
    world.run(3700)
    assert 3600 <= min(r.time for r in world.asked() if r.time > refused.time) - refused.time < 3605


def test_a_site_that_is_down_for_a_day_is_asked_seldom_and_caught_up_by_itself(world):
    thread = conversation(world)
    world.run(10)
    world.overrides[HOME] = reply(503, PAGE)
    world.crawl.requests.clear()
    world.run(86400)
    assert len(world.asked()) < 120
    assert Hosts(world.archive).get(HOME, "pages").error == "HTTP 503"
    world.overrides = {}
    late = world.reply(thread)
    world.run(1600)
    assert world.post(late) and Hosts(world.archive).get(HOME, "pages").error is None


def test_scattered_errors_never_pause_a_host_for_long(make):
    world, random = make(capacity=10), Random(1)
    crowd = Crowd(world.site, world.crawl.now, 3, seed=1)
    world.before_answer = crowd.advance
    faults = list(BAD_ANSWERS.values())[:7]
    world.overrides[HOME] = lambda url: random.choice(faults)(url) if random.random() < 0.15 else None
    world.run(240)
    assert max(later.time - earlier.time for earlier, later in pairwise(world.asked()[20:])) < 15


def test_a_sick_board_and_a_sick_thread_do_not_stall_the_rest(make):
    world = make(boards="abc")
    conversation(world, 9)
    healthy = world.start("b")
    world.overrides = {"/a/thread/": reply(500), "/c/": reply(500)}
    world.run(900)
    late = world.reply(healthy)
    world.run(300)
    assert world.post(late)
    assert len(world.asked("/a/thread/")) < 12 and len(world.asked("/c/")) < 14


def test_an_unreachable_site_is_one_line_after_a_few_tries(make):
    world = make(boards="abcdefgh")
    world.overrides[HOME] = failure()
    assert world.scrape() == [f"{HOME}: the connection was refused"]
    assert len(world.asked()) == 3


def test_a_redirect_within_the_site_is_followed_in_its_turn(make):
    world = make(boards="a", more='old_domains = ["127.0.0.1:2"]')
    thread = conversation(world)
    world.overrides["1:1/a/catalog"] = reply(301, location="http://127.0.0.1:2/a/catalog.json")
    world.overrides["1:2/a/catalog"] = lambda url: world.truth(url)
    assert world.scrape() == [] and world.thread(thread)


def test_robots_txt_is_obeyed_unless_the_site_has_api_rules(make):
    rules = reply(200, b"User-agent: *\nDisallow: /a/\nCrawl-delay: 5\n")
    polite, governed = make(), make(more="api_rules = true")
    for world in (polite, governed):
        world.overrides["robots.txt"] = rules
        world.start("a"), world.start("b")
    assert polite.scrape() == ["sim/a: the site's robots.txt forbids it"]
    assert polite.uris() == ["chan:sim/b/1"] and polite.asked("/a/") == []
    assert min(later.time - earlier.time for earlier, later in pairwise(polite.asked())) >= 5
    assert governed.scrape() == [] and governed.asked("robots") == []


def test_suppliers_on_one_host_share_its_budget(make):
    world = make(more=f'[suppliers.twin]\nengine = "yotsuba"\nurl = "{HOME}"\nrequests_per_second = 0.5')
    conversation(world, 9)
    assert world.scrape("sim/a", "twin/a") == []
    assert len(world.records()) == 2
    assert min(later.time - earlier.time for earlier, later in pairwise(world.asked())) >= 2


def test_the_plan_follows_a_clock_that_is_set_back(world):
    thread = conversation(world)
    world.run(60)
    world.crawl.now -= 7200
    disk.shift_plan(world.archive, -7200)
    world.crawl.start()
    world.crawl.requests.clear()
    world.run(60)
    assert world.asked("catalog") and world.thread(thread)["state"] == "live"


def test_a_bug_on_one_response_is_rolled_back_and_stops_nothing(world, monkeypatch, caplog):
    conversation(world), world.start("b")

    def queue_files(site, track, snapshot, *_):
        if snapshot.board == "a":
            raise KeyError("surprise")

    monkeypatch.setattr("crawler.jobs.wanted_files.queue_files", queue_files)
    [problem] = world.scrape()
    assert "internal error" in problem and world.uris() == ["chan:sim/b/1"]
    caplog.clear()
