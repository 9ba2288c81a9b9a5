"""Random posts, deletions, moves, merges and resets, polled at random moments and in any order."""

import os
from random import Random

import pytest

from chancore import MessageId
from chanvault.demo import marker_in
from storage.read import lookup

SEEDS = range(int(os.environ.get("HISTORIES", "10")))
MOVE_REPLIES = ("vichan", "tinyboard")


def act(world, random):
    site, now = world.site, world.tick(random.choice((1, 7, 45)))
    live = [thread for thread in site.threads if thread.state == "live"]
    board, roll = random.choice(list(site.boards)), random.random()
    if not live or roll < 0.15:
        site.start(board, now, "an opening post", pictures=[random.randrange(3)][: random.randrange(2)])
        return
    thread, other = random.choice(live), random.choice(live)
    loose = thread.replies[1:]  # with no reply left to tell by, a move can be indistinguishable from a crosspost
    if roll < 0.65:
        site.reply(thread, now, "a reply", quotes=random.sample(thread.posts, random.randrange(2)))
    elif roll < 0.73 and loose:
        site.delete_reply(random.choice(loose), now)
    elif roll < 0.76:
        site.delete_thread(thread, now)
    elif roll < 0.90 and board != thread.board.name and world.engine != "tinyib":
        if (board, site.boards[board].last_number + 1) in thread.route:
            return  # back to its own number after a reset: docs/internals/moves.md states this limit
        site.move(thread, board, now, notice=random.random() < 0.5 and world.engine != "makaba")  # it has no notice
    elif 0.90 <= roll < 0.94 and thread is not other and world.engine in MOVE_REPLIES:
        site.merge(thread, other, now)
    elif 0.94 <= roll < 0.98 and loose and world.engine in MOVE_REPLIES:
        site.move_reply(random.choice(loose), board if thread is other else other, now)
    elif roll >= 0.98:
        site.reset(board, now)


@pytest.mark.parametrize("engine", ["yotsuba", "vichan", "makaba", "tinyboard", "tinyboard with no catalog", "tinyib"])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_post_is_lost_or_doubled_and_no_name_stops_resolving(make, engine, seed):
    random, world = Random(seed), make(engine, "abc", more="volatile_ids = true")
    stood, post_names, thread_names = set(), {}, {}

    def poll(boards, full):
        assert world.scrape(*(f"sim/{name}" for name in boards), full=full) == []
        stood.update(post.marker for name in boards for t in world.site.boards[name].listed() for post in t.posts)
        for record in world.records():
            thread_names[record["uri"]] = record["message_id"]
            for post in record["posts"]:
                post_names[post["uri"], post["message_id"]] = marker_in(post["text"])

    for _ in range(10):
        for _ in range(random.randrange(1, 12)):
            act(world, random)
        poll(random.sample("abc", random.randrange(1, 4)), full=True)
    for _ in range(2):
        poll("abc", full=True)

    copies = world.copies()
    assert stood - {""} <= copies.keys()
    assert {marker: [post["uri"] for post, _ in found] for marker, found in copies.items() if len(found) > 1} == {}
    for marker, [(post, record)] in copies.items():
        truth = world.site.posts[marker]
        if truth.fate is None and truth.thread.state == "live":
            assert not post["deleted"]
            assert (record["state"], record["boards"][-1], record["ids"][-1]) == ("live", *truth.thread.route[-1])
    held = {post["message_id"]: marker for marker, [(post, _)] in copies.items()}
    for (uri, message_id), marker in post_names.items():
        assert held.get(world.resolve(uri)[1]) == marker, uri
        assert lookup.find_message(world.archive, MessageId.parse(message_id)), message_id
    assert all(world.resolve(uri) for uri in thread_names)
