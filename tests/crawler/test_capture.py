"""Following a board: what is kept, and what it costs."""

import re
from itertools import pairwise

from chanvault.demo import Crowd, Habits
from crawler import watches
from tests.crawler.world import HOME, reply


def busy_thread(world, replies=8, **options):
    thread = world.start(**options)
    for _ in range(replies):
        world.reply(thread)
    return thread


def test_a_scrape_keeps_every_post_and_a_second_one_costs_only_the_catalogs(make, engine):
    world = make(engine)
    busy_thread(world), busy_thread(world, 1), world.start("b")
    assert world.scrape() == []
    assert world.copies().keys() == world.site.posts.keys()
    world.crawl.requests.clear()
    world.scrape()
    assert sorted((r.url, r.status) for r in world.asked()) == [(f"{HOME}/{b}/catalog.json", 304) for b in "ab"]


def test_new_replies_come_from_the_catalog_unless_it_leaves_a_gap(world):
    thread = busy_thread(world)
    world.scrape()
    for count, fetches in ((4, 0), (7, 1)):
        world.crawl.requests.clear()
        for _ in range(count):
            world.reply(thread)
        world.scrape()
        assert len(world.asked("/thread/")) == fetches
        assert world.copies().keys() == world.site.posts.keys()


def test_a_long_thread_is_topped_up_from_its_tail_and_a_missing_tail_ends_nothing(world):
    thread = busy_thread(world, 110)
    world.scrape()
    for overrides, expected in (({}, ["1-tail.json"]), ({"-tail": reply(404)}, ["1-tail.json", "1.json"])):
        world.overrides = overrides
        world.crawl.requests.clear()
        for _ in range(9):
            world.reply(thread)
        world.scrape()
        assert [request.url.rpartition("/")[2] for request in world.asked("/thread/")] == expected
        assert (world.thread(thread)["state"], len(world.thread(thread)["posts"])) == ("live", len(thread.posts))


def test_deletions_are_marked_wherever_in_the_thread_they_are(make, engine):
    world = make(engine)
    thread = busy_thread(world, 12)
    world.scrape()
    for index in (2, -3, -1):
        doomed = thread.posts[index]
        world.site.delete_reply(doomed, world.tick())
        world.scrape()
        assert world.post(doomed)["deleted_at"] >= doomed.fate_at - 1
    assert sum(post["deleted"] for post in world.thread(thread)["posts"]) == 3


def test_a_deletion_hidden_by_a_new_reply_is_found(world):
    thread = busy_thread(world, 12)
    world.scrape()
    world.site.delete_reply(doomed := thread.posts[1], world.tick())
    world.reply(thread)
    world.scrape()
    assert world.post(doomed)["deleted"]


def test_an_edit_keeps_the_earlier_version_and_a_dead_link_is_no_edit(make, engine):
    world = make(engine)
    thread = world.start()
    quoted, edited = world.reply(thread), world.reply(thread, "first thoughts")
    quoting = world.reply(thread, quotes=[quoted])
    world.scrape()
    world.site.edit(edited, world.tick(), "second thoughts")
    world.site.delete_reply(quoted, world.tick())
    world.scrape(full=True)
    assert world.post(edited)["text"].startswith("second")
    assert [revision["text"].split("\n")[0] for revision in world.post(edited)["revisions"]] == ["first thoughts"]
    assert (world.post(quoting)["revisions"], world.post(quoting)["quotes"]) == ([], [world.post(quoted)["message_id"]])


def test_a_change_of_only_a_quoted_number_is_an_edit(world):
    thread = world.start()
    post = world.reply(thread, ">>1 this")
    world.scrape()
    world.site.edit(post, world.tick(), ">>77 this")
    world.scrape()
    assert len(world.post(post)["revisions"]) == 1


def test_the_daemon_finds_an_edit_that_no_listing_shows(make, engine):
    world = make(engine)
    thread = busy_thread(world)
    world.run(60)
    world.site.edit(post := thread.posts[1], world.tick(), "changed quietly")
    world.run(900)
    assert len(world.post(post)["revisions"]) == 1


def test_replies_that_roll_off_are_kept_and_not_deleted(make, engine):
    world = make(engine)
    thread = busy_thread(world, 8, cap=8)
    oldest = thread.posts[1]
    world.run(60)
    for _ in range(3):
        world.reply(thread, sage=True)
        world.run(90)
    world.scrape(full=True)
    assert world.copies().keys() == world.site.posts.keys()
    assert "rolled_off_at" in world.post(oldest)
    assert not any(post["deleted"] for post in world.thread(thread)["posts"])


