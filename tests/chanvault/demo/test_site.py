"""The simulated site is what other tests measure against, so it is read here with the real spiders."""

import hashlib

import orjson
import pytest

from chancore import Supplier
from chanvault.demo import Board, Crowd, Habits, Site, YotsubaApi, marker_in
from spiders.registry import spider_for
from tests.support.vichan import VichanApi

URL = "http://127.0.0.1:1"
NOW = 1_800_000_000


class Visitor:
    def __init__(self, api):
        self.api, self.site = api, api.site
        self.spider = spider_for(Supplier("sim", "sim", api.engine, URL))

    def get(self, url, headers=None):
        return self.api.answer(url.removeprefix(URL), headers or {}, NOW)

    def catalog(self, board):
        return self.spider.read_catalog(board, orjson.loads(self.get(self.spider.catalog_url(board)).body))

    def listed(self, board):
        return [entry.number for entry in self.catalog(board)]

    def thread(self, board, number, url=None):
        response = self.get(url or self.spider.thread_url(board, number))
        return self.spider.read_thread(board, number, orjson.loads(response.body)) if response.status == 200 else None

    def numbers(self, board, number):
        return [post.number for post in self.thread(board, number).posts]


@pytest.fixture(params=[YotsubaApi, VichanApi])
def visitor(request):
    return Visitor(request.param(Site(Board("a", capacity=3, bump_limit=2, archive_size=0), "b")))


def test_threads_are_listed_by_bump_and_the_last_is_pruned(visitor):
    site = visitor.site
    first, second, _sticky = site.start("a", NOW), site.start("a", NOW), site.start("a", NOW, sticky=True)
    site.reply(first, NOW)
    site.reply(first, NOW)
    site.reply(second, NOW, sage=True)
    assert visitor.listed("a") == [3, 1, 2]
    site.reply(second, NOW)
    site.reply(first, NOW)  # past the bump limit
    assert visitor.listed("a") == [3, 2, 1]
    site.start("a", NOW)
    assert visitor.listed("a") == [3, 9, 2]
    assert (first.state, visitor.thread("a", 1)) == ("pruned", None)


def test_a_board_with_an_archive_keeps_its_latest_pruned_threads():
    visitor = Visitor(YotsubaApi(Site(Board("a", capacity=1, archive_size=1))))
    for _ in range(3):
        visitor.site.start("a", NOW)
    assert visitor.get("/a/archive.json").body == b"[2]"
    assert visitor.thread("a", 2).archived
    assert visitor.thread("a", 1) is None


def test_a_rolling_sticky_sheds_its_oldest_replies(visitor):
    thread = visitor.site.start("a", NOW, cap=2)
    replies = [visitor.site.reply(thread, NOW) for _ in range(3)]
    assert visitor.numbers("a", 1) == [1, 3, 4]
    assert visitor.thread("a", 1).cyclic
    assert [reply.fate for reply in replies] == ["rolled off", None, None]


def test_edits_and_deletions_show_in_a_thread_that_was_read_before(visitor):
    site = visitor.site
    thread = site.start("a", NOW, "1 < 2 & so on", pictures=[7])
    doomed = site.reply(thread, NOW)
    quoting = site.reply(thread, NOW, ">yes", quotes=[doomed])
    assert visitor.thread("a", 1).opener.text == f"1 < 2 & so on\n{thread.opener.marker}"
    site.delete_reply(doomed, NOW)
    site.edit(thread.opener, NOW, "better")
    site.delete_file(thread.opener, NOW)
    opener, reply = visitor.thread("a", 1).posts
    assert (opener.text, opener.files[0].deleted) == (f"better\n{thread.opener.marker}", True)
    assert reply.text == f">>2\n>yes\n{quoting.marker}"
    assert "<a" not in reply.html


def test_files_match_their_stated_hash(visitor):
    visitor.site.start("a", NOW, pictures=[7])
    [file] = visitor.thread("a", 1).opener.files
    assert hashlib.md5(visitor.get(file.urls[0]).body).hexdigest() == file.md5
    assert visitor.get(file.thumb_urls[0]).body.startswith(b"\x89PNG")


