"""Requests to a peer keep capture's rules. No socket is opened, and no time passes."""

from itertools import pairwise
from types import SimpleNamespace

import httpx
import pytest

from crawler.mirrors import client as module
from crawler.mirrors.client import Client, PeerError, TooLarge, Unavailable

PEER = "https://127.0.0.1:1"


@pytest.fixture
def peer(monkeypatch):
    """Stands in for the peer, the clock and the stop event."""
    peer = SimpleNamespace(now=1000.0, times=[], answer=lambda request: httpx.Response(200), is_set=lambda: False)
    peer.monotonic = peer.time = lambda: peer.now
    peer.wait = lambda seconds: setattr(peer, "now", peer.now + seconds)

    def handle(_transport, request):
        peer.times.append(peer.now)
        return peer.answer(request)

    monkeypatch.setattr(module, "time", peer)
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", handle)
    with Client(SimpleNamespace(contact=None), PEER, peer) as peer.client:
        yield peer


def test_redirects_keep_the_pace_and_end_after_three(peer):
    peer.answer = lambda request: httpx.Response(302, headers={"Location": "/again"})
    with pytest.raises(PeerError, match="more than 3 times"):
        peer.client.get("/feed")
    assert [later - earlier for earlier, later in pairwise(peer.times)] == [0.25] * 3


def test_a_peer_that_keeps_failing_is_left_alone(peer):
    peer.answer = lambda request: httpx.Response(500)
    assert [peer.client.get("/file").status for _ in range(4)] == [500] * 4
    with pytest.raises(Unavailable, match="HTTP 500"):
        peer.client.get("/file")
    assert len(peer.times) == 4


@pytest.mark.parametrize("status", [403, 429, 500, 503])
def test_retry_after_is_obeyed_with_any_refusal(peer, status):
    peer.answer = lambda request: httpx.Response(status, headers={"Retry-After": "90"})
    with pytest.raises(Unavailable) as refusal:
        peer.client.get("/feed")
    assert refusal.value.wait == 90


def test_a_body_past_the_limit_is_refused_and_pauses_nothing(peer):
    peer.answer = lambda request: httpx.Response(200, content=b"x" * 11)
    for _ in range(5):
        with pytest.raises(TooLarge, match="larger than 10 bytes"):
            peer.client.get("/file", limit=10)
    assert peer.client.get("/file", limit=11).body == b"x" * 11
