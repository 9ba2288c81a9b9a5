import shutil
import threading

import httpx
import pytest

from crawler.mirrors.pull import pull
from storage.federation import feed
from storage.media import blob_path
from storage.rows import load_thread
from tests.crawler.mirrors.support import JSON, T0, message_id, picture, post, sha256, tag
from tests.storage.building import ban, relocate

COPY = "chan:lain-a.example/a/1"
CAT = {sha256(picture("cat")), sha256(picture("small cat"))}


def test_a_copy_keeps_the_tags_and_names_its_source(a, b):
    a.see(post(1, file="cat"), post(2))
    assert b.pull() == (1, [])
    copy = b.threads()[COPY]
    assert (copy["tag"], copy["mirrored_from"]) == (tag("thread", message_id(1)), "a.example")
    assert copy["canonical_url"] == f"https://a.example/r/{copy['tag']}"
    assert [(p["uri"], p["tag"]) for p in copy["posts"]] == [
        (f"{COPY}#{n}", tag("post", message_id(n))) for n in (1, 2)
    ]
    assert b.blobs() == CAT
    assert b.pull() == (0, [])


@pytest.mark.parametrize(("media", "blobs"), [("none", set()), ("thumbs", {sha256(picture("small cat"))})])
def test_a_follower_chooses_its_media(site, a, media, blobs):
    a.see(post(1, file="cat"))
    b = site("b").follow(a, media=media)
    b.pull()
    assert b.blobs() == blobs
    b.peers[0]["media"] = "full"
    b.configure()
    b.pull()
    assert b.blobs() == CAT


def test_a_cursor_that_the_peer_no_longer_knows_starts_again(a, b):
    a.rewrite_feed(lambda page: page.update(cursor="from another program"))
    b.pull()
    a.see(post(1))
    assert b.pull() == (1, [])


def test_edits_and_deletions_follow(a, b):
    a.see(post(1), post(2, "first try"), post(3), post(4))
    b.pull()
    a.see(post(1), post(2, "second try"), post(4))
    b.pull()
    _, edited, deleted, _ = b.threads()[COPY]["posts"]
    assert (edited["text"], [old["text"] for old in edited["revisions"]]) == ("second try", ["first try"])
    assert (deleted["deleted"], deleted["text"]) == (True, "words of post 3")


def test_what_is_not_offered_is_not_served(a, b):
    a.see(post(1, "private", file="cat"), board="b")
    assert b.pull() == (0, [])
    assert "private" not in a.web.get("/mirror/feed").text
    assert {a.web.get(f"/mirror/files/{blob}").status_code for blob in CAT} == {404}


def test_a_banned_file_is_not_served(a):
    a.see(post(1, file="cat"))
    with a.open() as archive:
        ban(archive, 1)
    urls = [url for blob in CAT for url in (f"/mirror/files/{blob}", f"/media/{blob_path(blob, 'image/gif')}")]
    assert {a.web.get(url).status_code for url in urls} == {404}
    assert "/media/" not in a.web.get("/r/" + tag("file", sha256(picture("cat")))).text


def test_a_board_that_is_offered_later_arrives_whole(a, b):
    a.see(post(1), board="b")
    a.see(post(2))
    b.pull()
    a.configure(offer=["lain/*"])
    b.pull()
    assert set(b.threads()) == {"chan:lain-a.example/b/1", "chan:lain-a.example/a/2"}


def test_two_threads_that_the_origin_joins_become_one(a, b):
    a.configure(offer=["lain/*"])
    source = a.see(post(1, "hello"), post(2, "again"))
    destination = a.see(post(7, "hello", time=T0 + 1), post(8, "again", time=T0 + 2), post(9), board="b")
    b.pull()
    a.join(source, destination)
    assert b.pull() == (1, [])
    assert b.texts() == {"chan:lain-a.example/a-b/1-7": ["hello", "again", "words of post 9"]}
    alias = b.web.get("/r/" + tag("post", f"lain/b/8.{T0 + 2}"))
    assert (alias.status_code, alias.headers["location"]) == (301, "/r/" + tag("post", message_id(2)))


def test_a_thread_that_leaves_the_offer_shows_its_route_but_no_later_post(a, b):
    source = a.see(post(1, "hello"))
    b.pull()
    a.join(source, a.see(post(7, "hello", time=T0 + 1), post(9, "private", file="cat"), board="b"))
    assert b.pull() == (1, [])
    assert b.texts() == {"chan:lain-a.example/a-b/1-7": ["hello"]}
    assert a.web.get(f"/mirror/files/{sha256(picture('cat'))}").status_code == 404


def test_a_copy_of_a_post_that_came_from_a_thread_not_on_offer_is_sound(a, b):
    a.see(post(5), post(6, "wandering"), board="b")
    destination = a.see(post(1))
    with a.open() as archive, archive.transaction():
        id = archive.value("SELECT id FROM posts WHERE number = 6")
        relocate(archive, id, load_thread(archive, destination).here, post(2, time=T0 + 6))
    assert b.pull() == (1, []) and b.holds("wandering")
    assert b.run("verify").exit_code == 0


