"""Requests to another archive: paced, bounded in size and time, and kept to its host."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, Self

import httpx
import orjson

from config import Config
from crawler.http.messages import user_agent
from crawler.http.rate_limit import retry_after

PAUSE = 0.25  # seconds between requests to a peer on another machine
TIMEOUT = httpx.Timeout(20, connect=5)
GRACE_SECONDS, SLOWEST_RATE = 30, 20_000  # a body must arrive at this many bytes a second, after a start
REDIRECTS = 4
JSON_BYTES = 128 * 1024**2

_trusted_roots = cache(httpx.create_ssl_context)  # slow to load


class PeerError(Exception):
    """The peer gave no answer that can be used. The message says why."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait  # seconds, by its Retry-After


class Unavailable(PeerError):
    """It is down or wants a pause, so there is no use in asking it anything else."""


class TooLarge(PeerError):
    pass


class Stopped(Exception):
    pass


class Answer(NamedTuple):
    url: str
    status: int
    body: bytes

    @property
    def data(self) -> dict[str, Any]:
        """The body as a JSON object, which is empty if the body is anything else."""
        try:
            data = orjson.loads(self.body)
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
        self._local = base.startswith("http://")  # the config allows plain HTTP only on loopback
        self.root = "/".join(base.split("/")[:3])  # without any path
        self._next_request = 0.0
        agent = user_agent(config.contact)
        self._http = httpx.Client(
            headers={"User-Agent": agent}, timeout=TIMEOUT, verify=_trusted_roots(), trust_env=not self._local
        )

    def get(
        self,
        url: str,
        query: Mapping[str, str] | None = None,
        accept: str = "application/json",
        limit: int = JSON_BYTES,
    ) -> Answer:
        """`url` is a path below the base, or starts with `root`."""
        url = self.base + url if url.startswith("/") else url
        try:
            request = self._http.build_request("GET", url, params=query, headers={"Accept": accept})
            for _ in range(REDIRECTS):
                response = self._send(request)
                try:
                    if not response.next_request:
                        return Answer(str(request.url), response.status_code, self._read(response, limit))
                finally:
                    response.close()
                self._check_redirect(request.url, response.next_request.url)
                request = response.next_request
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            failure = Unavailable if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else PeerError
            raise failure(f"cannot reach {self.base}: {str(error) or type(error).__name__}") from error
        raise PeerError(f"{self.base} redirects without end")

    def _send(self, request: httpx.Request) -> httpx.Response:
        if self._stop.wait(max(0, self._next_request - time.monotonic())):
            raise Stopped
        self._next_request = time.monotonic() + (0 if self._local else PAUSE)
        return self._http.send(request, stream=True)

    def _read(self, response: httpx.Response, limit: int) -> bytes:
        if response.status_code in (429, 503):
            wait = retry_after(response.headers, time.time()) or 0
            raise (Unavailable if wait else PeerError)(f"{self.base} is busy ({response.status_code})", wait)
        body, started = bytearray(), time.monotonic()
        for piece in response.iter_bytes():
            body += piece
            if self._stop.is_set():
                raise Stopped
            if len(body) > limit:
                raise TooLarge(f"{response.url} is larger than {limit:,} bytes")
            if time.monotonic() - started > GRACE_SECONDS + len(body) / SLOWEST_RATE:
                raise PeerError(f"{response.url} arrives too slowly")
        return bytes(body)

    def _check_redirect(self, source: httpx.URL, target: httpx.URL) -> None:
        if (source.scheme, source.netloc) != (target.scheme, target.netloc) and not self._may_forward(str(target)):
            raise PeerError(
                f"{self.base} redirects to another host, {target.scheme}://{target.netloc.decode()}: if it has "
                "moved there, make that the url of its [[mirror]], and keep the old domain"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()
