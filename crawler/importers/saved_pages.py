"""Recognises a thread's web page from Tinyboard or vichan, as a browser or wget saved it."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chancore import Registry
from chancore.markup_limits import scrub
from crawler.http.messages import MAX_PAGE_SIZE
from crawler.importers.streams import HEAD, Text
from spiders.tinyboard_page import parse_page
from spiders.tinyboard_threads import split_threads

_THREAD = re.compile(r"""<div [^<>]{0,200}\bid=["']thread_[0-9]""")
_PAGE_FILE = re.compile(r"(?!\.|index\.).*\.html?", re.IGNORECASE)
_BOARD = "//*[starts-with(@id, 'thread_')]/@data-board | //form[@name = 'postcontrols']/input[@name = 'board']/@value"
_OWN_ADDRESSES = "//a[contains(@class, 'post_no')]/@href | //meta[@property = 'og:url']/@content"


class SavedPage(NamedTuple):
    text: str
    number: int
    board: str | None
    site: str | None  # its id, if the page's links to itself name a known one


def shows_threads(start: str) -> bool:
    return start.lstrip().startswith("<") and bool(_THREAD.search(start))


def is_page_to_read(path: Path) -> bool:
    """In a folder, a page counts if it shows threads and the thread's JSON, which says more, is not beside it."""
    if not _PAGE_FILE.fullmatch(path.name) or path.with_suffix(".json").exists():
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return shows_threads(file.read(HEAD))
    except OSError:
        return True  # reading it will report why


def read_page(text: Text, registry: Registry) -> SavedPage | None:
    """None if it is an index page. Raises ValueError if it is cut off or too large."""
    whole = scrub(text.read(HEAD) + text.read(MAX_PAGE_SIZE))
    if text.read(1):
        raise ValueError(f"the page is longer than {MAX_PAGE_SIZE:,} characters, the limit")
    root = parse_page(whole)
    board, addresses = next(map(str, root.xpath(_BOARD)), None), root.xpath(_OWN_ADDRESSES)[:3]
    if len(threads := split_threads(root)) != 1:
        return None
    site = None
    for address in addresses:
        with suppress(ValueError):  # it is relative, or of an unknown site
            site = registry.supplier_for(address).id
    return SavedPage(whole, threads[0].number, board, site)
