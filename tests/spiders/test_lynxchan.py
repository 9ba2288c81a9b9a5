import pytest

from spiders.base import BadResponse, Board, LoggedMove, Page
from tests.spiders.support import SITE, fixture, spider

READER = spider("lynxchan")


def ok(data):
    return {"status": "ok", "data": data}


def test_a_thread():
    posts = {post.number: post for post in READER.read_thread("a", 1, fixture("lynxchan", "thread")).posts}
    assert (posts[1].subject, posts[1].time) == ('Tea & "biscuits" <b>it\'s</b>', 1798188287)
    assert "\r\n" in posts[1].typed and "\r" not in posts[1].text
    assert [(posts[n].name, posts[n].trip) for n in (2, 3)] == [("Bob", "#gJv1p+"), ("Carol", "##Q3Atd2")]
    file = posts[6].files[0]
    assert (file.urls, file.thumb_urls) == ((f"{SITE}/.media/{file.key}.png",), (f"{SITE}/.media/t_{file.key}",))
    assert (posts[7].files[0].spoiler, posts[7].files[0].thumb_urls) == (True, ())
    small = posts[8].files[0]
    assert (small.name, small.thumb_urls) == ("we ird & <odd> it's 100% 猫 #1.tar.PNG", small.urls)


def test_an_older_site():
    md5 = "5f" * 16
    file = {"path": f"https://cdn.example/.media/{md5}-imagejpeg.jpg", "thumb": "/genericThumb.png"}
    thread = fixture("lynxchan", "thread") | {"files": [file], "flagCode": "-de", "subject": "typed &amp; kept"}
    opener = READER.read_thread("a", 1, thread).opener
    assert (opener.country, opener.subject) == ("DE", "typed &amp; kept")
    assert [(f.md5, f.urls, f.thumb_urls, f.spoiler) for f in opener.files] == [(md5, (file["path"],), (), False)]


def test_the_catalog_shows_no_posts_but_serves_filters():
    entries = READER.read_catalog("a", fixture("lynxchan", "catalog"))
    assert [(entry.number, entry.reply_count) for entry in entries] == [(11, 2), (1, 11), (14, 0)]
    assert (entries[0].snapshot(), entries[0].subject, entries[0].text) == (None, "Pinned", "mk012 pinned notice")


def test_maintenance_is_a_bad_response():
    with pytest.raises(BadResponse, match="maintenance"):
        READER.read_boards(READER.boards_url(), {"status": "maintenance", "data": None})


def test_lists_are_paged():
    boards, url = (
        ok({"pageCount": 2, "boards": [{"boardUri": "a", "boardName": "A"}]}),
        f"{SITE}/boards.js?json=1&page=",
    )
    assert READER.boards_url() == f"{url}1"
    assert READER.read_boards(f"{url}1", boards) == Page([Board("a", "A")], (f"{url}2",))
    assert READER.read_boards(f"{url}2", boards).more == ()
    archive = ok({"pages": 2, "threads": [{"boardUri": "a", "threadId": 4}, {"boardUri": "b", "threadId": 5}]})
    assert READER.read_archive("a", READER.archive_url("a"), archive) == Page(
        [4], (f"{SITE}/archives.js?json=1&boards=a&page=2",)
    )


def test_the_log():
    assert READER.log_url("a") == f"{SITE}/logs.js?json=1&boardUri=a"
    index = READER.read_log("a", READER.log_url("a"), ok([f"2026-12-0{day}T00:00:00.000Z" for day in (1, 3, 2)]))
    assert index == Page([], tuple(f"{SITE}/.global/logs/a/2026-12-0{day}.json" for day in (3, 2)))
    events = [
        {"type": "threadTransfer", "time": "1", "description": "User mod 2 transferred thread 3 from /a/ to /b2/."},
        {"type": "threadMerge", "time": "2", "description": "Thread a/1 was merged into thread a/4."},
        {"type": "threadTransfer", "time": "3", "description": "User mod transferred thread 9 from /c/ to /a/."},
        {"type": "ban", "time": "4", "description": "thread 5 from /a/ to /b/"},
    ]
    assert READER.read_log("a", index.more[0], events).items == [LoggedMove(1, "a", 4), LoggedMove(3, "b2", None)]
