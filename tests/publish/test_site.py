import os
import zipfile
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

import pytest
from parsel import Selector
from starlette.testclient import TestClient

from chancore import ChanURI, Post, Quote
from chanvault.demo.pictures import picture
from publish.exports.html import MANIFEST, export_site
from publish.exports.output import ExportError
from publish.pages import Links, Pages, site
from publish.server.app import create_app
from storage.exports import Manifest
from storage.media import measure
from storage.read.lists import ThreadLists
from storage.read.selection import Selection
from storage.rows import hops_at, load_thread
from storage.takedowns import erase_post, erase_thread
from tests.publish import exhibit
from tests.publish.exhibit import START, page, wrote
from tests.storage.building import add_posts, add_thread, post_id


@pytest.fixture
def archive(tmp_path):
    with exhibit.build(tmp_path / "archive") as archive:
        yield archive


@pytest.fixture
def export(archive, tmp_path):
    def export(*targets, output="site", progress=lambda done: None):
        with type(archive).read(archive.config) as reading:
            export_site(reading, Selection(targets), tmp_path / output, progress)
        return tmp_path / output

    return export


def files(folder):
    return {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}


def contents(folder):
    return {path: file.read_bytes() for path, file in files(folder).items() if path != MANIFEST}


def crawl(folder):
    """Follow every link of every page, check that it leads somewhere, and return the paths that are linked to."""
    present = files(folder)
    pages = {path: Selector(file.read_text("utf-8")) for path, file in present.items() if path.endswith(".html")}
    linked = set()
    for path, html in pages.items():
        ids = html.css("::attr(id)").getall()
        assert len(ids) == len(set(ids)), path
        for link in html.xpath("//@href | //@src").getall():
            if urlsplit(link).scheme == "https":
                continue
            url = urlsplit(urljoin("http://host/site/" + quote(path), link))
            target = unquote(url.path).removeprefix("/site/")
            assert target in present, (path, link)
            assert not url.fragment or pages[target].xpath("//*[@id=$id]", id=url.fragment), (path, link)
            linked.add(target)
    return linked


def redirect_of(folder, path):
    refresh = Selector((folder / path).read_text("utf-8")).css("[http-equiv=refresh]").attrib["content"]
    return unquote(urlsplit(urljoin("/" + quote(path), refresh.removeprefix("0; url="))).path)[1:]


def rewritten(export):
    """Backdate every file, export again, and name those that were written."""
    for file in files(export()).values():
        os.utime(file, (0, 0))
    return lambda: {path for path, file in files(export()).items() if file.stat().st_mtime}


def test_every_post_has_a_page_and_no_link_is_broken(export):
    linked = crawl(export())
    assert {page("msg", number) for number in range(1, 8)} | {page("thread", 1), page("tree", 1)} <= linked
    assert f"2023-11/msg/lain{{2f}}{{ce}}{{bb}}{{2f}}20.{START + 400}.html" in linked
    assert f"mirrored/{exhibit.ISSUER}/{page('msg', 51, 'm')}" in linked
    assert any(path.startswith("2023-11/msg/~") for path in linked)


def test_the_server_answers_every_path_of_the_site(archive, export):
    # The test client decodes a path twice, so the browser's tests see to names with a percent sign.
    paths = [path for path in files(export()) if path != MANIFEST and "%" not in path]
    with TestClient(create_app(archive.config)) as client:
        statuses = {path: client.get(quote("/" + path)).status_code for path in paths}
    tombstones = {
        *(page("msg", number, "r") for number in (58, 59, 61)),
        page("thread", 58, "r"),
        page("tree", 58, "r"),
    }
    assert {path: status for path, status in statuses.items() if status != 200} == dict.fromkeys(tombstones, 410)


def test_a_selection_neither_holds_nor_links_to_the_rest(export):
    folder = export(ChanURI.parse("chan:lain/a/1"))
    assert {path for path in crawl(folder) if "/thread/" in path} == {page("thread", 1)}
    assert not any("日本の山" in file.read_text("utf-8") for file in folder.rglob("*.html"))


def test_long_lists_are_paged(export, monkeypatch):
    for size in (
        "BOARDS_PER_PAGE",
        "THREADS_PER_PAGE",
        "LABELS_PER_PAGE",
        "POSTS_PER_MONTH_PAGE",
        "POSTS_PER_DAY_PAGE",
    ):
        monkeypatch.setattr(site, size, 1)
    later_pages = {"index-2.html", "boards/lain/b/index-2.html", "labels/index-3.html", "2023-11/14/index-9.html"}
    assert later_pages <= crawl(export())


def test_what_arrives_during_an_export_breaks_no_link(archive, export):
    numbers = iter(range(100, 200))

    def crawl_on(done):
        add_thread(archive, "lain/new", wrote(next(numbers), "New"))
        add_posts(archive, load_thread(archive, 1), wrote(next(numbers), "More"))

    assert page("msg", 101) not in crawl(export(progress=crawl_on))


def test_a_second_export_rewrites_only_what_changed(archive, export):
    export_again = rewritten(export)
    assert export_again() == set()
    add_posts(archive, load_thread(archive, 1), wrote(900, "&gt;&gt;2", START + 430))
    assert {path for path in export_again() if "{2f}" in path} == {
        f"2023-11/msg/lain{{2f}}a{{2f}}900.{START + 430}.html",
        *(page(kind, 1) for kind in ("thread", "tree")),
        page("msg", 2),  # which it quotes, and then its neighbours
        page("msg", 7),
        f"2023-11/msg/desu{{2f}}a{{2f}}7_1.{START + 9000}.html",
    }


