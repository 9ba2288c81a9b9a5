"""What an operator sets in [serve], and what proxies, caches and search engines see."""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import quote
from xml.etree import ElementTree

import httpx
import pytest
from parsel import Selector
from protego import Protego
from starlette.requests import Request
from starlette.testclient import TestClient

from config import ServeSettings
from publish.pages import render
from publish.server import indexing
from publish.server.app import MAX_RENDERINGS, create_app
from publish.server.responses import search_slot
from storage.media import measure
from storage.takedowns import erase_post
from storage.write import describe_board
from tests.publish import exhibit
from tests.publish.exhibit import START, message_id, page, wrote
from tests.storage.building import add_posts, add_thread, post_id

THREAD = quote("/" + page("thread", 1))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    with exhibit.build(tmp_path_factory.mktemp("archive")) as archive:
        return archive.config


def serving(config, **settings):
    return TestClient(create_app(replace(config, serve=ServeSettings(**settings))))


def locations(response):
    return [element.text for element in ElementTree.fromstring(response.content).iterfind(".//{*}loc")]


def test_the_sitemap_lists_our_own_threads_once_in_parts(config, monkeypatch):
    monkeypatch.setattr(indexing, "THREADS_PER_PART", 3)
    client = serving(config, public_url="https://tea.example/a")
    rules = Protego.parse(client.get("/robots.txt").text)
    assert rules.can_fetch(f"https://tea.example/a{THREAD}", "any")
    assert not rules.can_fetch("https://tea.example/a/search?q=tea", "any")
    (sitemap,) = rules.sitemaps
    parts = [locations(client.get(part)) for part in locations(client.get(sitemap))]
    threads = [url.removeprefix("https://tea.example/a/") for part in parts[1:] for url in part]
    assert parts[0][0] == "https://tea.example/a/" and max(map(len, parts[1:])) == 3
    assert len(threads) == len(set(threads)) == 8
    assert quote(page("thread", 40)) in threads
    for left_out in (page("thread", 58, "r"), page("thread", 55, "m"), page("thread", 45, "b")):
        assert quote(left_out) not in threads


@pytest.mark.parametrize(("robots", "may_fetch"), [("noindex", True), ("disallow", False)])
def test_an_archive_can_stay_out_of_search_engines(config, robots, may_fetch):
    client = serving(config, robots=robots)
    rules, response = Protego.parse(client.get("/robots.txt").text), client.get(THREAD)
    assert (rules.can_fetch(THREAD, "any"), list(rules.sitemaps)) == (may_fetch, [])
    assert response.headers["x-robots-tag"] == Selector(response.text).css("[name=robots]::attr(content)").get()
    assert client.get("/sitemap.xml").status_code == 404
    assert "noindex" not in serving(config).get(THREAD).text


def test_metrics_can_be_switched_off(config):
    assert serving(config, metrics=False).get("/metrics").status_code == 404


def test_the_access_log_has_a_line_for_each_request_and_follows_rotation(config, tmp_path):
    client = serving(config, access_log=(log := tmp_path / "access.log"))
    size = client.get("/?a=%0a", headers={"User-Agent": b'a "b" \xff'}).headers["content-length"]
    line = rf'testclient - - \[\d\d/\w+/\d+:[\d:]+ \+0000\] "GET /\?a=%0a HTTP/1.1" 200 {size} "-" "a \\x22b\\x22 \\x'
    assert re.match(line, log.read_text())
    log.unlink()
    client.get("/nothing")
    assert [line.split()[8] for line in log.read_text().splitlines()] == ["404"]
    with pytest.raises(OSError, match="cannot write the access log"):
        serving(config, access_log=tmp_path / "none" / "access.log")


def test_text_is_compressed_only_for_those_who_accept_it(config):
    client = serving(config)
    for path in (THREAD, "/assets/site.css", THREAD.replace(".html", ".json")):
        packed, plain = (client.get(path, headers={"Accept-Encoding": accept}) for accept in ("gzip", "gzip;q=0"))
        assert packed.content == plain.content and "content-encoding" not in plain.headers
        assert int(packed.headers["content-length"]) < len(plain.content) / 2
        assert "Accept-Encoding" in plain.headers["vary"]


def test_assets_are_kept_for_a_year_under_an_address_that_changes_with_them(config):
    client = serving(config)
    address = Selector(client.get("/").text).css("script").attrib["src"]
    assert client.get(address).headers["cache-control"] == "max-age=31536000, immutable"
    assert client.get("/assets/site.js?v=old").headers["cache-control"] == "max-age=300"


