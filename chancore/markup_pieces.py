"""Every engine's comment HTML, read into one flat list of pieces from which text, safe HTML and BBCode are written."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

import nh3

from chancore.markup_limits import within_limits
from chancore.posts import Quote, quote_of
from chancore.uri import MAX_NUMBER

QUOTE = re.compile(r">>(?:>/(?P<board>[^\s/<>]{1,64})/(?![0-9]++[A-Za-z]))?(?P<number>[0-9]{1,19})(?![0-9])")
GHOST_QUOTE = re.compile(rf"{QUOTE.pattern}(?:,(?P<sub_number>[1-9][0-9]{{0,8}})(?![0-9]))?")


class Style(Enum):
    GREENTEXT = auto()
    PINKTEXT = auto()
    SPOILER = auto()
    HEADING = auto()
    BAN = auto()
    FORTUNE = auto()
    SJIS = auto()
    CODE = auto()
    MONO = auto()
    BOLD = auto()
    ITALIC = auto()
    UNDERLINE = auto()
    STRIKE = auto()
    TABLE = auto()
    ROW = auto()
    CELL = auto()


class Piece(NamedTuple):
    """`text` is what the piece adds to the plain text. A gap is white space that a block or a table cell implies."""

    kind: Literal["text", "gap", "quote", "link", "open", "close"]
    text: str = ""
    style: Style | None = None
    quote: Quote | None = None
    detail: str = ""  # a link's URL, a fortune's colour


class _Element(NamedTuple):
    name: str
    style: Style | None = None
    href: str | None = None
    colour: str = ""
    hidden: bool = False
    is_line: bool = False  # the infinity engine wraps each line in a paragraph, the empty ones too


_CLASS_STYLES = {
    **dict.fromkeys(("quote", "greentext", "greenText"), Style.GREENTEXT),
    **dict.fromkeys(("pinktext", "orangeText", "orangeQuote", "rquote"), Style.PINKTEXT),
    **dict.fromkeys(("heading", "redText", "title"), Style.HEADING),
    **dict.fromkeys(("sjis", "aa"), Style.SJIS),
    "spoiler": Style.SPOILER,
    "public_ban": Style.BAN,
    "fortune": Style.FORTUNE,
    "code": Style.CODE,
    "mono": Style.MONO,
    "bold": Style.BOLD,
    "em": Style.ITALIC,
    "underline": Style.UNDERLINE,
    "strike": Style.STRIKE,
}
_TAG_STYLES = {
    **dict.fromkeys(("b", "strong"), Style.BOLD),
    **dict.fromkeys(("i", "em"), Style.ITALIC),
    **dict.fromkeys(("s", "strike", "del"), Style.STRIKE),
    **dict.fromkeys(("pre", "code"), Style.CODE),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), Style.HEADING),
    **dict.fromkeys(("td", "th"), Style.CELL),
    "u": Style.UNDERLINE,
    "table": Style.TABLE,
    "tr": Style.ROW,
}
_PARAGRAPHS = frozenset({"p", "div", "li", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"})
_GAPS: dict[Style | None, str] = {Style.CODE: "\n", Style.TABLE: "\n", Style.ROW: "\n", Style.CELL: "\t"}
_CODE_STYLES = (Style.CODE, Style.MONO)
_ENGINES_WHERE_S_IS_SPOILER = ("yotsuba", "foolfuuka")

# The cleaner's output is well nested and uniformly written, so regular expressions can read it.
_CLEANER = nh3.Cleaner(
    tags={"a", "br", "span", "tbody", *_TAG_STYLES, *_PARAGRAPHS},
    clean_content_tags={"script", "style", "iframe"},
    attributes={"*": {"class", "style"}, "a": {"href"}},
    url_schemes={"http", "https"},
    link_rel=None,
)
_TAG = re.compile(r'(<[^>"]*+(?:"[^"]*+"[^>"]*+)*+>)')
_ATTRIBUTE = re.compile(r' ([a-z]+)="([^"]*)"')
_BREAK_BESIDE_NEWLINE = re.compile(r"\n?<br ?/?>\n?")
_OPENER_SUFFIX = re.compile(r"</a> <small>\(OP\)</small> ?")  # jschan adds it to live links only
_COLOUR = re.compile(r"(?<![-\w])color: ?(#?\w{1,20})", re.A)
_REDS = ("red", "#f00", "#ff0000")
_POST_HREF = re.compile(r"(?:/(?P<board>[^/]+)/(?:res|thread)/[0-9][^#]{0,300})?(?:#[pq]?(?P<number>[0-9]{1,19}))?$")
_GHOST_HREF = re.compile(r"#p[0-9]+_[0-9]+")
_WEB_URL = re.compile(r"(https?:)?//[^\s/]\S*", re.I | re.A)
_ESCAPED_ONLY_ONCE = re.compile(r"<|&(?!lt;|gt;|amp;)")


def read_pieces(html: str, engine: str) -> list[Piece]:
    """Opening and closing pieces are balanced, and all text is plain."""
    html = within_limits(html.replace("\r", ""))
    if "(OP)" in html:
        html = _OPENER_SUFFIX.sub("</a>", html)
    if "\n" in html:
        html = _BREAK_BESIDE_NEWLINE.sub("<br>", html)
    reader = _Reader(engine)
    for token in _TAG.split(_CLEANER.clean(html).replace("<br>", "\n")):
        if token.startswith("</"):
            reader.close()
        elif token.startswith("<"):
            reader.open(_element(token, engine))
        elif token:
            reader.write(_unescape(token))
    return reader.pieces


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    return text.replace("&gt;", ">").replace("&lt;", "<").replace("&nbsp;", "\xa0").replace("&amp;", "&")


@lru_cache(maxsize=256)
def _element(tag: str, engine: str) -> _Element:
    name = tag[1:-1].partition(" ")[0]
    attributes = dict(_ATTRIBUTE.findall(tag))
    if name == "a":
        return _Element(name, href=_unescape(attributes.get("href", "").replace("&quot;", '"')))
    classes = attributes.get("class", "").split()
    colour = found[1] if (found := _COLOUR.search(attributes.get("style", ""))) else ""
    style = _TAG_STYLES.get(name) or next((_CLASS_STYLES[word] for word in classes if word in _CLASS_STYLES), None)
    if style is Style.BOLD and colour.lower() in _REDS:
        style = Style.BAN
    elif name == "s" and engine in _ENGINES_WHERE_S_IS_SPOILER:
        style = Style.SPOILER
    return _Element(name, style, None, colour, hidden="abbr" in classes, is_line="body-line" in classes)


def _quote(written: re.Match[str], href: str | None) -> Quote | None:
    """A link's address overrides its text: after a move, only the address still names the right board."""
    board, number = written["board"], written["number"]
    if href and (target := _POST_HREF.search(href)):
        board = unquote(target["board"]).replace("\0", "") if target["board"] else board
        number = target["number"] or number
    sub_number = int(written["sub_number"] or 0) if written.re is GHOST_QUOTE else 0
    return quote_of(board or None, int(number), sub_number) if 0 < int(number) <= MAX_NUMBER else None


