"""An `Api` on loopback, with a log of requests and a hook for making any answer go wrong."""

from __future__ import annotations

import ssl
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self

from chanvault.demo.api import Api, Response
from chanvault.demo.crowd import Crowd

LOG_LENGTH = 100_000


@dataclass(frozen=True, slots=True)
class Delivery:
    """A response, and the network fault to simulate while sending it."""

    response: Response
    delay: float = 0  # seconds before the first byte
    dropped: bool = False  # hang up with no answer at all
    cut_at: int | None = None  # hang up after this many bytes of the body
    endless: bool = False  # repeat the body until the client hangs up


class LoggedRequest(NamedTuple):
    time: float
    path: str
    headers: Mapping[str, str]
    status: int


Override = Callable[[str, Response], Response | Delivery | None]


class Server(ThreadingHTTPServer):
    """Serves in a thread of its own while used as a context manager. Hold `lock` to read or change the site.

    `override` is given each request's path and normal response; what it returns, unless None, is sent instead.
    """

    request_queue_size = 128

    def __init__(
        self,
        api: Api,
        crowd: Crowd | None = None,
        *,
        clock: Callable[[], float] = time.time,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.api, self.crowd, self.clock = api, crowd, clock
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.override: Override | None = None
        self.log: deque[LoggedRequest] = deque(maxlen=LOG_LENGTH)
        self.answered = 0
        self.lock = threading.RLock()
        self.closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def visits(self, part: str = "") -> list[LoggedRequest]:
        """The logged requests that have `part` in their path."""
        with self.lock:
            return [visit for visit in self.log if part in visit.path]

    def respond(self, path: str, headers: Mapping[str, str]) -> Delivery:
        with self.lock:
            now = self.clock()
            if self.crowd:
                self.crowd.advance(now)
            normal = self.api.answer(path, headers, now)
            chosen = (self.override(path, normal) if self.override else None) or normal
            delivery = chosen if isinstance(chosen, Delivery) else Delivery(chosen)
            self.log.append(LoggedRequest(now, path, headers, delivery.response.status))
            self.answered += 1
            return delivery


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with suppress(ConnectionError, ssl.SSLError):  # a client may hang up at any moment
            super().handle()

    def do_GET(self) -> None:
        delivery = self.server.respond(self.path, {name.title(): value for name, value in self.headers.items()})
        if self.server.closing.wait(delivery.delay) or delivery.dropped:
            self.close_connection = True
            return
        response = delivery.response
        self.send_response_only(response.status)
        framing = {"Connection": "close"} if delivery.endless else {"Content-Length": str(len(response.body))}
        for name, value in {**response.headers, **framing}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body[: delivery.cut_at])
        while delivery.endless and not self.server.closing.is_set():
            self.wfile.write(response.body)
        if delivery.cut_at is not None:
            self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        """The server keeps its own log."""
