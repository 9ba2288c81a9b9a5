"""The catalog theme of Tinyboard, vichan and their forks. It shows too little of an opening post to store it."""

from __future__ import annotations

import re
from typing import NamedTuple

from spiders.base import BadResponse
from spiders.fields import as_integer, as_number, unescaped
from spiders.parsing import signature, text_and_quotes
from spiders.tinyboard_page import (
    NOT_THE_BOARD,
    Classes,
    Element,
    classes_of,
    first_integer,
    inner_html,
    linked_thread,
    remove,
    text_of,
)

_ATTRIBUTES = ("data-bump", "data-time", "data-sticky", "data-locked", "data-cycle")
_PAGE_NUMBER = re.compile(r"/\s*P:.*", re.S)  # infinity shows it, and it changes when other threads do


class Card(NamedTuple):
    """One thread in the catalog."""

    number: int
    page: str | None
    signature: str
    reply_count: int
    subject: str | None
    text: str | None
    sticky: bool
    cyclic: bool


def read_cards(root: Element, board: str) -> tuple[list[Card], int]:
    """The board's threads, and a count of those that have no number."""
    parts = Classes(root)
    elements = parts.all("mix") or [
        each for each in parts.all("thread") if not each.get("id", "").startswith("thread_")
    ]
    own = [each for each in elements if each.get("data-board", board).lower() == board.lower()]
    cards = [_card(element, board) for element in reversed(own)][::-1]  # a stray tag can nest one in the one before
    found = [card for card in cards if card]
    if not found and not _is_empty(root, board):
        raise BadResponse(f"the page is no catalog: {NOT_THE_BOARD}")
    # The theme goes by bump alone, but a sticky thread is never pruned.
    return sorted(found, key=lambda card: not card.sticky), len(cards) - len(found)


def _is_empty(root: Element, board: str) -> bool:
    """Only the theme's own grid, with nothing in it, shows that a board has no threads."""
    grids = root.xpath("//*[@id = 'Grid'][not(*)][not(normalize-space())]")
    return bool(grids) and not any(linked_thread(link, board) for link in grids[0].xpath("following::a"))


def _card(element: Element, board: str) -> Card | None:
    links = (linked_thread(link, board) for link in (*element.iterancestors("a"), *element.iter("a")))
    linked, page = next(iter(links), None) or (None, None)
    if not (number := as_number(element.get("data-id")) or linked):
        return None
    parts = Classes(element)
    subject, body = parts.text("subject"), parts.first("replies")
    counter = parts.first("reply-count")
    counter = next(element.iter("strong"), None) if counter is None else counter
    counts = "" if counter is None else _PAGE_NUMBER.sub("", text_of(counter)).strip()
    count = as_integer(element.get("data-reply"))
    picture = next(((each.get("src"), each.get("title")) for each in element.iter("img")), None)
    for heading in (counter, *parts.all("intro", "subject")):
        if heading is not None:
            remove(heading)
    text = None if body is None else text_and_quotes(inner_html(body), "tinyboard")[0]
    # vichan escapes the subject twice here.
    subject = (unescaped(subject) if "mix" in classes_of(element) else subject) or ""
    card = Card(
        number,
        page if linked == number else None,
        signature(count, counts, picture, subject, text, *map(element.get, _ATTRIBUTES)),
        (first_integer(counts) or 0) if count is None else count,
        subject.strip() or None,
        (text or "").strip() or None,
        element.get("data-sticky") == "true",
        element.get("data-cycle") == "true",
    )
    remove(element)
    return card
