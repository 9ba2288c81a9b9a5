"""Each rule of being a good guest: the pace, Retry-After, redirects, robots.txt, and a supplier's own hosts."""

from itertools import pairwise

import pytest

from crawler.http.messages import Response, may_follow
from tests.crawler.world import HOME, PAGE, reply

OTHER = "http://127.0.0.1:2"
OWNS_OTHER = 'old_domains = ["127.0.0.1:2"]'
FORBID_A = b"User-agent: *\nDisallow: /a/\n"


def shortest_gap(requests):
    return round(min(later.time - earlier.time for earlier, later in pairwise(requests)), 3)


def pages(world):
    return world.asked(".json")


def redirect_to_other(url):
    return Response(url, 302, headers={"location": url.replace(HOME, OTHER)})


def test_pages_and_files_each_keep_their_own_pace(make):
    world = make(watch='media = "full"', more="requests_per_second = 0.5\nmedia_requests_per_second = 0.2")
    world.start(pictures=[1]), world.start(pictures=[2])
    assert world.scrape() == []
    files = [request for request in world.asked("/a/") if request not in pages(world)]
    assert len(files) == 4 and shortest_gap(files) >= 5 and shortest_gap(pages(world)) >= 2


def test_suppliers_on_one_host_go_at_the_slowest_rate_whichever_is_asked(make):
    world = make(more=f'[suppliers.twin]\nengine = "yotsuba"\nurl = "{HOME}"\nrequests_per_second = 0.25')
    assert world.scrape("sim/a", "sim/b", "twin/a") == []
    assert shortest_gap(world.asked()) >= 4


def test_the_gap_counts_from_the_answer_since_a_request_may_arrive_late(world):
    world.crawl.latency = 0.8
    world.scrape()
    assert shortest_gap(world.asked()) >= 0.8 + 0.91


def test_the_pace_holds_from_one_crawl_to_the_next(world):
    world.crawl.scrape(), world.crawl.scrape()
    assert len(world.asked("/a/catalog")) == 2 and shortest_gap(world.asked()) >= 1


@pytest.mark.parametrize(
    "refusal",
    [reply(429, retry_after="45"), reply(503, retry_after="45"), reply(403, PAGE, cf_mitigated="1", retry_after="45")],
    ids=["429", "503", "challenge"],
)
def test_retry_after_is_obeyed_with_any_refusal(world, refusal):
    world.overrides["catalog"] = refusal
    world.scrape()
    assert shortest_gap(world.asked("catalog")) >= 45


def test_a_pass_obeys_a_retry_after_that_is_shorter_than_our_own_back_off(world):
    world.overrides[HOME] = reply(503, retry_after="50")
    world.run(3600)
    world.crawl.now, world.overrides = world.asked()[-1].time + 1, {}
    refused = len(world.asked())
    world.crawl.scrape()
    assert [request for request in world.asked()[refused:] if request.time < world.asked()[refused - 1].time + 50] == []


def test_redirects_keep_the_pace_and_end_after_three(make):
    world = make(boards="a")
    world.overrides["catalog"] = lambda url: Response(url, 302, headers={"location": f"{url}x"})
    [problem] = world.scrape()
    assert "not followed" in problem and shortest_gap(world.asked()) >= 1
    assert max(request.url.count("x") for request in world.asked("catalog")) == 3


def test_a_redirect_waits_for_the_host_that_it_leads_to_and_obeys_its_robots_txt(make):
    world = make(boards="abc", more=OWNS_OTHER)
    world.overrides = {
        f"{OTHER}/robots.txt": reply(200, FORBID_A + b"Crawl-delay: 7\n"),
        **{f"{HOME}/{board}/": redirect_to_other for board in "abc"},
        OTHER: world.truth,
    }
    assert world.scrape() == ["sim/a: the site's robots.txt forbids it"]
    assert world.asked(f"{OTHER}/a/") == [] and world.asked(f"{OTHER}/b/") and world.asked(f"{OTHER}/c/")
    assert shortest_gap(world.asked(OTHER)) >= 7


@pytest.mark.parametrize("path", ["robots.txt", "catalog.json", ".png"])
def test_no_kind_of_request_is_redirected_to_a_foreign_host(make, path):
    world = make(watch='media = "full"')
    world.start(pictures=[1])
    world.overrides[path] = redirect_to_other
    world.scrape()
    assert world.asked(path) and world.asked(OTHER) == []


@pytest.mark.parametrize(
    ("source", "target", "followed"),
    [("https", "https", True), ("http", "https", True), ("http", "http", True), ("https", "http", False)],
)
def test_a_redirect_never_leaves_https(source, target, followed):
    response = Response(f"{source}://127.0.0.1/", 301, headers={"location": f"{target}://127.0.0.1/new"})
    assert may_follow(response, 0, lambda url: True) == followed


@pytest.mark.parametrize("status", [429, 503])
def test_nothing_is_fetched_until_robots_txt_has_been_read(world, status):
    world.overrides["robots.txt"] = reply(status)
    assert world.scrape()
    assert world.asked() == world.asked("robots.txt")


def test_robots_txt_is_read_again_daily_and_its_rules_stand_while_it_fails(world):
    world.scrape()
    for answer in (reply(200, FORBID_A), reply(503)):
        world.overrides["robots.txt"] = answer
        world.tick(86400)
        world.crawl.requests.clear()
        world.scrape()
        assert world.asked("robots.txt") and world.asked("/b/") and world.asked("/a/") == []


def test_robots_txt_holds_for_files_too(make):
    world = make(watch='media = "full"')
    world.start(pictures=[1])
    world.overrides["robots.txt"] = reply(200, b"User-agent: chanvault\nDisallow: /*.png\n")
    world.scrape()
    assert world.asked(".jpg") and world.asked(".png") == []
