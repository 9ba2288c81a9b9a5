import socket
from urllib.parse import quote

import pytest
from click.testing import CliRunner
from parsel import Selector
from starlette.testclient import TestClient

from chanvault.cli import main
from publish.pages import paths, site
from publish.server.app import create_app
from storage.media import Folder, measure
from tests.publish import exhibit
from tests.publish.exhibit import ATTACK, START, message_id, page, wrote
from tests.storage.building import add_thread


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with exhibit.build(tmp_path_factory.mktemp("archive")) as archive, TestClient(create_app(archive.config)) as client:
        yield client


def read(client, path, status=200, **params):
    response = client.get(quote("/" + path), params=params)
    assert response.status_code == status
    return Selector(response.text)


def shown(html):
    return html.css("::attr(data-message-id)").getall()


def post(html, number, board="a"):
    return html.css(f'[data-message-id="{message_id(number, board)}"]')


def text(selection):
    return " ".join(selection.xpath("string()").get().split())


def blob(data):
    return f"/media/{measure(data).path}"


def test_a_thread_in_both_orders(client):
    ghost = f"desu/a/7_1.{START + 9000}"
    assert shown(read(client, page("thread", 1))) == [*map(message_id, (1, 2, 3, 4, 5, 6, 7)), ghost]
    assert shown(read(client, page("tree", 1))) == [*map(message_id, (1, 2, 4, 6, 3, 5, 7)), ghost]


def test_quotes_and_backlinks_lead_to_their_posts(client):
    html = read(client, page("thread", 1))
    anchors = {number: "#" + post(html, number).attrib["id"] for number in (2, 3, 4)}
    assert post(html, 4).css(".comment a::attr(href)").getall() == [anchors[2], anchors[3]]
    assert post(html, 4).css(".dead::text").getall() == [">>99"]
    assert post(html, 2).css(".backlinks a::attr(href)").getall() == [anchors[4]]
    elsewhere = client.get(post(html, 7).css(".comment a").attrib["href"])
    assert shown(Selector(elsewhere.text)) == [f"lain/λ/20.{START + 400}"]


def test_what_happened_to_a_post_is_plain_to_see(client):
    html = read(client, page("thread", 1))
    assert "deleted 2023-11-14 22:28:20" in text(post(html, 5))
    assert text(post(html, 6).css(".revision .comment")) == ">>4 A mountian"
    assert "ghost post" in text(html.css(".post.ghost"))
    assert "lost.png" in text(post(html, 6).css(".bare"))
    assert text(html.css(".trail dd")) == "/a/1 on Lain, by way of Desu"


def test_a_moved_thread_shows_its_trail(client):
    html = read(client, page("thread", 40))
    assert text(html.css(".trail dd")) == "/a/40 → /b/7 (evidence: notice) on Lain"
    assert "was /a/41" in text(post(html, 41))
    assert post(html, 41).css(".uri code::text").get() == "chan:lain/a-b/40-7#8"
    assert html.css(".colophon a").attrib["href"] == "https://lain.example/b/res/7.html"


def test_a_post_offers_its_citation(client):
    html = read(client, page("msg", 2))
    canonical = f"https://archive.example/r/tag:archive.example,2023-01-01:post/{message_id(2)}"
    assert shown(html) == [message_id(2)]
    assert html.css("link[rel=canonical]").attrib["href"] == canonical
    assert html.css(".cite code::text").get() == (
        "Ada !x. Post 2 in “Landscapes” on /a/, Lain, 14 November 2023, 22:15 UTC. <chan:lain/a/1#2>. "
        f"Archived at <{canonical}>."
    )


def test_a_post_cites_its_file_whose_page_shows_it_and_names_its_source(client):
    cited = read(client, page("msg", 3)).css(".cite code::text").getall()[-1]
    html = Selector(client.get(cited.removeprefix("https://archive.example")).text)
    assert html.css(".hidden-picture").attrib["href"] == blob(exhibit.picture(2))
    for one in (html, read(client, paths.LABELS)):
        assert one.css(".colophon a").attrib["href"] == exhibit.LAIN.url


