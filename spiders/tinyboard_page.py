"""A Tinyboard page as a tree of elements, and the means to search one."""

from __future__ import annotations

import re
from collections import defaultdict
from html import escape
from typing import Any
from urllib.parse import unquote

from scrapy import Selector

from spiders.base import BadResponse
from spiders.fields import as_number

Element = Any  # of the tree behind a Selector; walking it is many times quicker than a query for each field

NOT_THE_BOARD = "it may be a login page, a challenge, or a theme that chanvault can't read"

_END_OF_PAGE = re.compile(r".*</(?:body|html)\s*>", re.I | re.S)
_POST_OR_THREAD = re.compile(r"""class=["']?(?:post|thread|mix)[\s"'>]""")
_THREAD_LINK = re.compile(
    r"(?:^|/)(?P<folder>[^/?#]+)/(?P<page>(?P<number>[0-9]{1,18})(?:[-+][^/?#]*)?\.html)(?:[?#]|$)"
)
# Cloudflare rewrites whatever looks like an e-mail address in a page, but not in JSON, and a script puts it back.
_CODED = "((?:[0-9a-f]{2}){2,400})"
_CODED_TEXT = re.compile(rf'<(?:a|span) [^<>]{{0,100}}data-cfemail="{_CODED}"[^<>]{{0,100}}>[^<>]{{0,40}}</(?:a|span)>')
_CODED_LINK = re.compile(rf'href="/cdn-cgi/l/email-protection#{_CODED}"')
_REMOVED = "removed"


def parse_page(text: Any) -> Element:
    """The page's root. A page that is cut off is refused, since it would parse as one with fewer posts."""
    if type(text) is not str or "<" not in text:
        raise BadResponse("the body is not a web page" if text else "the body is empty")
    end = _END_OF_PAGE.match(text)
    if not end or _POST_OR_THREAD.search(text, end.end()):
        raise BadResponse(f"the page is cut off after {len(text):,} characters, or {NOT_THE_BOARD}")
    if "/cdn-cgi/" in text:
        text = _CODED_TEXT.sub(lambda found: _address(found[1]), text)
        text = _CODED_LINK.sub(lambda found: f'href="mailto:{_address(found[1])}"', text)
    return Selector(text=text, type="html").root


def _address(coded: str) -> str:
    key, *rest = bytes.fromhex(coded)
    return escape(bytes(byte ^ key for byte in rest).decode(errors="replace"))


class Classes:
    """An element and those within it, by class."""

    def __init__(self, root: Element) -> None:
        self._elements: defaultdict[str, list[Element]] = defaultdict(list)
        for element in root.iter("*"):
            for name in classes_of(element):
                self._elements[name].append(element)

    def __contains__(self, name: str) -> bool:
        return name in self._elements

    def all(self, *names: str) -> list[Element]:
        return [element for name in names for element in self._elements.get(name, ())]

    def first(self, *names: str) -> Element | None:
        return next(iter(self.all(*names)), None)

    def text(self, *names: str) -> str | None:
        element = self.first(*names)
        return None if element is None else text_of(element) or None


def classes_of(element: Element) -> list[str]:
    return str(element.get("class", "")).split()


def text_of(element: Element) -> str:
    return str(element.text_content())


def detach(element: Element) -> None:
    """Take an element, and the text that follows it, out of its tree."""
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def remove(element: Element) -> None:
    """Leave an element out of its parent's text and HTML. lxml can't join the text around it if that has controls."""
    element.clear(keep_tail=True)
    element.tag = _REMOVED


def outer_html(element: Element) -> str:
    html: str = Selector(root=element, type="html").get()
    return html.replace(f"<{_REMOVED}></{_REMOVED}>", "").replace("<br>", "<br/>")


def inner_html(element: Element) -> str:
    """Without the indentation that a template puts around a comment."""
    element.attrib.clear()
    html = outer_html(element).partition(">")[2].rpartition("<")[0]
    return (html.lstrip() if html.lstrip(" ").startswith(("\n", "\t")) else html).rstrip(" \t\r\n")


def first_integer(text: str | None) -> int | None:
    found = re.search(r"[0-9]{1,3}(?:,[0-9]{3}){1,2}|[0-9]{1,9}", text or "")
    return int(found[0].replace(",", "")) if found else None


def linked_thread(link: Element, board: str) -> tuple[int, str] | None:
    """The number of the thread that a link leads to, and the name of its page, which may have a slug."""
    found = _THREAD_LINK.search(link.get("href", "")[:2000])
    if not found or unquote(found["folder"]) == board or not (number := as_number(found["number"])):
        return None  # directly in the board's folder, a number is that of an index page
    return number, found["page"]


def without_closing_marks(text: str) -> str:
    """Templates append a mark for each change of writing direction that a poster left open, and JSON does not."""
    return text.rstrip("\u202c")
