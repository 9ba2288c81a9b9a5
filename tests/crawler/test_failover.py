"""Third-party archives are asked in turn for what the origin has lost."""

import base64
import hashlib
from itertools import pairwise

import pytest

from chanvault.demo.pictures import FULL_SIZE, picture
from config import ConfigError
from storage.losses import Ledger
from tests.crawler.world import PAGE, failure, reply

FIRST, SECOND = "http://127.0.0.1:2", "http://127.0.0.1:3"
ARCHIVES = "\n".join(
    f'[suppliers.{id}]\nengine = "foolfuuka"\nurl = "{url}"\narchives = {{ sim = ["a"] }}'
    for id, url in (("first", FIRST), ("second", SECOND))
)
PICTURE = picture(1, FULL_SIZE)
NOT_HELD = reply(200, {"error": "Thread not found."})


def row(post, host, files=True, banned=False, **fields):
    media = post.files and {
        "media_hash": base64.b64encode(hashlib.md5(PICTURE).digest()).decode(),
        "media_filename": "a.png",
        "media_orig": "1.png",
        "media_link": f"{host}/a/image/1.png" if files else None,
        "thumb_link": f"{host}/a/thumb/1s.jpg",
        "banned": str(int(banned)),
        "media_status": "banned" if banned else "normal",
    }
    op = post is post.thread.opener
    place = {"num": str(post.number), "subnum": "0", "thread_num": str(post.thread.number), "op": str(int(op))}
    return {**place, "timestamp": post.time, "comment": f"archived {post.text}", "media": media or None, **fields}


def serve(world, host, thread, *more, opener=True, **options):
    replies = [row(post, host) for post in thread.replies] + list(more)
    body = {"posts": {f"{post['num']}_{post['subnum']}": post for post in replies}}
    body |= {"op": row(thread.opener, host, **options)} if opener else {}
    world.overrides[f"{host}/_/api/chan/thread"] = reply(200, {str(thread.number): body})
    world.overrides[f"{host}/a/"] = reply(200, PICTURE)


@pytest.fixture
def world(make):
    return make(watched="", more=ARCHIVES)


@pytest.fixture
def lost(world):
    thread = world.start(pictures=[1])
    world.reply(thread, quotes=[thread.opener])
    world.site.delete_thread(thread, world.tick())
    return thread


def test_a_named_thread_that_is_gone_comes_from_the_first_archive_that_has_it(world, lost):
    serve(world, FIRST, lost, row(lost.posts[1], FIRST, subnum="2", comment="boo"))
    assert world.scrape("chan:sim/a/1") == []
    [record] = world.records()
    assert (record["uri"], record["state"]) == ("chan:sim-first/a/1", "gone")
    opener, answer, ghost = record["posts"]
    assert opener["files"][0]["stored"] and answer["quotes"] == [opener["message_id"]]
    assert (ghost["ghost"], ghost["uri"]) == (True, "chan:sim-first/a/1?ghost=2#2")
    assert ghost["message_id"] == f"first/a/2_2.{ghost['time']}"
    assert world.resolve("chan:sim/a/1#2") == (record["uri"], answer["message_id"])
    assert world.asked(SECOND) == [] and set(record["registry"]) == {"sim", "first"}


@pytest.mark.parametrize("answer", [NOT_HELD, failure(), reply(403, PAGE, cf_mitigated="challenge")])
def test_an_archive_that_lacks_it_or_is_down_is_passed_over(world, lost, answer):
    world.overrides[FIRST] = answer
    serve(world, SECOND, lost)
    assert world.scrape("chan:sim/a/1") == []
    assert world.uris() == ["chan:sim-second/a/1"]


def test_an_archive_that_was_down_is_tried_later(world, lost):
    world.overrides = {FIRST: failure(), SECOND: NOT_HELD}
    assert world.scrape("chan:sim/a/1")
    world.overrides = {}
    serve(world, FIRST, lost)
    world.run(3600)
    assert world.uris() == ["chan:sim-first/a/1"]


