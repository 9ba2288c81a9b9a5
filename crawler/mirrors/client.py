"""Requests to a peer, under capture's rules for pace, back-off, redirects and size.

They go through httpx and not Scrapy, because pulls run in threads, and `resolve` has no reactor.
"""

from __future__ import annotations

import ssl
import threading
import time
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Self

import certifi
import httpx
import orjson

from chancore.limits import FEED_PAGE_SIZE, MAX_RECORD_SIZE
from config import Config
from crawler.http import rate_limit
from crawler.http.messages import MAX_REDIRECTS, Response, may_follow, too_large, user_agent
from crawler.http.proxies import UnusableProxy, proxy_for
from storage.queue import Host, host_of

INTERVAL = 0.25  # seconds between requests to a peer on another machine
TIMEOUT = httpx.Timeout(20, connect=5)
GRACE_SECONDS, SLOWEST_RATE = 30, 20_000  # after the grace, a body must arrive at this many bytes a second
MAX_JSON_SIZE = MAX_RECORD_SIZE + 2 * FEED_PAGE_SIZE  # a page of the feed: the largest record, others, and tombstones


@cache  # slow to load
def _trusted_roots() -> ssl.SSLContext:
    """The system's and certifi's, as for capture."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


class PeerError(Exception):
    """The peer gave no answer that can be used. The message says why."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait  # seconds, by its Retry-After


class Unavailable(PeerError):
    """The peer is down or wants a pause, so there is no use in asking it anything else."""


class TooLarge(PeerError):
    pass


class Stopped(Exception):
    """The crawler is stopping."""


def json_object(response: Response) -> dict[str, Any]:
    """The body as a JSON object, which is empty if the body is anything else."""
    try:
        data = orjson.loads(response.body)
    except orjson.JSONDecodeError:
        return {}
    return data if isinstance(data, dict) else {}


class Client:
    """`may_forward` can allow a redirect to another host, which is otherwise an error."""

    def __init__(
        self,
        config: Config,
        base: str,
        stop: threading.Event | None = None,
        may_forward: Callable[[str], bool] = lambda url: False,
    ) -> None:
        self.base, self._stop, self._may_forward = base, stop or threading.Event(), may_forward
        self.root = "/".join(base.split("/")[:3])  # without any path
        is_local = base.startswith("http://")  # the config allows plain HTTP only on loopback
        self._host, self._interval = Host(self.root, "pages"), 0 if is_local else INTERVAL
        self._headers = {"User-Agent": user_agent(config.contact)}
        self._by_proxy: dict[str | None, httpx.Client] = {}

    def get(
        self,
        url: str,
        query: Mapping[str, str] | None = None,
        accept: str = "application/json",
        limit: int = MAX_JSON_SIZE,
    ) -> Response:
        """`url` is a path below the base, or starts with `root`."""
        try:
            response = self._send(self.base + url if url.startswith("/") else url, query, accept, limit)
            redirects = 0
            while target := response.location:
                if not may_follow(response, redirects, self._may_visit):
                    raise self._refused_redirect(target)
                response, redirects = self._send(target, None, accept, limit), redirects + 1
        except UnusableProxy as error:
            raise Unavailable(f"cannot reach {self.base}: {error}") from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            failure = Unavailable if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else PeerError
            raise failure(f"cannot reach {self.base}: {str(error) or type(error).__name__}") from error
        return response

    def _may_visit(self, url: str) -> bool:
        return host_of(url) == host_of(self.root) or self._may_forward(url)

    def _refused_redirect(self, target: str) -> PeerError:
        if self._may_visit(target):
            return PeerError(f"{self.base} redirects more than {MAX_REDIRECTS} times, or out of HTTPS")
        return PeerError(
            f"{self.base} redirects to another host, {host_of(target):.200}: if it has "
            "moved there, make that the url of its [[mirror]], and keep the old domain"
        )

    def _send(self, url: str, query: Mapping[str, str] | None, accept: str, limit: int) -> Response:
        host = self._host
        if host.paused_until > time.monotonic():
            raise Unavailable(f"{self.base} keeps failing: {host.error}")
        if self._stop.wait(max(0, rate_limit.next_request_at(host, self._interval) - time.monotonic())):
            raise Stopped
        host.last_request = sent = time.monotonic()  # this stands if no answer comes
        with self._http_for(url).stream("GET", url, params=query, headers={"Accept": accept}) as stream:
            rate_limit.record_request(host, sent, time.monotonic(), self._interval)
            response = self._read(stream, limit)
        failure = rate_limit.find_failure(response, wants_json=False, now=time.time())
        rate_limit.record_outcome(host, failure, time.monotonic())
        if response.too_large:
            raise TooLarge(f"{response.url}: {response.error}")
        if failure and failure.affects_host and failure.retry_after:
            raise Unavailable(f"{self.base} is busy ({response.status})", failure.retry_after)
        if response.status in (429, 503):
            raise PeerError(f"{self.base} is busy ({response.status})")
        return response

    def _http_for(self, url: str) -> httpx.Client:
        proxy = None if url.startswith("http://") else proxy_for(url)  # plain HTTP stays on this machine
        if proxy not in self._by_proxy:
            self._by_proxy[proxy] = httpx.Client(
                headers=self._headers, timeout=TIMEOUT, verify=_trusted_roots(), proxy=proxy, trust_env=False
            )
        return self._by_proxy[proxy]

    def _read(self, stream: httpx.Response, limit: int) -> Response:
        url, body, started = str(stream.url), bytearray(), time.monotonic()
        for piece in stream.iter_bytes() if stream.is_success or stream.status_code == 410 else ():
            body += piece
            if self._stop.is_set():
                raise Stopped
            if len(body) > limit:
                return too_large(url, limit)
            if time.monotonic() - started > GRACE_SECONDS + len(body) / SLOWEST_RATE:
                raise PeerError(f"{url} arrives too slowly")
        return Response(url, stream.status_code, bytes(body), dict(stream.headers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self._by_proxy.values():
            client.close()
