"""ETags and compression."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from importlib.metadata import version
from io import BytesIO

from starlette.requests import Request
from starlette.responses import Response
from werkzeug.http import parse_accept_header, parse_etags
from xopen import xopen

from config import Config
from publish.pages import Pages
from publish.pages.render import ASSET_TYPES, asset_version
from storage.federation import related_threads
from storage.read import thread_version

SMALLEST_COMPRESSED = 1000  # bytes


class NotModified(Exception):
    """Raised by `check_etag` when the client already has the answer."""


def site_version(config: Config) -> str:
    """Return a digest of what pages depend on besides the archive: the program and its settings."""
    sites = [(site.id, site.name, site.engine, site.url, site.thread_url("a", 1)) for site in config.registry]
    facts = version("chanvault"), [*map(asset_version, ASSET_TYPES)], config.serve, config.authority, sites
    return _digest(repr(facts).encode())


def check_etag(request: Request, *facts: object) -> None:
    """Make the response's ETag from facts that determine it, and raise `NotModified` if the client has that one."""
    request.state.etag = _digest(repr((request.app.state.site_version, facts)).encode())
    if is_cached(request, request.state.etag):
        raise NotModified


def check_thread_etag(request: Request, pages: Pages, thread_id: int) -> None:
    """`check_etag` for a page of a whole thread, which keeps its ETag while other threads change."""
    check_etag(request, thread_version(pages.reader, thread_id), related_threads(pages.reader, thread_id))


def not_modified(request: Request) -> Response:
    return _with_etag(Response(None, 304, {"Vary": "Accept, Accept-Encoding"}), request.state.etag)


def finished(request: Request, response: Response) -> Response:
    """Add an ETag and compress the body. Without a call of `check_etag`, the ETag is a digest of the body."""
    body = getattr(response, "body", None)  # a file or a stream has none
    if body:
        response.headers.add_vary_header("Accept-Encoding")
    if response.status_code == 200 and body:
        etag = getattr(request.state, "etag", None) or _digest(body)
        _with_etag(response, etag)
        if is_cached(request, etag):
            del response.headers["Content-Length"]
            return Response(None, 304, response.headers)
    elif response.status_code == 410:  # a cache would keep it for ever, but what is hidden can come back
        response.headers.setdefault("Cache-Control", "no-cache")
    if body and len(body) >= SMALLEST_COMPRESSED and _accepts_gzip(request.headers.get("accept-encoding")):
        response.body = _gzipped(body)
        response.headers.update({"Content-Encoding": "gzip", "Content-Length": str(len(response.body))})
    return response


def is_cached(request: Request, etag: str) -> bool:
    held = request.headers.get("if-none-match")
    return bool(held) and parse_etags(held).contains_weak(etag)


def _with_etag(response: Response, etag: str) -> Response:
    response.headers["ETag"] = f'W/"{etag}"'  # weak, since it is the same with and without compression
    response.headers.setdefault("Cache-Control", "no-cache")  # ask every time, so that a takedown shows at once
    return response


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


@lru_cache(maxsize=64)  # clients send few different headers
def _accepts_gzip(header: str | None) -> bool:
    return bool(parse_accept_header(header)["gzip"])


def _gzipped(data: bytes) -> bytes:
    buffer = BytesIO()
    with xopen(buffer, "wb", compresslevel=1, threads=0, format="gz") as file:  # ISA-L, where it is installed
        file.write(data)
    return buffer.getvalue()
