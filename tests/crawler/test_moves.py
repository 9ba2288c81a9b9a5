"""Threads that move, merge and have their numbers reused; and threads that only look as if they had."""

import pytest

from chancore import ChanURI
from storage.read import lookup
from storage.takedowns import erase_post, erase_thread
from tests.crawler.world import reply


def conversation(world, board="a", **options):
    thread = world.start(board, pictures=[1], **options)
    first = world.reply(thread, quotes=[thread.opener])
    world.reply(thread, quotes=[first])
    return thread


def route(record):
    return list(zip(record["boards"], record["ids"], strict=True))


def assert_whole(world, thread):
    """One thread with the true route, each post once, and nothing wrongly marked."""
    record = world.thread(thread)
    assert route(record) == thread.route
    assert all(len(found) == 1 for found in world.copies().values())
    assert {world.post(post)["uri"].rpartition("#")[2] for post in thread.posts} == {
        str(p.number) for p in thread.posts
    }
    assert not any(post["deleted"] or post["revisions"] for post in record["posts"])
    return record


@pytest.mark.parametrize("notice", [False, True])
@pytest.mark.parametrize("order", [("a", "b"), ("b", "a")])
def test_a_move_is_one_thread_whichever_end_is_seen_first(make, engine, notice, order):
    world = make(engine)
    conversation(world, "b")
    thread = conversation(world)
    world.scrape()
    names = [(post["uri"], post["message_id"]) for post in world.thread(thread)["posts"]]
    world.site.move(thread, "b", world.tick(), notice=notice)
    late = world.reply(thread, quotes=[thread.posts[1]])
    for board in order * 2:
        world.scrape(f"sim/{board}")
    record = assert_whole(world, thread)
    assert (record["state"], record["moves"][0]["evidence"]) == ("live", "notice" if notice else "same posts")
    assert [world.resolve(uri) for uri, _ in names] == [(record["uri"], message_id) for _, message_id in names]
    assert world.resolve("chan:sim/b/4#5") == (record["uri"], names[1][1])
    assert world.post(late)["quotes"] == world.post(thread.posts[2])["quotes"] == [names[1][1]]


def test_the_daemon_follows_a_long_thread_that_it_first_sees_again_as_a_preview(world):
    thread = conversation(world)
    for _ in range(12):
        world.reply(thread)
    world.run(60)
    world.site.move(thread, "b", world.tick())
    world.run(180)
    assert_whole(world, thread)


@pytest.mark.parametrize("position", [1, -1])
def test_a_reply_edited_just_before_the_move_is_one_post_with_a_revision(make, engine, position):
    world = make(engine)
    thread = conversation(world)
    for _ in range(8):
        world.reply(thread)
    world.scrape()
    world.site.edit(post := thread.posts[position], world.tick(), "other words")
    world.site.move(thread, "b", world.tick())
    world.scrape()
    assert (len(world.post(post)["revisions"]), world.post(post)["deleted"]) == (1, False)


def test_a_shadow_that_is_found_late_takes_its_place_in_the_route(make, engine):
    world = make(engine, "abc")
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick())
    written_on_b = world.reply(thread)
    world.site.move(thread, "c", world.tick(), notice=True)
    world.scrape("sim/a", "sim/c")
    world.scrape("sim/b")
    assert [move["evidence"] for move in assert_whole(world, thread)["moves"]] == ["same posts", "notice"]
    assert [stop["board"] for stop in world.post(thread.opener)["stops"]] == ["a", "b", "c"]
    assert world.post(written_on_b)["message_id"].startswith("sim/b/4.")


def test_a_thread_with_no_replies_can_move(make, engine):
    world = make(engine)
    thread = world.start()
    world.scrape()
    world.site.move(thread, "b", world.tick())
    world.scrape()
    assert assert_whole(world, thread)["uri"].startswith("chan:sim/a-b/1")


def test_a_move_is_found_though_every_reply_that_we_held_was_deleted_first(make, engine):
    world = make(engine)
    thread = world.start()
    doomed = world.reply(thread)
    world.scrape()
    world.scrape()
    world.site.delete_reply(doomed, world.tick())
    world.site.move(thread, "b", world.tick())
    world.scrape()
    assert world.uris() == ["chan:sim/a-b/1"] and world.post(doomed)["deleted"]


def test_a_reply_that_was_deleted_before_the_move_keeps_its_old_address(world):
    thread = conversation(world)
    world.scrape()
    world.site.delete_reply(doomed := thread.posts[1], world.tick())
    world.start("b")
    world.site.move(thread, "b", world.tick())
    world.scrape()
    assert (world.post(doomed)["uri"], world.post(doomed)["deleted"]) == ("chan:sim/a/1#2", True)


