"""Which boards answer at addresses that name no site, such as /g/thread/1."""

from __future__ import annotations

from publish.pages import Pages
from publish.server.responses import NO_SUCH_PAGE, PageError
from storage.rows import Board

DEFAULT_SITE = "4chan"


def short_url_boards(pages: Pages) -> list[Board]:
    """Return the boards of the site that `short_urls` names: by default 4chan, or else the only origin held."""
    held = pages.lists.boards()
    sites = {board.supplier for board in held}
    site = pages.archive.config.serve.short_urls or (sites.pop() if len(sites) == 1 else DEFAULT_SITE)
    return [board for board in held if board.supplier == site]


def find_short_url_boards(pages: Pages, name: str) -> list[Board]:
    """Return our own capture of a board, and then its mirrored copies."""
    return [board for board in short_url_boards(pages) if board.name == name]


def boards_named(pages: Pages, name: str) -> list[Board]:
    """As `find_short_url_boards`, but answer 404 if there are none."""
    if not (found := find_short_url_boards(pages, name)):
        raise PageError(404, NO_SUCH_PAGE)
    return found
