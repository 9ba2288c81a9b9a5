"""Threads saved as web pages from vichan or Tinyboard, and TinyIB's JSON."""

import re

import pytest

from tests.spiders.support import fixture, web_page
from tests.support.dumps import lay
from tests.support.holdings import JPEG, Vault

PAGE, JSON = web_page("thread.html"), web_page("thread.json").encode()
POSTS = 10


def test_a_mirrored_site_gives_its_threads_and_passes_over_its_other_pages(vault, tmp_path):
    pages = {"res/1.html": PAGE, "2.html": web_page("index.html"), "catalog.html": web_page("catalog.html")}
    vault.run("import", lay(tmp_path / "127.0.0.1:9" / "a", {name: text.encode() for name, text in pages.items()}))
    [record] = vault.records()
    assert (record["uri"].partition("?")[0], len(record["posts"])) == ("chan:lain/a/1", POSTS)


def test_a_page_that_a_browser_saved_names_its_site_and_has_its_thumbnails_beside_it(vault, tmp_path):
    saved = PAGE.replace('href="/', 'href="http://127.0.0.1:9/').replace('src="/a/thumb/', 'src="./Tea_files/')
    thumb = re.search(r"Tea_files/[^\"]+", saved)[0]
    vault.run("import", lay(tmp_path / "Downloads", {"Tea.html": saved.encode(), thumb: JPEG}) / "Tea.html")
    file = vault.records()[0]["posts"][0]["files"][0]
    assert file["thumb_sha256"] and file["thumb_url"].startswith("http://127.0.0.1:9/a/thumb/")


@pytest.mark.parametrize("engine", ["vichan", "tinyboard"])
def test_a_page_and_its_json_are_one_thread(tmp_path, engine):
    vault = Vault(tmp_path, f'[suppliers.site]\nengine = "{engine}"\nurl = "http://127.0.0.1:11"')
    root = lay(tmp_path / "saved", {"page.html": PAGE.encode(), "1.json": JSON})
    vault.run("import", root / "page.html", "--supplier", "site")
    assert "added 0 posts" in vault.run("import", root / "1.json", "--supplier", "site", "--board", "a").stderr
    [record] = vault.records()
    assert [bool(file["md5"]) for file in record["posts"][0]["files"]] == [True, True]


@pytest.mark.parametrize(
    ("text", "supplier", "cause"),
    [(PAGE[:5000], "lain", "cut off"), (web_page("index.html"), "lain", "index page"), (PAGE, "4chan", "runs yotsuba")],
    ids=["cut off", "index", "another engine"],
)
def test_a_page_that_cannot_be_read_is_named(vault, tmp_path, text, supplier, cause):
    file = lay(tmp_path, {"1.html": text.encode()}) / "1.html"
    assert cause in vault.run("import", file, "--supplier", supplier, status=1).stderr
    assert vault.records() == []


def test_tinyib_s_json(tmp_path):
    vault = Vault(tmp_path, '[suppliers.site]\nengine = "tinyib"\nurl = "http://127.0.0.1:11"')
    files = {"b/res/1.json": fixture("tinyib", "thread"), "b/catalog.json": fixture("tinyib", "catalog")}
    root = lay(tmp_path / "127.0.0.1:11", files)
    assert "added 4 posts" in vault.run("import", root / "b/res/1.json").stderr
    assert "added 0 posts" in vault.run("import", root).stderr
