"""Each guide prints what it shows. With REWRITE_GUIDES=1, the real output is written into the guides instead."""

import os
import ssl
from pathlib import Path

import pytest
import trustme

from chancore import Registry
from chanvault.demo.server import Server
from tests.guides import sites, stand_in
from tests.guides.walk import Walk, comparable

ROOT = Path(__file__).parents[2]
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
BROUGHT_ALONG = {"take-over-an-archive.md": sites.lay_foolfuuka_dump, "coming-from.md": sites.lay_other_archivers}


@pytest.fixture(scope="module")
def fourchan():
    with Server(sites.fourchan()) as server:
        yield server


@pytest.fixture(scope="module")
def tea_house(tmp_path_factory):
    """The server, and the file of the certificate that it is trusted by."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(file := tmp_path_factory.mktemp("tls") / "authority.pem")
    with Server(sites.tea_house(), tls=context) as server:
        yield server, file


@pytest.fixture
def walk(fourchan, tea_house, tmp_path, monkeypatch):
    """Should a child process ask for a real site, its proxy is the simulated one, which refuses."""
    monkeypatch.setattr(Registry.builtin(), "_suppliers", stand_in.suppliers(fourchan.url))
    server, authority = tea_house
    addresses = {"https://tea.example": server.url, "tea.example": "127.0.0.1"}
    proxies = {"http_proxy": fourchan.url, "https_proxy": fourchan.url, "no_proxy": "127.0.0.1"}
    (folder := tmp_path.resolve() / "you").mkdir()
    with Walk(folder, fourchan.url, addresses, proxies | {"SSL_CERT_FILE": str(authority)}) as walk:
        yield walk


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_prints_what_it_shows(guide, walk, fourchan):
    if lay := BROUGHT_ALONG.get(guide.name):
        lay(fourchan.api, walk.folder)
    text = guide.read_text(encoding="utf-8")
    assert "```console" in text
    followed = walk.follow(text)
    if os.environ.get("REWRITE_GUIDES"):
        guide.write_text(followed, encoding="utf-8")
    else:
        assert followed == text


def test_a_wrong_transcript_is_noticed(walk):
    shown = "```console\n$ chanvault watch list\nEverything is followed.\n```"
    assert "Nothing is followed." in walk.follow(shown)


def test_an_unexpected_exit_status_is_noticed(walk):
    with pytest.raises(AssertionError, match="chanvault status"):
        walk.follow("```console\n$ chanvault status\n```")


def test_only_times_sizes_and_requests_may_differ():
    shown = comparable("2027-03-01 10:00:00 3 new posts, in 5 requests, 2 s ago, 1.5 kB")
    assert comparable("2028-04-02 11:01:01 3 new posts, in 6 requests,  14 s ago, 2.0 MB") == shown
    assert comparable("2027-03-01 10:00:00 4 new posts, in 5 requests, 2 s ago, 1.5 kB") != shown