class _Reader:
    def __init__(self, engine: str) -> None:
        self.pieces: list[Piece] = []
        self._escapes_code_twice = engine == "vichan"
        self._open: list[_Element] = []
        self._hidden = 0
        self._in_code = False
        self._href: str | None = None
        self._mid_line = False
        self._pending_space: Piece | None = None  # written only if more text follows on this line

    def open(self, element: _Element) -> None:
        if element.style and (self._hidden or (self._in_code and element.style in _CODE_STYLES)):
            element = element._replace(style=None)
        self._open.append(element)
        self._hidden += element.hidden
        if element.href is not None:
            self._href = element.href
            return
        self._note_boundary(element)
        if element.style:
            if self._pending_space and self._pending_space.kind == "text":
                self._flush_space()
            self._in_code |= element.style in _CODE_STYLES
            self.pieces.append(Piece("open", "", element.style, None, element.colour))

    def close(self) -> None:
        element = self._open.pop()
        self._hidden -= element.hidden
        if element.href is not None:
            self._href = None
            return
        if element.style:
            self._in_code &= element.style not in _CODE_STYLES
            self.pieces.append(Piece("close", "", element.style))
        if element.is_line:
            self.write("\n")
        else:
            self._note_boundary(element)

    def write(self, text: str) -> None:
        if self._hidden:
            return
        if self._pending_space:
            self._mid_line &= not text.startswith("\n")
            self._flush_space()
        self._mid_line = not text.endswith("\n")
        if self._in_code and not (self._href and QUOTE.fullmatch(text)):  # jschan links quotes even in code
            twice = self._escapes_code_twice and not _ESCAPED_ONLY_ONCE.search(text)
            self.pieces.append(Piece("text", _unescape(text) if twice else text))
        elif not self._write_quotes(text):
            url = _WEB_URL.fullmatch(self._href) if self._href else None
            self.pieces.append(
                Piece("link", text, detail=url[0] if url[1] else f"https:{url[0]}") if url else Piece("text", text)
            )

    def _write_quotes(self, text: str) -> bool:
        """Write the text if it holds any quote, and say whether it did."""
        done = 0
        links_to_ghost = self._href and _GHOST_HREF.fullmatch(self._href)
        for written in (GHOST_QUOTE if links_to_ghost else QUOTE).finditer(text):
            if quote := _quote(written, None if done else self._href):
                if written.start() > done:
                    self.pieces.append(Piece("text", text[done : written.start()]))
                self.pieces.append(Piece("quote", written[0], None, quote))
                done = written.end()
        if 0 < done < len(text):
            self.pieces.append(Piece("text", text[done:]))
        return done > 0

    def _note_boundary(self, element: _Element) -> None:
        if gap := _GAPS.get(element.style):
            if not self._pending_space or gap == "\n":
                self._pending_space = Piece("gap", gap)
        elif element.name in _PARAGRAPHS:
            self._pending_space = Piece("text", "\n")

    def _flush_space(self) -> None:
        if self._pending_space and self._mid_line:
            self.pieces.append(self._pending_space)
            self._mid_line = False
        self._pending_space = None