def test_ends_are_told_apart_on_a_board_with_an_archive(make):
    world = make(capacity=3)
    falls, deleted, stays = world.start(), world.start(), world.start()
    world.scrape()
    last_words = world.reply(falls, sage=True)
    world.site.delete_thread(deleted, world.tick())
    world.start(), world.start()
    world.scrape()
    assert [world.thread(thread)["state"] for thread in (falls, deleted, stays)] == ["archived", "deleted", "live"]
    assert not world.post(last_words)["deleted"] and not world.post(deleted.opener)["deleted"]
    world.crawl.requests.clear()
    world.scrape(full=True)
    assert world.asked("/thread/1.json") == []


def test_ends_are_told_apart_on_a_board_with_none_and_a_guess_is_called_gone(make):
    world = make(capacity=10, archive_size=0)
    falls, later, deleted, *_ = (world.start() for _ in range(10))
    world.scrape()
    world.start()
    world.scrape()
    world.site.delete_thread(deleted, world.tick())
    world.scrape()
    world.tick(86400)
    world.start(), world.start()
    world.scrape()
    assert [world.thread(thread)["state"] for thread in (falls, deleted, later)] == ["pruned", "deleted", "gone"]
    assert world.asked("archive.json") == []


def test_a_locked_thread_is_still_followed(world):
    thread = world.start()
    world.site.lock(thread, world.tick())
    world.run(60)
    answer = world.reply(thread, capcode="mod")
    world.run(60)
    assert world.post(answer)["capcode"] == "mod"


def test_a_thread_that_leaves_the_catalog_but_lives_is_still_followed(world):
    world.start()
    world.overrides["/a/catalog"] = without = world.freeze("/a/catalog.json", last_modified="")
    thread, world.overrides = world.start(), {}
    world.run(60)
    world.overrides["/a/catalog"] = without
    world.run(120)
    late = world.reply(thread)
    world.run(120)
    assert world.thread(thread)["state"] == "live" and world.post(late)


def test_filters_pick_threads_by_subject_and_text_and_a_change_takes_effect(make, engine):
    world = make(engine, watch='media = "none"\ninclude = ["/tea/", "coffee"]\nexclude = "decaf"\nlabel = "drinks"')
    tea, coffee = world.start(subject="/TEA/ general"), world.start(text="coffee?")
    world.start(text="decaf coffee")
    other = busy_thread(world)
    world.scrape()
    assert world.copies().keys() == {tea.opener.marker, coffee.opener.marker}
    assert world.thread(tea)["labels"] == ["drinks"]
    assert world.asked(f"/{other.number}.json") == []
    world.archive.reconfigure(world.configure('media = "none"'))
    world.scrape()
    assert world.copies().keys() == world.site.posts.keys()


def test_a_whole_site_is_all_the_boards_that_it_lists(make):
    world = make(boards="abc", watched="")
    for board in "abc":
        world.start(board)
    assert world.scrape("sim/*", media="none") == []
    assert world.uris() == ["chan:sim/a/1", "chan:sim/b/1", "chan:sim/c/1"]


def test_a_site_that_lists_no_boards_says_how_to_name_them(make):
    [problem] = make("vichan", watched="").scrape("sim/*")
    assert "boards = [...] under [suppliers.sim]" in problem


def test_a_wrong_board_is_one_clear_line(world):
    [problem] = world.scrape("sim/nope")
    assert problem.startswith("sim/nope: no such board")


def test_a_thread_named_by_hand_is_followed_alone_until_it_ends(make):
    world = make(watched="", capacity=2)
    thread, _ = busy_thread(world, pictures=[1]), world.start()
    assert world.scrape("chan:sim/a/1") == []
    assert world.post(thread.opener)["files"][0]["stored"]
    late = world.reply(thread)
    world.run(300)
    world.start(), world.start()
    world.run(600)
    assert (world.uris(), world.thread(thread)["state"]) == (["chan:sim/a/1"], "archived") and world.post(late)
    assert world.asked("catalog") == []
    world.crawl.requests.clear()
    world.run(3600)
    assert world.asked() == []


def test_a_named_thread_that_is_nowhere_is_reported(make):
    [problem] = make(watched="").scrape("chan:sim/a/99")
    assert problem.startswith("chan:sim/a/99: not found")


