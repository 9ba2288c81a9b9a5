"""The comments of Asagi and FoolFuuka, which are plain text with BBCode, to HTML and back."""

from __future__ import annotations

import re
from html import escape

from chancore.markup_limits import MAX_COMMENT_CHARS, MAX_NESTING, scrub
from chancore.markup_pieces import GHOST_QUOTE, QUOTE, read_pieces
from chancore.markup_styles import Style

_HTML = {
    "spoiler": ("<s>", "</s>"),
    "code": ('<pre class="prettyprint">', "</pre>"),
    "banned": ('<strong style="color: red;">', "</strong>"),
    "fortune": ('<span class="fortune" style="color:{colour}">', "</span>"),
    "shiftjis": ('<span class="sjis">', "</span>"),
    "sjis": ('<span class="sjis">', "</span>"),
    "moot": ("<div>", "</div>"),
    "b": ("<b>", "</b>"),
    "i": ("<i>", "</i>"),
    "u": ("<u>", "</u>"),
    "s": ("<del>", "</del>"),
    "o": ('<span class="overline">', "</span>"),
    "sub": ("<sub>", "</sub>"),
    "sup": ("<sup>", "</sup>"),
    "info": ("<div>", "</div>"),
    "qstcolor": ('<span class="{colour}">', "</span>"),
}
_BBCODE = {
    Style.SPOILER: "spoiler",
    Style.CODE: "code",
    Style.MONO: "code",
    Style.BAN: "banned",
    Style.FORTUNE: "fortune",
    Style.SJIS: "shiftjis",
    Style.HEADING: "b",
    Style.BOLD: "b",
    Style.ITALIC: "i",
    Style.UNDERLINE: "u",
    Style.STRIKE: "s",
    Style.OVERLINE: "o",
    Style.SUBSCRIPT: "sub",
    Style.SUPERSCRIPT: "sup",
    **dict.fromkeys((Style.RED, Style.GREEN, Style.BLUE), "qstcolor"),
}
_COLOUR_CLASSES = {"red": "mu-r", "green": "mu-g", "blue": "mu-b"}
_OPTIONS = {Style.RED: "=red", Style.GREEN: "=green", Style.BLUE: "=blue"}
_NAMES = "|".join(_HTML)
_TAG = re.compile(
    rf'\[(?P<closes>/?)(?P<name>{_NAMES})(?:(?: color|(?<=qstcolor))=("?)(?P<colour>#?\w{{1,20}})\3)?\]', re.A
)
_TYPED_TAG = re.compile(rf"\[(/?(?:{_NAMES}))(?=\]| color=|=)")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_LITERAL_TAG = re.compile(r"\[(/?[a-z]{1,10}):lit(?=\]| color=|=)")


def asagi_to_html(comment: str, is_ghost: bool = False) -> str:
    """HTML as the yotsuba engine would have served it. A tag without its partner stays text.

    Only a ghost post can quote one, as `>>11,1`. In any other post, that is a quote of 11 and more text.
    """
    comment = scrub(comment[:MAX_COMMENT_CHARS]).replace("\r", "")
    writer = _HtmlWriter(GHOST_QUOTE if is_ghost else QUOTE)
    done = 0
    for tag in _paired_tags(comment):
        writer.text(comment[done : tag.start()])
        writer.tag(tag)
        done = tag.end()
    writer.text(comment[done:])
    return "".join(writer.written)


def html_to_asagi(html: str, engine: str) -> str:
    """The comment as Asagi stores it. Tags that the poster typed are marked `:lit`, so that they stay text."""
    written = []
    pieces = [piece for piece in read_pieces(html, engine) if piece.typed]
    for index, piece in enumerate(pieces):
        if piece.style is None:
            beside_code = any(other.style is Style.CODE for other in pieces[max(index - 1, 0) : index + 2])
            if not (piece.kind == "gap" and beside_code):  # [code] is a block already
                written.append(_TYPED_TAG.sub(r"[\1:lit", piece.text))
        elif name := _BBCODE.get(piece.style):
            colour = f' color="{piece.detail}"' if piece.style is Style.FORTUNE and piece.detail else ""
            option = _OPTIONS.get(piece.style, colour)
            written.append(f"[{name}{option}]" if piece.kind == "open" else f"[/{name}]")
    return "".join(written).rstrip()


def file_name_to_asagi(name: str | None) -> str | None:
    """Readers undo the HTML entities in Asagi's file names, so one that the uploader typed must be escaped."""
    return name and _ENTITY_START.sub("&amp;", name)


def _paired_tags(comment: str) -> list[re.Match[str]]:
    paired: list[re.Match[str]] = []
    unclosed: list[re.Match[str]] = []
    last_code_end = comment.rfind("[/code]")
    for tag in _TAG.finditer(comment):
        names = [opening["name"] for opening in unclosed]
        if "code" in names and tag[0] != "[/code]":
            continue
        if not tag["closes"]:
            if len(unclosed) < MAX_NESTING - 2 and (tag["name"] != "code" or tag.start() < last_code_end):
                unclosed.append(tag)
        elif tag["name"] in names:
            while (opening := unclosed.pop())["name"] != tag["name"]:
                pass
            paired += (opening, tag)
    return sorted(paired, key=re.Match.start)


class _HtmlWriter:
    def __init__(self, quote: re.Pattern[str]) -> None:
        self._quote = quote
        self.written: list[str] = []
        self._open: list[str] = []
        self._line_started = False
        self._green_depth: int | None = None  # how many tags were open where this line of greentext began

    def tag(self, tag: re.Match[str]) -> None:
        opening, closing = _HTML[tag["name"]]
        if tag["closes"]:
            self._open.pop()
            self.written.append(closing)
        else:
            self._open.append(tag["name"])
            colour = _COLOUR_CLASSES.get(tag["colour"], "") if tag["name"] == "qstcolor" else tag["colour"] or "inherit"
            self.written.append(opening.format(colour=colour))

    def text(self, text: str) -> None:
        in_code = "code" in self._open
        if not in_code:
            text = text.replace("[/spoiler]", "")  # Asagi writes this for any closing span that it doesn't know
        for index, line in enumerate(_LITERAL_TAG.sub(r"[\1", text).split("\n")):
            if index:
                self.written.append("<br>")
                self._line_started, self._green_depth = False, None
            if line:
                self.written.append(escape(line) if in_code else self._line(line))

    def _line(self, line: str) -> str:
        if not self._line_started and line.startswith(">") and not QUOTE.match(line):
            self._green_depth = len(self._open)
        self._line_started = True
        html, done = "", 0
        for quote in self._quote.finditer(line):
            html += escape(line[done : quote.start()]) + _quote_html(quote)
            done = quote.end()
        html += escape(line[done:])
        return f'<span class="quote">{html}</span>' if self._green_depth == len(self._open) else html


def _quote_html(quote: re.Match[str]) -> str:
    if quote.re is GHOST_QUOTE and quote["sub_number"]:
        return f'<a href="#p{quote["number"]}_{quote["sub_number"]}" class="quotelink">{escape(quote[0])}</a>'
    if quote["board"]:  # its address would need the thread's number, which the text doesn't give
        return f'<span class="deadlink">{escape(quote[0])}</span>'
    return f'<a href="#p{quote["number"]}" class="quotelink">{escape(quote[0])}</a>'
