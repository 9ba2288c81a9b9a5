"""The fixture was recorded from a real TinyIB."""

import pytest

from chancore import Quote, Registry
from chancore.markup import safe_html
from chancore.post_marks import marks_of
from tests.spiders.support import SITE, fixture, spider


def changed_opener(**fields):
    thread = fixture("tinyib", "thread")
    thread["posts"][0] |= fields
    return spider("tinyib").read_thread("a", 1, thread).opener


def test_a_thread():
    snapshot = spider("tinyib").read_thread("a", 1, fixture("tinyib", "thread"))
    opener, saged, textless, banned = snapshot.posts
    assert (snapshot.sticky, snapshot.locked, snapshot.whole) == (True, False, True)
    assert (opener.time, opener.name, opener.trip) == (1798721280, "名無し", "!hEpdoZ.tHU")
    assert (opener.subject, opener.text) == (
        "Tea & <biscuits>",
        "One of everything\n>green secret & http://x.example/a",
    )
    assert '<span class="greentext">&gt;green <span class="spoiler">' in safe_html(opener.html, "tinyib")
    assert (saged.quotes, saged.trip, saged.files) == ((Quote(None, 1), Quote(None, 999)), "!!df5ef6355a", ())
    assert textless.text is None
    assert (banned.text, marks_of(banned.extra).notices) == (">>2 banned for this", ("USER WAS <BANNED>",))
    [file] = opener.files
    assert (file.name, file.size, file.width, file.height) == ("tea & 'cake' 猫.png", 9446, 69, 47)
    assert file.md5 == file.key == "8674cf65a99f1ea218ee9b413ae6dfc6"
    assert file.urls + file.thumb_urls == (f"{SITE}/a/src/1798721280840.png", f"{SITE}/a/thumb/1798721280840s.png")


def test_a_number_is_the_same_as_a_string_or_as_an_integer():
    as_strings, as_integers = fixture("tinyib", "catalog"), fixture("tinyib", "catalog")
    thread = as_integers["threads"][0]
    thread |= {key: int(value) for key, value in thread.items() if str(value).isdigit()}
    one, other = (spider("tinyib").read_catalog("a", catalog)[0] for catalog in (as_strings, as_integers))
    assert (one.signature, one.snapshot()) == (other.signature, other.snapshot())


def test_an_embed_is_no_file():
    post = changed_opener(file='<iframe src="//video.example/embed/1"></iframe>', file_hex="YouTube")
    assert (post.files, marks_of(post.extra).embed) == ((), "https://video.example/embed/1")


def test_a_video_s_length_is_no_part_of_its_name():
    [file] = changed_opener(file="1.webm", file_original="1:05, cat.webm").files
    assert (file.name, file.extra["duration"]) == ("cat.webm", "1:05")


@pytest.mark.parametrize(("settings", "folder"), [({}, f"{SITE}/b"), ({"root_board": "b"}, SITE)])
def test_addresses_both_ways(settings, folder):
    reader = spider("tinyib", **settings)
    registry = Registry([reader.supplier])
    uri = registry.uri_for(f"{folder}/res/5.html#q6")
    assert (uri.hops[-1], registry.urls_for(uri)) == (("b", 5), [f"{folder}/res/5.html#6"])
    assert {registry.board_for(f"{folder}/{page}") for page in ("", "1.html", "catalog.html")} == {("site", "b")}
    assert (reader.catalog_url("b"), reader.thread_url("b", 5)) == (f"{folder}/catalog.json", f"{folder}/res/5.json")
    assert registry.uri_for(f"{SITE}/c/res/5.html").hops[-1] == ("c", 5)
