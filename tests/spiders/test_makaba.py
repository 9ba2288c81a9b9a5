import pytest

from chancore import Place, Quote, Registry
from chancore.markup import read_comment, safe_html
from chancore.names import parse_name
from chancore.post_marks import marks_of
from spiders.base import BadResponse, Board
from tests.spiders.support import SITE, fixture, spider
from tests.support.makaba import error

READER = spider("makaba")


def posts():
    return fixture("makaba", "thread")["threads"][0]["posts"]


def read_opener(**changes):
    return READER.read_thread("a", 1, {"threads": [{"posts": [posts()[0] | changes]}]}).opener


def test_a_thread():
    opener, reply, with_sticker = READER.read_thread("a", 1, fixture("makaba", "thread")).posts
    assert (opener.time, opener.subject, opener.text) == (1_700_000_000, "Чай & кофе", "Чай и/или кофе?")
    [file] = opener.files
    assert (file.name, file.size, file.md5) == ("чай.png", 55 * 1024, "0123456789abcdef0123456789abcdef")
    assert file.urls == (f"{SITE}/a/src/1/17000000000010.png",)
    assert file.thumb_urls == (f"{SITE}/a/thumb/1/17000000000010s.jpg",)
    assert (reply.text, reply.quotes, reply.country) == (">>1 (OP)\n>кофе", (Quote("a", 1),), "FI")
    assert reply.extra["email"] == "mailto:sage" and "Сонный" in reply.extra["name"]
    [sticker] = with_sticker.files
    assert (sticker.name, sticker.size, sticker.md5) == ("EfGh.png", None, None)
    assert sticker.key and sticker.urls == (f"{SITE}/stickers/AbCd/EfGh.png",)


@pytest.mark.parametrize(
    ("html", "name", "poster_id"),
    [
        ("Аноним&nbsp;", "Аноним", None),
        (posts()[1]["name"], "Аноним", "0a1b2c3d"),
        ("Аноним&nbsp;ID:&nbsp;Heaven", "Аноним", "Heaven"),
        ('Аноним ID: <span class="postertripid">Злой&nbsp;Кот</span>', "Аноним", "Злой Кот"),
        ("&lt;b&gt; &amp; my ID: 7", "<b> & my ID: 7", None),
        ("", None, None),
    ],
)
def test_names_and_poster_ids(html, name, poster_id):
    post = read_opener(name=html)
    assert (post.name, post.poster_id) == (name, poster_id)


@pytest.mark.parametrize(
    ("sent", "trip", "capcode"), [("!!%adm%!!", None, "admin"), ("!!%mod%!!", None, "mod"), ("!!aB.c", "!!aB.c", None)]
)
def test_staff_are_known_by_their_trip(sent, trip, capcode):
    post = read_opener(trip=sent)
    assert (post.trip, post.capcode) == (trip, capcode)


def test_marks():
    icon = '<img src="/flags/A1.png" /><img src="/icons/logos/tea.png" title="Чай &amp; мёд" />'
    post = read_opener(icon=icon, banned=2, sticky=4, endless=1)
    marks = marks_of(post.extra)
    assert (post.country, marks.flag, marks.states) == (None, "Чай & мёд", ("sticky", "cyclic"))
    assert marks.notices == ("The author was warned for this post.",)
    assert marks_of(post.extra | {"parent": 1}).states == ()


def test_markup():
    html = '<span class="s">a</span><span class="u">b</span><span class="o">c</span><span class="unkfunc">&gt;d</span>'
    safe = '<s>a</s><u>b</u><span class="overline">c</span><span class="greentext">&gt;d</span>'
    assert safe_html(f"{html}<style>p {{}}</style>", "makaba") == safe
    for href in ("/b/res/5.html#7", "/b/arch/2016-03-06/res/5.html#7", "&#47;b&#47;arch&#47;res&#47;5.html#7"):
        assert read_comment(f'<a href="{href}">>>7</a>', "makaba").quotes == (Quote("b", 7),)