def test_backfill_takes_the_boards_own_archive_only_on_request(make):
    world = make(capacity=1)
    old = [busy_thread(world, 2) for _ in range(4)][:3]
    world.scrape()
    assert len(world.records()) == 1
    world.scrape(backfill=True)
    assert [world.thread(thread)["state"] for thread in old] == ["archived"] * 3


def test_after_an_outage_the_archive_list_fills_the_hole_oldest_first(make):
    world = make(capacity=2)
    world.start()
    world.run(30)
    world.tick(86400)
    missed = [busy_thread(world, 1) for _ in range(5)][:3]
    world.run(60)
    assert world.copies().keys() == world.site.posts.keys()
    fetched = [request.url for request in world.asked("/thread/") if not request.url.endswith("/1.json")]
    assert fetched == [f"{HOME}/a/thread/{thread.number}.json" for thread in missed]


def test_the_daemon_keeps_a_lively_site_within_its_budget_and_across_restarts(make, engine):
    world = make(engine, "abc", capacity=10)
    crowd = Crowd(world.site, world.crawl.now, 0.4, seed=1, habits=Habits(new_threads=0.05, deleted_replies=0.05))
    crowd.fill()
    world.before_answer = crowd.advance
    for _ in range(3):
        world.crawl.start()
        world.run(200)
    world.before_answer = lambda now: None
    world.run(400)
    copies = world.copies()
    standing = {marker for marker, post in world.site.posts.items() if not post.fate and post.thread.state == "live"}
    assert standing <= copies.keys()
    flagged = {marker for marker, [(post, _)] in copies.items() if post["deleted"]}
    assert flagged and all(world.site.posts[marker].fate == "deleted" for marker in flagged)
    assert min(later.time - earlier.time for earlier, later in pairwise(world.asked())) >= 1
    for url in {
        request.url for request in world.asked() if "catalog" not in request.url and "boards" not in request.url
    }:
        times = [request.time for request in world.asked() if request.url == url]
        assert all(later - earlier >= 10 for earlier, later in pairwise(times)), url


def test_a_quiet_board_is_left_alone_for_longer_and_longer(make):
    world = make(boards="a")
    world.start()
    world.run(4 * 3600)
    assert len(world.asked()) < 120
    assert all(request.status == 304 for request in world.asked("catalog")[1:])


def test_a_restart_costs_no_thread_request(make, engine):
    world = make(engine)
    busy_thread(world)
    world.run(30)
    world.crawl.requests.clear()
    world.crawl.start()
    world.run(60)
    assert {request.url.rpartition("/")[2] for request in world.asked()} == {"catalog.json"}


def test_a_watch_with_a_schedule_makes_no_request_until_it_is_called(make):
    world = make("vichan", watch='media = "none"\nevery = "6h"')
    thread = busy_thread(world)
    lanes = world.crawl.start()
    world.run(600)
    assert world.asked() == []
    watches.start_pass(lanes.crawl, world.archive.config.watches[0], False, world.crawl.now)
    world.run(60)
    assert len(world.thread(thread)["posts"]) == 9
    world.crawl.requests.clear()
    world.run(3600)
    assert world.asked() == []


def test_a_thread_that_is_replaced_on_a_nearly_empty_board_is_not_called_pruned(make):
    world = make("vichan", "a")
    thread = world.start()
    world.scrape()
    world.site.delete_thread(thread, world.tick())
    world.start()
    world.scrape()
    assert world.thread(thread)["state"] == "gone"


def test_a_held_thread_that_a_new_filter_turns_away_does_not_stay_live_for_ever(world):
    thread, _ = world.start(text="spam"), world.start()
    world.scrape()
    world.scrape(exclude=(re.compile("spam"),))
    world.site.delete_thread(thread, world.tick())
    world.scrape(exclude=(re.compile("spam"),))
    assert world.thread(thread)["state"] == "gone"


def test_a_named_thread_does_not_wait_for_the_schedule_of_its_board(make):
    world = make(boards="a", watch='media = "none"\nevery = "6h"')
    thread = world.start()
    world.scrape()
    world.scrape("chan:sim/a/1")
    world.run(60)
    late = world.reply(thread)
    world.run(120)
    assert world.post(late)


def test_a_cyclic_thread_is_still_polled_after_a_visit_that_found_no_change(make):
    world = make("vichan", "a")
    thread = busy_thread(world, 3, cap=3)
    world.run(60)
    world.scrape(full=True)
    late = world.reply(thread, sage=True)
    world.run(100)
    assert world.post(late)
