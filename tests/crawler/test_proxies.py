"""A proxy in the environment is obeyed or refused, and never bypassed."""

import pytest
from scrapy import Request

from config import load
from crawler.http.middlewares import Proxies
from crawler.http.proxies import UnusableProxy, proxy_for
from crawler.mirrors.client import Client, PeerError

SITE, PROXY, SOCKS = "https://127.0.0.1:1/a", "http://127.0.0.1:2", "socks5h://me:secret@127.0.0.1:3"


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"HTTP_PROXY": PROXY}, None),
        ({"ALL_PROXY": PROXY}, PROXY),
        ({"all_proxy": "127.0.0.1:2"}, PROXY),
        ({"ALL_PROXY": SOCKS, "HTTPS_PROXY": PROXY}, PROXY),
        ({"ALL_PROXY": SOCKS, "NO_PROXY": "127.0.0.1"}, None),
    ],
)
def test_a_request_takes_the_proxy_for_its_url(monkeypatch, environment, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    Proxies().process_request(request := Request(SITE))
    assert request.meta["proxy"] == expected


@pytest.mark.parametrize("name", ["ALL_PROXY", "HTTPS_PROXY", "SOCKS_PROXY"])
def test_a_socks_proxy_is_refused_by_name_without_its_password(monkeypatch, name):
    monkeypatch.setenv(name, SOCKS)
    with pytest.raises(UnusableProxy, match=name) as refusal:
        proxy_for(SITE)
    assert "secret" not in str(refusal.value)


def test_a_mirror_refuses_it_too(monkeypatch, tmp_path):
    monkeypatch.setenv("ALL_PROXY", SOCKS)
    (tmp_path / "chanvault.toml").write_text("")
    with Client(load(tmp_path / "chanvault.toml"), SITE) as client, pytest.raises(PeerError, match="ALL_PROXY"):
        client.get("/feed")