@pytest.mark.parametrize("order", ["abc", "cab", "cba", "bca"])
@pytest.mark.parametrize("first_notice", [False, True])
def test_a_chain_that_is_found_all_at_once_keeps_its_order(make, engine, order, first_notice):
    world = make(engine, "abc", watched=order)
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick(), notice=first_notice)
    world.reply(thread)
    world.site.move(thread, "c", world.tick(), notice=True)
    world.scrape()
    assert assert_whole(world, thread)["state"] == "live"


def test_a_thread_can_move_back(make, engine):
    world = make(engine)
    thread = conversation(world)
    for board in "ba":
        world.scrape()
        world.site.move(thread, board, world.tick(), notice=True)
    world.scrape()
    assert assert_whole(world, thread)["boards"] == ["a", "b", "a"]


def test_a_first_place_that_is_learnt_later_leaves_the_old_id_as_an_alias(world):
    thread = conversation(world)
    world.site.move(thread, "b", world.tick(), notice=True)
    world.scrape("sim/b")
    given_out = world.post(thread.opener)["message_id"]
    world.scrape("sim/a")
    assert_whole(world, thread)
    assert world.post(thread.opener)["message_id"].startswith("sim/a/1.")
    assert world.post(thread.opener)["aliases"] == [given_out]


def test_a_notice_is_followed_to_a_board_that_nobody_watches(make, engine):
    world = make(engine, watched="a")
    world.start("b")
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick(), notice=True)
    world.scrape()
    late = world.reply(thread)
    world.scrape()
    assert len(world.records()) == 1 and world.post(late)
    assert_whole(world, thread)


def test_a_thread_that_was_followed_to_a_board_is_kept_up_by_a_scrape_of_that_board(make):
    world = make("vichan")
    thread = conversation(world)
    world.site.move(thread, "b", world.tick(), notice=True)
    world.scrape("sim/a")
    late = world.reply(thread)
    world.scrape("sim/b")
    assert world.post(late)


def test_a_move_is_not_taken_backwards_while_its_source_is_thought_to_live(make, engine):
    world = make(engine)
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick(), notice=True)
    world.scrape("sim/b")
    world.site.delete_thread(thread, world.tick())
    for board in "ba":
        world.scrape(f"sim/{board}")
    assert world.uris() == ["chan:sim/a-b/1"]


def test_a_source_whose_number_was_taken_in_a_reset_is_still_joined(make, engine):
    world = make(engine)
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick())
    world.scrape("sim/b")
    world.site.reset("a", world.tick())
    world.start()
    world.scrape("sim/a")
    assert_whole(world, thread)


def test_a_named_thread_is_followed_through_a_move(make):
    world = make(watched="")
    thread = conversation(world)
    world.scrape("chan:sim/a/1")
    world.site.move(thread, "b", world.tick(), notice=True)
    world.run(120)
    world.reply(thread)
    world.scrape("chan:sim/a/1")
    assert_whole(world, thread)


def test_a_staff_notice_is_enough_when_the_destination_is_gone_already(make, engine):
    world = make(engine)
    world.start("b")
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick(), notice=True)
    world.site.delete_thread(thread, world.tick())
    for _ in range(2):
        world.scrape(full=True)
        assert (route(world.thread(thread)), world.thread(thread)["state"]) == (thread.route, "gone")


def test_new_post_times_need_a_staff_notice(world):
    told, untold = conversation(world), conversation(world)
    world.scrape()
    world.site.move(told, "b", world.tick(), notice=True, keep_times=False)
    world.site.move(untold, "b", world.tick(), keep_times=False)
    world.scrape()
    assert world.uris() == ["chan:sim/a-b/1", "chan:sim/a/4", "chan:sim/b/4"]
    assert [len(world.copies()[post.marker]) for post in told.posts] == [1, 1, 1]


def test_a_renamed_board_keeps_its_numbers(make, engine):
    world = make(engine)
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick())
    world.overrides["/a/"] = reply(404)
    world.scrape()
    assert world.uris() == ["chan:sim/a-b/1"]


@pytest.mark.parametrize("target", [1, 99])
def test_a_poster_who_types_the_notice_moves_nothing(make, engine, target):
    world = make(engine, watched="a")
    world.start("b")
    thread = conversation(world)
    world.reply(thread, f"This thread was moved to >>>/b/{target}")
    world.site.lock(thread, world.tick())
    for _ in range(2):
        world.scrape(full=True)
    assert world.uris() == ["chan:sim/a/1"]
    assert len(world.asked("/b/")) <= (2 if target == 99 else 1)  # a 404 is asked about twice


