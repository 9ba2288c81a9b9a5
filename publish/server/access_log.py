"""The access log, in the combined format of Apache and nginx, which log analysers read."""

from __future__ import annotations

import logging
import re
import sys
import time
from logging.handlers import WatchedFileHandler

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from config import Config

_UNPRINTABLE = re.compile(r'[^ -~]|["\\]')


def open_log(config: Config) -> logging.Handler | None:
    """Open the configured log, if there is one. A file is opened again when it has been rotated away."""
    if not (file := config.serve.access_log):
        return None
    if str(file) == "-":
        return logging.StreamHandler(sys.stderr)
    try:
        return WatchedFileHandler(config.file.parent / file if config.file else file, encoding="ascii")
    except OSError as error:
        raise OSError(f"cannot write the access log {file}: {error.strerror}") from None


class AccessLog:
    """Middleware that writes a line for each request, once its response has ended."""

    def __init__(self, app: ASGIApp, log: logging.Handler) -> None:
        self.app, self.log = app, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status, size = 500, 0

        async def send_and_count(message: Message) -> None:
            nonlocal status, size
            status = message.get("status", status)
            size += len(message.get("body", b""))
            await send(message)

        try:
            await self.app(scope, receive, send_and_count)
        finally:
            if scope["type"] == "http":
                line = _line(scope, status, 0 if scope["method"] == "HEAD" else size)
                self.log.handle(logging.makeLogRecord({"msg": line}))


def _line(scope: Scope, status: int, size: int) -> str:
    headers, query = Headers(scope=scope), scope["query_string"]
    target = (scope["raw_path"] + (query and b"?" + query)).decode("latin-1")
    client, request, referrer, agent = map(
        _escaped,
        (
            scope["client"][0] if scope.get("client") else "-",
            f"{scope['method']} {target} HTTP/{scope['http_version']}",
            headers.get("referer", "-"),
            headers.get("user-agent", "-"),
        ),
    )
    now = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime())
    return f'{client} - - [{now}] "{request}" {status} {size} "{referrer}" "{agent}"'


def _escaped(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\x{ord(found[0]):02X}", text)