def test_a_lost_or_damaged_page_is_written_again(export):
    folder = export()
    before = contents(folder)
    (folder / page("msg", 1)).unlink()
    (folder / page("msg", 2)).write_text("damaged")
    assert contents(export()) == before


def test_it_removes_only_what_it_wrote(export):
    folder = export()
    theirs = [folder / "notes.txt", folder / "2023-11/msg/mine.html", folder / page("msg", 30, "x")]
    for file in theirs:
        file.write_text("mine")
    export(ChanURI.parse("chan:lain/a/1"))
    assert all(file.read_text() == "mine" for file in theirs)
    assert not (folder / page("msg", 31, "x")).exists() and not (folder / "mirrored").exists()


def test_a_manifest_cannot_send_it_outside_the_folder(export, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("mine")
    manifest = Manifest(export() / MANIFEST)
    for path in ("../outside.txt", str(outside)):
        manifest.record(path, b"")
    manifest.close()
    export()
    assert outside.exists()


def test_someone_elses_index_is_never_replaced(export, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("mine")
    with pytest.raises(ExportError, match="not written by chanvault"):
        export()
    assert list(files(tmp_path / "site")) == ["index.html"]


def test_the_next_export_drops_what_was_removed(archive, export):
    export()
    erase_post(archive, post_id(archive, 1), START)
    erase_thread(archive, hops_at(archive, 2, 20)[0].thread_id, START)
    folder = export()
    everything = b"".join(file.read_bytes() for file in files(folder).values())
    for content in (b"Landscapes", b"your valleys", b"dawn.png", picture(1), "日本の山".encode(), b"secret"):
        assert content not in everything
    assert page("thread", 1) in crawl(folder)


def test_a_removed_thread_goes_from_a_folder_that_lost_its_manifest(archive, export):
    def held(folder):
        everything = b"".join(file.read_bytes() for file in files(folder).values())
        return [content in everything for content in (b"walk for hours", picture(1), b"On the move", exhibit.SVG)]

    folder = export()
    assert held(folder) == [True, True, True, True]
    (folder / MANIFEST).unlink()
    erase_thread(archive, 1, START)
    assert held(export()) == [False, False, True, True]
    assert "This post was removed" in (folder / page("msg", 2)).read_text("utf-8")


def test_old_names_redirect(archive, export):
    thread = add_thread(archive, "lain/o", wrote(71, "The earliest that we held"))
    archive.update("hops", thread.here.id, number=70)
    folder = export()
    assert redirect_of(folder, f"2023-11/msg/lain{{2f}}b{{2f}}8.{START + 60 * 41}.html") == page("msg", 41)
    assert redirect_of(folder, page("tree", 45, "b")) == page("tree", 40)
    add_posts(archive, thread, wrote(70, "The opening post, found later"))
    for _ in range(2):
        assert redirect_of(export(), page("thread", 71, "o")) == page("thread", 70, "o")


def test_media_is_hard_linked_or_else_copied(archive, export, monkeypatch):
    def refuse(self, target):
        raise OSError("Invalid cross-device link")

    path = f"media/{measure(exhibit.WEBM).path}"
    assert (export() / path).samefile(archive.folder / path)
    monkeypatch.setattr(Path, "hardlink_to", refuse)
    copy = export(output="copied") / path
    assert copy.read_bytes() == exhibit.WEBM and not copy.samefile(archive.folder / path)


def test_a_file_that_the_store_has_lost_is_reported_and_not_linked(archive, export, caplog):
    (archive.folder / "media" / measure(exhibit.WEBM).path).unlink()
    assert not any(path.endswith(".webm") for path in crawl(export()))
    assert "chanvault verify" in caplog.text


def test_a_zip_file_holds_the_same_site(export):
    with zipfile.ZipFile(export(output="site.zip")) as zipped:
        assert {name.removeprefix("site/"): zipped.read(name) for name in zipped.namelist()} == contents(export())


def test_a_chain_5000_deep_stays_flat(archive):
    chain = [Post(number, START + number, quotes=(Quote(None, number - 1),)) for number in range(1, 5002)]
    thread = add_thread(archive, "lain/deep", *chain)
    html = Selector(Pages(Links(ThreadLists(archive))).of_thread(thread.id).in_depth_order().content.decode())
    branches = html.css(".posts > .branch")
    assert branches.css("::attr(data-depth)").getall() == [str(depth) for depth in range(5001)]
    assert branches[-1].attrib["class"] == branches[8].attrib["class"]


def test_a_month_links_to_its_own_posts(archive, export):
    add_posts(archive, load_thread(archive, 1), wrote(8, "In December", 1_701_388_800))
    html = Selector((export() / "2023-12/index.html").read_text("utf-8"))
    links = [unquote(link) for link in html.css(".register a::attr(href)").getall()]
    december = "2023-12/msg/lain{2f}a{2f}8.1701388800.html"
    assert links == [f"../{path}" for path in (page("thread", 1), page("tree", 1), december)]


def test_a_file_that_a_killed_export_left_off_the_manifest_still_goes_with_its_post(archive, export):
    (export() / MANIFEST).unlink()
    file = export() / "media" / measure(exhibit.WEBM).path
    assert file.exists()
    erase_post(archive, post_id(archive, 6), START)
    export()
    assert not file.exists()


def test_an_archives_folder_is_no_place_for_a_site(export):
    with pytest.raises(ExportError, match="holds an archive"):
        export(output="archive")
