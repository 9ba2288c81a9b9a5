"""The one box: a search, or the name of a post, a thread or a board."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from chancore import MessageId, TagURI
from chancore.names import BoardTarget, Name, supplier_of, unwrapped
from publish.pages import Link, Pages
from publish.pages.search import search_page
from publish.pages.threads import GONE
from publish.server.responses import PageError, html, json, wants_json, with_pages
from storage.read import Found, find_boards, find_name, read_name, search
from storage.search import Results


@with_pages
def results_page(request: Request, pages: Pages) -> Response:
    query, before = request.query_params.get("q", "").strip(), request.query_params.get("before")
    if not wants_json(request) and _is_name(query, pages):
        return RedirectResponse(pages.links.route("resolve", uri=query), 302)
    results = search(pages.archive, query, before=before) if query else Results([])
    if wants_json(request):
        posts = [post for hit in results.hits if (post := pages.reader.post(hit.post_id))]
        return json({"query": query, "posts": posts, "next": results.next, "hint": results.hint})
    return html(search_page(pages, {"q": query, "before": before} if before else {"q": query}, results))


@with_pages
def resolve(request: Request, pages: Pages) -> Response:
    if not (text := request.query_params.get("uri", "").strip()):
        raise PageError(400, "Name a post or a thread, as in /resolve?uri=chan:4chan/g/123%23125.")
    try:
        name = read_name(pages.archive, text)
    except ValueError as error:
        raise PageError(400, str(error)) from None
    return RedirectResponse(_address(name, pages), 302)


def _is_name(query: str, pages: Pages) -> bool:
    """`tcp/ip`, or the URL of a site that is no imageboard, is something to search for."""
    if len(unwrapped(query).split()) != 1:
        return False
    if unwrapped(query).lower().startswith("chan:"):  # even if malformed, so that the error is shown
        return True
    try:
        name = read_name(pages.archive, query)
    except ValueError:
        return False
    return isinstance(name, TagURI) or supplier_of(name) in pages.registry


def _address(name: Name, pages: Pages) -> str:
    if isinstance(name, TagURI):
        return pages.links.route(f"r/{name}")
    if isinstance(name, BoardTarget):
        return _board_address(name, pages)
    found = find_name(pages.archive, name)
    if isinstance(name, MessageId):
        return _post_address(found, str(name), pages)
    elsewhere = [Link(f"Look for it at {url}", url) for url in pages.registry.urls_for(name)]
    if not found:
        raise PageError(404, f"This archive does not hold {name}.", elsewhere)
    address = _post_address(found, str(name), pages)
    if name.post is not None and not found.post_id:
        offers = [Link("Read the thread", address), *elsewhere]
        raise PageError(404, f"This archive holds the thread, but not post {name.post}.", offers)
    return address


def _post_address(found: Found | None, name: str, pages: Pages) -> str:
    if not found or not (summaries := pages.lists.summaries([found.thread_id])):
        raise PageError(404, f"This archive does not hold {name}.")
    if not pages.reader.is_shown(*found):
        raise PageError(GONE, f"{name} was removed by the archive's operator.")
    post = pages.reader.post_names(found.post_id)
    return pages.links.thread(summaries[0], at=post.message_id if post else None)


def _board_address(target: BoardTarget, pages: Pages) -> str:
    if not (boards := find_boards(pages.archive, target)):
        raise PageError(404, f"This archive holds nothing of {target}.")
    return pages.links.board(boards[0]) if target.board else pages.links.root
