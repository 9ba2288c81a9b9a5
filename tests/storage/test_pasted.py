"""Whatever is pasted finds its post."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chancore import File
from chancore.names import BoardTarget, names_post
from chancore.partial_names import FileHash
from config.serve import ServeSettings
from publish.pages import paths
from storage.read import Ambiguous, NotHeld, find_name, read_name, read_pasted
from tests.storage.building import NEW_YEAR, add_posts, add_thread, move, new_archive, said

MD5, SHA256, OTHER_MD5 = "f9bfdc75e7e08628e49669e8a6aaecb7", "ab" * 32, "cd" * 16
STEM = f"{NEW_YEAR + 12}123456"
OPENER, REPLY = f"4chan/g/10.{NEW_YEAR + 10}", f"4chan/g/12.{NEW_YEAR + 12}"
THREAD_PAGE = paths.message("thread", OPENER)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    serve = ServeSettings(public_url="https://tea.example/archive")
    with new_archive(tmp_path_factory.mktemp("pasted"), serve=serve) as archive:
        url = f"https://i.4cdn.org/g/{STEM}.png"
        picture = File(MD5, "cat.png", md5=MD5, urls=(url,), extra={"tim": int(STEM), "ext": ".png"})
        thread = add_thread(archive, "4chan/g", said(10), said(12, files=(picture,)), said(13))
        add_posts(archive, thread, said(12, time=NEW_YEAR + 500, sub_number=1), archives="desuarchive.org")
        archive.run("UPDATE files SET sha256 = ?", SHA256)
        add_thread(archive, "4chan/g", said(10), said(12), authority="peer.example,2026")
        repost = (File(OTHER_MD5, md5=OTHER_MD5),)
        add_thread(archive, "4chan/v", said(13, time=NEW_YEAR + 99, files=repost), said(100, files=repost))
        add_thread(archive, "lainchan.org/λ", said(30), said(31))
        add_thread(archive, "lainchan.org/λ", said(30, time=NEW_YEAR + 9000), said(31, time=NEW_YEAR + 9001))
        move(archive, add_thread(archive, "4chan/a", said(40), said(41)), "b", {40: 70, 41: 71})
        yield archive


def meant(archive, text):
    name = read_name(archive, text)
    found = find_name(archive, name)
    if not names_post(name):
        return archive.value("SELECT uri FROM threads WHERE id = ?", found.thread_id)
    sql = "SELECT first_number, sub_number, time - ?, authority FROM posts p JOIN boards b ON b.id = first_board_id"
    return tuple(archive.one(f"{sql} WHERE p.id = ?", NEW_YEAR, found.post_id))


FILE_NAMES = [
    MD5, SHA256.upper(), "-b_cdefghijklmnopqrstw", "+b/cdefghijklmnopqrstw==",
    f"https://tea.example/archive/media/ab/ab/{SHA256}.png", f"/media/ab/ab/{SHA256}.png?download", f"{SHA256}.png",
    f"https://tea.example/archive/search?q=hash%3A{MD5}",
    "https://desuarchive.org/g/search/image/-b_cdefghijklmnopqrstw/",
    "https://archived.moe/_/search/image/%2Bb%2Fcdefghijklmnopqrstw%3D%3D/page/2/",
    "https://desuarchive.org/g/image/-b_cdefghijklmnopqrstw",
    f"{STEM}.png", f"{STEM}s.jpg", f"{STEM[:13]}.png", f"https://i.4cdn.org/g/{STEM}.png", f"i.4cdn.org/g/{STEM}s.jpg",
    f"https://desuarchive.org/g/full_image/{STEM}.png", f"https://cdn.example/g/image/1767/22/{STEM}.png",
    f"https://web.archive.org/web/20260101im_/https://i.4cdn.org/g/{STEM}.png",
]  # fmt: skip
POST_NAMES = [
    "12", ">>12", ">> 12", "No. 12", "no.12", "№ 12", "＞＞１２", "#p12", ">>12 (OP) (You)", ">>>/g/12", ">>>/G/12",
    "/g/12", "g/12", "/g/12/", "4chan/g/12", "<4chan/g/12>.", "https://boards.4chan.org/g/thread/12",
    "/g/post/12/", "https://desuarchive.org/g/post/12/", "archived.moe/g/post/12",
    "https://web.archive.org/web/20260101000000/https://boards.4chan.org/g/thread/10#p12",
    "http://web.archive.org/web/2026id_/http:/boards.4chan.org/g/thread/10#p12",
    "web.archive.org/web/*/desuarchive.org/g/post/12/",
    "https://tea.example/archive/g/thread/10/#12", "http://127.0.0.1:8080/g/post/12", "localhost:80/g/last/50/10#p12",
    "https://tea.example/archive/resolve?uri=chan%3A4chan%2Fg%2F10%2312",
    f"https://any.example/{quote(paths.message('msg', REPLY))}", paths.message("msg", REPLY),
    f"file:///home/me/my site/{THREAD_PAGE}#{paths.anchor(REPLY)}", f"/{THREAD_PAGE}#p12",
    "Anonymous. Post 12 in “<chan:4chan/v/13>” on /g/, 4chan, 1 January 2026, 00:00 UTC.\n<chan:4chan/g/10#12>.",
    "Post 12 in “x” on /g/. <chan:4chan/g/10#12>. Archived at <https://tea.example/r/tag:tea.example,2026:post/x>.",
]  # fmt: skip


@pytest.mark.parametrize("text", POST_NAMES + FILE_NAMES)
def test_each_spelling_finds_our_own_copy_of_the_post(archive, text):
    assert meant(archive, text) == (12, 0, 12, "")


@pytest.mark.parametrize("text", FILE_NAMES)
def test_for_a_takedown_a_file_means_the_file(archive, text):
    assert read_pasted(archive, text) in (FileHash(MD5), FileHash(SHA256))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/g/10", "chan:4chan/g/10"),
        (f"https://tea.example/{THREAD_PAGE}", "chan:4chan/g/10"),
        (">>10", (10, 0, 10, "")),
        ("https://desuarchive.org/g/post/10/", (10, 0, 10, "")),
        (">>12,1", (12, 1, 500, "")),
        ("https://desuarchive.org/g/post/12_1/", (12, 1, 500, "")),
        (f"/{paths.mirrored('peer.example,2026')}{paths.message('msg', REPLY)}", (12, 0, 12, "peer.example,2026")),
        (">>>/v/13", (13, 0, 99, "")),
        ("/b/70", "chan:4chan/a-b/40-70"),
        ("71", (41, 0, 41, "")),
        ("4chan/a/41", (41, 0, 41, "")),
        ("lainchan.org/λ/31", (31, 0, 31, "")),
        (f"/{THREAD_PAGE}#{paths.anchor(f'lainchan.org/λ/31.{NEW_YEAR + 9001}')}", (31, 0, 9001, "")),
        (paths.message("tree", f"lainchan.org/λ/30.{NEW_YEAR + 9000}"), "chan:lainchan.org/%CEBB;/30?ts=1767234600"),
    ],
)  # fmt: skip
def test_threads_ghosts_copies_moves_and_reused_numbers(archive, text, expected):
    assert meant(archive, text) == expected


def test_our_board_page_names_the_board(archive):
    assert read_name(archive, "https://tea.example/archive/boards/4chan/g/index-2.html") == BoardTarget("4chan", "g")


@pytest.mark.parametrize(
    ("text", "choices"),
    [("13", "4chan/g/13.*, 4chan/v/13"), (">>>/λ/31", "λ/31.*, .*λ/31"), (OTHER_MD5, "v/13.*, 4chan/v/100")],
)
def test_what_fits_several_posts_gives_a_choice(archive, text, choices):
    with pytest.raises(Ambiguous, match=choices):
        read_name(archive, text)


@pytest.mark.parametrize(
    "text", ["999", ">>>/v/12", "/g/thread/11#12", "0" * 32, f"https://i.4cdn.org/v/{STEM}.png", f"{STEM[:-1]}9.png"]
)
def test_what_fits_nothing_is_not_held(archive, text):
    with pytest.raises(NotHeld):
        read_name(archive, text)


def test_another_sites_thread_is_never_taken_for_ours(archive):
    with pytest.raises(ValueError, match="not a known site"):
        read_name(archive, "https://unknown.example/g/thread/10")


PIECES = [
    *"/#?>.,_-%{}\0 ",
    "9" * 25,
    "12",
    "g",
    "post",
    "2026-01/msg/",
    ".html",
    "#p-",
    "https://",
    "localhost",
    "\ud800",
]


@given(st.lists(st.sampled_from(PIECES + POST_NAMES + FILE_NAMES), max_size=5).map("".join))
def test_anything_else_is_read_or_refused(archive, text):
    try:
        name = read_name(archive, text)
    except ValueError as error:
        assert str(error)
    else:
        assert read_name(archive, str(name)) == name
