"""Responses of real vichan, LynxChan and jschan servers, step by step. A post is known by its marker word."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.crawler.world import HOME, reply

FOLDER = Path(__file__).with_name("recordings")
ENDED = {"deleted", "pruned", "gone"}


def replay(make, name, watched=None, full=True, edit=lambda pages: None):
    recording, pages = json.loads((FOLDER / f"{name}.json").read_text("utf-8")), {}
    world = make(watched=watched or recording["boards"], boards="")
    world.engine = recording["engine"]
    world.archive.reconfigure(world.configure('media = "none"'))

    def answer(url):
        page = pages.get(unquote(url.removeprefix(HOME)))
        if not page:
            return reply(404)(url)
        return (reply(200, page["json"]) if "json" in page else reply(302, **page))(url)

    world.overrides[HOME] = answer
    for step in recording["steps"]:
        pages.update((unquote(path), page) for path, page in step["changes"].items())
        edit(pages)
        world.scrape(full=full)
    world.scrape(full=True)
    return world, recording["threads"]


def marker(post):
    found = re.search(r"mk\d{3}", post["text"] or "")
    return found and found[0]


def check(world, truths):
    records = {(tuple(record["boards"]), tuple(record["ids"]), record["ts"]): record for record in world.records()}
    assert records.keys() == {(tuple(truth["boards"]), tuple(truth["ids"]), truth["ts"]) for truth in truths}
    posts = [post for record in records.values() for post in record["posts"] if marker(post)]
    assert sorted(map(marker, posts)) == sorted({name for truth in truths for name in truth["posts"]})
    by_marker, by_id = {marker(post): post for post in posts}, {post["message_id"]: marker(post) for post in posts}
    for truth in truths:
        record = records[tuple(truth["boards"]), tuple(truth["ids"]), truth["ts"]]
        assert record["state"] in (ENDED if truth["fate"] in ENDED else {truth["fate"]})
        for name, expected in truth["posts"].items():
            post = by_marker[name]
            assert (post in record["posts"]) == (expected["fate"] != "moved"), name
            assert (post["deleted"], bool(post["revisions"])) == (expected["fate"] == "deleted", expected["edited"]), (
                name
            )
            assert {by_id[id] for id in post["quotes"]} == set(expected["quotes"]) & by_marker.keys(), name


@pytest.mark.parametrize("full", [True, False])
@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.iterdir()))
def test_the_archive_matches_what_happened(make, name, full):
    check(*replay(make, name, full=full))


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("lynxchan-move-silent", ["log"]),
        ("lynxchan-move-twice", ["redirect", "redirect"]),
        ("jschan-move-silent", ["stable id"]),
        ("vichan-move-twice-shadow", ["notice", "notice"]),
    ],
)
def test_a_move_is_followed_to_a_board_that_nobody_watches(make, name, evidence):
    world, truths = replay(make, name, watched="a")
    check(world, [truth for truth in truths if truth["boards"][0] == "a"])
    assert [move["evidence"] for record in world.records() for move in record["moves"]] == evidence


def test_the_log_shows_that_replies_moved_to_an_unwatched_board_were_not_deleted(make):
    world, truths = replay(make, "jschan-move-reply", watched="a")
    check(world, truths)


def test_a_newer_thread_with_the_same_words_does_not_hide_a_logged_move(make):
    def repost(pages):
        listed = pages.get("/b/catalog.json", {}).get("json", [])
        for entry in [entry for entry in listed if entry["threadId"] < 900]:
            if (page := pages.get(f"/b/res/{entry['threadId']}.json")) and "json" in page:
                number = {"threadId": entry["threadId"] + 900}
                listed.append(entry | number)
                copy = page["json"] | number | {"creation": "2031-01-01T00:00:00.000Z", "posts": []}
                pages[f"/b/res/{number['threadId']}.json"] = {"json": copy}

    world, truths = replay(make, "lynxchan-move-silent", watched="a", edit=repost)
    assert world.asked("/b/res/9")
    check(world, [truth for truth in truths if truth["boards"][0] == "a"])


def test_the_log_links_a_move_whose_destination_is_gone_before_we_look(make):
    def prune_at_once(pages):
        for path in [path for path in pages if path.startswith("/b/thread/")]:
            del pages[path]

    world, truths = replay(make, "jschan-move-silent", watched="a", edit=prune_at_once)
    [truth] = [truth for truth in truths if truth["boards"] == ["a", "b"]]
    [moved] = [record for record in world.records() if record["moves"]]
    assert (moved["ids"], moved["state"], moved["moves"][0]["evidence"]) == (truth["ids"], "gone", "log")
