import pytest

from chancore import Notice
from spiders.base import Board
from tests.spiders.support import SITE, fixture, spider

MD5 = {"md5": "AAECAwQFBgcICQoLDA0ODw=="}


def read(*replies, **settings):
    posts = [{"no": number, "time": 9} | post for number, post in enumerate([{}, *replies], 1)]
    return spider("vichan", **settings).read_thread("a", 1, {"posts": posts})


def only_file(post, **settings):
    [file] = read(post, **settings).replies[0].files
    return file


def test_a_thread():
    posts = {post.number: post for post in spider("vichan").read_thread("a", 1, fixture("vichan", "thread")).posts}
    assert (posts[1].subject, posts[2].name, posts[2].trip) == ('Tea & "biscuits" <b>', "Bob & <Co>", "!!f2KYktVSvo")
    assert [file.name for file in posts[7].files] == ["pic3.png", "pic4.jpg", "pic5.gif"]
    assert posts[7].files[1].urls == (f"{SITE}/a/src/1798188187110-1.jpg",)
    assert (posts[8].files[0].spoiler, posts[8].files[0].thumb_urls) == (True, ())
    assert posts[9].files[0].name == "it's <odd> & ü 日本 100%25+x.v2.png"
    assert posts[11].extra["embed"].startswith("<iframe")
    assert (posts[12].files[0].name, posts[12].files[0].thumb_urls) == ("notes.txt", ())


@pytest.mark.parametrize(
    ("file", "thumb_ext", "endings"),
    [
        ({"ext": ".gif"}, None, ["png", "gif", "jpg", "webp"]),
        ({"ext": ".gif"}, "jpg", ["jpg"]),
        ({"ext": ".webm"}, "png", ["jpg", "png"]),
        ({"ext": ".png", "w": 128, "h": 128, "tn_w": 128, "tn_h": 128}, "png", ["png"]),
        ({"ext": ".png", "spoiler": 1}, None, []),
        ({"ext": ".png", "thumb": "5.avif"}, "png", ["avif"]),
        ({"ext": ".png", "thumb": "spoiler"}, None, []),
        ({"ext": ".png", "thumb": "file"}, None, []),
    ],
)
def test_thumbnails(file, thumb_ext, endings):
    urls = only_file(file | {"tim": "5"}, thumb_ext=thumb_ext).thumb_urls
    assert urls == tuple(f"{SITE}/a/thumb/5.{ending}" for ending in endings)


def test_a_deleted_file_keeps_its_key():
    file = only_file({"tim": "", "ext": "deleted", "filename": "pic"} | MD5)
    assert (file.deleted, file.key, file.name, file.urls) == (True, bytes(range(16)).hex(), "pic", ())


def test_a_file_without_tim_has_no_url():
    assert only_file({"ext": ".png", "filename": "pic"}).urls == ()


def test_infinity_has_a_shared_file_store():
    tim = "ab" * 32
    assert only_file({"tim": tim, "ext": ".png"}).urls == (f"{SITE}/file_store/{tim}.png", f"{SITE}/a/src/{tim}.png")


def test_leftypol_sends_paths():
    sent = {"filename": "pic", "ext": "png", "file_path": "/a/src/5.png", "thumb_path": "/a/thumb/5.webp"} | MD5
    file = only_file({"files": [sent]})
    assert (file.name, file.urls, file.thumb_urls) == ("pic.png", (f"{SITE}/a/src/5.png",), (f"{SITE}/a/thumb/5.webp",))
    hidden = only_file({"files": [sent | {"spoiler": True, "thumb_path": "/static/spoiler.png"}]})
    assert (hidden.spoiler, hidden.thumb_urls) == (True, ())


@pytest.mark.parametrize(
    ("reply", "notice"),
    [
        (
            {"com": 'Moved to <a href="/b/res/6.html#6">&gt;&gt;&gt;/b/6</a>.', "capcode": "Mod"},
            Notice(2, "b", 6, True),
        ),
        ({"com": "&gt;&gt;&gt;/日本/6 tahtasına yollandı."}, Notice(2, "日本", 6, False)),
        ({"com": 'Moved to <a href="/a/res/6.html#6">&gt;&gt;6</a>'}, None),
        ({"com": 'See <a href="/b/res/4.html#6">&gt;&gt;&gt;/b/6</a>.', "capcode": "Mod"}, None),
        ({"com": 'Use <a href="/a/res/6.html#6">&gt;&gt;&gt;/a/6</a>.', "capcode": "Mod"}, None),
        ({"com": "&gt;&gt;&gt;/b/6 or &gt;&gt;&gt;/b/7"}, None),
        ({"com": "&gt;&gt;&gt;/b/6" + " and so on" * 20}, None),
    ],
)
def test_a_move_notice_is_known_by_its_form(reply, notice):
    assert read(reply).notice == notice
    assert read(reply, {}).notice is None


def test_an_empty_board():
    assert spider("vichan").read_catalog("a", [{"page": 0}]) == []


@pytest.mark.parametrize("data", [[{"uri": "a", "title": "A"}], {"boards": [{"code": "a", "name": "A"}]}])
def test_board_lists_of_forks(data):
    assert spider("vichan").read_boards("", data).items == [Board("a", "A", False)]


def test_the_folders_are_settings():
    folders = {"thread_dir": "/topic/", "file_dir": "full", "thumb_dir": "img/small", "thumb_ext": "png"}
    assert spider("vichan", **folders).thread_url("a", 1) == f"{SITE}/a/topic/1.json"
    file = only_file({"tim": "5", "ext": ".gif"}, **folders)
    assert (file.urls, file.thumb_urls) == ((f"{SITE}/a/full/5.gif",), (f"{SITE}/a/img/small/5.png",))
    quotes_a_reply = {"com": 'See <a href="/b/topic/4.html#6">&gt;&gt;&gt;/b/6</a>.'}
    assert read(quotes_a_reply, **folders).notice is None


@pytest.mark.parametrize("tim", ["old/a/src/5 x", "/old/a/src/5 x", "old/a/src/5 x.gif"])
def test_tim_may_be_a_path(tim):
    file = only_file({"tim": tim, "ext": ".gif"}, thumb_ext="png")
    assert file.urls == (f"{SITE}/old/a/src/5%20x.gif", f"{SITE}/a/src/old/a/src/5%20x.gif")
    assert file.thumb_urls[0] == f"{SITE}/old/a/thumb/5%20x.png"


@pytest.mark.parametrize("tim", ["../../mod", "a/./b", "/"])
def test_tim_never_climbs_out_of_the_site(tim):
    assert only_file({"tim": tim, "ext": ".php"}).urls == ()


@pytest.mark.parametrize("ext", ["jpg", ".jpg"])
def test_an_extension_gets_one_dot(ext):
    sent = {"tim": "5", "filename": "garden", "ext": ext}
    assert only_file({"files": [sent]}).name == only_file(sent).name == "garden.jpg"
    assert only_file(sent).urls == (f"{SITE}/a/src/5.jpg",)


def test_a_hash_of_the_whole_post_is_no_files_own():
    first, second = ({"tim": f"5-{index}", "ext": ".png"} | MD5 for index in range(2))
    before = read(first | {"extra_files": [second]}).replies[0].files
    after = read(first | {"tim": "", "ext": "deleted", "extra_files": [second]}).replies[0].files
    assert [file.md5 for file in before] == [None, None]
    assert before[0].key != before[1].key
    assert [file.key for file in after] == [file.key for file in before]
