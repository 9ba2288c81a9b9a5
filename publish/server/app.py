"""The web application: its routes, security headers and error responses."""

from __future__ import annotations

import logging
import time

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

from config import Config, ConfigError
from publish import federation
from publish.monitoring import metrics
from publish.pages import Pages
from publish.pages.render import POLICY, error_page
from publish.server import files, search, site_routes
from publish.server.responses import PageError, WithHeaders, json, wants_json, with_pages
from storage.errors import ArchiveError, DatabaseError

HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def routes() -> list[BaseRoute]:
    return [
        Route("/search", search.results_page),
        Route("/search.json", search.results_page),
        Route("/resolve", search.resolve),
        Route("/metrics", _metrics),
        Route("/assets/{name}", files.asset),
        Route("/media/{path:path}", files.media),
        *federation.routes(),
        *site_routes.routes(),
    ]


def create_app(config: Config) -> Starlette:
    """See `publish.server.responses` for how to write a handler."""
    app = Starlette(
        routes=routes(),
        middleware=[Middleware(WithHeaders, HEADERS)],
        exception_handlers=dict.fromkeys(
            (PageError, HTTPException, ArchiveError, ConfigError, DatabaseError), _error_response
        ),
    )
    app.state.config = config
    return app


@with_pages
def _metrics(request: Request, pages: Pages) -> Response:
    return Response(metrics.render(pages.archive, time.time()), media_type=metrics.CONTENT_TYPE)


def _error_response(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, PageError):
        problem = error
    elif isinstance(error, HTTPException):
        detail = "There is no page at this address." if error.status_code == 404 else error.detail
        problem, headers = PageError(error.status_code, detail), error.headers
    else:  # its message names the operator's files, so it is for the log alone
        logging.getLogger(__name__).error("%s", error)
        problem = PageError(503, "The archive cannot be read just now. The server's log says why.")
    if wants_json(request):
        response = json({"error": problem.message}, problem.status)
    else:
        response = HTMLResponse(error_page(problem.status, problem.message, problem.links), problem.status)
    response.headers.update(headers or {})
    return response
