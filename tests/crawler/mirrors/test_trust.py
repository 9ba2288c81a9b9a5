import httpx
import orjson
import pytest

from tests.crawler.mirrors.support import md5, message_id, picture, post, sha256, tag

THREAD = tag("thread", message_id(1))
TOMBSTONES = [
    {"tag": tag("post", message_id(1)), "file": md5(picture("cat"))},
    {"tag": tag("post", message_id(2))},
    {"tag": THREAD},
]


def forge(page):
    page["tombstones"] += TOMBSTONES
    for thread in page["threads"]:
        thread["posts"][0]["text"] = "forged"


def test_a_peer_cannot_touch_our_own_captures(a, b):
    a.see(post(1, file="cat"), post(2))
    b.pull()
    before = a.threads()
    b.rewrite_feed(forge)
    assert a.follow(b).pull() == (0, [])
    assert a.threads() == before


def test_a_peers_own_tombstone_leaves_our_capture_of_the_same_thread(a, b):
    for one in (a, b):
        one.see(post(1, file="cat"))
    b.pull()
    a.remove(sha256(picture("cat")))
    a.remove("chan:lain/a/1")
    b.pull()
    assert b.texts() == {"chan:lain/a/1": ["words of post 1"], "chan:lain-a.example/a/1": []}
    assert len(b.blobs()) == 2


def test_a_relay_cannot_touch_what_came_from_the_origin(site, a, b):
    a.see(post(1, file="cat"), post(2))
    b.pull()
    c = site("c").follow(a)
    c.pull()
    before = c.threads()
    b.rewrite_feed(forge)
    c.follow(b).pull()
    assert c.threads() == before


def test_a_relay_cannot_draw_a_post_out_of_the_origins_thread(site, a, b):
    a.see(post(1), post(2))
    b.pull()
    c = site("c").follow(a)
    c.pull()
    before = c.threads()

    def invent_a_thread(page):
        text = orjson.dumps(page["threads"]).decode().replace(message_id(1), message_id(0)).replace("a/1", "a/0")
        page["threads"] = orjson.loads(text)
        page["threads"][0] |= {"ids": [0], "ts": page["threads"][0]["ts"] - 1}
        page["threads"][0]["posts"].pop(0)

    b.rewrite_feed(invent_a_thread)
    assert c.follow(b).pull() == (0, [])
    assert c.threads() == before


def test_a_relay_cannot_say_that_its_post_stood_in_the_origins_thread(site, a, b):
    a.see(post(1))
    c = site("c").follow(a)
    c.pull()
    before = c.threads()
    a.see(post(5), post(6))
    b.pull()
    a.go_down()

    def invent_a_past(page):
        reply = page["threads"][1]["posts"][1]
        reply["stops"] = [{"board": "a", "thread": thread, "number": 6, "time": reply["time"]} for thread in (1, 5)]

    b.rewrite_feed(invent_a_past)
    c.follow(b).pull()
    assert c.threads() == before


def test_a_relay_cannot_touch_what_came_through_another(site, a, b, c):
    a.see(post(1, file="cat"), post(2))
    liar = site("liar").follow(a)
    for one in (b, liar, c):
        one.pull()
    before = c.threads()
    liar.rewrite_feed(forge)
    c.follow(liar).pull()
    assert c.threads() == before


def test_the_origin_replaces_a_relays_account_and_its_tombstones(a, b, c):
    a.see(post(1, file="cat"), post(2))
    b.pull()
    b.remove("chan:lain/a/1#2")
    c.pull()
    c.run("label", "add", "kept", "chan:lain/a/1")
    assert c.follow(a).pull() == (1, [])
    assert c.texts() == {"chan:lain-a.example/a/1": ["words of post 1", "words of post 2"]}
    assert (c.threads()["chan:lain-a.example/a/1"]["labels"], len(c.blobs())) == (["kept"], 2)
    assert len(c.run("search", "words", "--json").stdout.splitlines()) == 2


