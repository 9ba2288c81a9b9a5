"""Answers FoolFuuka's addresses of files and thumbnails, which go by the name that the site gave a file."""

from __future__ import annotations

from contextlib import suppress
from html import escape
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from chancore import FileRecord
from publish.foolfuuka.boards import boards_named
from publish.pages import Pages
from publish.pages.threads import GONE
from publish.server import files
from publish.server.responses import PageError, public_links, with_pages
from storage.read import SiteFileName, find_site_files, shown_blobs
from storage.search import quote_filter

NOT_HELD = "This archive holds no such file."


@with_pages
def stored_file(request: Request, pages: Pages) -> Response:
    """Send the bytes themselves, as FoolFuuka's web server does, so that pictures on other sites still load."""
    name, file = _find(request, pages)
    full, thumbnail = shown_blobs(file)
    wanted = thumbnail if name.is_thumbnail or request.path_params.get("folders", "").startswith("thumb") else full
    if not wanted or not (blob := pages.reader.blob(wanted.sha256)):
        raise PageError(404, NOT_HELD)
    return files.stored_file(request, pages.archive, blob)


@with_pages
def full_image(request: Request, pages: Pages) -> Response:
    """Lead to the file or, where only its thumbnail is held, to the posts that have it."""
    _, file = _find(request, pages)
    full, _ = shown_blobs(file)
    if full and (address := pages.links.blob(*full)):
        return RedirectResponse(address, 303)
    if hash := file["md5"] or file["sha256"]:
        return RedirectResponse(pages.links.route("search", q=quote_filter("hash", hash)), 302)
    raise PageError(404, NOT_HELD)


@with_pages
def redirect_page(request: Request, pages: Pages) -> Response:
    """Lead to our copy of the file, or else to its source. gallery-dl looks for exactly this markup.

    It also gives up a whole thread if this page fails, so the address that the page leads to reports any error.
    """
    board, name = request.path_params["board"], request.path_params["name"]
    address = public_links(request, pages).route(f"{quote(board)}/{name}")
    with suppress(PageError):
        _, file = _find(request, pages)
        if not file["stored"] and file["url"] and file["url"].startswith(("https://", "http://")):
            address = file["url"]
    return HTMLResponse(
        f'<!doctype html><html lang="en"><title>Redirect</title><meta http-equiv="Refresh" content="0; '
        f'url={escape(address)}"><a href="{escape(address)}">Go to the file</a></html>'
    )


def _find(request: Request, pages: Pages) -> tuple[SiteFileName, FileRecord]:
    name = SiteFileName.read(request.path_params["name"])
    assert name, "the route takes only such names"
    boards = boards_named(pages, request.path_params["board"])
    found = [each for board in boards for each in find_site_files(pages.archive, name, board)]
    for each in found:
        post = pages.reader.post(each.post_id)
        if post and post["files"] and not ((file := post["files"][each.position])["removed"] or file["banned"]):
            return name, file
    raise PageError(GONE, "This file was taken down.") if found else PageError(404, NOT_HELD)
