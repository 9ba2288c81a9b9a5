"""The right bytes: recompression, placeholders, and archives that send us to each other."""

import struct

import pytest

from crawler.ingest.flaws import Offer
from storage.media import measure
from storage.write import Attachment
from tests.crawler.files import THREAD, held, names_asked, picture, post, serve, sha256, video
from tests.crawler.world import PAGE, START, failure, reply

ORIGINAL, RECOMPRESSED = picture(1, compress_level=0), picture(1)
BLANK = picture("blocked", (2, 2))


def test_a_recompressed_picture_is_fetched_once_more_with_a_fresh_query(world):
    world.overrides = {".png?": reply(200, ORIGINAL), "/1001.png": reply(200, RECOMPRESSED)}
    serve(world, post(1, ORIGINAL))
    assert world.scrape(THREAD) == []
    [file] = held(world)
    assert file["sha256"] == sha256(ORIGINAL) and "fetched_md5" not in file["extra"]
    assert len(world.asked(".png")) == 2 and not list(world.archive.folder.rglob(f"{sha256(RECOMPRESSED)}*"))


@pytest.mark.parametrize("second", [reply(200, picture(2)), reply(200, PAGE), reply(404), reply(429), failure()])
def test_if_the_original_does_not_come_the_first_copy_is_kept_and_marked(world, second):
    world.overrides = {".png?": second, "/1001.png": reply(200, RECOMPRESSED)}
    serve(world, post(1, ORIGINAL))
    world.scrape(THREAD)
    [file] = held(world)
    assert (file["sha256"], file["extra"]["fetched_md5"]) == (sha256(RECOMPRESSED), measure(RECOMPRESSED).md5)
    assert len(world.asked(".png")) == 2


def test_an_engine_that_alters_uploads_is_not_asked_twice(make):
    world = make("vichan")
    world.overrides = {
        "/src/1001.png": reply(200, RECOMPRESSED, cf_polished="origSize=1"),
        "/thumb/": reply(200, BLANK),
    }
    serve(world, post(1, ORIGINAL))
    world.scrape(THREAD)
    assert held(world)[0]["sha256"] == sha256(RECOMPRESSED) and len(world.asked("/src/")) == 1


@pytest.mark.parametrize(("real", "ext"), [(video(1, 50_000), ".webm"), (ORIGINAL, ".png"), (b"PK" * 9000, ".zip")])
def test_a_tiny_picture_is_not_the_file_that_the_post_states(world, real, ext):
    world.overrides[f"/1001{ext}"] = reply(200, BLANK)
    serve(world, post(1, real, ext))
    assert "placeholder" in "".join(world.scrape(THREAD)) and held(world)[0]["sha256"] is None
    world.overrides[f"/1001{ext}"] = reply(200, real)
    world.scrape(THREAD, full=True)
    assert held(world)[0]["sha256"] == sha256(real)


def test_the_same_bytes_for_many_files_are_taken_back_and_fetched_again(world):
    posts = [post(n, picture(n)) for n in range(1, 6)]
    world.overrides[".png"] = reply(200, blocked := picture("blocked", (35, 35)))
    serve(world, *posts)
    world.scrape(THREAD)
    assert [file["sha256"] for file in held(world)] == [None] * 5
    assert not list(world.archive.folder.rglob(f"{sha256(blocked)}*"))
    del world.overrides[".png"]
    world.run(600)
    assert [file["sha256"] for file in held(world)] == [sha256(data) for _, data in posts]


def test_uploads_that_differ_only_in_stripped_metadata_are_no_placeholder(world):
    world.overrides[".png"] = reply(200, ORIGINAL)
    serve(world, *(post(n, ORIGINAL + bytes([n])) for n in range(1, 6)))
    assert world.scrape(THREAD) == []
    assert {file["sha256"] for file in held(world)} == {sha256(ORIGINAL)}


@pytest.mark.parametrize(("widths", "is_kept"), [([40] * 6, True), (range(30, 210, 30), False)])
def test_one_thumbnail_for_pictures_of_many_shapes_is_a_placeholder(world, widths, is_kept):
    world.overrides["s.jpg"] = reply(200, BLANK)
    serve(world, *(post(n, picture(n), w=width) for n, width in enumerate(widths, 1)))
    world.scrape(THREAD, media="thumbs")
    assert [bool(file["thumb_sha256"]) for file in held(world)] == [is_kept] * 6


@pytest.mark.parametrize("brand", [b"isom", b"iso5", b"iso6", b"dash", b"avc1", b"MSNV", b"XAVC", b"mmp4", b"f4v "])
def test_an_mp4_of_any_brand_is_a_video(brand):
    assert measure(struct.pack(">I", 20) + b"ftyp" + brand + bytes(4) + brand + b"x" * 99).type == "video/mp4"


@pytest.mark.parametrize(
    ("saved", "is_taken"),
    [
        (RECOMPRESSED, True),
        (RECOMPRESSED[:-900], False),
        (picture(1, (41, 30)), False),
        (picture(1, format="JPEG"), False),
        (PAGE, False),
        (b'{"error": "not found"}', False),
    ],
    ids=["recompressed", "cut", "other dimensions", "other type", "web page", "json"],
)
def test_an_import_takes_another_md5_only_from_a_sound_picture_as_stated(saved, is_taken):
    blank = Attachment(*[None] * 16)
    file = blank._replace(name="a.png", md5=measure(ORIGINAL).md5, size=len(ORIGINAL), width=40, height=30)
    assert (Offer(file, "full", saved).flaw(md5_must_match=True) is None) == is_taken
    assert "damaged" in Offer(file, "full", saved).flaw(sha256(ORIGINAL))


ARCHIVES = "".join(
    f'[suppliers.{name}]\nengine = "foolfuuka"\nurl = "http://127.0.0.1:{port}"\narchives = {{ sim = ["{board}"] }}\n'
    for name, port, board in (("near", 2, "a"), ("far", 3, "b"))
)


@pytest.mark.parametrize(("port", "is_followed"), [(3, True), (4, False)])
def test_an_archives_redirect_page_is_followed_to_registered_suppliers_only(make, port, is_followed):
    world = make(more=ARCHIVES)
    media = {"remote_media_link": "http://127.0.0.1:2/a/redirect/1.png", "media_hash": post(1, ORIGINAL)[0]["md5"]}
    opener = {"num": "1", "subnum": "0", "thread_num": "1", "timestamp": START, "comment": "x", "media": media}
    page = f'<html><head><META HTTP-EQUIV="Refresh" CONTENT="0; URL=http://127.0.0.1:{port}/full/1.png"></head></html>'
    world.overrides = {
        ":2/_/api/chan/thread": reply(200, {"1": {"op": opener}}),
        "/redirect/": reply(200, page.encode()),
        "/full/": reply(200, ORIGINAL),
    }
    world.scrape(THREAD)
    assert held(world)[0]["stored"] == is_followed and len(names_asked(world)) >= 1
    assert bool(world.asked(f":{port}/")) == is_followed
