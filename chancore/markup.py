"""A comment's HTML, from any engine, as plain text with its quotes, or as HTML that is safe to show."""

from __future__ import annotations

from collections.abc import Callable
from html import escape
from typing import NamedTuple

from chancore.markup_pieces import Piece, read_pieces
from chancore.markup_simple import quote_html, simple_comments
from chancore.markup_styles import Style
from chancore.posts import Quote

_TAGS = {
    Style.GREENTEXT: ('<span class="greentext">', "</span>"),
    Style.PINKTEXT: ('<span class="pinktext">', "</span>"),
    Style.SPOILER: ('<span class="spoiler">', "</span>"),
    Style.HEADING: ('<span class="heading">', "</span>"),
    Style.BAN: ('<span class="ban">', "</span>"),
    Style.SJIS: ('<span class="sjis">', "</span>"),
    Style.FORTUNE: ("", ""),
    Style.CODE: ("<pre><code>", "</code></pre>"),
    Style.MONO: ("<code>", "</code>"),
    Style.BOLD: ("<b>", "</b>"),
    Style.ITALIC: ("<i>", "</i>"),
    Style.UNDERLINE: ("<u>", "</u>"),
    Style.STRIKE: ("<s>", "</s>"),
    Style.OVERLINE: ('<span class="overline">', "</span>"),
    Style.SUBSCRIPT: ("<sub>", "</sub>"),
    Style.SUPERSCRIPT: ("<sup>", "</sup>"),
    Style.RED: ('<span class="red">', "</span>"),
    Style.GREEN: ('<span class="green">', "</span>"),
    Style.BLUE: ('<span class="blue">', "</span>"),
    Style.TABLE: ('<table class="exif">', "</table>"),
    Style.ROW: ("<tr>", "</tr>"),
    Style.CELL: ("<td>", "</td>"),
}


class Comment(NamedTuple):
    text: str
    quotes: tuple[Quote, ...]


def read_comment(html: str, engine: str) -> Comment:
    """The text, which is the same whether its links are live or dead, and the quotes in order, each once."""
    pieces = read_pieces(html, engine)
    text = "".join([piece.text for piece in pieces if piece.typed]).rstrip().lstrip("\n")
    return Comment(text, tuple({piece.quote: None for piece in pieces if piece.quote}))


def exif_of(html: str, engine: str) -> dict[str, str]:
    """The names and values in the table of camera data that 4chan adds to a comment."""
    rows: list[list[str]] = []
    for piece in read_pieces(html, engine) if "exif" in html else ():
        if piece.typed:
            continue
        if piece.kind == "open" and piece.style is Style.ROW:
            rows.append([])
        elif piece.kind == "open" and piece.style is Style.CELL and rows:
            rows[-1].append("")
        elif piece.kind == "text" and rows and rows[-1]:
            rows[-1][-1] += piece.text
    return {cells[0]: cells[1] for cells in rows if len(cells) == 2}


def safe_html(html: str, engine: str, link: Callable[[Quote], str | None] | None = None) -> str:
    """HTML in one vocabulary for all engines, which loads and runs nothing. `link` gives a quote's address, if any.

    The result has only the tags and attributes of that vocabulary, and all its text is escaped.
    """

    def address(quote: Quote) -> str | None:
        return escape(href) if (href := link and link(quote)) else None

    (simple,) = simple_comments([html], engine, lambda board, number: address(Quote(board, int(number))))
    return _parsed_html(html, engine, address) if simple is None else simple


def _parsed_html(html: str, engine: str, address: Callable[[Quote], str | None]) -> str:
    written = []
    in_code = False
    for piece in read_pieces(html, engine):
        if piece.style:
            written.append(_TAGS[piece.style][piece.kind == "close"])
            if piece.style is Style.CODE:
                in_code = piece.kind == "open"
        elif piece.kind != "gap":
            text = escape(piece.text, quote=False)
            written.append(_linked(piece, text if in_code else text.replace("\n", "<br>"), address))
    return "".join(written).removesuffix("<br>")


def _linked(piece: Piece, text: str, address: Callable[[Quote], str | None]) -> str:
    if piece.quote:
        return quote_html(address(piece.quote), text)
    if piece.kind == "link":
        return f'<a href="{escape(piece.detail)}" rel="nofollow noreferrer noopener">{text}</a>'
    return text
