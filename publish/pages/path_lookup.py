"""From the parts of a path back to what they name."""

from __future__ import annotations

from typing import NamedTuple

from chancore import MessageId, decode_message_id
from publish.pages import paths
from publish.pages.site import Pages
from storage.read.lists import Card
from storage.read.lookup import find_message, find_thread_of_opener


class Target(NamedTuple):
    """What a message's page shows, under the name that it has today."""

    card: Card
    post_id: int
    message_id: str  # the post's
    path: str
    anchor: str | None = None  # where the name was that of a post further down the thread


def read_name(name: str) -> str | None:
    try:
        return decode_message_id(name).decode()
    except ValueError:
        return None


def find_page(pages: Pages, kind: paths.Kind, name: str, authority: str | None = None) -> Target | None:
    """The page that a file's name leads to, be it current, an alias, or that of a thread's former first post."""
    if not (id := _message_id(pages, name)) or not (found := find_message(pages.archive, id, authority)):
        return None
    thread_id = found.thread_id if kind == "msg" else find_thread_of_opener(pages.archive, id, authority)
    cards, post = pages.shelf.cards([thread_id or found.thread_id]), pages.reader.named(found.post_id)
    if not cards or not post or not found.post_id:
        return None
    card = pages.successor(cards[0]) or cards[0]
    named = post.message_id if kind == "msg" else card.message_id
    anchor = None if named == post.message_id else paths.anchor(post.message_id)
    return Target(card, found.post_id, post.message_id, pages.links.path(kind, named, card.board.authority), anchor)


def _message_id(pages: Pages, name: str) -> MessageId | None:
    text = read_name(name) or ""
    if text.startswith("~"):
        digest, _, post = text.partition("/")
        places = (
            f"{supplier}/{board.name}"
            for board in pages.shelf.every_board()
            for supplier in (board.supplier, *(site.id for site in pages.registry if site.archives))
        )
        text = next((f"{place}/{post}" for place in places if paths.digest(place) == digest), "")
    try:
        return MessageId.parse(text)
    except ValueError:
        return None


def find_authority(pages: Pages, folder: str) -> str | None:
    held = (board.authority for board in pages.shelf.every_board())
    return next((authority for authority in held if paths.folder_name(authority) == folder), None)
