"""What every request handler shares.

    @with_pages
    def show(request: Request, pages: Pages) -> Response:
        if not (found := find_uri(pages.archive, uri)):
            raise PageError(404, "This archive does not hold that thread.")
        return html(pages.thread(found.thread_id))

`pages.thread(id)`, `.post(thread_id, post_id)`, `.board(board)` and `.label(name, authority=…)` link from the root, so
they can be answered at any URL. `pages.links` gives addresses, and `public_links` absolute ones. Never write
an address that starts with a slash, because the site may lie below a `base_path`.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache

import orjson
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_accept_header, parse_options_header

from publish.pages import Link, Links, Page, Pages
from publish.pages.render import error_page
from publish.server.caching import NotModified, finished, not_modified
from storage.read import ThreadLists

JSON_LD = "application/ld+json"
NO_SUCH_PAGE = "There is no page at this address."

_FORMATS = {"text/html": "html", "application/json": "json", JSON_LD: "jsonld"}


class PageError(Exception):
    """Raised by a handler to answer with an error page, or its JSON. `links` say where to go next."""

    def __init__(self, status: int, message: str, links: Sequence[Link] = ()) -> None:
        super().__init__(message)
        self.status, self.message, self.links = status, message, links


class WithHeaders:
    """Middleware that puts headers on every response that has not set its own, errors included."""

    def __init__(self, app: ASGIApp, headers: Mapping[str, str]) -> None:
        self.app, self.headers = app, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self.headers.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, send_with_headers)


def with_pages(handler: Callable[[Request, Pages], Response]) -> Callable[[Request], Response]:
    """Run a handler in a worker thread, on a read-only connection of its own that sees one state of the archive.

    The response gets an ETag and is compressed. A handler that calls `check_etag` first is spared rendering it again.
    """

    def endpoint(request: Request) -> Response:
        try:
            with request.app.state.archives.snapshot() as archive:
                response = handler(request, Pages(Links.on_server(ThreadLists(archive))))
        except NotModified:
            return not_modified(request)
        return finished(request, response)

    return endpoint


@contextmanager
def search_slot(request: Request) -> Iterator[None]:
    """Wraps every search, so that no more than `max_searches` run at once and pages stay fast."""
    if not (slots := request.app.state.search_slots).acquire(blocking=False):
        raise HTTPException(429, "Too many searches are running. Try again in a moment.", {"Retry-After": "2"})
    try:
        yield
    finally:
        slots.release()


def public_links(request: Request, pages: Pages) -> Links:
    """Return absolute links: below `public_url` or, without one, on the host that the request names."""
    return Links.public(pages.lists) or Links(pages.lists, root=str(request.base_url.replace(path=pages.links.root)))


def html(page: Page | None) -> Response:
    """The page with its own status: 410 for a tombstone, 404 for no page."""
    if page is None:
        raise PageError(404, "This archive holds no such page.")
    return HTMLResponse(page.content, page.status, {"Vary": "Accept"})


def json(data: object, status: int = 200, type: str = "application/json") -> Response:
    return Response(orjson.dumps(data), status, {"Vary": "Accept"}, type)


def wanted_format(request: Request) -> str:
    """Return html, json or jsonld: the `format` in the query, or else the best match for the Accept header."""
    if (named := request.query_params.get("format", "")) in _FORMATS.values():
        return named
    return _best_format(request.headers.get("accept"))


@lru_cache(maxsize=64)  # clients send few different headers
def _best_format(header: str | None) -> str:
    # Parameters such as charset and profile are dropped, because each type is served in one form only.
    accepted = parse_accept_header(header)
    types = MIMEAccept([(parse_options_header(type)[0], weight) for type, weight in accepted])
    return _FORMATS[types.best_match(_FORMATS, default="text/html")]


def wants_json(request: Request) -> bool:
    path = request.scope["path"]
    return path.endswith(".json") or "/_/api/" in path or wanted_format(request) != "html"


def error_response(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, PageError):
        problem = error
    elif isinstance(error, HTTPException):
        detail = NO_SUCH_PAGE if error.status_code == 404 else error.detail
        problem, headers = PageError(error.status_code, detail), error.headers
    else:  # its message names the operator's files, so it is for the log alone
        logging.getLogger(__name__).error("%s", error)
        problem = PageError(503, "The archive cannot be read just now. The server's log says why.")
    if wants_json(request):
        response = json({"error": problem.message}, problem.status)
    else:
        settings = request.app.state.config.serve
        response = HTMLResponse(error_page(settings, problem.status, problem.message, problem.links), problem.status)
    response.headers.update(headers or {})
    return finished(request, response)
