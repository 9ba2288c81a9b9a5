"""What search engines read: robots.txt and the sitemap."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from config import ServeSettings
from publish.pages import Pages, periods
from publish.server.responses import NO_SUCH_PAGE, PageError, public_links, with_pages

THREADS_PER_PART = 5000
_COSTLY = ("search?", "search.json", "resolve?")  # each is computed for its query, and there is no end to them


def routes() -> list[Route]:
    return [
        Route("/robots.txt", robots),
        Route("/sitemap.xml", sitemap),
        Route("/sitemap-boards.xml", sitemap_of_boards),
        Route("/sitemap-{part:number}.xml", sitemap_of_threads),
    ]


@with_pages
def robots(request: Request, pages: Pages) -> Response:
    """Under `noindex` robots may still come, since only a page that they fetch can tell them to drop it."""
    settings = pages.archive.config.serve
    if settings.robots == "disallow":
        barred = [pages.links.root, *(["/r/"] if settings.base_path else [])]
    else:
        barred = [pages.links.route(path) for path in _COSTLY]
    lines = ["User-agent: *", *(f"Disallow: {path}" for path in barred)]
    if settings.robots == "disallow":
        lines.append(f"Allow: {pages.links.route('mirror/')}")  # `offer` says what may be mirrored
    if settings.robots == "index":
        lines.append(f"Sitemap: {public_links(request, pages).route('sitemap.xml')}")
    return PlainTextResponse("\n".join(lines) + "\n")


@with_pages
def sitemap(request: Request, pages: Pages) -> Response:
    links, parts = public_links(request, pages), pages.lists.id_ranges(THREADS_PER_PART)
    entries = ((links.route(f"sitemap-{part}.xml"), None) for part in ("boards", *(part + 1 for part in parts)))
    return _document(pages.archive.config.serve, "sitemapindex", "sitemap", entries)


@with_pages
def sitemap_of_boards(request: Request, pages: Pages) -> Response:
    links = public_links(request, pages)
    urls = [links.root, *(links.board(board) for board in pages.lists.boards() if not board.authority)]
    return _document(pages.archive.config.serve, "urlset", "url", ((url, None) for url in urls))


@with_pages
def sitemap_of_threads(request: Request, pages: Pages) -> Response:
    """Parts are ranges of row ids, so that a thread stays in its part. Mirrored copies are for their issuer to list."""
    links, start = public_links(request, pages), (int(request.path_params["part"]) - 1) * THREADS_PER_PART
    if not (last_posts := pages.lists.own_threads(start, start + THREADS_PER_PART)):
        raise PageError(404, NO_SUCH_PAGE)
    entries = ((links.thread(summary), last_posts[summary.id]) for summary in pages.lists.summaries(list(last_posts)))
    return _document(pages.archive.config.serve, "urlset", "url", entries)


def _document(settings: ServeSettings, root: str, item: str, entries: Iterable[tuple[str, int | None]]) -> Response:
    """`entries` are URLs, each with the time of its last change if that is known."""
    if settings.robots != "index":
        raise PageError(404, "This archive asks not to be indexed, so it has no sitemap.")
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">']
    for url, changed in entries:
        lastmod = f"<lastmod>{periods.to_datetime(changed).isoformat()}</lastmod>" if changed else ""
        lines.append(f"<{item}><loc>{escape(url)}</loc>{lastmod}</{item}>")
    return Response("\n".join([*lines, f"</{root}>\n"]), media_type="application/xml")
