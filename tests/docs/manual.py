"""The README and docs/, taken apart."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("C*.md")), *sorted((ROOT / "docs").rglob("*.md"))]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Block(NamedTuple):
    place: str
    language: str
    text: str


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(*languages):
    """The fenced examples in these languages, or all of them. Those of the guides are run by tests/guides."""
    pages = [page for page in PAGES if page.parent.name != "guides"]
    fences = ((page, token) for page in pages for token in _tokens(page) if token.type == "fence")
    found = [Block(f"{page.name}:{token.map[0] + 1}", token.info, token.content) for page, token in fences]
    return [block for block in found if not languages or block.language in languages]


def each_block(*languages):
    found = blocks(*languages)
    assert found, f"the manual has no example in {languages}"
    return pytest.mark.parametrize("block", found, ids=lambda block: block.place)


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    return [target for token in _inline(page) if (target := token.attrs.get("href") or token.attrs.get("src"))]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = _tokens(page)
    titles = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
