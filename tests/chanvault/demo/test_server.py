import itertools

import httpx
import pytest

from chanvault.demo import Response, Site, YotsubaApi
from chanvault.demo.server import Delivery, Server


@pytest.fixture
def server():
    with Server(YotsubaApi(Site("a"))) as server:
        yield server


def test_it_serves_and_logs(server):
    assert httpx.get(f"{server.url}/a/catalog.json", headers={"user-agent": "me"}).json()[0]["threads"] == []
    [visit] = server.visits("catalog")
    assert (visit.path, visit.status, visit.headers["User-Agent"]) == ("/a/catalog.json", 200, "me")


def test_an_override_replaces_only_what_it_chooses(server):
    server.override = lambda path, _: Response(503) if "catalog" in path else None
    assert [httpx.get(server.url + path).status_code for path in ("/a/catalog.json", "/boards.json")] == [503, 200]


def test_a_body_can_be_cut(server):
    server.override = lambda _, honest: Delivery(honest, cut_at=3)
    with pytest.raises(httpx.RemoteProtocolError, match="received 3 bytes"):
        httpx.get(f"{server.url}/boards.json")


def test_a_body_can_be_endless(server):
    server.override = lambda *_: Delivery(Response(200, body=b"ab"), endless=True)
    with httpx.stream("GET", server.url) as response:
        assert list(itertools.islice(response.iter_bytes(10), 3)) == [b"ab" * 5] * 3


def test_an_answer_can_be_late(server):
    server.override = lambda _, honest: Delivery(honest, delay=60)
    with pytest.raises(httpx.ReadTimeout):
        httpx.get(server.url, timeout=0.05)