def test_our_copy_has_the_plain_name_and_links_to_the_mirrored_one(client):
    ours = read(client, page("thread", 50, "m"))
    assert "As we saw it" in text(ours) and not ours.css(".warning")
    linked = Selector(client.get(ours.css(".trail dd:last-child a").attrib["href"]).text)
    for theirs in (linked, read(client, page("thread", 50, "m"), authority=exhibit.ISSUER)):
        assert "As they saw it" in text(theirs)


@pytest.mark.parametrize("kind", ["thread", "tree", "gallery", "msg"])
def test_a_mirrored_copy_sends_people_to_the_original_first(client, kind):
    html = read(client, page(kind, 55, "m"))
    canonical = html.css("link[rel=canonical]").attrib["href"]
    assert canonical.startswith(f"https://other.example/r/tag:{exhibit.ISSUER}:")
    assert html.css("main a").attrib["href"] == canonical
    assert "not the original" in text(html.css(".warning"))


@pytest.mark.parametrize(("kind", "number"), [("msg", 61), ("msg", 59), ("thread", 58), ("tree", 58), ("gallery", 58)])
def test_a_tombstone_is_gone(client, kind, number):
    assert "secret" not in read(client, page(kind, number, "r"), 410).get()
    assert client.get(quote("/" + page(kind, number, "r")), params={"format": "json"}).status_code == 410


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"2023-11/msg/lain{{2f}}b{{2f}}8.{START + 60 * 41}.html", page("msg", 41)),
        (f"2023-11/tree/lain{{2f}}b{{2f}}7.{START + 60 * 40}.html", page("tree", 40)),
        (page("thread", 2), page("thread", 1)),
        (page("thread", 45, "b"), page("thread", 40)),
    ],
)
def test_an_old_name_redirects(client, old, new):
    response = client.get(quote("/" + old), follow_redirects=False)
    assert (response.status_code, response.headers["location"].partition("#")[0]) == (301, quote("/" + new))


@pytest.mark.parametrize(
    "name",
    ["chan:lain/a/40#41", "chan:lain/b/7#8", " chan:lain/a-b/40-7#8 ", "https://lain.example/b/res/7.html#8"],
)
@pytest.mark.parametrize(("route", "key"), [("/resolve", "uri"), ("/search", "q")])
def test_any_name_snaps_to_the_post(client, route, key, name):
    response = client.get(route, params={key: name})
    target = Selector(response.text).xpath("//*[@id=$id]", id=response.url.fragment)
    assert shown(target) == [message_id(41)]


def test_the_box_takes_a_board_and_searches_for_what_only_looks_like_one(client):
    assert client.get("/search", params={"q": "https://lain.example/λ/"}).url.path.startswith("/boards/lain/")
    for query in ("tcp/ip", "https://third.example/a/"):
        assert client.get("/search", params={"q": query}).url.path == "/search"


@pytest.mark.parametrize(
    ("uri", "status"),
    [
        ("", 400), ("chan:lain", 400), (ATTACK, 400), ("chan:lain/a/" + "9" * 30, 400), ("chan:lain/a/777", 404),
        ("chan:lain/a/1#777", 404), ("chan:nowhere/a/1", 404), ("lain/none", 404), ("chan:lain/r/58", 410),
        ("chan:lain/r/60#61", 410),
    ],
)  # fmt: skip
def test_a_name_that_leads_nowhere(client, uri, status):
    assert not read(client, "resolve", status, uri=uri).css("main script, main img")


def test_search_highlights_and_keeps_spoilers_hidden(client):
    html = read(client, "search", q="lake")
    assert shown(html) == [message_id(3)]
    assert html.css(".spoiler mark::text").getall() == ["lake"]
    assert read(client, "search", q="landscapes").css(".subject mark::text").getall() == ["Landscapes"]


def test_search_gives_a_hint(client):
    assert "holds no board" in text(read(client, "search", q="board:none").css(".notice"))


def test_threads_and_search_answer_as_json(client):
    path = quote("/" + page("thread", 1))
    thread = client.get(path.replace(".html", ".json")).json()
    assert thread["uri"] == "chan:lain/a/1"
    assert client.get(path, headers={"Accept": "application/json"}).json() == thread
    assert client.get("/search.json", params={"q": "lake"}).json()["posts"] == [thread["posts"][2]]
    assert "error" in client.get("/nothing.json").json()