def test_a_cursor_outlives_a_restore_from_backup(a, b, tmp_path):
    a.see(post(1))
    shutil.copytree(a.config.path, tmp_path / "backup")
    for number in range(2, 8):
        a.see(post(number))
    b.pull()
    shutil.rmtree(a.config.path)
    shutil.copytree(tmp_path / "backup", a.config.path)
    a.see(post(20))
    assert b.pull() == (1, [])
    assert "chan:lain-a.example/a/20" in b.threads()


def test_pages_are_bounded_and_miss_nothing(a, monkeypatch):
    monkeypatch.setattr(feed, "SCANNED", 3)
    for number in range(1, 11):
        a.see(post(number), board="ab"[number > 3 and number < 9])
    page, seen = {"more": True, "cursor": ""}, []
    while page["more"]:
        page = a.web.get("/mirror/feed", params={"cursor": page["cursor"], "limit": 2}).json()
        assert len(page["threads"]) <= 2
        seen += [thread["ids"][0] for thread in page["threads"]]
    assert seen == [1, 2, 3, 9, 10]


@pytest.mark.parametrize("query", ["cursor=x", "cursor=99999999999999999999999.00000000", "limit=0", "limit=-1"])
def test_a_bad_query_is_refused(a, query):
    assert a.web.get(f"/mirror/feed?{query}").status_code == 400


def test_archives_that_follow_each_other_settle(a, b):
    a.follow(b)
    a.see(post(1, file="cat"))
    b.see(post(1, file="cat"), post(2))
    for _ in range(2):
        assert (a.pull()[1], b.pull()[1]) == ([], [])
    assert (a.pull(), b.pull()) == ((0, []), (0, []))
    assert set(a.threads()) == {"chan:lain/a/1", "chan:lain-b.example/a/1"}
    assert set(b.threads()) == {"chan:lain/a/1", COPY}


def test_a_file_that_a_relay_gets_late_goes_on_down_the_chain(a, b, c):
    a.see(post(1, file="cat"))
    a.tamper = lambda path, response: httpx.Response(404) if "files" in path else response
    assert len(b.pull()[1]) == 2
    c.pull()
    a.tamper = lambda path, response: response
    assert (b.pull()[1], c.pull()[1]) == ([], [])
    assert c.blobs() == CAT


def test_an_origin_without_webfinger_is_followed_all_the_same(a, b):
    a.see(post(1))
    a.tamper = lambda path, response: httpx.Response(404) if "webfinger" in path else response
    assert b.pull() == (1, [])


@pytest.mark.parametrize(
    ("base", "used"),
    [
        ("https://a.example/cite/",) * 2,
        ("https://x.example/", "https://a.example/r/"),
        ("https://a.example/>; rel=next, <//x.example/>; rel=preload, </", "https://a.example/r/"),
        ("https://a.example/\r\nSet-Cookie: 猫/", "https://a.example/r/"),
    ],
)
def test_webfinger_says_where_canonical_urls_lie_on_its_own_domain(a, b, base, used):
    a.see(post(1))
    name = tag("thread", message_id(1))
    said = httpx.Response(200, json={"links": [{"rel": "canonical", "href": base + name}]})
    a.tamper = lambda path, response: said if "webfinger" in path else response
    b.pull()
    response = b.web.get(f"/r/{name}", headers=JSON)
    assert (response.json()["canonical_url"], response.headers["link"]) == (
        used + name,
        f'<{used}{name}>; rel="canonical"',
    )


def test_retry_after_is_obeyed(a, b):
    a.tamper = lambda path, response: httpx.Response(429, headers={"Retry-After": "600"})
    assert "busy" in b.pull()[1][0]
    assert "asked us to wait" in b.pull()[1][0]
    assert len(a.relay.paths) == 1


def test_a_peer_that_is_down_is_one_error_which_status_keeps(a, b):
    a.go_down()
    threads, [error] = b.pull()
    assert (threads, "cannot reach" in error) == (0, True)
    assert error.startswith("mirror a.example: ") and f"warning: {error}\n" in b.run("status").stdout


@pytest.mark.parametrize(("home", "warned"), [("127.0.0.1", False), ("0.0.1", True)])
def test_a_peer_that_has_moved_is_named_until_its_url_is_the_new_one(a, b, caplog, home, warned):
    a.rewrite_feed(lambda page: page.update(moved_to=home))
    b.pull()
    assert ("has moved" in caplog.text) == warned


def test_a_pull_that_is_told_to_stop_asks_nothing(a, b):
    stop = threading.Event()
    stop.set()
    assert pull(b.config, b.config.mirrors[0], stop).errors == []
    assert a.relay.paths == []
