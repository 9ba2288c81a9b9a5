"""An archive with one of everything that a page can show."""

from datetime import date
from html import escape

from chancore import File, Post, Registry, Supplier
from chancore.markup import read_comment
from chanvault.demo.pictures import THUMB_SIZE, picture
from config import Config
from crawler.ingest.files import IncomingFile
from storage.database import Archive
from storage.federation import Labels
from storage.media import media_store
from storage.takedowns import erase_post, erase_thread
from storage.write import (
    describe_board,
    get_file,
    label_thread,
    posts,
    refresh_thread,
    set_thread_state,
)
from tests.storage.building import add_posts, add_thread, move, post_id, relocate, rewrite
from tests.support.blank import lay_blank_archive

START = 1_700_000_000  # in November 2023
LAIN = Supplier("lain", "Lain", "vichan", "https://lain.example")
DESU = Supplier("desu", "Desu", "foolfuuka", "https://desu.example", archives={"lain": ("a",)})
ISSUER = "other.example,2020-01-01"
LONG_BOARD = "板" * 30

ATTACK = '"\'><img src=x onerror="window.hit=1"><script>window.hit=1</script>{{7*7}}'
HOSTILE_HTML = (
    '<script>window.hit=1</script><img src="https://third.example/x.png" onerror="window.hit=1">'
    '<a href="javascript:window.hit=1">bait</a><style>body{display:none}</style></div></article>'
    '<meta http-equiv="refresh" content="0;url=https://third.example"><form id="content">inert</form>'
)
WEBM = b"\x1a\x45\xdf\xa3\x9f\x42\x86\x81\x01\x42\x82\x84webm" + bytes(range(200))
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>window.hit=1</script></svg>'


def new_archive(folder):
    lay_blank_archive(folder)
    registry = Registry([LAIN, DESU])
    return Archive.write(Config(folder, registry, domain="archive.example", founded=date(2023, 1, 1)))


def wrote(number, html="", time=None, **fields):
    text, quotes = read_comment(html, "vichan")
    return Post(number, START + 60 * number if time is None else time, html, text, quotes=quotes, **fields)


def message_id(number, board="a"):
    return f"lain/{board}/{number}.{START + 60 * number}"


def page(kind, number, board="a"):
    return f"2023-11/{kind}/lain{{2f}}{board}{{2f}}{number}.{START + 60 * number}.html"


def image(name, **fields):
    return File(key=name, name=name, size=48_213, width=480, height=320, **fields)


def store_file(archive, name, full=None, thumb=None):
    store, file_id = media_store(archive), archive.value("SELECT id FROM files WHERE name = ?", name)
    for kind, data in (("full", full), ("thumb", thumb)):
        if data:
            IncomingFile(archive, store, get_file(archive, file_id), kind, data).keep(START)


def build(folder):
    archive = new_archive(folder)
    with archive.transaction():
        _add_conversation(archive)
        _add_hostile_thread(archive)
        _add_travellers(archive)
        _add_copies(archive)
        _add_tombstones(archive)
    return archive


def _add_conversation(archive):
    thread = add_thread(
        archive,
        "lain/a",
        wrote(1, "Show your valleys.", subject="Landscapes", files=(image("dawn.png"),)),
        wrote(2, '&gt;&gt;1<br><span class="quote">&gt;walk for hours</span>', name="Ada", trip="!x", country="SE"),
        wrote(3, 'The end is <span class="spoiler">a lake</span>', files=(image("lake.png", spoiler=True),)),
        wrote(4, "&gt;&gt;2 &gt;&gt;3 &gt;&gt;99<pre><code>if a &lt; b:\n    climb()</code></pre>", poster_id="k3Jx"),
        wrote(5, "Wrong thread", deleted=True, deleted_at=START + 900),
        wrote(6, "&gt;&gt;4 A mountian", files=(File(key="v", name="climb.webm"), image("lost.png"))),
        wrote(7, "Compare &gt;&gt;&gt;/λ/20"),
    )
    add_posts(archive, thread, wrote(7, "Late to this", START + 9000, sub_number=1), archives="desu")
    posts.keep_revision(archive, post_id(archive, 6), START + 500)
    rewrite(archive, post_id(archive, 6), wrote(6, "&gt;&gt;4 A mountain"))
    store_file(archive, "dawn.png", picture(1), picture(1, THUMB_SIZE))
    store_file(archive, "lake.png", picture(2), picture(2, THUMB_SIZE))
    store_file(archive, "climb.webm", WEBM, picture(3, THUMB_SIZE))
    label_thread(archive, thread.id, ["outdoors"])
    Labels(archive).add_match("outdoors", f"tag:{ISSUER}:label/nature")
    add_thread(archive, "lain/λ", wrote(20, "日本の山", START + 400), state="pruned")
    add_thread(archive, f"lain/{LONG_BOARD}", wrote(25, "A board with a long name"))


def _add_hostile_thread(archive):
    fields = dict.fromkeys(("name", "trip", "capcode", "poster_id", "country", "subject"), ATTACK)
    thread = add_thread(
        archive,
        "lain/x",
        wrote(30, HOSTILE_HTML, files=(File(key="svg", name=ATTACK),), **fields),
        Post(31, START + 60 * 31, text=f"inert {ATTACK}"),
        wrote(32, escape(ATTACK) + "W" * 400),
    )
    posts.keep_revision(archive, post_id(archive, 30), START + 5000)
    store_file(archive, ATTACK, SVG, SVG)
    describe_board(archive, thread.here.board_id, ATTACK, None)
    label_thread(archive, thread.id, [ATTACK, ".."])
    add_thread(archive, 'lain/%41"<i>&', wrote(35, "An odd board"))


def _add_travellers(archive):
    moved = add_thread(archive, "lain/a", wrote(40, "On the move", subject="Moved"), wrote(41, "&gt;&gt;40"))
    moved = move(archive, moved, "b", {40: 7, 41: 8})
    merged = add_thread(archive, "lain/b", wrote(45, "The same again"))
    relocate(archive, post_id(archive, 45), moved.here, Post(9, START + 60 * 45))
    set_thread_state(archive, merged.id, "merged", START + 9000, moved.id)
    for thread in (moved, merged):
        refresh_thread(archive, thread.id)


def _add_copies(archive):
    add_thread(archive, "lain/m", wrote(50, "Held twice"), wrote(51, "As we saw it"))
    second = add_thread(
        archive, "lain/m", wrote(50, "Held twice"), wrote(51, "As they saw it"), wrote(52, "Extra"), authority=ISSUER
    )
    only = add_thread(archive, "lain/m", wrote(55, "Only mirrored"), authority=ISSUER)
    for thread in (second, only):
        archive.update("threads", thread.id, mirrored_from="relay.example")


def _add_tombstones(archive):
    add_thread(archive, "lain/r", wrote(60, "Kept"), wrote(61, "secret reply"), wrote(62, "&gt;&gt;61 &gt;&gt;58"))
    erased = add_thread(archive, "lain/r", wrote(58, "secret thread", subject="secret"), wrote(59, "secret too"))
    erase_post(archive, post_id(archive, 61), START)
    erase_thread(archive, erased.id, START)