def test_a_catalog_filters_by_state(client):
    assert shown(read(client, "boards/lain/b/")) == [message_id(45, "b"), message_id(40)]
    assert shown(read(client, "boards/lain/b/", state="live")) == [message_id(40)]
    assert shown(read(client, "boards/lain/r/")) == [message_id(60, "r")]
    read(client, "boards/lain/b/", 400, state="asleep")


def test_a_label_lists_its_threads_and_matches(client):
    html = read(client, paths.label("outdoors"))
    assert shown(html) == [message_id(1)]
    assert text(html.css(".trail")) == f"Close match tag:{exhibit.ISSUER}:label/nature"


def test_a_gallery_has_each_stored_file(client):
    assert read(client, page("gallery", 1)).css("figcaption bdi::text").getall() == [
        "dawn.png",
        "lake.png",
        "climb.webm",
    ]


def test_a_name_that_fell_back_to_a_digest_is_served(client):
    name = message_id(25, exhibit.LONG_BOARD)
    assert shown(read(client, paths.message("msg", name))) == [name]


@pytest.mark.parametrize("local", [True, False])
def test_video_is_served_whole_and_in_ranges(client, monkeypatch, local):
    if not local:
        monkeypatch.setattr(Folder, "local_file", lambda self, path: None)
    size = len(exhibit.WEBM)
    for asked, start, stop in (("10-19", 10, 20), ("0-", 0, size), ("-5", size - 5, size), ("9-9999", 9, size)):
        response = client.get(blob(exhibit.WEBM), headers={"Range": f"bytes={asked}"})
        assert (response.status_code, response.content) == (206, exhibit.WEBM[start:stop])
        assert response.headers["content-range"] == f"bytes {start}-{stop - 1}/{size}"
    whole = client.get(blob(exhibit.WEBM))
    assert (whole.content, whole.headers["content-length"]) == (exhibit.WEBM, str(size))
    assert whole.headers["content-type"] == "video/webm"


def test_a_file_that_could_run_is_only_saved(client):
    headers = client.get(blob(exhibit.SVG)).headers
    assert (headers["content-type"], headers["content-disposition"]) == ("application/octet-stream", "attachment")
    assert headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize(
    "path",
    [
        blob(exhibit.SVG)[:-3] + "svg", "/media/..%2Farchive.db", "/media/%00", "/archive.db", "/assets/..%2Fpaths.py",
        "/2023-13/", "/0000-01/", "/2023-11/31/", "/9999-12/31/", "/2023-11/index-2.html", "/index-999999999.html",
        "/2023-11/msg/%7Bff%7D.html", "/2023-11/msg/~x%7B2f%7D1.2.html", "/label/%7Bzz/", "/boards/lain/a/index-2.html",
        "/mirrored/nobody/boards/lain/a/",
    ],
)  # fmt: skip
def test_other_paths_are_not_found_and_as_guarded_as_any(client, path):
    response = client.get(path)
    assert response.status_code == 404
    assert response.headers["content-security-policy"].startswith("default-src 'none'")


def test_metrics(client):
    assert 'chanvault_posts{board="a",mirrored_from="",supplier="lain"} 10.0' in client.get("/metrics").text


def walk(client, url):
    while url:
        html = Selector(client.get(url).text)
        yield html
        url = html.css("a[rel=next]::attr(href)").get()


def test_every_list_is_paged_without_gaps(tmp_path, monkeypatch):
    for size in ("THREADS_PER_PAGE", "POSTS_PER_DAY_PAGE", "POSTS_PER_MONTH_PAGE"):
        monkeypatch.setattr(site, size, 25)
    with exhibit.new_archive(tmp_path) as archive, archive.transaction():
        for number in range(1, 61):
            add_thread(archive, "lain/a", wrote(number, "same words"))
    client, newest_first = TestClient(create_app(archive.config)), [message_id(n) for n in range(60, 0, -1)]
    for url, pages in (("/boards/lain/a/?state=live", 3), ("/search?q=words", 2)):
        lists = [shown(html) for html in walk(client, url)]
        assert (len(lists), [id for ids in lists for id in ids]) == (pages, newest_first)
    day = read(client, "2023-11/").css(".periods a").attrib["href"]
    numbers = [int(number) for html in walk(client, day) for number in html.css(".numbers a::text").getall()]
    assert numbers == list(range(1, 61))


