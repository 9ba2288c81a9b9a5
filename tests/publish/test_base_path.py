"""The site below a `base_path`, and its absolute links."""

from dataclasses import replace
from urllib.parse import quote, urldefrag

import pytest
from parsel import Selector
from starlette.testclient import TestClient

from config import ConfigError, ServeSettings, load
from publish.server.app import create_app
from tests.publish import exhibit
from tests.publish.exhibit import message_id, page


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with exhibit.build(tmp_path_factory.mktemp("archive")) as archive:
        config = replace(archive.config, serve=ServeSettings(name="Tea & <Cake>", base_path="/old/archive"))
        with TestClient(create_app(config), follow_redirects=False) as client:
            yield client


def test_no_link_or_redirect_leaves_the_base_path(client):
    waiting = ["", "nothing", "search?q=mountain", "search?q=lain/a/1", "resolve?uri=lain/*", "boards/lain/a"]
    waiting = [f"/old/archive/{path}" for path in [*waiting, quote(page("thread", 2))]]
    seen = set(waiting)
    for url in waiting:
        response = client.get(url)
        if "%25" not in url:  # the test client decodes a path twice
            assert (response.status_code == 404) == url.endswith("/nothing"), url
        found = [response.headers.get("location", "").removeprefix("http://testserver")]
        if "html" in response.headers.get("content-type", ""):
            found += Selector(response.text).xpath("//@href | //@src | //@action").getall()
        for link in {urldefrag(link).url for link in found if link.startswith("/")} - seen:
            assert link.startswith("/old/archive/"), (url, link)
            seen.add(link)
            waiting.append(link)
    assert len(seen) > 80


def test_only_the_fixed_addresses_answer_at_the_root(client):
    tag = f"tag:archive.example,2023-01-01:post/{message_id(2)}"
    assert client.get(f"/r/{tag}").text == client.get(f"/old/archive/r/{tag}").text
    assert client.get("/.well-known/webfinger", params={"resource": tag}).json()["subject"] == tag
    assert [client.get(path).status_code for path in ("/search", "/old/archived/", "/metrics")] == [404] * 3
    assert {client.get(path).headers["location"] for path in ("/", "/old/archive")} == {"/old/archive/"}


def test_pages_carry_the_name(client):
    for path in ("/old/archive/", "/old/archive/nothing"):
        html = Selector(client.get(path).text)
        assert html.css("title::text").get().endswith(" · Tea & <Cake>")
        assert html.css(".brand span::text").get() == "Tea & <Cake>"


def settings(tmp_path, lines):
    (file := tmp_path / "chanvault.toml").write_text(f"[serve]\n{lines}")
    return load(file).serve


@pytest.mark.parametrize(
    ("lines", "base_path", "public_url"),
    [
        ('base_path = " archive/ "', "/archive", None),
        ('base_path = "/"', "", None),
        ('public_url = "https://Tea.example/"', "", "https://tea.example"),
        ('public_url = "https://tea.example/a/"', "/a", "https://tea.example/a"),
        ('public_url = "https://tea.example"\nbase_path = "/a"', "/a", "https://tea.example/a"),
    ],
)
def test_the_path_and_the_url_complete_each_other(tmp_path, lines, base_path, public_url):
    found = settings(tmp_path, lines)
    assert (found.base_path, found.public_url) == (base_path, public_url)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('base_path = "https://tea.example/a"', "is a URL"),
        ('base_path = "/a/../b"', "may hold only"),
        ('base_path = "/r"', "tags are served"),
        ('public_url = "tea.example"', "needs a scheme"),
        ('public_url = "https://tea.example/a"\nbase_path = "/b"', "differs from the path of public_url"),
    ],
)
def test_a_bad_setting_is_explained(tmp_path, lines, message):
    with pytest.raises(ConfigError, match=message):
        settings(tmp_path, lines)
