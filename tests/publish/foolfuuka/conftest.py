"""An archive as FoolFuuka's clients would meet it: 4chan's boards, with a move, a reset, a ghost post and takedowns."""

import hashlib
from dataclasses import replace

import pytest
from starlette.testclient import TestClient

from chancore import File, Post
from chancore.asagi_markup import asagi_to_html
from chancore.markup import read_comment
from chanvault.demo.pictures import THUMB_SIZE, picture
from publish.server.app import create_app
from storage.takedowns import erase_post, erase_thread
from tests.publish.exhibit import store_file
from tests.storage.building import DAY, NEW_YEAR, add_posts, add_thread, ban, move, new_archive, post_id


def typed(number, comment, time=None, **fields):
    html = asagi_to_html(comment)
    text, quotes = read_comment(html, "yotsuba")
    return Post(number, time or NEW_YEAR + number, html, text, quotes=quotes, **fields)


def with_picture(number, comment, **fields):
    data, tim = picture(number), (NEW_YEAR + number - 1) * 10**6 + 123456
    file = File(
        key=str(tim), name=f"picture {number}.png", size=len(data), md5=hashlib.md5(data).hexdigest(), width=480,
        height=320, urls=(f"https://files.example/g/{tim}.png",), extra={"tim": tim, "ext": ".png"},
    )  # fmt: skip
    return typed(number, comment, files=(file,), **fields)


def build(archive):
    first = add_thread(
        archive,
        "4chan/g",
        with_picture(1, "Show your <desks>", subject="Desks & chairs", name="Ada", trip="!x"),
        with_picture(2, ">>1\n[spoiler]oak[/spoiler] and c++", poster_id="k3Jx", country="SE"),
        typed(3, "pine or oak", deleted=True, deleted_at=NEW_YEAR + 50),
        typed(4, "a secret"),
        with_picture(5, "against the rules", capcode="mod"),
        *(typed(number, f"filler {number}") for number in range(10, 40)),
    )
    add_posts(archive, first, typed(3, "late to this", NEW_YEAR + DAY, sub_number=1), archives="desuarchive")
    store_file(archive, "picture 1.png", picture(1), picture(1, THUMB_SIZE))
    store_file(archive, "picture 2.png", None, picture(2, THUMB_SIZE))
    store_file(archive, "picture 5.png", picture(5))
    ban(archive, archive.value("SELECT id FROM files WHERE name = 'picture 5.png'"))
    erase_post(archive, post_id(archive, 4), NEW_YEAR)
    for number in range(100, 112):
        add_thread(archive, "4chan/g", typed(number, "alone"))
    erase_thread(archive, add_thread(archive, "4chan/g", typed(200, "a secret thread")).id, NEW_YEAR)
    move(archive, add_thread(archive, "4chan/po", typed(50, "wrong board"), typed(51, ">>50")), "r", {50: 70, 51: 71})
    add_thread(archive, "4chan/po", typed(60, "before the reset"))
    add_thread(archive, "4chan/po", typed(60, "after the reset", NEW_YEAR + 9 * DAY))
    add_thread(archive, "4chan/search", typed(80, "a board with the name of a route"))
    add_thread(archive, "lain/g", typed(1, "another site's oak"))


@pytest.fixture(scope="package")
def config(tmp_path_factory):
    with new_archive(tmp_path_factory.mktemp("served")) as archive, archive.transaction():
        build(archive)
        return archive.config


@pytest.fixture(scope="package")
def client(config):
    with TestClient(create_app(config), follow_redirects=False) as client:
        yield client


@pytest.fixture
def client_with(config):
    def make(**settings):
        return TestClient(create_app(replace(config, serve=replace(config.serve, **settings))), follow_redirects=False)

    return make