def test_the_origins_copy_wins_and_each_post_names_its_own_suppliers(world):
    thread = world.start()
    world.scrape("chan:sim/a/1")
    world.reply(thread)
    world.site.delete_thread(thread, world.tick())
    serve(world, FIRST, thread)
    world.run(300)
    opener, missed = world.thread(thread)["posts"]
    assert (opener["suppliers"], opener["revisions"], opener["text"]) == (["sim"], [], thread.opener.text)
    assert (missed["suppliers"], missed["uri"]) == (["sim", "first"], "chan:sim-first/a/1#2")


def test_the_origins_copy_replaces_an_archives_without_an_edit(world):
    thread = world.start()
    serve(world, FIRST, thread)
    world.scrape(f"{FIRST}/a/thread/1/")
    assert world.uris() == ["chan:sim-first/a/1"]
    world.scrape("chan:sim/a/1")
    assert (world.uris(), world.thread(thread)["state"]) == (["chan:sim/a/1"], "live")
    assert (world.post(thread.opener)["text"], world.post(thread.opener)["revisions"]) == (thread.opener.text, [])
    assert world.resolve("chan:sim-first/a/1")[0] == "chan:sim/a/1"


@pytest.mark.parametrize("lacking", [{"opener": False}, {"files": False}])
def test_the_next_archive_is_asked_for_what_the_first_lacks(world, lost, lacking):
    serve(world, FIRST, lost, **lacking)
    serve(world, SECOND, lost)
    world.scrape("chan:sim/a/1")
    [record] = world.records()
    assert (record["ts"], len(record["posts"])) == (lost.opener.time, 2)
    assert world.post(lost.opener)["files"][0]["stored"]


def test_a_file_that_an_archive_has_banned_is_fetched_from_nowhere(world, lost):
    serve(world, FIRST, lost, banned=True)
    serve(world, SECOND, lost)
    world.scrape("chan:sim/a/1")
    world.scrape("chan:sim-second/a/1")
    assert world.asked("/image/") == world.asked("/thumb/") == []
    assert world.post(lost.opener)["files"][0]["banned"]


def test_a_file_missing_from_an_archived_thread_is_sought_in_the_archives(make):
    world = make(watched="", more=ARCHIVES, capacity=1)
    thread, _ = world.start(pictures=[1]), world.start()
    world.overrides[f"{thread.opener.files[0].tim}.png"] = reply(404)
    serve(world, FIRST, thread)
    world.scrape("chan:sim/a/1")
    assert world.post(thread.opener)["files"][0]["stored"] and world.uris() == ["chan:sim/a/1"]


@pytest.mark.parametrize("opted_in", [False, True])
def test_a_watch_asks_archives_only_if_it_opts_in(make, opted_in):
    world = make(watched="a", more=ARCHIVES, watch=f'media = "none"\nfailover = {str(opted_in).lower()}')
    _, thread = world.start(), world.start()
    world.scrape()
    missed = world.reply(thread)
    world.site.delete_thread(thread, world.tick())
    serve(world, FIRST, thread)
    world.scrape()
    assert (missed.marker in world.copies(), bool(world.asked(FIRST))) == (opted_in, opted_in)


def test_ts_asks_the_archives_when_the_origin_has_a_later_holder_of_the_number(world, lost):
    world.site.reset("a", world.tick())
    world.start()
    serve(world, FIRST, lost)
    assert world.scrape(f"chan:sim/a/1?ts={lost.opener.time}") == []
    assert world.copies().keys() == {post.marker for post in lost.posts}


def test_a_board_of_an_archive_can_be_watched(world, lost):
    serve(world, FIRST, lost)
    world.overrides[f"{FIRST}/_/api/chan/index"] = reply(200, {"1": {"op": row(lost.opener, FIRST), "omitted": 1}})
    assert world.scrape("first/a") == []
    assert world.uris() == ["chan:sim-first/a/1"] and len(world.records()[0]["posts"]) == 2


