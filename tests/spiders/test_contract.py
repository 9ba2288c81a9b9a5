"""What holds for every engine."""

from dataclasses import replace

import pytest
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader

from chancore import Place
from spiders import parsing
from spiders.base import BadResponse
from tests.spiders.support import ENGINES, SITE, check_readers, fixture, slots, spider

each_engine = pytest.mark.parametrize("engine", ENGINES)


def raw_replies(engine, thread):
    """The list of replies inside the thread, to be changed in place."""
    if engine == "foolfuuka":
        thread = thread["1"]
        thread["posts"] = list(thread["posts"].values())
    if engine == "makaba":
        thread = thread["threads"][0]
    return thread["replies" if engine == "jschan" else "posts"]


def test_scrapy_finds_every_spider():
    assert set(SpiderLoader.from_settings(Settings({"SPIDER_MODULES": ["spiders"]})).list()) == {*ENGINES, "tinyboard"}


def test_an_engine_that_is_only_linked_to_has_no_spider():
    with pytest.raises(ValueError, match="no spider for its engine, 'fuuka'"):
        spider("fuuka")


@pytest.mark.parametrize("engine", [*ENGINES, "tinyboard"])
def test_board_names_are_percent_encoded(engine):
    reader = spider(engine)
    assert "%CE%BB%2B" in reader.catalog_url("λ+") and "%CE%BB%2B" in reader.thread_url("λ+", 1)


@each_engine
@pytest.mark.parametrize("kind", ["catalog", "thread"])
def test_any_value_may_be_of_any_type(engine, kind):
    reader, data = spider(engine), fixture(engine, kind)
    for parent, key in {key: (parent, key) for parent, key in slots(data)}.values():
        sound = parent[key]
        for odd in (None, -1, 2**63, "//[", [[]], {"a": {}}):
            parent[key] = odd
            check_readers(reader, data)
        parent[key] = sound


@each_engine
def test_a_malformed_post_costs_no_neighbour(engine):
    thread = fixture(engine, "thread")
    sound = spider(engine).read_thread("a", 1, thread)
    replies = raw_replies(engine, thread)
    replies[-1:-1] = [{}, None, "text", replies[-1]]
    assert sound.whole and sound.reply_count is None
    assert spider(engine).read_thread("a", 1, thread) == replace(sound, unreadable=3)


@each_engine
def test_unknown_fields_are_kept_and_lists_of_posts_are_not(engine):
    thread = fixture(engine, "thread")
    raw_replies(engine, thread)[-1]["unheard_of"] = [1]
    snapshot = spider(engine).read_thread("a", 1, thread)
    assert snapshot.replies[-1].extra["unheard_of"] == [1]
    assert not any(isinstance(snapshot.opener.extra.get(key), list) for key in ("posts", "replies", "files"))


@pytest.mark.parametrize("engine", [*ENGINES, "tinyboard"])
@pytest.mark.parametrize("data", [None, 7, "text", {"posts": 1}, {"posts": []}, [7], [{"threads": 7}]])
def test_the_wrong_shape_is_refused(engine, data):
    with pytest.raises(BadResponse):
        spider(engine).read_thread("a", 1, data)
    with pytest.raises(BadResponse):
        spider(engine).read_catalog("a", data)


@each_engine
def test_another_thread_is_refused(engine):
    with pytest.raises(BadResponse, match="thread 2"):
        spider(engine).read_thread("a", 2, fixture(engine, "thread"))


@each_engine
def test_too_many_posts_are_refused(engine):
    thread = fixture(engine, "thread")
    raw_replies(engine, thread).extend([{}] * parsing.MAX_POSTS_PER_THREAD)
    with pytest.raises(BadResponse, match="more than 50,000 posts"):
        spider(engine).read_thread("a", 1, thread)


@each_engine
def test_an_empty_catalog(engine):
    assert spider(engine).read_catalog("a", {"threads": []} if engine in ("makaba", "tinyib") else []) == []


@pytest.mark.parametrize(
    ("engine", "catalog"),
    [
        ("yotsuba", [{"threads": [{"no": 5, "time": "soon"}, {}]}]),
        ("yotsuba", [{"threads": [{"no": 5, "time": 1, "replies": "many"}]}]),
        ("vichan", [{"threads": [{"no": 5, "time": 1}, {"no": 6, "board": "b"}]}]),
        ("lynxchan", [{"threadId": 5, "postCount": []}, {"threadId": 6, "boardUri": "b"}]),
        ("jschan", [{"postId": 5, "u": 1000}, {"postId": 6, "board": "b"}, {"postId": 5}]),
        ("foolfuuka", {"5": None}),
        ("tinyib", {"threads": [{"id": "5", "timestamp": 1}, {"id": 5}]}),
        ("makaba", {"threads": [{"num": "5", "timestamp": 1}, {"num": 6, "board": "b"}, {"num": 5}]}),
    ],
)
def test_a_malformed_entry_is_listed_once_and_other_boards_are_not(engine, catalog):
    [entry] = spider(engine).read_catalog("a", catalog)
    assert (entry.number, entry.snapshot()) == (5, None)


@pytest.mark.parametrize("engine", ["yotsuba", "vichan", "jschan", "makaba", "tinyib"])
def test_a_preview_differs_from_its_thread_only_in_absent_keys(engine):
    reader = spider(engine)
    entry = next(entry for entry in reader.read_catalog("a", fixture(engine, "catalog")) if entry.number == 1)
    preview = entry.snapshot()
    posts = {post.number: post for post in reader.read_thread("a", 1, fixture(engine, "thread")).posts}
    assert preview.reply_count == entry.reply_count > 0 and not preview.whole
    for shown in preview.posts:
        full = posts[shown.number]
        assert replace(shown, extra=shown.extra | full.extra) == replace(full, extra=full.extra | shown.extra)


@pytest.mark.parametrize(
    ("engine", "revealing", "silent"),
    [
        ("yotsuba", ["last_modified", "replies", "images", "time", "last_replies"], ["page"]),
        ("vichan", ["last_modified", "replies", "omitted_images", "locked", "com", "tim"], ["page"]),
        ("lynxchan", ["postCount", "lastBump", "locked", "message"], ["page"]),
        ("jschan", ["_id", "replyposts", "bumped", "nomarkup", "files"], ["backlinks"]),
        ("tinyib", ["bumped", "replies", "images", "locked", "message", "file"], ["thumb_width"]),
        ("foolfuuka", ["omitted", "posts"], ["name_processed"]),
        ("makaba", ["posts_count", "lasthit", "closed", "comment", "files", "banned"], ["views"]),
    ],
)
def test_signatures(engine, revealing, silent):
    def signatures(changed):
        catalog = fixture(engine, "catalog")
        for parent, key in slots(catalog):
            if key == changed:
                parent[key] = 99
        return [entry.signature for entry in spider(engine).read_catalog("a", catalog)]

    assert [key for key in revealing + silent if signatures(key) != signatures(None)] == revealing


@pytest.mark.parametrize(
    ("url", "place"),
    [
        (f"{SITE}/b/res/12.json", Place("b", 12)),
        (f"{SITE}/chan/%CE%BB/thread/3.html#4", Place("λ", 3)),
        (f"{SITE}/disclaimer.html?next=/b/res/12.json", None),
        (f"{SITE}/b/res/{2**64}.json", None),
        ("https://else.example/b/res/12.json", None),
    ],
)
def test_redirects(url, place):
    assert spider("lynxchan").redirect_target(url) == place
