import pytest

from chancore import File, Notice, Post
from spiders.base import BadResponse, Board
from tests.spiders.support import SITE, fixture, spider

MD5 = bytes(range(16)).hex()


def read(opener=(), *replies, board="a"):
    numbered = [{"no": number, "time": 9} | reply for number, reply in enumerate(replies, 2)]
    return spider("yotsuba").read_thread(board, 1, {"posts": [{"no": 1, "time": 8} | dict(opener), *numbered]})


def test_a_thread():
    thread = spider("yotsuba", media_url=f"{SITE}/i").read_thread("a", 1, fixture("yotsuba", "thread"))
    file = File(
        key=MD5,
        name="it's mine.png",
        size=1234,
        md5=MD5,
        width=640,
        height=480,
        urls=(f"{SITE}/i/a/1700000001123456.png",),
        thumb_urls=(f"{SITE}/i/a/1700000001123456s.jpg",),
        extra={"tim": 1700000001123456, "ext": ".png", "tn_w": 250, "tn_h": 187},
    )
    assert thread.opener == Post(
        1,
        1700000001,
        html="Post your kites",
        text="Post your kites",
        name="Tom & Ann",
        trip="!Ep8pui8Vw2",
        poster_id="aB3dE9fG",
        country="FI",
        subject='Kites, "box" ones',
        files=(file,),
        extra={"now": "11/14/23(Tue)17:13:21", "country_name": "Finland", "replies": 3, "images": 0},
    )
    assert [post.files for post in thread.replies] == [(), (), (File(deleted=True),)]


def test_a_field_of_the_wrong_type_is_kept_in_extra():
    opener = read({"name": ["x"], "sub": 404, "fsize": "big", "spoiler": 1}).opener
    assert (opener.name, opener.subject, opener.files) == (None, "404", ())
    assert opener.extra == {"name": ["x"], "fsize": "big", "spoiler": 1}


@pytest.mark.parametrize("flaw", [{"no": 2**63}, {"no": 0}, {"no": True}, {"time": -1}, {"time": 2**32}])
def test_numbers_and_times_must_be_in_range(flaw):
    thread = read({}, flaw)
    assert (thread.replies, thread.unreadable) == ((), 1)


def test_replies_outlive_a_broken_opener():
    thread = read({"no": None}, {"resto": 1})
    assert (thread.opener, len(thread.replies), thread.unreadable) == (None, 1, 1)


def test_states():
    assert read({"closed": 1}).locked and read({"sticky_cap": 1000}).cyclic
    archived = read({"closed": 1, "archived": 1})
    assert archived.archived and not archived.locked


def test_a_tail():
    reader, stub = spider("yotsuba"), {"no": 1, "tail_size": 50, "tail_id": 70}
    assert [reader.tail_url("a", 1, count) for count in (99, 100)] == [None, f"{SITE}/a/thread/1-tail.json"]
    tail = reader.read_thread("a", 1, {"posts": [stub | {"replies": 120}, {"no": 71, "time": 9}]})
    assert (tail.opener, tail.reply_count, tail.unreadable, tail.whole) == (None, 120, 0, False)
    with pytest.raises(BadResponse, match="no reply count"):
        reader.read_thread("a", 1, {"posts": [stub]})


def test_flash_files_go_by_name():
    [file] = read({"tim": 5, "filename": "a&amp;b/c", "ext": ".swf"}, board="f").opener.files
    assert (file.urls, file.thumb_urls) == ((f"{SITE}/f/a%26b%2Fc.swf", f"{SITE}/f/a%26amp%3Bb%2Fc.swf"), ())


def test_move_notices():
    moved = {"com": 'This thread was moved to <a href="/b/thread/50#p50">&gt;&gt;&gt;/b/50</a>'}
    assert read({}, moved | {"capcode": "mod"}, moved, {}).notice == Notice(2, "b", 50, by_staff=True)
    assert read({}, moved, moved | {"capcode": "verified"}).notice == Notice(3, "b", 50, by_staff=False)
    assert read({}, {"com": "This thread was moved to &gt;&gt;&gt;/b/"}).notice == Notice(2, "b", None, False)
    assert read({}, moved, *[{}] * 5).notice is None


def test_lists():
    reader, boards = spider("yotsuba"), [{"board": "a", "title": "A", "is_archived": 1}, {"board": "b"}, {}]
    assert reader.read_boards("", {"boards": boards}).items == [Board("a", "A", True), Board("b", None, False)]
    assert reader.read_archive("a", "", [9, 3, None, 3]).items == [3, 9]


def test_a_staff_opener_with_a_picture_in_its_comment_and_no_file_keeps_its_replies():
    comment = 'Rules<br><img src="//s.example/rules.png"> apply'
    thread = read({"capcode": "admin_highlight", "com": comment}, {"com": "ok"})
    assert (thread.opener.html, thread.opener.text.split(), thread.opener.files) == (comment, ["Rules", "apply"], ())
    assert ([post.number for post in thread.replies], thread.unreadable) == ([2], 0)


@pytest.mark.parametrize("name", ["file", "x" * 250, "../CON"])
def test_files_of_one_name_stay_apart_and_are_not_fetched_by_it(name):
    uploads = [{"tim": n, "filename": name, "ext": ".png", "md5": f"{n:032}"} for n in (1, 2)]
    files = [post.files[0] for post in read(*uploads).posts]
    assert [file.urls for file in files] == [(f"{SITE}/a/1.png",), (f"{SITE}/a/2.png",)]
    assert files[0].key != files[1].key and {file.name for file in files} == {f"{name}.png"}
