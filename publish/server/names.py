"""Takes a reader to whatever a name means, from the search box or from `/resolve`."""

from __future__ import annotations

import re
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from chancore import MessageId, TagURI
from chancore.names import BoardTarget, Name, supplier_of, unwrapped
from chancore.partial_names import FileHash, FileName, Number, PartialName, read_short_path
from publish.pages import Link, Pages
from publish.pages.search import Notice, not_searched, run_search, search_page
from publish.pages.search_form import SearchForm
from publish.pages.threads import GONE
from publish.server.responses import PageError, html, wants_json, with_pages
from storage.read import Found, find_boards, find_name, full_names, parse_for, query_for, search

_URI = re.compile(r"chan:|tag:[^,:]*,", re.IGNORECASE)  # an error in one of these leaves nothing to search for


@with_pages
def resolve(request: Request, pages: Pages) -> Response:
    if not (text := request.query_params.get("uri", "").strip()):
        raise PageError(400, "Name a post or a thread, as in /resolve?uri=chan:4chan/g/123%23125.")
    try:
        return RedirectResponse(_address(_parsed(request, pages, text), pages), 302)
    except PageError as error:
        if wants_json(request):
            raise
        return _refusal(pages, SearchForm(text), error)


def answer_name(request: Request, pages: Pages, form: SearchForm) -> Response | None:
    """Return None for what is simply text to search for, such as `tcp/ip` or the URL of a site that we don't know."""
    text = unwrapped(form.words)
    try:
        name = _parsed(request, pages, form.words)
    except PageError as error:
        if _URI.match(text):
            return _refusal(pages, form, error)
        notice = _malformed(pages, text, error.message)
        return _with_text_search(pages, form, notice) if notice else None
    if isinstance(name, Number) and text.isdecimal():
        return _bare_number(pages, form)
    if not isinstance(name, PartialName):
        is_known = isinstance(name, TagURI) or supplier_of(name) in pages.registry or _URI.match(text)
        if not is_known or (isinstance(name, BoardTarget) and " " in text):
            return None
    try:
        return RedirectResponse(_address(name, pages), 302)
    except PageError as error:
        if isinstance(name, PartialName) and error.status != GONE:  # posts may still quote it or mention it
            return _with_text_search(pages, form, Notice(error.message))
        return _refusal(pages, form, error)


def _parsed(request: Request, pages: Pages, text: str) -> Name | PartialName:
    try:
        return parse_for(pages.archive, text, [request.url.hostname or ""])
    except ValueError as error:
        raise PageError(400, str(error)) from None


def _refusal(pages: Pages, form: SearchForm, error: PageError) -> Response:
    """The search page keeps the name in its box, where the reader can correct it."""
    return html(search_page(pages, not_searched(form), Notice(error.message, error.links), error.status))


def _with_text_search(pages: Pages, form: SearchForm, notice: Notice) -> Response:
    searched = run_search(pages, form)
    # A name's parts, such as `https:`, were not meant as filters.
    results = searched.results if searched.results.failed else searched.results._replace(hint=None)
    return html(search_page(pages, searched._replace(results=results), notice))


def _malformed(pages: Pages, text: str, problem: str) -> Notice | None:
    if " " in text:
        return None
    if text.partition("/")[0].lower() in pages.registry and "/" in text:
        return Notice(problem)
    with suppress(ValueError):
        pages.registry.supplier_for(text)
        return Notice(problem) if "/" in text else None
    # Which site an unknown host copies can't be told, so the reader decides.
    with suppress(ValueError):
        page = re.search(r"/[^/]+/(?:post|thread|res)/.*", text)
        if page and (number := read_short_path(page[0])) and full_names(pages.archive, number):
            offer = Link(f"Look for {number} here", pages.links.route("resolve", uri=page[0]))
            return Notice(problem, [offer])
    return None


def _bare_number(pages: Pages, form: SearchForm) -> Response | None:
    """A number may be a post's or a word, such as a year, so the page has both."""
    if not (hits := search(pages.archive, f"post:{unwrapped(form.words)}").hits):
        return None
    message = "One post has this number." if len(hits) == 1 else "These posts have this number: choose one."
    as_text = Link(f"Search for {form.words} as text", pages.links.route("search", q=f'"{form.words}"'))
    return _with_text_search(pages, form, Notice(message, [as_text], hits))


def _address(name: Name | PartialName, pages: Pages) -> str:
    if isinstance(name, PartialName):
        return _address_of_partial(name, pages)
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


def _address_of_partial(name: Number | FileHash | FileName, pages: Pages) -> str:
    """A file, or a number that several posts have, leads to the list of those posts."""
    names = full_names(pages.archive, name) if isinstance(name, Number) else []
    if len(names) == 1:
        return _address(names[0], pages)
    if not (query := query_for(pages.archive, name)) or not search(pages.archive, query, limit=1).hits:
        if names:
            raise PageError(GONE, f"The archive's operator has removed {name}.")
        raise PageError(404, f"This archive does not hold {name}.")
    return pages.links.route("search", q=query)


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
