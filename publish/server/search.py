"""The one box: a search, or the name of a post, a thread or a board."""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from chancore import ChanURI, MessageId, TagURI
from config import BoardTarget, parse_target
from publish.pages import Link, Pages
from publish.pages.search import search_page
from publish.pages.threads import GONE
from publish.server.responses import Problem, html, json, reading, wants_json
from storage.read.lookup import Found, find_message, find_uri
from storage.search import sqlite as search_engine

Name = ChanURI | MessageId | TagURI | BoardTarget


@reading
def search(request: Request, pages: Pages) -> Response:
    query, before = request.query_params.get("q", "").strip(), request.query_params.get("before")
    if not wants_json(request) and _is_name(query, pages):
        return RedirectResponse(f"/resolve?{urlencode({'uri': query})}", 302)
    results = search_engine.search(pages.archive, query, before=before) if query else search_engine.Results([])
    if wants_json(request):
        posts = [post for hit in results.hits if (post := pages.reader.post(hit.post_id))]
        return json({"query": query, "posts": posts, "next": results.next, "hint": results.hint})
    return html(search_page(pages, {"q": query, "before": before} if before else {"q": query}, results))


@reading
def resolve(request: Request, pages: Pages) -> Response:
    if not (text := request.query_params.get("uri", "").strip()):
        raise Problem(400, "Name a post or a thread, as in /resolve?uri=chan:4chan/g/123%23125.")
    try:
        name = _read(text, pages)
    except ValueError as error:
        raise Problem(400, str(error)) from None
    return RedirectResponse(_address(name, pages), 302)


def _read(text: str, pages: Pages) -> Name:
    for read in (TagURI.parse, TagURI.from_url, MessageId.parse):
        with suppress(ValueError):
            return read(text)
    return parse_target(text, pages.registry, to_fetch=False)


def _is_name(query: str, pages: Pages) -> bool:
    """`tcp/ip`, or the URL of a site that is no imageboard, is something to search for."""
    if len(query.split()) != 1:
        return False
    try:
        name = _read(query, pages)
    except ValueError:
        return query.lower().startswith("chan:")
    if isinstance(name, TagURI) or query.lower().startswith("chan:"):
        return True
    supplier = name.suppliers[0] if isinstance(name, ChanURI) else name.supplier
    return supplier in pages.registry


def _address(name: Name, pages: Pages) -> str:
    if isinstance(name, TagURI):
        return f"/r/{name}"
    if isinstance(name, BoardTarget):
        return _board_address(name, pages)
    if isinstance(name, MessageId):
        return _post_address(find_message(pages.archive, name), str(name), pages)
    found = find_uri(pages.archive, name)
    elsewhere = [Link(f"Look for it at {url}", url) for url in pages.registry.urls_for(name)]
    if not found:
        raise Problem(404, f"This archive does not hold {name}.", elsewhere)
    address = _post_address(found, str(name), pages)
    if name.post is not None and not found.post_id:
        offers = [Link("Read the thread", address), *elsewhere]
        raise Problem(404, f"This archive holds the thread, but not post {name.post}.", offers)
    return address


def _post_address(found: Found | None, name: str, pages: Pages) -> str:
    if not found or not (cards := pages.shelf.cards([found.thread_id])):
        raise Problem(404, f"This archive does not hold {name}.")
    if pages.shelf.is_removed(*found):
        raise Problem(GONE, f"{name} was removed by the archive's operator.")
    post = pages.reader.named(found.post_id)
    return pages.links.thread(cards[0], at=post.message_id if post else None)


def _board_address(target: BoardTarget, pages: Pages) -> str:
    site = pages.registry.get(target.supplier)
    # An archive's page of a board stands for the board of the imageboard that it copies.
    suppliers = (target.supplier, site.origin_of(target.board) if site and target.board else None)
    for board in pages.shelf.every_board():
        if board.supplier in suppliers and target.board in (None, board.name):
            return pages.links.board(board) if target.board else "/"
    raise Problem(404, f"This archive holds nothing of {target}.")
