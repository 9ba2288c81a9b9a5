"""A board's months, its numbered pages, and what moves and mirrors leave in its lists."""

import zipfile
from urllib.parse import quote

import pytest
from parsel import Selector
from starlette.testclient import TestClient

from chancore.names import BoardTarget
from publish.exports.html import export_site
from publish.pages import paths, site
from publish.server.app import create_app
from storage.read import Selection
from tests.publish import exhibit
from tests.publish.exhibit import ISSUER, message_id, page, wrote
from tests.storage.building import DAY, add_thread

DECEMBER = 1_701_388_800


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with exhibit.build(tmp_path_factory.mktemp("archive")) as archive:
        for number in range(100, 130):
            add_thread(archive, "lain/p", wrote(number, time=DECEMBER - 110 + number))
        add_thread(archive, "lain/p", wrote(200, "&gt;&gt;100 &gt;&gt;3", time=DECEMBER + 70 * DAY))
        mirrored = archive.value("SELECT thread_id FROM posts WHERE number = 55")
        archive.insert("mirrored_labels", label="theirs", thread_id=mirrored)
        yield archive


@pytest.fixture(scope="module")
def exported(archive, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "THREADS_PER_PAGE", 3)
        export_site(archive, Selection(), folder := tmp_path_factory.mktemp("site"), lambda done: None)
        yield folder


@pytest.fixture(params=["served", "exported"])
def read(request, archive, exported):
    client = TestClient(create_app(archive.config))
    if request.param == "served":
        return lambda path: Selector(client.get(quote(f"/{path}")).raise_for_status().text)
    return lambda path: Selector((exported / path).read_text(encoding="utf-8"))


def text(selection):
    return " ".join(selection.xpath("string()").get().split())


def test_the_calendar_leads_to_each_months_threads(read):
    months = read("boards/lain/p/index.html").css(".calendar a")
    assert list(map(text, months)) == ["Feb 1", "Nov 10", "Dec 20"]
    assert months[1].attrib["href"].endswith("/boards/lain/p/2023-11/index.html")
    assert read("boards/lain/p/2023-11/index-4.html").css(".tile h2 bdi::text").getall() == ["No. 109"]
    december = read("boards/lain/p/2023-12/index.html")
    assert december.css(".tile h2 bdi::text").getall() == ["No. 110", "No. 111", "No. 112"]
    assert december.css(".tabs a::text").getall() == ["← November 2023", "All months", "February 2024 →"]


def test_a_long_list_has_a_total_numbers_and_a_last_page(read):
    html = read("boards/lain/p/index-5.html")
    assert text(html.css(".facts")).startswith("31 threads, latest reply first Page 5 of 11")
    assert text(html.css(".pager ol")) == "1 … 3 4 5 6 7 … 11"
    assert not read("boards/lain/p/index-11.html").css("[rel=next]")
    pages = (read(paths.paged("boards/lain/p/index.html", number)) for number in range(1, 12))
    titles = [title for html in pages for title in html.css(".tile h2 bdi::text").getall()]
    assert titles == [f"No. {number}" for number in (200, *range(129, 99, -1))]


@pytest.mark.parametrize("path", ["p/2024-01/", "p/2023-13/", "p/2023-11/index-99.html", "none/2023-11/"])
def test_a_month_without_threads_is_not_found(archive, path):
    assert TestClient(create_app(archive.config)).get(f"/boards/lain/{path}").status_code == 404


def test_a_moved_thread_leaves_a_trace_on_its_old_board(read):
    for path in ("boards/lain/a/index.html", "boards/lain/a/2023-11/index.html"):
        (trace,) = read(path).css(".tile.moved")
        assert "moved to /b/" in text(trace) and trace.css("h2 a").attrib["href"].endswith(quote(page("thread", 40)))
    assert not read("boards/lain/b/index.html").css(".tile.moved")


def test_a_moved_posts_quote_shows_the_number_on_the_page(read):
    for kind, number in (("thread", 40), ("msg", 41)):
        (link,) = read(page(kind, number)).css(".comment a")
        assert (text(link), link.attrib["title"]) == (">>7", "Written as >>40")


def test_a_tile_strikes_out_only_what_is_not_held(read):
    tile = read("boards/lain/p/index.html").css(".tile")[0]
    assert (tile.css("a.quote::text").getall(), tile.css(".dead::text").getall()) == ([">>100"], [">>3"])


def test_a_mirror_lists_the_labels_that_it_received(read):
    path = paths.label("theirs", ISSUER)
    assert "theirs1 thread, from other.example" in text(read(paths.LABELS))
    assert read(page("thread", 55, "m")).css("a.label").attrib["href"].endswith(quote(path))
    assert read(path).css("::attr(data-message-id)").getall() == [message_id(55, "m")]


def test_a_zip_of_one_board_has_one_folder_real_dates_and_the_right_counts(archive, tmp_path):
    export_site(archive, Selection((BoardTarget("lain", "b"),)), tmp_path / "Tea.zip", lambda done: None)
    with zipfile.ZipFile(tmp_path / "Tea.zip") as zipped:
        assert {name.partition("/")[0] for name in zipped.namelist()} == {"Tea"}
        assert min(entry.date_time[0] for entry in zipped.infolist()) >= 2023
        home = Selector(zipped.read("Tea/index.html").decode())
    assert text(home.css(".facts")) == "3 posts from 1 board"
    assert home.css(".board .facts span::text").getall() == ["2 threads", "3 posts"]


def test_the_home_page_counts_a_moved_post_on_its_present_board(read):
    cards = {text(card.css("h2 bdi")[0]): card for card in read("index.html").css(".board")}
    assert cards["/b/"].css(".facts span::text").getall() == ["2 threads", "3 posts"]
    assert sum(int(bar.split(": ")[1].split()[0]) for bar in cards["/b/"].css(".chart title::text").getall()) == 3