@pytest.mark.parametrize("name", ["chan:lain/a/1", "chan:lain/a/1#2", md5(picture("forbidden"))])
def test_a_stale_relay_cannot_bring_what_the_origin_has_removed(site, a, b, name):
    a.see(post(1), post(2, "forbidden" if name.startswith("chan:") else "kept", file="forbidden"))
    b.pull()
    a.configure(offer=[])
    a.remove(name)
    c = site("c").follow(a).follow(b)
    assert c.pull() == (1, [])
    assert not c.holds("forbidden")


@pytest.mark.parametrize(("claimed", "expected"), [("a", "liar.example"), ("b", "b.example")])
def test_an_impostor_is_refused(site, claimed, expected):
    impostor = site(claimed)
    impostor.see(post(1))
    b = site("b").follow(impostor, domain=expected)
    assert "refused" in b.pull()[1][0]
    assert b.threads() == {}


@pytest.mark.parametrize(
    ("lie", "complaint"),
    [
        ({"canonical_url": f"https://x.example/r/{THREAD}"}, "not a canonical URL"),
        ({"tag": tag("thread", message_id(5))}, "is not the tag of"),
        (
            {
                "tag": (name := tag("thread", message_id(1), "x.example")),
                "canonical_url": f"https://x.example/r/{name}",
            },
            "as its own",
        ),
        ({"posts": "none"}, "posts"),
        ({"uri": "chan:lain/../1"}, "no board name"),
    ],
)
def test_a_bad_record_is_refused_and_the_next_one_taken(a, b, lie, complaint):
    a.see(post(1))
    a.see(post(2))
    a.rewrite_feed(lambda page: page["threads"][0].update(lie))
    _, [error] = b.pull()
    assert complaint in error
    assert list(b.threads()) == ["chan:lain-a.example/a/2"]


def test_a_file_with_other_bytes_is_refused(a, b):
    a.see(post(1, file="cat"))
    a.tamper = lambda path, response: httpx.Response(200, content=picture("dog")) if "files" in path else response
    assert "another hash" in b.pull()[1][0]
    assert b.blobs() == set()


def test_a_file_over_the_limit_is_skipped(a, b):
    a.see(post(1, file="cat"))
    b.configure(max_file_size=len(picture("cat")))
    assert b.pull() == (1, [])
    assert b.blobs() == {sha256(picture("cat"))}


@pytest.mark.parametrize("redirected", ["feed", "files"])
def test_a_peer_cannot_send_us_to_a_third_host(site, a, b, redirected):
    third = site("third")
    a.see(post(1, file="cat"))
    a.tamper = lambda path, response: (
        httpx.Response(308, headers={"Location": third.url + path}) if redirected in path else response
    )
    assert "another host" in b.pull()[1][0]
    assert third.relay.paths == []


def test_a_peers_entry_is_not_shown_as_an_archive_of_our_threads(a, b):
    def add_an_archive(page):
        thread = page["threads"][0]
        thread["suppliers"].append("evil")
        entry = {"id": "evil", "engine": "foolfuuka", "url": "https://x.example", "archives": {"lain": ["a"]}}
        thread["registry"]["evil"] = entry

    a.see(post(1))
    a.rewrite_feed(add_an_archive)
    assert b.pull() == (1, [])
    assert b.run("resolve", "chan:lain/a/5").stdout == "https://lain.example/a/res/5.html\n"


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (b"<html>", "not one that this chanvault reads"),
        (b'{"version": 2}', "version"),
        (b'{"version":1,"domain":"a.example","offer":[],"threads":[],"cursor":"x","more":true}', "does not advance"),
    ],
)
def test_what_is_no_feed_is_one_error(a, b, body, complaint):
    a.tamper = lambda path, response: httpx.Response(200, content=body)
    _, [error] = b.pull()
    assert complaint in error