def test_only_an_unchanged_page_gives_304(visitor):
    thread = visitor.site.start("a", NOW)
    since = {"if-modified-since": visitor.get("/a/catalog.json").headers["Last-Modified"]}
    assert visitor.get("/a/catalog.json", since).status == 304
    visitor.site.reply(thread, NOW + 1)
    assert visitor.get("/a/catalog.json", since).status == 200


def test_long_threads_have_previews_and_a_tail():
    visitor = Visitor(YotsubaApi(Site("a")))
    thread = visitor.site.start("a", NOW)
    assert visitor.get("/a/thread/1-tail.json").status == 404
    for _ in range(100):
        visitor.site.reply(thread, NOW)
    tail = visitor.thread("a", 1, "/a/thread/1-tail.json")
    assert (tail.reply_count, [post.number for post in tail.posts]) == (100, list(range(52, 102)))
    assert [post.number for post in visitor.catalog("a")[0].snapshot().replies] == [97, 98, 99, 100, 101]


@pytest.mark.parametrize("notice", [False, True])
def test_a_move_renumbers_posts_and_quotes(visitor, notice):
    site = visitor.site
    site.start("b", NOW)
    thread = site.start("a", NOW)
    site.reply(thread, NOW, quotes=[thread.opener])
    site.move(thread, "b", NOW + 9, notice=notice)
    [reply] = visitor.thread("b", 2).replies
    assert (reply.number, reply.time, reply.quotes[0].number) == (3, NOW, 2)
    assert thread.route == [("a", 1), ("b", 2)]
    left = visitor.thread("a", 1)
    if notice:
        assert (left.locked, left.notice.board, left.notice.number, left.notice.by_staff) == (True, "b", 2, True)
        assert left.replies[0].quotes[0].number == 1
    else:
        assert left is None


def test_posts_change_threads_by_merging_and_singly(visitor):
    site = visitor.site
    kept, merged = site.start("a", NOW), site.start("a", NOW)
    stray = site.reply(kept, NOW)
    site.merge(merged, kept, NOW)
    assert (visitor.listed("a"), visitor.numbers("a", 1), merged.state) == ([1], [1, 2, 3], "merged")
    site.move_reply(stray, "b", NOW)
    assert visitor.numbers("a", 1) == [1, 2]
    assert marker_in(visitor.thread("b", 1).opener.text) == stray.marker


def test_a_reset_board_counts_from_one_again(visitor):
    old = visitor.site.start("a", NOW)
    visitor.site.reset("a", NOW)
    assert visitor.listed("a") == []
    new = visitor.site.start("a", NOW + 5)
    assert (old.state, marker_in(visitor.thread("a", 1).opener.text)) == ("wiped", new.opener.marker)


def crowded(step, keep_truth=True):
    site = Site(*(Board(name, capacity=10, archive_size=5) for name in "abc"), keep_truth=keep_truth)
    crowd = Crowd(site, NOW, rate=3, seed=4, habits=Habits(moves=0.01, edits=0.02))
    crowd.fill()
    for now in range(NOW, NOW + 1001, step):
        crowd.advance(now)
    return site


def test_a_crowd_does_the_same_whatever_the_steps():
    def story(site):
        return [(post.text, post.number, post.fate, post.thread.route) for post in site.posts.values()]

    assert story(crowded(step=1)) == story(crowded(step=500))


def test_what_a_crowded_site_serves_is_its_truth():
    visitor = Visitor(YotsubaApi(crowded(step=1000)))
    threads = [visitor.thread(board, number) for board in "abc" for number in visitor.listed(board)]
    served = [post for thread in threads if not thread.locked for post in thread.posts]
    standing = [post for post in visitor.site.posts.values() if not post.fate and post.thread.state == "live"]
    assert len(standing) > 100
    assert sorted(marker_in(post.text) for post in served) == sorted(post.marker for post in standing)


def test_without_truth_a_site_holds_only_what_it_serves():
    site = crowded(step=1000, keep_truth=False)
    assert not site.posts and not site.threads
    for board in site.boards.values():
        threads = [*board.threads.values(), *board.archive.values()]
        assert len(board.posts) == sum(len(thread.posts) for thread in threads)