def test_a_cached_page_is_not_rendered_again(config, monkeypatch):
    client = serving(config)
    urls = ["/", THREAD, "/boards/lain/a/", "/2023-11/", f"/r/tag:{config.authority}:thread/{message_id(1)}"]
    urls.append(f"/media/{measure(exhibit.WEBM).path}")
    etags = {url: client.get(url).headers["etag"] for url in urls}
    assert serving(config, name="Other").get(THREAD).headers["etag"] != etags[THREAD]
    monkeypatch.setattr(render, "_environment", None)
    for url, etag in etags.items():
        response = client.get(url, headers={"If-None-Match": f'"other", {etag}'})
        assert (response.status_code, response.content, response.headers["etag"]) == (304, b"", etag), url


def test_an_etag_changes_with_its_page_and_a_threads_only_with_that_thread(tmp_path):
    with exhibit.new_archive(tmp_path) as archive, serving(archive.config) as client:
        thread = add_thread(archive, "lain/a", wrote(1), wrote(5, "&gt;&gt;3"))
        urls, seen = {"thread": THREAD, "board": "/boards/lain/a/"}, {}

        def changed():
            before = dict(seen)
            seen.update({name: client.get(url).headers["etag"] for name, url in urls.items()})
            return {name for name in seen if seen[name] != before.get(name)}

        assert (changed(), changed()) == ({"thread", "board"}, set())
        other = add_thread(archive, "lain/a", wrote(2))
        assert changed() == {"board"}
        describe_board(archive, thread.here.board_id, "Anime", None)
        assert changed() == {"board"}
        add_posts(archive, other, wrote(3))  # the quote is no longer dead
        assert changed() == {"thread", "board"}
        add_posts(archive, thread, wrote(6))
        assert changed() == {"thread", "board"}
        erase_post(archive, post_id(archive, 6), START)
        assert changed() == {"thread", "board"}


def test_a_removed_file_is_gone(config, tmp_path):
    shutil.copytree(config.path, tmp_path / "archive")
    config, url = replace(config, path=tmp_path / "archive"), f"/media/{measure(exhibit.WEBM).path}"
    with serving(config) as client, exhibit.Archive.write(config) as archive:
        etag = client.get(url).headers["etag"]
        erase_post(archive, post_id(archive, 6), START)
        assert client.get(url, headers={"If-None-Match": etag}).status_code == 410


def test_an_archive_that_is_restored_while_it_is_served_is_read_afresh(config, tmp_path):
    exhibit.new_archive(tmp_path / "archive").close()
    with serving(replace(config, path=tmp_path / "archive")) as client:
        assert client.get(THREAD).status_code == 404
        shutil.rmtree(tmp_path / "archive")
        assert client.get(THREAD).status_code == 503
        shutil.copytree(config.path, tmp_path / "archive")
        assert client.get(THREAD).status_code == 200


def test_several_workers_share_the_port_and_stop_together(config):
    command = [sys.executable, "-m", "chanvault", "--archive", config.path, "serve", "--port", "0", "--workers", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert "Landscapes" in httpx.get(url + THREAD[1:], timeout=120).text
        finally:
            server.terminate()
        assert (server.stdout.read(), server.wait()) == ("", 0)  # the pipe closes only when every worker has ended


def test_past_the_cap_a_search_is_refused_and_pages_are_not(config):
    client = serving(config, max_searches=1)
    searches = ["/search?q=lake", "/search.json?q=lake", "/search.atom?q=lake"]
    with search_slot(Request({"type": "http", "app": client.app})):
        assert [(each := client.get(url)).status_code for url in searches] == [429] * 3 and each.headers["retry-after"]
        assert client.get(THREAD).status_code == 200
    assert [client.get(url).status_code for url in searches] == [200] * 3


def test_while_other_threads_are_rendered_a_thread_page_waits_and_nothing_else_does(config):
    client = serving(config)
    unchanged, slots = {"If-None-Match": client.get(THREAD).headers["etag"]}, client.app.state.rendering_slots
    with ThreadPoolExecutor() as pool:
        assert all(slots.acquire(blocking=False) for _ in range(MAX_RENDERINGS))
        try:
            waiting = pool.submit(client.get, THREAD)
            others = [pool.submit(client.get, url, headers=unchanged) for url in (THREAD, "/", "/search?q=lake")]
            assert [each.result(timeout=60).status_code for each in others] == [304, 200, 200]
            assert not waiting.done()
        finally:
            slots.release(MAX_RENDERINGS)
        assert waiting.result().status_code == 200