def test_an_archive_gets_its_rest_however_many_files_are_missing(make):
    world = make(boards="a", watch='media = "full"\nfailover = true', more=ARCHIVES, capacity=1)
    thread = world.start(pictures=[1])
    for seed in range(2, 8):
        world.reply(thread, pictures=[seed])
    world.overrides = {".png": reply(404), "/_/api/chan/thread": NOT_HELD}
    world.run(3)
    world.start()
    world.run(600)
    times = [request.time for request in world.asked(f"{FIRST}/_/api/chan/thread")]
    assert len(times) > 1 and min(later - earlier for earlier, later in pairwise(times)) >= 10


def test_a_board_that_may_be_the_archives_own_is_refused(world):
    with pytest.raises(ConfigError, match=r"whose board /meta/ is on first .* `own_boards`"):
        world.scrape("first/meta/1")
    assert world.asked() == []


def test_two_archives_own_boards_stay_apart(make):
    world = make(watched="", more=ARCHIVES.replace("archives =", 'own_boards = ["meta"]\narchives ='))
    thread = world.start()
    for id, host in (("first", FIRST), ("second", SECOND)):
        serve(world, host, thread)
        assert world.scrape(f"{id}/meta/1") == []
    assert world.uris() == ["chan:first/meta/1", "chan:second/meta/1"]


CLOSED = {
    "challenge": {FIRST: reply(403, PAGE, cf_mitigated="challenge")},
    "blocked": {f"{FIRST}/_/": reply(403)},
    "robots.txt": {f"{FIRST}/robots.txt": reply(200, b"User-agent: *\nDisallow: /_/")},
}


def lose(world):
    thread = world.start()
    world.site.delete_thread(thread, world.tick())
    return thread


@pytest.mark.parametrize("way", CLOSED)
def test_a_closed_archive_is_remembered_for_a_day(world, way):
    world.overrides = dict(CLOSED[way])

    def requests_to_first():
        before, thread = len(world.asked(FIRST)), lose(world)
        serve(world, SECOND, thread)
        assert world.scrape(f"chan:sim/a/{thread.number}") == []
        return len(world.asked(FIRST)) - before

    assert requests_to_first() > 0
    assert requests_to_first() == 0
    world.tick(86_400)
    assert requests_to_first() > 0
    assert len(world.uris()) == 3


def test_threads_that_wait_at_a_closed_archive_all_go_on(world):
    threads = [lose(world) for _ in range(12)]
    world.overrides = dict(CLOSED["challenge"])
    copies = {str(thread.number): {"op": row(thread.opener, SECOND)} for thread in threads}
    world.overrides[f"{SECOND}/_/"] = reply(200, copies)
    assert world.scrape(*(f"first/a/{thread.number}" for thread in threads))  # the named archive itself has failed
    assert len(world.uris()) == len(world.asked(f"{SECOND}/_/")) == 12


@pytest.mark.parametrize("way", CLOSED)
def test_it_says_when_no_open_archive_is_left(world, lost, way):
    world.overrides = CLOSED[way] | {SECOND: NOT_HELD}
    [line] = [line for line in world.scrape("chan:sim/a/1") if "open to us" in line]
    assert "sim/a/1" in line and "first: " in line and way in line


def test_a_closed_archive_is_the_last_resort(world, lost):
    world.overrides = CLOSED["challenge"] | {SECOND: NOT_HELD}
    world.scrape("chan:sim/a/1")
    world.overrides, other = {SECOND: NOT_HELD}, lose(world)
    serve(world, FIRST, other)
    before = len(world.asked())
    assert world.scrape(f"chan:sim/a/{other.number}") == []
    asked = [request.url[: len(FIRST)] for request in world.asked()[before:] if f"num={other.number}" in request.url]
    assert asked == [SECOND, FIRST]


def test_a_watch_is_told_that_its_board_has_no_archive(make):
    world = make(watched="a", watch='media = "none"\nfailover = true')
    _, thread = world.start(), world.start()
    world.scrape()
    world.site.delete_thread(thread, world.tick())
    assert world.scrape() == []
    [loss] = Ledger(world.archive).totals()
    assert "none that can be read holds this board" in str(loss)
