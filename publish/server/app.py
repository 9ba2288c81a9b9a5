"""The web application: its routes, security headers and error responses."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from threading import BoundedSemaphore

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from config import Config, ConfigError
from publish import federation, foolfuuka
from publish.monitoring import metrics
from publish.pages import Pages
from publish.pages.render import POLICY
from publish.server import files, indexing, names, search, site_routes
from publish.server.access_log import AccessLog, open_log
from publish.server.base_path import BelowBasePath
from publish.server.caching import site_version
from publish.server.patterns import register_patterns
from publish.server.responses import NO_SUCH_PAGE, PageError, WithHeaders, error_response, with_pages
from storage.errors import ArchiveError, DatabaseError
from storage.read import ArchivePool

HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
# SQLite gives up the interpreter's lock at each row, so many renderings at once mostly wait for each other.
MAX_RENDERINGS = 2  # of whole threads; with two, one slow page does not hold up the rest


def routes() -> list[BaseRoute]:
    register_patterns(site_routes.PATTERNS)
    own = [
        *site_routes.routes(),  # routes are tried in turn, and these are asked for most
        Route("/search", search.results_page),
        Route("/search.json", search.results_page),
        Route("/search.atom", search.feed),
        Route("/search.csv", search.as_csv),
        Route("/resolve", names.resolve),
        Route("/metrics", _metrics),
        Route("/assets/{name}", files.asset),
        Route("/media/{path:path}", files.media),
        *indexing.routes(),
        *federation.routes(),
    ]
    return foolfuuka.with_routes(own)


def create_app(config: Config) -> Starlette:
    """See `publish.server.responses` for how to write a handler."""
    settings, archives = config.serve, ArchivePool(config)
    headers = HEADERS if settings.robots == "index" else HEADERS | {"X-Robots-Tag": "noindex"}
    middleware = [Middleware(WithHeaders, headers), Middleware(BelowBasePath, settings.base_path)]
    if log := open_log(config):
        middleware.insert(0, Middleware(AccessLog, log))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with closing(archives):
            yield

    app = Starlette(
        routes=routes(),
        middleware=middleware,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(
            (PageError, HTTPException, ArchiveError, ConfigError, DatabaseError), error_response
        ),
    )
    app.state.config, app.state.archives, app.state.site_version = config, archives, site_version(config)
    app.state.search_slots = BoundedSemaphore(settings.max_searches)
    app.state.rendering_slots = BoundedSemaphore(MAX_RENDERINGS)
    return app


@with_pages
def _metrics(request: Request, pages: Pages) -> Response:
    if not pages.archive.config.serve.metrics:
        raise PageError(404, NO_SUCH_PAGE)
    return Response(metrics.render(pages.archive, time.time()), media_type=metrics.CONTENT_TYPE)