def test_home_draws_activity_and_coverage(tmp_path, monkeypatch):
    with exhibit.new_archive(tmp_path) as archive:
        add_thread(archive, "lain/a", *(wrote(number) for number in (1, 2, 4)), last_seen=START)
        archive.state.watched_boards.set([1])
        archive.insert("file_counts", period=START // 600 - 12, board_id=1, held=0, missing=2)
        archive.insert("file_counts", period=START // 600, board_id=1, held=1, missing=1)
        archive.insert("media_bytes", board_id=1, bytes=2500)
    monkeypatch.setattr("time.time", lambda: START + 600)
    html = read(TestClient(create_app(archive.config)), "")
    assert html.css(".chart title::text").getall() == ["2023-11-14 22:00: 3 posts"]
    assert html.css(".board .meter").attrib["aria-label"] == "Coverage: 75.0%"
    assert html.css(".legend span::text").getall()[-3:] == ["25.0% (50.0% last hour)", "Size of files", "2.5 kB"]


def test_an_archive_that_goes_away_is_explained_without_naming_its_folder(tmp_path):
    exhibit.new_archive(tmp_path).close()
    client = TestClient(create_app(exhibit.Config(tmp_path / "gone", exhibit.Registry())))
    assert str(tmp_path) not in read(client, "", 503).get()


def test_serve_says_why_it_cannot_start(tmp_path):
    def serve(*options):
        return CliRunner().invoke(main, ["--archive", str(tmp_path), "serve", *options])

    assert "there is no archive" in serve().stderr
    exhibit.new_archive(tmp_path).close()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = serve("--port", str(taken.getsockname()[1]))
    assert result.exit_code == 1 and "choose another --host or --port" in result.stderr


def test_a_title_gives_no_spoiler_away(tmp_path):
    with exhibit.new_archive(tmp_path) as archive:
        add_thread(
            archive, "lain/a", wrote(1, '<span class="spoiler">The <b>butler</b></span> did it'), wrote(2, "who")
        )
    client = TestClient(create_app(archive.config))
    assert read(client, page("thread", 1)).css("h1 bdi::text").get() == "[spoiler] did it"
    for html in (read(client, page("msg", 2)), read(client, "2023-11/"), read(client, "search", q="who")):
        assert "[spoiler] did it" in text(html) and "butler" not in html.get()


@pytest.mark.parametrize(
    ("accept", "type"),
    [
        ("text/html;q=0.1, APPLICATION/JSON", "application/json"),
        ("application/json;q=0", "text/html"),
        (",;q=;,application/json", "application/json"),
        ("application/json;q=nan", "text/html"),
        ("application/json; charset=utf-8", "application/json"),
        ("application/json, text/plain, */*", "application/json"),
        ("application/json;q=0.5, text/*", "text/html"),
    ],
)
def test_the_accept_header_is_weighed(client, accept, type):
    assert (
        client.get(quote("/" + page("thread", 1)), headers={"Accept": accept}).headers["content-type"].startswith(type)
    )


@pytest.mark.parametrize(
    "url",
    [
        "/search?q={}", "/search?q=lake&before={}", "/search?q=since:{}", "/search.json?q=hash:{}", "/resolve?uri={}",
        "/resolve?uri=chan:lain/a/1?ts={}", "/resolve?uri=https://{}/a/", "/resolve?uri=lain.example/{}/res/1.html",
        "/r/tag:archive.example,2023-01-01:label/{}", "/r/tag:{}", "/mirror/files/{}", "/label/{}/",
        "/.well-known/webfinger?resource=https://{}/tag:a,2020:x", "/label/outdoors/?authority={}",
        "/2023-11/msg/lain%7B2f%7Da%7B2f%7D{}.1.html",
    ],
)  # fmt: skip
def test_odd_input_is_never_the_servers_fault(client, url):
    for odd in ("%00", "%ff%ed%a0%80", "%0d%0aX:%20y", "%5B", "%C2%B2", "9" * 19, "9" * 5000):
        response = client.get(url.format(odd), follow_redirects=False)
        assert response.status_code < 500 and "x" not in response.headers, odd
