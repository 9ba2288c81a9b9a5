import json
import subprocess
import sys
from dataclasses import replace

import pytest

from chancore import ChanURI, Registry, Supplier, UnknownSite, supplier_id_for

BUILTIN = Registry.builtin()
LAIN = Supplier("lain", "Lain", "vichan", "http://127.0.0.1:8001/")
DESU = Supplier("desu", "Desu", "foolfuuka", "http://127.0.0.1:8001/old", archives={"lain": ["a"], "4chan": ["g"]})
REGISTRY = BUILTIN.with_suppliers([LAIN, DESU])


@pytest.mark.parametrize(
    ("url", "uri"),
    [
        ("https://boards.4chan.org/g/thread/10/a-slug#p12", "4chan/g/10#12"),
        (" boards.4channel.org/g/thread/10#q12\n", "4chan/g/10#12"),
        ("//boards.4chan.org/g/res/10?utm_source=x#bottom", "4chan/g/10"),
        ("HTTP://A.4CDN.ORG:80/3/thread/10-tail.json", "4chan/3/10"),
        ("https://www.lainchan.org/%CE%BB/res/5-a-slug.html#6", "lainchan.org/%CEBB;/5#6"),
        ("https://lainchan.org/Δ/res/5+50.html", "lainchan.org/%CE94;/5"),
        ("https://endchan.gg/a/last/7.html#q9", "endchan.net/a/7#9"),
        ("https://zzzchan.xyz/v/thread/7.html#9", "zzzchan.xyz/v/7#9"),
        ("https://8ch.net/v/res/7.html", "8chan/v/7"),
        ("https://desuarchive.org/g/thread/10/#15_2", "4chan-desuarchive.org/g/10?ghost=2#15"),
        ("https://arch.b4k.co/v/last/50/10/", "4chan-arch.b4k.dev/v/10"),
        ("https://arch.b4k.co/v/last50/10/", "4chan-arch.b4k.dev/v/10"),
        ("https://arch.b4k.dev/v/chunk/10/500/2/#12", "4chan-arch.b4k.dev/v/10#12"),
        ("https://arch.b4k.dev/v/chunk/10/", "4chan-arch.b4k.dev/v/10"),
        ("https://4plebs.org/x/deleted/10/", "4chan-archive.4plebs.org/x/10"),
        ("https://desuarchive.org/_/api/chan/thread/?board=g&num=10", "4chan-desuarchive.org/g/10"),
        ("https://desuarchive.org/meta/thread/10/", "desuarchive.org/meta/10"),
        ("127.0.0.1:8001/old/_/api/chan/chunk?num=3&board=a&posts=500&start=2", "lain-desu/a/3"),
        ("https://8chan.se/v/res/7.html", "8chan.moe/v/7"),
        ("https://smugloli.net/a/res/7.html", "smuglo.li/a/7"),
        ("https://warosu.org/g/thread/S10#p11", "4chan-warosu.org/g/10#11"),
        ("https://archive.moe/a/thread/10/", "4chan-archive.moe/a/10"),
        ("127.0.0.1:8001/old/a/thread/3/", "lain-desu/a/3"),
        ("http://127.0.0.1:8001/older/res/3.json", "lain/older/3"),
    ],
)
def test_page_urls(url, uri):
    assert str(REGISTRY.uri_for(url)) == f"chan:{uri}"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://boards.4chan.org/g/", "not a thread's page"),
        ("https://boards.4chan.org/g/thread/10x", "not a thread's page"),
        ("https://desuarchive.org/g/post/10/", "which thread"),
        ("ftp://boards.4chan.org/g/thread/10", "not an http"),
        ("http://127.0.0.1:8001/old/z/thread/3/", "whose board /z/"),
    ],
)
def test_urls_that_name_no_thread(url, cause):
    with pytest.raises(ValueError, match=cause):
        REGISTRY.uri_for(url)


def test_an_unknown_site():
    with pytest.raises(UnknownSite, match=r"127\.0\.0\.1:8002") as caught:
        REGISTRY.uri_for("http://127.0.0.1:8002/a/res/1.html")
    assert caught.value.url == "http://127.0.0.1:8002/a/res/1.html"


@pytest.mark.parametrize(
    "page",
    ["", "/", "/catalog#s=x", "/2", "/index.html", "/catalog.json", "/page/2/", "/gallery/3/", "/page_mode/by_post/"],
)
def test_board_pages(page):
    assert REGISTRY.board_for(f"boards.4chan.org/g{page}") == ("4chan", "g")


@pytest.mark.parametrize("path", ["", "/index.html", "/g/thread/1", "/g/1234567", "/g/1700000000.jpg"])
def test_pages_that_are_no_board(path):
    with pytest.raises(ValueError, match="not a board's page"):
        REGISTRY.board_for(f"boards.4chan.org{path}")


@pytest.mark.parametrize("supplier", BUILTIN, ids=lambda supplier: supplier.id)
def test_every_builtin_entry(supplier):
    assert supplier.id in ("4chan", "8chan", supplier_id_for(supplier.url))
    assert Supplier.from_dict(json.loads(json.dumps(supplier.to_dict()))) == supplier
    uri = BUILTIN.uri_for(supplier.thread_url("λ", 3, 4))
    assert (uri.suppliers[-1], uri.boards, uri.threads, uri.post) == (supplier.id, ("λ",), (3,), 4)
    assert BUILTIN.board_for(supplier.board_url("λ")) == (supplier.id, "λ")