def twin(world, thread, board, now):
    copy = world.site.start(board, now, pictures=[file.picture for file in thread.opener.files])
    copy.opener.text = thread.opener.text
    return copy


@pytest.mark.parametrize("replies", [0, 1])
@pytest.mark.parametrize("loser", [0, 1])
def test_a_crosspost_in_the_same_second_is_no_move(make, engine, replies, loser):
    world = make(engine)
    first = world.start(pictures=[1])
    both = [first, twin(world, first, "b", world.crawl.now)]
    for thread in both * replies:
        world.reply(thread)
    world.scrape()
    world.site.delete_thread(both[loser], world.tick())
    world.scrape(full=True)
    assert world.uris() == ["chan:sim/a/1", "chan:sim/b/1"]


def test_a_crosspost_that_is_first_seen_after_its_twin_ended_is_no_move(world):
    first = world.start(pictures=[1])
    twin(world, first, "b", world.crawl.now)
    world.reply(first)
    world.scrape("sim/a")
    world.site.delete_thread(first, world.tick())
    world.scrape()
    assert world.uris() == ["chan:sim/a/1", "chan:sim/b/1"]


def test_neither_a_repost_nor_the_same_picture_in_the_same_second_is_a_move(make, engine):
    world = make(engine, "abc")
    first = world.start(pictures=[1])
    world.site.start("c", world.crawl.now, "other words", pictures=[1])
    world.scrape("sim/a")
    world.site.delete_thread(first, world.tick())
    twin(world, first, "b", world.tick())
    world.scrape()
    assert world.uris() == ["chan:sim/a/1", "chan:sim/b/1", "chan:sim/c/1"]


def test_a_stale_redirect_to_a_stranger_is_no_move_and_stores_nothing(make):
    world = make("vichan", watched="a")
    world.start("b"), world.start()
    thread = conversation(world)
    world.scrape()
    world.site.delete_thread(thread, world.tick())
    world.overrides["/a/res/2.json"] = reply(302, location="/b/res/1.json")
    world.scrape()
    assert (world.uris(), world.thread(thread)["state"]) == (["chan:sim/a/1", "chan:sim/a/2"], "gone")


def test_a_chain_of_redirects_gives_every_hop(make):
    world = make("vichan", "abc", watched="a")
    world.start()
    thread = conversation(world)
    world.scrape()
    for board in "bc":
        old = thread.route[-1]
        world.site.move(thread, board, world.tick())
        world.overrides[f"/{old.board}/res/{old.number}.json"] = reply(
            302, location=f"/{board}/res/{thread.number}.json"
        )
    world.scrape()
    assert [move["evidence"] for move in assert_whole(world, thread)["moves"]] == ["redirect"] * 2


@pytest.mark.parametrize(("engine", "board"), [("yotsuba", "a"), ("vichan", "a"), ("vichan", "b")])
def test_a_merge_links_both_threads_and_deletes_nothing(make, engine, board):
    world = make(engine)
    target, merged = conversation(world, board), conversation(world)
    world.scrape()
    uri, moved = world.thread(merged)["uri"], [post["message_id"] for post in world.thread(merged)["posts"]]
    world.site.merge(merged, target, world.tick())
    world.scrape()
    [source] = [record for record in world.records() if record["uri"] == uri]
    assert (source["state"], source["merged_into"]) == ("merged", assert_whole(world, target)["uri"])
    assert [post["message_id"] for post in source["moved_posts"]] == moved
    assert world.resolve(f"{uri}#{source['ids'][0]}") == (source["merged_into"], moved[0])


@pytest.mark.parametrize("order", [("a", "b"), ("b", "a")])
def test_a_moved_reply_is_not_deleted(make, order):
    world = make("vichan")
    source, target = conversation(world), conversation(world, "b")
    world.scrape()
    world.site.move_reply(post := source.posts[-1], target, world.tick())
    for board in order:
        world.scrape(f"sim/{board}")
    assert world.post(post)["message_id"].startswith("sim/a/3.")
    assert_whole(world, target)


def test_the_same_reply_in_two_threads_at_once_stays_two_posts(make):
    world = make("vichan")
    first, second = conversation(world), conversation(world, "b")
    world.scrape()
    spam = world.reply(first)
    world.site.reply(second, world.crawl.now).text = spam.text
    world.scrape()
    world.site.delete_reply(spam, world.tick())
    world.scrape()
    assert sorted(post["deleted"] for post, _ in world.copies()[spam.marker]) == [False, True]


