"""A reader's clicks, in Chromium, on the served site and on an export opened from disk."""

import os
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from chancore import File
from publish.exports.html import export_site
from publish.pages import paths
from storage.read.selection import Selection
from tests.publish import exhibit
from tests.publish.exhibit import ATTACK, ISSUER, message_id, page, wrote
from tests.storage.building import add_thread

pytestmark = pytest.mark.browser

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
        add_long_threads(archive)
        yield archive


def add_long_threads(archive):
    """On lain/long: a thread of 60 posts, in which 140 quotes 110, 141 quotes the long 120, and 110 has a picture."""
    posts = {number: wrote(number, f"Post {number}<br>of several<br>lines") for number in range(100, 160)}
    for number in (110, 111, 112):
        posts[number] = wrote(
            number, "A picture", files=(File(key=f"k{number}", name=f"{number}.png", width=900, height=5000),)
        )
    posts[120] = wrote(120, "<br>".join(f"Line {line}" for line in range(30)))
    posts[140], posts[141] = wrote(140, "&gt;&gt;110"), wrote(141, "&gt;&gt;120")
    add_thread(archive, "lain/long", *posts.values())
    add_thread(archive, "lain/long", wrote(170, "Continued from &gt;&gt;130"))
    add_thread(archive, "lain/long", *(wrote(number, "A copy") for number in range(200, 240)), authority=ISSUER)
    for number, size in ((110, (900, 5000)), (111, (480, 320)), (112, (480, 321))):
        exhibit.store_file(archive, f"{number}.png", blank_png(*size), blank_png(36, number))