def test_links_start_with_the_live_page():
    assert BUILTIN.urls_for(ChanURI.parse("chan:4chan-archived.moe/g-jp/9-10?ghost=2#15")) == [
        "https://boards.4chan.org/jp/thread/10#p15",
        "https://archived.moe/jp/thread/10/#15_2",
        "https://warosu.org/jp/thread/10#p15",
    ]
    assert BUILTIN.urls_for(ChanURI.parse("chan:8chan/v/1")) == []
    assert BUILTIN.urls_for(ChanURI.parse("chan:unheard/v/1")) == []


def test_archives_are_readable_and_configured_ones_come_first():
    assert [archive.id for archive in REGISTRY.archives_for("4chan", "g")][:2] == ["desu", "desuarchive.org"]
    assert [archive.id for archive in REGISTRY.archives_for("4chan", "jp")] == ["archived.moe"]


def test_archives_that_are_often_closed_come_last():
    assert [archive.id for archive in BUILTIN.archives_for("4chan", "b")] == ["thebarchive.com", "archived.moe"]


def test_a_stand_in_never_leads_to_a_real_host():
    slower = replace(BUILTIN["desuarchive.org"], requests_per_second=0.5)
    registry = REGISTRY.with_suppliers([Supplier("4chan", "4chan", "yotsuba", "http://127.0.0.1:9"), slower])
    assert registry.archives_for("4chan", "g") == [DESU]
    assert not registry["4chan"].owns("https://i.4cdn.org/g/1.jpg")
    assert str(registry.uri_for("https://boards.4chan.org/g/thread/1")) == "chan:4chan/g/1"


@pytest.mark.parametrize(
    ("url", "owned"),
    [
        ("https://i.4cdn.org/g/1.jpg", True),
        ("http://www.4chan.org:80/", True),
        ("https://is2.4chan.org/g/1.jpg", True),
        ("https://i.4cdn.org:8443/", False),
        ("https://i.4cdn.org.other.example/", False),
        ("https://other.example\\@i.4cdn.org/", False),
        ("file://i.4cdn.org/x", False),
        ("i.4cdn.org/g/1.jpg", False),
        ("https://[/", False),
        ("https://i.4cdn.org /g/1.jpg", False),
        ("https://i.4cdn.org?a=/b", True),
        ("https://other.example#/i.4cdn.org/", False),
    ],
)
def test_owns(url, owned):
    assert BUILTIN["4chan"].owns(url) is owned


def test_defaults():
    assert LAIN.url == LAIN.api_url == LAIN.media_url == "http://127.0.0.1:8001"
    assert (LAIN.volatile_ids, BUILTIN["4chan"].volatile_ids) == (True, False)
    assert DESU.file_boards == DESU.archives
    assert (DESU.origin_of("g"), DESU.origin_of("z")) == ("4chan", None)


@pytest.mark.parametrize(
    "change",
    [
        {"id": "a-b"},
        {"engine": "futaba"},
        {"url": None},
        {"url": "javascript:alert(1)"},
        {"media_url": "file:///tmp"},
        {"api_url": "https://a.example/?x"},
        {"online": "no"},
        {"requests_per_second": 0},
        {"min_thread_interval": float("nan")},
        {"boards": [".."]},
        {"old_domains": [1]},
        {"thumb_ext": "../x"},
        {"archives": ["a"]},
        {"thread_dir": "../x"},
        {"file_dir": "a?b"},
        {"thumb_dir": ""},
    ],
)
def test_a_bad_entry_is_refused_by_its_key(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        Supplier.from_dict(LAIN.to_dict() | change)


def test_an_entry_from_a_later_version_is_read():
    assert Supplier.from_dict(LAIN.to_dict() | {"colour": "blue"}) == LAIN


@pytest.mark.parametrize(
    ("site", "expected"),
    [("https://WWW.My-Chan.example:8080/a/", "my..chan.example"), ("bücher.example.", "xn....bcher..kva.example")],
)
def test_default_ids(site, expected):
    assert supplier_id_for(site) == expected


def test_the_import_is_light():
    code = "import sys, chancore; print({'nh3', 'pydantic', 'scrapy', 'sqlite3'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_vichan_sites_own_folder_of_threads():
    site = replace(LAIN, thread_dir="topic")
    assert site.thread_url("a", 3, 4) == f"{LAIN.url}/a/topic/3.html#4"
    assert str(BUILTIN.with_suppliers([site]).uri_for(site.thread_url("a", 3, 4))) == "chan:lain/a/3#4"


def test_an_archives_own_board_is_not_the_origins():
    attic = Supplier("attic", "", "foolfuuka", "https://attic.example", archives={"4chan": ["g"]}, own_boards=["meta"])
    registry = BUILTIN.with_suppliers([attic])
    assert str(registry.uri_for("https://attic.example/meta/thread/1/")) == "chan:attic/meta/1"
    for board in ("g", "meta", "po"):  # other archives know that /po/ is 4chan's
        registry.check_owner(attic, board)
    with pytest.raises(ValueError, match=r"whose board /talk/ is on attic .* `own_boards`"):
        registry.check_owner(attic, "talk")
