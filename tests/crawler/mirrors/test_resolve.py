import httpx
import orjson
import pytest
from click.testing import CliRunner

from chanvault.cli import main
from tests.crawler.mirrors.support import T0, message_id, picture, post, sha256, tag

POST = tag("post", message_id(2))
WARNING = "mirrored copy, not the original"


@pytest.mark.parametrize(
    "name",
    [
        "chan:lain/a/1#2",
        " <CHAN:lain-desu/a/1#2> ",
        "lain.example/a/res/1.html#2",
        message_id(2),
        POST,
        f"https://any.example/sub/{POST}",
    ],
)
def test_every_name_leads_to_the_post(a, name):
    a.see(post(1), post(2))
    result = a.run("resolve", name, "--json")
    record = orjson.loads(result.stdout)
    assert (result.exit_code, result.stderr, record["uri"]) == (0, "", "chan:lain/a/1")
    assert record["post"] == record["posts"][1]


def test_a_moved_thread_is_told_with_its_evidence_and_addresses(a):
    a.join(a.see(post(1, "hello")), a.see(post(7, "hello", time=T0 + 1), board="b"))
    lines = a.run("resolve", "chan:lain/a/1").stdout.splitlines()
    assert lines[0] == f"canonical  https://a.example/r/{tag('thread', message_id(1))}"
    assert {
        "thread     chan:lain/a-b/1-7",
        "           moved to /b/7 (evidence: redirect)",
        "live       https://lain.example/b/res/7.html",
        f"page       2023-11/thread/lain{{2f}}a{{2f}}1.{T0 + 1}.html",
    } <= set(lines)


def test_text_cannot_drive_the_terminal(a):
    a.see(post(1, "one\x1b]0;title\x07\ntwo\x9b2J", subject="\x1b[31mred\nstate forged", name="\u202eback"))
    result = CliRunner().invoke(main, ["--config", str(a.file), "resolve", "chan:lain/a/1#1"], color=True)
    assert result.stdout.replace("\n", "").isprintable()
    assert "\n    two" in result.stdout and "\nstate forged" not in result.stdout


def test_without_an_archive_it_says_where_to_look(tmp_path):
    result = CliRunner().invoke(main, ["--archive", str(tmp_path / "none"), "resolve", "chan:4chan/g/123"])
    assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "https://boards.4chan.org/g/thread/123")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "status"),
    [("chan:lain/a/1#9", 1), ("chan:x/a/1", 1), (POST, 1), ("chan:lain/a", 2), ("tag:x", 2), ("lain/a", 2), ("", 2)],
)
def test_exit_status(a, name, status):
    a.see(post(1))
    assert a.run("resolve", name).exit_code == status


@pytest.mark.parametrize(
    ("name", "line"),
    [
        (tag("board", "lain/a"), "supplier   lain"),
        (tag("file", sha256(picture("cat"))), "type       image/gif"),
        (tag("label", "my%20cats"), f"threads    {tag('thread', message_id(1))}"),
    ],
)
def test_boards_files_and_labels_resolve_at_home_and_from_afar(a, b, name, line):
    a.see(post(1, file="cat"))
    a.run("label", "add", "my cats", "chan:lain/a/1")
    for one in (a, b):
        assert line in one.run("resolve", name).stdout.splitlines()
    b.pull()
    a.go_down()
    result = b.run("resolve", name)
    assert line in result.stdout.splitlines() and WARNING in result.stderr


def test_the_original_comes_before_our_copy(a, b):
    a.see(post(1), post(2, "old"))
    b.pull()
    a.see(post(1), post(2, "new"))
    result = b.run("resolve", POST, "--json")
    assert (orjson.loads(result.stdout)["post"]["text"], result.stderr) == ("new", "")


def test_a_copy_found_by_its_chan_uri_carries_the_warning(a, b):
    a.see(post(1))
    b.pull()
    assert WARNING in b.run("resolve", "chan:lain/a/1").stderr


def test_a_mirror_is_asked_only_when_the_origin_is_silent(site, a, b):
    a.see(post(1), post(2))
    b.pull()
    reader = site("c").follow(a).follow(b)
    assert reader.run("resolve", POST).exit_code == 0 and b.relay.paths == []
    a.go_down()
    result = reader.run("resolve", POST)
    assert (result.exit_code, WARNING in result.stderr) == (0, True)
    assert result.stdout.startswith(f"canonical  https://a.example/r/{POST}\n")


def test_a_lapsed_domain_that_answers_everything_is_not_taken_for_the_origin(a, b):
    a.see(post(1), post(2, "cited"))
    b.pull()
    a.tamper = lambda path, response: httpx.Response(200, html="This domain is for sale")
    result = b.run("resolve", POST)
    assert "cited" in result.stdout and WARNING in result.stderr
    assert b.run("resolve", tag("post", "my-essay")).exit_code == 0  # no archive's, so a page is all there is


def test_webfinger_and_the_url_that_it_confirms_are_asked_from_the_root_of_the_host(site, a):
    a.see(post(1), post(2, "cited"))
    said = httpx.Response(200, json={"links": [{"rel": "canonical", "href": f"https://a.example/sub/r/{POST}"}]})

    def under_a_path(path, response):
        if path.startswith("/.well-known/"):
            return said
        return a.web.get(path.removeprefix("/sub"), params={"format": "json"})

    a.tamper = under_a_path
    result = site("reader").follow(a, url=f"{a.url}/sub").run("resolve", POST)
    assert "cited" in result.stdout and f"canonical  https://a.example/sub/r/{POST}" in result.stdout


@pytest.mark.parametrize("webfinger", [None, 404, 503, 307])
def test_no_mirror_is_used_after_a_tombstone_even_once_the_origin_is_down(a, b, webfinger):
    a.see(post(1), post(2, "forbidden"))
    b.pull()
    a.remove(POST)
    failure = webfinger and httpx.Response(webfinger, headers={"Location": b.url})
    a.tamper = lambda path, response: failure if webfinger and "webfinger" in path else response
    first = b.run("resolve", POST)
    a.go_down()
    for result in (first, b.run("resolve", POST)):
        assert (result.exit_code, "forbidden" in result.output) == (3, False)
    assert b.web.get(f"/r/{POST}").status_code == 410


def test_a_tag_follows_its_archive_to_a_new_domain(site, a, monkeypatch):
    a.see(post(1), post(2))
    a.configure(moved_to="new.example")

    def answer(_transport, request):
        response = a.web.get(str(request.url), headers={**request.headers, "accept-encoding": "identity"})
        return httpx.Response(response.status_code, headers=response.headers, content=response.content)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    lines = site("reader").run("resolve", POST).stdout.splitlines()
    assert {f"tag        {POST}", f"read at    https://new.example/r/{POST}"} <= set(lines)
