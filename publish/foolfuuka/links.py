"""Leads each of FoolFuuka's page addresses to our page of the same thing. Browsers carry a #fragment along."""

from __future__ import annotations

from urllib.parse import unquote_plus

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from publish.foolfuuka.boards import boards_named, short_url_boards
from publish.foolfuuka.search import query_text
from publish.foolfuuka.values import read_post_number
from publish.pages import Pages, paths
from publish.pages.site import THREADS_PER_PAGE
from publish.pages.threads import GONE
from publish.server.responses import PageError, with_pages
from storage.read import NumberedPosts
from storage.search import QueryError

EVERY_BOARD = "_"
INDEX_THREADS, GALLERY_THREADS = 10, 100  # on each of FoolFuuka's pages


@with_pages
def index(request: Request, pages: Pages) -> Response:
    """Our pages are longer, so this leads to the one that holds the first of the same threads."""
    board = boards_named(pages, request.path_params["board"])[0]
    size = GALLERY_THREADS if "/gallery/" in request.url.path else INDEX_THREADS
    skipped = max(int(request.path_params.get("page", 1)) - 1, 0) * size
    skipped = min(skipped, max(sum(pages.lists.count_by_state(board).values()) - 1, 0))
    return RedirectResponse(pages.links.to(paths.paged(paths.board(board), skipped // THREADS_PER_PAGE + 1)), 302)


@with_pages
def thread(request: Request, pages: Pages) -> Response:
    number, _ = _number(request)
    for board in boards_named(pages, request.path_params["board"]):
        thread_id = NumberedPosts(pages.reader).thread_id(board, number)
        if thread_id and (summaries := pages.lists.summaries([pages.lists.merged_into(thread_id) or thread_id])):
            return RedirectResponse(pages.links.thread(summaries[0]), 302)
    return _to_post(request, pages)


@with_pages
def post(request: Request, pages: Pages) -> Response:
    return _to_post(request, pages)


@with_pages
def ghost_posts(request: Request, pages: Pages) -> Response:
    return _to_search(request, pages, {"ghost": "only"})


@with_pages
def same_picture(request: Request, pages: Pages) -> Response:
    return _to_search(request, pages, {"image": request.path_params["hash"].rstrip("/")})


@with_pages
def search(request: Request, pages: Pages) -> Response:
    # A value may hold an escaped slash, so the path is split before it is decoded.
    sent = request.scope["raw_path"].decode("ascii", "replace")
    parts = [unquote_plus(part) for part in sent.partition("/search/")[2].split("/")]
    return _to_search(request, pages, dict(zip(parts[::2], parts[1::2], strict=False)) or dict(request.query_params))


def _number(request: Request) -> tuple[int, int]:
    number = read_post_number(request.path_params["number"])
    assert number, "the route takes only numbers"
    return number


def _to_post(request: Request, pages: Pages) -> Response:
    name = f"/{request.path_params['board']}/{request.path_params['number']}"
    for board in boards_named(pages, request.path_params["board"]):
        if found := NumberedPosts(pages.reader).find(board, *_number(request)):
            summaries, names = pages.lists.summaries([found.thread_id]), pages.reader.post_names(found.id)
            if not (found.shown and summaries and names):
                raise PageError(GONE, f"{name} was removed by the archive's operator.")
            return RedirectResponse(pages.links.thread(summaries[0], at=names.message_id), 302)
    raise PageError(404, f"This archive does not hold {name}.")


def _to_search(request: Request, pages: Pages, parameters: dict[str, str]) -> Response:
    if (board := request.path_params["board"]) != EVERY_BOARD:
        parameters["boards"] = boards_named(pages, board)[0].name
    try:
        query = query_text(parameters, short_url_boards(pages))
    except QueryError as error:
        raise PageError(400, str(error)) from None
    order = "oldest" if parameters.get("order") == "asc" else None
    return RedirectResponse(pages.links.route("search", q=query, order=order), 302)
