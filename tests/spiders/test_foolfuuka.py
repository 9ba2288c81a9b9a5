import pytest

from chancore import Notice, Quote
from spiders.base import BadResponse, Board
from tests.spiders.support import SITE, fixture, spider

READER = spider("foolfuuka")


def test_a_thread():
    assert READER.thread_url("a", 1) == f"{SITE}/_/api/chan/thread/?board=a&num=1"
    thread = READER.read_thread("a", 1, fixture("foolfuuka", "thread"))
    opener, deleted, ghost = thread.posts
    assert (opener.html, opener.capcode, opener.deleted) == ("Post your <s>kites</s>", None, False)
    assert not thread.locked and not thread.sticky
    [file] = opener.files
    assert (file.name, file.size, file.md5) == ("R&D.png", 1234, bytes(range(16)).hex())
    assert file.urls == (
        f"{SITE}/files/a/image/1700000001123.png",
        "https://other.example/a/redirect/1700000001123.png",
    )
    assert file.thumb_urls == ("https://cdn.example/a/thumb/1700000001123s.jpg",)
    assert (deleted.deleted, deleted.deleted_at, deleted.quotes) == (True, 1700000100, (Quote(None, 1),))
    assert (ghost.number, ghost.sub_number) == (2, 1)
    assert ghost.extra == {"doc_id": "99", "timestamp_expired": "0", "sticky": "0", "locked": "0", "media": None}


@pytest.mark.parametrize("ban", [{"banned": "1"}, {"media_status": "banned"}])
def test_a_banned_file_has_no_links_anywhere(ban):
    data = fixture("foolfuuka", "thread")
    data["1"]["op"]["media"] |= ban
    [file] = READER.read_thread("a", 1, data).opener.files
    assert file.banned and file.key and "/" not in repr((file.urls, file.thumb_urls, file.extra))


def test_an_error_means_no_such_thread_but_not_an_empty_board():
    assert READER.read_thread("a", 1, {"error": "Fil introuvable."}) is None
    with pytest.raises(BadResponse, match="Busy"):
        READER.read_catalog("a", {"error": "Busy"})


@pytest.mark.parametrize(("missing", "posts"), [("op", 2), ("posts", 1)])
def test_the_opener_or_the_replies_may_be_absent(missing, posts):
    data = fixture("foolfuuka", "thread")
    del data["1"][missing]
    thread = READER.read_thread("a", 1, data)
    assert (len(thread.posts), thread.unreadable) == (posts, 0)


def test_a_move_notice_but_not_a_ghosts():
    data = fixture("foolfuuka", "thread")
    for post, board in zip(data["1"]["posts"].values(), "bc", strict=True):
        post |= {"comment": f"This thread was moved to >>>/{board}/50", "capcode": "M"}
    assert READER.read_thread("a", 1, data).notice == Notice(2, "b", 50, by_staff=True)


def test_lists():
    [entry] = READER.read_catalog("a", fixture("foolfuuka", "catalog"))
    assert (entry.number, entry.reply_count, entry.subject, entry.snapshot()) == (1, 5, "Kites", None)
    boards = {"archives": {"7": {"shortname": "a", "name": "Kites"}}}
    assert READER.read_boards("", boards).items == [Board("a", "Kites", False)]


def file_with(**media):
    data = fixture("foolfuuka", "thread")
    data["1"]["op"]["media"] |= media
    return READER.read_thread("a", 1, data).opener.files[0]


@pytest.mark.parametrize(
    ("original", "stored"), [("1700000001123456.png", "1700000001123.png"), ("1700000001123.webm", "1700000001123.web")]
)
def test_an_archive_that_cuts_names_is_asked_by_its_own_link_and_matched_by_hash(original, stored):
    file = file_with(media_orig=original, media_link=f"/files/{stored}", remote_media_link=None)
    on_the_board = spider("yotsuba").read_thread("a", 1, fixture("yotsuba", "thread")).opener.files[0]
    assert (file.urls, file.key) == ((f"{SITE}/files/{stored}",), on_the_board.key)


@pytest.mark.parametrize("path", ["/a/redirect/1.png", "/a/image/1.png"])
def test_a_file_that_another_archive_keeps_is_asked_for_by_its_remote_link(path):
    file = file_with(media_link=None, remote_media_link=SITE + path)
    assert file.urls == (SITE + path,) and file.thumb_urls


def test_the_index_is_asked_for_in_bump_order():
    assert READER.catalog_url("a") == f"{SITE}/_/api/chan/index/?board=a&page=1&order=by_post"