def test_an_archived_thread_of_2016():
    file = {"path": "src/1/5.jpg", "thumbnail": "thumb/1/5s.jpg", "name": "5.jpg", "size": 3}
    old = {"Board": "a", "threads": [{"posts": [posts()[0] | {"num": "1", "parent": "0", "files": [file]}]}]}
    snapshot = READER.read_archived_thread("a", 1, f"{SITE}/a/arch/2016-03-06/res/1.json", old)
    assert snapshot.archived and snapshot.opener.files[0].urls == (f"{SITE}/a/arch/2016-03-06/src/1/5.jpg",)
    assert READER.read_thread("a", 1, old).opener.files[0].urls == (f"{SITE}/a/src/1/5.jpg",)
    assert READER.saved_thread(old) == (1, "a")


@pytest.mark.parametrize(("positions", "count"), [((40, 41), 40), ((None, None), 31), ((1, 2), 3)])
def test_a_tail_counts_by_positions_and_is_never_whole(positions, count):
    shown = [post | {"number": position} for post, position in zip(posts()[1:], positions, strict=True)]
    tail = READER.read_after("a", 1, 2, 30, {"result": 1, "posts": shown})
    assert ([post.number for post in tail.posts], tail.reply_count, tail.whole) == ([2, 3], count, False)


def test_a_tail_of_another_thread_and_a_page_of_the_board_are_refused():
    with pytest.raises(BadResponse, match="thread 9"):
        READER.read_after("a", 9, 2, 30, {"result": 1, "posts": posts()[1:]})
    page = fixture("makaba", "thread") | {"is_board": True}
    with pytest.raises(BadResponse, match="not a thread"):
        READER.read_thread("a", 1, page)
    assert READER.saved_thread(page) is READER.saved_thread(fixture("makaba", "catalog")) is None


@pytest.mark.parametrize(
    ("code", "message"),
    [(-2, "no such board"), (-4, "closed to us"), (-42, "closed to us"), (-22, "error -22: Ошибка")],
)
def test_only_the_error_for_no_thread_says_that_a_thread_is_gone(code, message):
    assert READER.read_thread("a", 1, error(-3)) is READER.read_after("a", 1, 2, 30, error(-3)) is None
    with pytest.raises(BadResponse, match=message):
        READER.read_thread("a", 1, error(code))
    with pytest.raises(BadResponse, match=message):
        READER.read_after("a", 1, 2, 30, error(code))
    with pytest.raises(BadResponse, match=message):
        READER.read_catalog("a", error(code))


def test_an_entry_that_was_bumped_and_counts_no_reply_is_not_believed():
    [entry] = READER.read_catalog("a", {"threads": [posts()[0] | {"posts_count": 1}]})
    assert (entry.snapshot(), entry.subject) == (None, "Чай & кофе")
    [entry] = READER.read_catalog("a", {"threads": [posts()[0] | {"posts_count": 1, "lasthit": 1_700_000_000}]})
    assert entry.snapshot().whole


@pytest.mark.parametrize(
    ("name", "page", "following", "rest_is_older"),
    [("index", 2, "1", True), ("1", 1, "0", True), ("0", 0, None, True), ("index", 0, "2", False)],
)
def test_the_board_archive_is_read_from_its_last_page(name, page, following, rest_is_older):
    data = {"page": page, "pages": [0, 1, 2], "threads": [{"thread": 9}, {"thread": 4}]}
    more = (f"{SITE}/a/arch/{following}.json",) if following else ()
    assert READER.read_archive("a", f"{SITE}/a/arch/{name}.json", data) == ([4, 9], more, rest_is_older)


def test_the_list_of_boards():
    assert READER.read_boards("", [{"id": "a", "name": "Чай"}, {}]).items == [Board("a", "Чай")]


@pytest.mark.parametrize("host", ["2ch.hk", "2ch.su", "2ch.org", "2ch.life"])
@pytest.mark.parametrize("folder", ["res", "arch/res", "arch/2016-03-06/res"])
def test_every_address_of_a_thread_gives_one_uri(host, folder):
    registry, url = Registry.builtin(), f"https://{host}/b/{folder}/5.html#7"
    assert (
        str(uri := parse_name(url, registry))
        == str(parse_name(url.removeprefix("https://"), registry))
        == "chan:2ch.su/b/5#7"
    )
    assert registry.urls_for(uri) == ["https://2ch.su/b/res/5.html#7"]
    assert registry.board_for(f"https://{host}/b/arch/") == ("2ch.su", "b")
    assert READER.redirect_target(f"{SITE}/b/{folder}/5.json") == Place("b", 5)
