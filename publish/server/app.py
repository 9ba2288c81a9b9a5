"""The web application: its routes, security headers and error responses."""

from __future__ import annotations

import time

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from config import Config, ConfigError
from publish import federation
from publish.monitoring import metrics
from publish.pages import Pages
from publish.pages.render import POLICY
from publish.server import files, search, site_routes
from publish.server.base_path import BelowBasePath
from publish.server.responses import PageError, WithHeaders, error_response, with_pages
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
        middleware=[Middleware(WithHeaders, HEADERS), Middleware(BelowBasePath, config.serve.base_path)],
        exception_handlers=dict.fromkeys(
            (PageError, HTTPException, ArchiveError, ConfigError, DatabaseError), error_response
        ),
    )
    app.state.config = config
    return app


@with_pages
def _metrics(request: Request, pages: Pages) -> Response:
    return Response(metrics.render(pages.archive, time.time()), media_type=metrics.CONTENT_TYPE)