def blank_png(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header, rows = struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0), bytes((1 + (width + 7) // 8) * height)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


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
    expect(tab.locator(":target")).to_contain_text("日本の山")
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
        assert tab.locator("main :is(script, style, meta, form#content, [onerror], [href^=javascript])").count() == 0, (
            url
        )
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


# The reader's place, on a phone and on a desktop. These tests share one tab for each width.


@pytest.fixture(scope="module", params=[(375, 667), (1280, 800)], ids=["phone", "desktop"])
def window(request, browser):
    width, height = request.param
    with browser.new_page(viewport={"width": width, "height": height}, bypass_csp=True) as tab:
        yield tab


@pytest.fixture
def visit(window, served):
    faults = []
    window.on("pageerror", on_fault := lambda error: faults.append(error))

    def visit(path, fragment=""):
        window.goto("about:blank")
        window.goto(served + quote(path) + fragment)
        return window

    yield visit
    window.remove_listener("pageerror", on_fault)
    assert faults == []


LONG = page("thread", 100, "long")


def long_post(tab, number):
    return post(tab, number, "long")


def open_picture(tab, number):
    long_post(tab, number).locator(".thumb").click()
    expect(picture := long_post(tab, number).locator("img")).to_have_js_property("naturalHeight", 5000)
    return picture


def test_back_returns_to_the_post_that_was_left(visit):
    tab = visit(LONG, "#140")
    long_post(tab, 140).get_by_role("link", name=">>110").click()
    open_picture(tab, 110)
    expect(long_post(tab, 140)).not_to_be_in_viewport()
    tab.go_back()
    expect(long_post(tab, 140)).to_be_in_viewport(ratio=0.99)


def test_j_and_k_step_from_where_the_reader_has_scrolled_to(visit):
    tab = visit(LONG, "#102")
    long_post(tab, 130).evaluate("post => scrollBy(0, post.getBoundingClientRect().top + 20)")
    for key, number in (("j", 131), ("j", 132), ("k", 131)):
        tab.keyboard.press(key)
        expect(long_post(tab, number)).to_be_focused()


def test_a_tall_picture_opens_as_wide_as_the_column_allows(visit):
    tab = visit(LONG)
    box, column = open_picture(tab, 110).bounding_box(), long_post(tab, 110).locator(".files").bounding_box()
    assert box["width"] == pytest.approx(min(900, column["width"]), abs=1)
    assert box["height"] / box["width"] == pytest.approx(5000 / 900, rel=0.01)


def test_the_gallery_has_a_viewer(visit):
    tab = visit(page("gallery", 100, "long"))
    tab.locator(".gallery .thumb").nth(1).click()
    expect(picture := tab.locator(".viewer img")).to_have_js_property("naturalHeight", 320)
    expect(picture).to_be_in_viewport(ratio=0.99)
    tab.get_by_role("button", name="Previous").click()
    expect(picture).to_have_attribute("alt", "110.png")
    tab.get_by_role("button", name="Next").click()
    tab.keyboard.press("ArrowRight")
    expect(tab.locator(".viewer nav")).to_contain_text("3 of 3No. 112")
    tab.keyboard.press("Escape")
    expect(tab.locator(".gallery .thumb").last).to_be_focused()


def test_the_preview_of_a_long_post_stays_inside_the_window(visit):
    tab = visit(LONG)
    (link := long_post(tab, 141).get_by_role("link", name=">>120")).evaluate("a => a.scrollIntoView({block: 'center'})")
    link.hover()
    expect(preview := tab.locator(".preview")).to_be_in_viewport(ratio=1)
    expect(preview).to_contain_text("Line 29")
    whole, scrolls = preview.evaluate("p => [p.scrollHeight <= p.clientHeight + 1, p.matches('.scrolls')]")
    assert whole if tab.viewport_size["width"] > 1000 else scrolls


@pytest.mark.parametrize("start", [page("thread", 170, "long"), "boards/lain/long/"], ids=["thread", "tile"])
def test_a_quote_of_another_thread_leads_to_that_thread_at_the_post(visit, start):
    tab = visit(start)
    expect(link := tab.get_by_role("link", name=">>130")).not_to_have_css("text-decoration-line", "line-through")
    link.hover()
    expect(tab.locator(".preview")).to_contain_text("Post 130")
    link.click()
    expect(tab.locator("main .post")).to_have_count(60)
    expect(long_post(tab, 130)).to_be_in_viewport(ratio=0.99)


def test_a_post_in_a_mirrored_thread_is_marked(visit):
    tab = visit(page("thread", 200, "long"), "#p230")
    expect(tab.locator(".warning")).not_to_be_in_viewport()
    expect(long_post(tab, 230).get_by_text("mirrored copy")).to_be_in_viewport()


def test_a_tombstone_and_a_threads_end_lead_onward(visit):
    tab = visit(page("msg", 61, "r"))
    tab.get_by_role("link", name="The rest of its thread").click()
    expect(tab.locator(":target")).to_contain_text("No. 61 was removed")
    tab = visit(LONG, "#159")
    expect(onward := tab.get_by_role("link", name="/long/ in November 2023")).to_be_in_viewport()
    onward.click()
    expect(tab.locator(".tile .started").first).to_be_visible()


def test_the_fragments_of_other_archives_mark_their_posts(visit):
    ghost = f"desu/a/7_1.{exhibit.START + 9000}"
    for thread, fragment, id in ((1, "#7_1", ghost), (1, "#p4", message_id(4)), (40, "#41", message_id(41))):
        marked = visit(page("thread", thread), fragment).locator(f'[data-message-id="{id}"]')
        expect(marked).to_have_css("outline-style", "solid")
        expect(marked).to_be_in_viewport()


def test_backlinks_are_easy_to_tap(visit):
    tab = visit(page("thread", 1))
    assert post(tab, 2).locator(".backlinks a").bounding_box()["height"] >= (
        36 if tab.viewport_size["width"] < 500 else 24
    )


def test_axe_finds_no_fault(visit, window):
    """The phone is tried in the dark theme, and the desktop in the light one."""
    if not (script := os.environ.get("AXE_CORE")):
        pytest.skip("AXE_CORE does not name axe.min.js")
    window.emulate_media(color_scheme="dark" if window.viewport_size["width"] < 500 else "light")
    lists = ["", "2023-11/", "boards/lain/a/", "boards/lain/a/2023-11/", paths.LABELS, paths.label("outdoors")]
    threads = [*(page(kind, 1) for kind in ("thread", "tree", "gallery", "msg")), page("thread", 55, "m")]
    faults = {}
    for path, query in [
        *((path, "") for path in [*lists, *threads, page("msg", 61, "r"), "nothing"]),
        ("search", "?q=lake"),
    ]:
        visit(path, query).add_script_tag(content=Path(script).read_text(encoding="utf-8"))
        for fault in window.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)"):
            faults[path, fault["id"]] = [node["html"][:150] for node in fault["nodes"]]
    assert faults == {}