def test_a_reused_number_is_a_new_thread_and_ts_tells_them_apart(make, engine):
    world = make(engine)
    old = conversation(world)
    world.scrape()
    world.site.reset("a", world.tick(1000))
    new = conversation(world)
    world.scrape()
    first, second = world.thread(old), world.thread(new)
    assert (first["state"], second["state"], second["uri"]) == ("gone", "live", f"chan:sim/a/1?ts={new.opener.time}")
    assert len(first["posts"]) == len(second["posts"]) == 3
    assert (
        world.resolve("chan:sim/a/1")[0] == world.resolve(f"chan:sim/a/1?ts={old.opener.time + 50}")[0] == first["uri"]
    )
    assert world.resolve(f"chan:sim/a/1?ts={new.opener.time + 9999}")[0] == second["uri"]
    assert world.post(new.posts[1])["quotes"] == [second["message_id"]]


@pytest.mark.parametrize("whole_thread", [False, True])
def test_what_was_removed_stays_removed_through_scrapes_and_a_move(make, engine, whole_thread):
    world = make(engine)
    thread = conversation(world)
    world.scrape()
    found = lookup.find_uri(world.archive, ChanURI.parse("chan:sim/a/1#2"))
    with world.archive.transaction():
        if whole_thread:
            erase_thread(world.archive, found.thread_id, world.tick())
        else:
            erase_post(world.archive, found.post_id, world.tick())
    for board in "ab":
        if board == "b":
            world.site.move(thread, board, world.tick())
        world.reply(thread)
        world.scrape(full=True)
        expected = set() if whole_thread else {post.marker for post in thread.posts} - {thread.posts[1].marker}
        assert world.copies().keys() == expected


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_notice_is_not_taken_for_a_reply_of_the_same_second(make, engine, order):
    world = make(engine, "abc", watched=order)
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick(), notice=True)
    prompt = world.site.reply(thread, world.crawl.now, "first on the new board")
    world.scrape()
    assert_whole(world, thread)
    assert world.post(prompt)["message_id"].startswith("sim/b/4.")


def test_one_404_at_the_destination_does_not_lose_a_move(make, engine):
    world = make(engine, watched="a")
    thread = conversation(world)
    world.scrape()
    world.site.move(thread, "b", world.tick(), notice=True)
    answers = iter([reply(404)])
    world.overrides["/b/"] = lambda url: next(answers, lambda url: None)(url)
    world.scrape()
    assert assert_whole(world, thread)["state"] == "live"


def test_a_crosspost_whose_twin_is_only_locked_is_no_move(make, engine):
    world = make(engine)
    first = world.start(pictures=[1])
    twin(world, first, "b", world.crawl.now)
    world.site.lock(first, world.tick())
    world.scrape()
    assert world.uris() == ["chan:sim/a/1", "chan:sim/b/1"]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_bump_in_two_threads_in_one_second_stays_two_posts_when_one_thread_ends(make, order):
    world = make("vichan")
    first, second = conversation(world), conversation(world, "b")
    world.tick()
    for thread in (first, second):
        world.site.reply(thread, world.crawl.now).text = "bump"
    world.scrape("sim/a")
    world.site.delete_thread(first, world.tick())
    for board in order:
        world.scrape(f"sim/{board}")
    assert [world.thread(thread)["posts"][-1]["text"] for thread in (first, second)] == ["bump", "bump"]


@pytest.mark.parametrize("edited", [False, True])
def test_a_preview_of_a_moved_thread_does_not_mix_up_the_replies_of_one_second(world, edited):
    thread = conversation(world)
    held = world.reply(thread)
    world.run(60)
    name = world.post(held)["message_id"]
    if edited:
        world.site.edit(held, world.tick(), "other words")
    else:
        world.site.reply(thread, held.time, "in the same second")  # the first reply that the preview shows
    for _ in range(4):
        world.reply(thread)
    world.site.move(thread, "b", world.tick())
    world.overrides["/b/thread/"] = reply(500)
    world.run(120)
    assert route(world.thread(thread)) == thread.route
    world.overrides = {}
    world.run(600)
    assert all(len(world.copies()[post.marker]) == 1 for post in thread.posts)
    assert world.post(held)["message_id"] == name
    posts = world.thread(thread)["posts"]
    assert [post["message_id"] for post in posts if post["revisions"] or post["deleted"]] == [name] * edited
