"""The static site's own paths, answered live."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import get_args

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from publish.pages import Link, Pages, paths, periods
from publish.pages.path_lookup import PageTarget, find_authority, find_page, read_name
from publish.pages.site import LISTED_STATES
from publish.pages.threads import GONE
from publish.server.caching import check_etag, check_thread_etag
from publish.server.responses import PageError, html, json, wants_json, with_pages
from storage.federation import Labels
from storage.maintenance import board_health
from storage.read import archive_version
from storage.rows import Board

PATTERNS = {
    "month": r"[0-9]{4}-[0-9]{2}",
    "day": r"[0-9]{2}",
    "number": r"[1-9][0-9]{0,8}",
    "kind": "|".join(get_args(paths.Kind)),
    "format": "html|json",
    "index": r"(?:index(?:-[1-9][0-9]{0,8})?\.html)?",  # a folder, or one page of its list
}


def routes() -> list[Route]:
    by_authority = {
        "/{month:month}/{kind:kind}/{name}.{format:format}": message,
        "/boards/{supplier}/{board}/{index:index}": board,
        "/boards/{supplier}/{board}/{month:month}/{index:index}": board_month,
        "/label/{label}/{index:index}": label,
    }
    return [
        *(Route(top + path, show) for path, show in by_authority.items() for top in ("", "/mirrored/{authority}")),
        Route("/{index:index}", home),
        Route("/labels/{index:index}", all_labels),
        Route("/{month:month}/{index:index}", month),
        Route("/{month:month}/{day:day}/{index:index}", day),
    ]


def _number(request: Request) -> int:
    return int(request.path_params["index"].removesuffix(".html").partition("-")[2] or 1)


def _authority(request: Request, pages: Pages) -> str | None:
    if not (folder := request.path_params.get("authority")):
        return request.query_params.get("authority")
    if not (authority := find_authority(pages, folder)):
        raise PageError(404, "This archive mirrors nothing from there.")
    return authority


def _list_page(handler: Callable[[Request, Pages], Response]) -> Callable[[Request], Response]:
    """Like `with_pages`, for a page that any change to the archive may alter."""

    def checked(request: Request, pages: Pages) -> Response:
        check_etag(request, archive_version(pages.reader))
        return handler(request, pages)

    return with_pages(checked)


@with_pages
def home(request: Request, pages: Pages) -> Response:
    boards = board_health(pages.archive, time.time())
    shares = [
        each and each.share for b in boards for each in (b.coverage_hour, b.coverage_day, b.files_hour, b.files_day)
    ]
    check_etag(request, archive_version(pages.reader), shares, [board.media_bytes for board in boards])
    return html(pages.home(_number(request), {board.id: board for board in boards}))


@_list_page
def board(request: Request, pages: Pages) -> Response:
    if (state := request.query_params.get("state") or None) not in (None, *LISTED_STATES):
        raise PageError(400, f"A thread's state is one of {', '.join(LISTED_STATES)}.")
    return html(pages.board(_board(request, pages), _number(request), state))


@_list_page
def board_month(request: Request, pages: Pages) -> Response:
    held, period = _board(request, pages), periods.parse(request.path_params["month"])
    if not (page := period and pages.board_month(held, period, _number(request))):
        offer = Link("The months that it has", f"{pages.links.board(held)}#months")
        raise PageError(404, "This board has no such page for that month.", [offer])
    return html(page)


def _board(request: Request, pages: Pages) -> Board:
    asked = _authority(request, pages) or "", request.path_params["supplier"], request.path_params["board"]
    for held in pages.lists.all_boards():
        if (held.authority, paths.folder_name(held.supplier), paths.folder_name(held.name)) == asked:
            return held
    raise PageError(404, "This archive holds no such board.")


@_list_page
def all_labels(request: Request, pages: Pages) -> Response:
    return html(pages.labels(_number(request)))


@_list_page
def label(request: Request, pages: Pages) -> Response:
    folder = request.path_params["label"]
    if folder.startswith("~"):
        name = next((name for name in Labels(pages.archive).counts() if paths.digest(name) == folder), None)
    else:
        name = read_name(folder)
    return html(pages.label(name, _number(request), _authority(request, pages) or "") if name else None)


@_list_page
def month(request: Request, pages: Pages) -> Response:
    period = periods.parse(request.path_params["month"])
    return html(pages.month(period) if period and _number(request) == 1 else None)


@_list_page
def day(request: Request, pages: Pages) -> Response:
    period = periods.parse(request.path_params["month"], request.path_params["day"])
    return html(pages.day(period, _number(request)) if period else None)


@with_pages
def message(request: Request, pages: Pages) -> Response:
    kind, name = request.path_params["kind"], request.path_params["name"]
    if not (target := find_page(pages, kind, name, _authority(request, pages))):
        raise PageError(404, "This archive holds no post with that message id.")
    if not wants_json(request):
        if not target.path.endswith(f"{request.path_params['month']}/{kind}/{name}.html"):
            return RedirectResponse(pages.links.to(target.path) + (f"#{target.anchor}" if target.anchor else ""), 301)
        if kind != "msg":
            check_thread_etag(request, pages, target.summary.id)
    with request.app.state.rendering_slots:
        return _render(request, pages, kind, target)


def _render(request: Request, pages: Pages, kind: paths.Kind, target: PageTarget) -> Response:
    if kind == "thread" and not wants_json(request):
        return html(pages.summarised_thread(target.summary))
    if not (thread := pages.of_thread(target.summary.id, target.post_id if kind == "msg" else None)):
        raise PageError(404, "This archive holds no post with that message id.")
    if wants_json(request):
        status = 200 if pages.reader.is_shown(target.summary.id, target.post_id if kind == "msg" else None) else GONE
        return json(pages.reader.post(target.post_id) if kind == "msg" else thread.record, status)
    if kind == "msg":
        return html(thread.post(target.message_id))
    return html(thread.gallery() if kind == "gallery" else thread.in_depth_order())
