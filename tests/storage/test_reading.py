from datetime import date

import pytest

from chancore import File, Quote
from storage.read.records import Reader
from storage.write import posts, set_fate, set_thread_state
from tests.storage.building import (
    DAY,
    NEW_YEAR,
    add_posts,
    add_thread,
    move,
    new_archive,
    post_id,
    rewrite,
    said,
)


@pytest.fixture
def archive(tmp_path):
    with new_archive(tmp_path) as archive:
        yield archive


@pytest.fixture
def moved(archive):
    """/a/3 went to /b/7 without post 5, and then got a reply and a ghost."""
    thread = add_thread(
        archive,
        "lain/a",
        said(3, "first", files=(File(key="k", name="a.png"), File(md5="0" * 32, key="0" * 32, spoiler=True))),
        said(4, "second", quotes=(Quote(None, 3),), extra={"flag": "x"}),
        said(5, "stays"),
        stamped=True,
    )
    thread = move(archive, thread, "b", {3: 7, 4: 8})
    add_posts(archive, thread, said(9, "third", quotes=(Quote(None, 8), Quote("a", 4), Quote(None, 999))))
    add_posts(archive, thread, said(9, "boo", NEW_YEAR + 99, sub_number=2), archives="desu")
    return thread


def test_each_post_is_named_by_the_route_as_far_as_it_came(archive, moved):
    record = Reader(archive).thread(moved.id)
    ts = NEW_YEAR + 3
    assert (record["uri"], record["boards"], record["ids"]) == (f"chan:lain/a-b/3-7?ts={ts}", ["a", "b"], [3, 7])
    assert [(post["uri"], post["message_id"]) for post in record["posts"]] == [
        (f"chan:lain/a-b/3-7?ts={ts}#7", f"lain/a/3.{ts}"),
        (f"chan:lain/a-b/3-7?ts={ts}#8", f"lain/a/4.{ts + 1}"),
        (f"chan:lain/a/3?ts={ts}#5", f"lain/a/5.{ts + 2}"),
        (f"chan:lain/a-b/3-7?ts={ts}#9", f"lain/b/9.{ts + 6}"),
        (f"chan:lain-desu/a-b/3-7?ts={ts};ghost=2#9", f"desu/b/9_2.{NEW_YEAR + 99}"),
    ]
    assert record["posts"][1]["aliases"] == [f"lain/b/8.{ts + 1}"]


def test_old_and_new_numbers_quote_one_post(archive, moved):
    _, second, _, third, _ = Reader(archive).thread(moved.id)["posts"]
    assert third["quotes"] == [second["message_id"]]
    assert [quote["message_id"] for quote in third["references"]] == [second["message_id"], second["message_id"], None]


def test_a_post_alone_is_as_in_its_thread(archive, moved):
    reader = Reader(archive)
    ids = archive.column("SELECT id FROM posts ORDER BY time")
    in_thread = reader.thread(moved.id)["posts"]
    assert list(map(reader.post, ids)) == in_thread
    assert list(map(reader.post_names, ids)) == [(post["message_id"], post["uri"]) for post in in_thread]
    assert (reader.post(999), reader.post_names(None), reader.thread(999)) == (None, None, None)


def test_files_revisions_and_fates(archive, moved):
    id = post_id(archive, 4)
    posts.keep_revision(archive, id, NEW_YEAR + 50.5)
    rewrite(archive, id, said(8, "edited"))
    set_fate(archive, id, "deleted", NEW_YEAR + 60.5)
    set_fate(archive, post_id(archive, 5), "left behind", NEW_YEAR + 70)
    first, second, stayed, *_ = Reader(archive).thread(moved.id)["posts"]
    assert [(file["key"], file["spoiler"], file["stored"]) for file in first["files"]] == [
        ("k", False, False),
        ("0" * 32, True, False),
    ]
    assert [(old["text"], old["replaced_at"]) for old in second["revisions"]] == [("second", NEW_YEAR + 50)]
    assert (second["text"], second["extra"], second["deleted_at"]) == ("edited", {"flag": "x"}, NEW_YEAR + 60)
    assert (second["deleted"], stayed["deleted"], stayed["left_behind_at"]) == (True, False, NEW_YEAR + 70)


def test_a_quote_of_a_reused_number_means_the_last_one_before_it(archive):
    for day in (0, 2, 4):
        add_thread(archive, "lain/a", said(1, time=NEW_YEAR + day * DAY))
    quoting = add_thread(archive, "lain/b", said(2, time=NEW_YEAR + 3 * DAY, quotes=(Quote("a", 1),)))
    assert Reader(archive).post(quoting.opener_id)["quotes"] == [f"lain/a/1.{NEW_YEAR + 2 * DAY}"]


def test_tags_come_from_the_archive_that_issued_the_copy(tmp_path):
    with new_archive(tmp_path, domain="ours.example", founded=date(2026, 1, 2)) as archive:
        ours = add_thread(archive, "lain/é", said(1))
        theirs = add_thread(archive, "lain/a", said(2), authority="theirs.example,2020")
        record = Reader(archive).thread(ours.id)
        assert record["posts"][0]["tag"] == f"tag:ours.example,2026-01-02:post/lain/%C3%A9/1.{NEW_YEAR + 1}"
        assert record["canonical_url"] == f"https://ours.example/r/{record['tag']}"
        assert Reader(archive).post(theirs.opener_id)["tag"] == f"tag:theirs.example,2020:post/lain/a/2.{NEW_YEAR + 2}"


def test_a_removed_thread_has_no_posts(archive, moved):
    set_thread_state(archive, moved.id, "removed", NEW_YEAR)
    record = Reader(archive).thread(moved.id)
    assert (record["posts"], record["message_id"]) == ([], f"lain/a/3.{NEW_YEAR + 3}")
