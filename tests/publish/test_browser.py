"""A reader's clicks, in Chromium, on the served site and on an export opened from disk."""

import os
import shutil
import subprocess
import sys
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from publish.exports.html import export_site
from publish.pages import paths
from storage.read.selection import Selection
from tests.publish import exhibit
from tests.publish.exhibit import ATTACK, message_id, page

expect.set_options(timeout=30_000)  # a busy machine is no failure


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with exhibit.build(tmp_path_factory.mktemp("archive")) as archive:
        yield archive


@pytest.fixture(scope="module")
def served(archive):
    command = [sys.executable, "-m", "chanvault", "--archive", archive.folder, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def exported(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    export_site(archive, Selection(), folder, lambda done: None)
    return folder.as_uri() + "/"


@pytest.fixture(params=["served", "exported"])
def root(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def open_tab(browser):
    """Opens tabs, none of which may meet an error or ask for anything outside the site."""
    tabs, faults = [], []

    def open_tab(root, path, **options):
        tabs.append(tab := browser.new_page(**options))
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("request", lambda request: request.url.startswith((root, "data:")) or faults.append(request.url))
        tab.goto(root + quote(path))
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert faults == []


def post(tab, number, board="a"):
    return tab.locator(f'[data-message-id="{message_id(number, board)}"]')


def test_a_reader_without_javascript_gets_everywhere(open_tab, root):
    tab = open_tab(root, "index.html", java_script_enabled=False)
    tab.get_by_role("link", name="/a/", exact=True).click()
    tab.get_by_role("link", name="Landscapes").click()
    post(tab, 4).get_by_role("link", name=">>2").click()
    expect(tab.locator(":target")).to_contain_text("walk for hours")
    post(tab, 2).get_by_text("URI", exact=True).click()
    expect(tab.get_by_text("chan:lain/a/1#2")).to_be_visible()
    tab.get_by_role("link", name="By replies").click()
    assert post(tab, 4).bounding_box()["x"] > post(tab, 2).bounding_box()["x"]
    tab.get_by_role("link", name=">>>/λ/20").click()
    expect(tab.locator(".post")).to_contain_text("日本の山")
    tab.get_by_role("link", name="chanvault").click()
    tab.get_by_role("link", name="November 2023").click()
    tab.get_by_role("link", name="8", exact=True).click()
    expect(post(tab, 41)).to_contain_text("was /a/41")


def test_previews_spoilers_pictures_and_keys(open_tab, root):
    tab = open_tab(root, page("thread", 1))
    post(tab, 4).get_by_role("link", name=">>2").hover()
    expect(tab.locator(".preview")).to_contain_text("walk for hours")
    expect(post(tab, 2)).to_have_count(1)
    tab.keyboard.press("Escape")
    expect(tab.locator(".preview")).to_have_count(0)

    spoiler, hidden = tab.locator(".comment .spoiler"), "rgba(0, 0, 0, 0)"
    expect(spoiler).to_have_css("color", hidden)
    spoiler.focus()
    expect(spoiler).not_to_have_css("color", hidden)

    picture = post(tab, 3).locator("img")
    expect(picture).not_to_have_css("filter", "none")
    post(tab, 3).locator(".thumb").click()
    expect(picture).to_have_js_property("naturalWidth", 480)
    expect(picture).to_have_css("filter", "none")

    tab.keyboard.press("j")
    expect(post(tab, 4)).to_be_focused()
    post(tab, 6).locator(".player summary").click()
    expect(tab.locator("video")).to_be_visible()


def test_a_board_with_punctuation_in_its_name_is_reached(open_tab, root):
    tab = open_tab(root, "index.html")
    tab.get_by_role("link", name="%41").click()
    tab.get_by_role("link", name="No. 35").click()
    expect(tab.locator(".post")).to_contain_text("An odd board")


def test_an_old_name_leads_on(open_tab, root):
    tab = open_tab(root, page("thread", 45, "b"))
    expect(tab.locator(":target")).to_contain_text("The same again")


def test_hostile_posts_are_inert_even_without_the_policy(open_tab, root):
    tab = open_tab(root, "index.html", bypass_csp=True, viewport={"width": 360, "height": 700})
    lists = ["index.html", "2023-11/index.html", "boards/lain/x/index.html", paths.LABELS, paths.label(ATTACK)]
    urls = [quote(path) for path in [*lists, *(page(kind, 30, "x") for kind in ("thread", "tree", "msg"))]]
    if root.startswith("http"):
        urls += [quote(page("gallery", 30, "x")), "search?q=inert", "search?q=" + quote(ATTACK)]
    for url in urls:
        tab.goto(root + url)
        assert ATTACK in tab.locator("body").inner_text(), url
        assert tab.evaluate("window.hit") is None, url
        assert tab.locator("main :is(script, style, meta, form, [onerror], [href^=javascript])").count() == 0, url
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, url


def test_the_policy_stops_a_script_that_got_in(browser, root):
    with browser.new_page() as tab:
        tab.goto(root + "index.html")
        tab.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.hit = 1'}))")
        assert tab.evaluate("window.hit") is None


def test_the_box_and_the_clipboard(open_tab, served):
    tab = open_tab(served, "", permissions=["clipboard-read", "clipboard-write"])
    tab.keyboard.press("/")
    tab.keyboard.type("mountain\n")
    expect(tab.locator("mark")).to_have_text("mountain")
    post(tab, 6).get_by_role("link", name=">>4").hover()
    expect(tab.locator(".preview")).to_contain_text("climb()")
    tab.get_by_role("searchbox").fill("chan:lain/a/40#41")
    tab.keyboard.press("Enter")
    tab.locator(":target summary").click()
    tab.locator(":target .copy").click()
    expect(tab.locator(":target .copy")).to_have_text("Copied")
    assert tab.evaluate("navigator.clipboard.readText()") == "chan:lain/a-b/40-7#8"
