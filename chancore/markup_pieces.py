"""Every engine's comment HTML, read into one flat list of pieces from which text, safe HTML and BBCode are written."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

import nh3

from chancore.engine import Engine
from chancore.markup_limits import within_limits
from chancore.markup_styles import CLASS_STYLES, TAG_STYLES, Style
from chancore.pages import ARCHIVED_THREADS
from chancore.plugins import find_engine
from chancore.posts import Quote, quote_of
from chancore.uri import MAX_NUMBER

QUOTE = re.compile(r">>(?:>/(?P<board>[^\s/<>]{1,64})/(?![0-9]++[A-Za-z]))?(?P<number>[0-9]{1,19})(?![0-9])")
GHOST_QUOTE = re.compile(rf"{QUOTE.pattern}(?:,(?P<sub_number>[1-9][0-9]{{0,8}})(?![0-9]))?")


class Piece(NamedTuple):
    """A run of text, or one end of a style. A gap is white space that a block or a table cell implies."""

    kind: Literal["text", "gap", "quote", "link", "open", "close"]
    text: str = ""
    style: Style | None = None
    quote: Quote | None = None
    detail: str = ""  # a link's URL, a fortune's colour
    typed: bool = (
        True  # False for what the engine added, such as an EXIF table: it is shown, but is no part of the text
    )


class _Element(NamedTuple):
    name: str
    style: Style | None = None
    href: str | None = None
    colour: str = ""
    hidden: bool = False
    is_line: bool = False  # the infinity engine wraps each line in a paragraph, the empty ones too
    added: bool = False  # by the engine, and not typed by the poster
    picture: Piece | None = None  # what stands for an `img`


_PARAGRAPHS = frozenset({"p", "div", "li", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"})
_GAPS: dict[Style | None, str] = {Style.TABLE: "\n", Style.ROW: "\n", Style.CELL: "\t"}
_UNKNOWN_ENGINE = Engine("unknown")
_CODE_STYLES = (Style.CODE, Style.MONO)

# The cleaner's output is well nested and uniformly written, so regular expressions can read it.
_CLEANER = nh3.Cleaner(
    tags={"a", "br", "img", "span", "tbody", *TAG_STYLES, *_PARAGRAPHS},
    clean_content_tags={"script", "style", "iframe"},
    attributes={"*": {"class", "style"}, "a": {"href"}, "img": {"src", "alt", "title"}},
    url_schemes={"http", "https"},
    link_rel=None,
)
_TAG = re.compile(r'(<[^>"]*+(?:"[^"]*+"[^>"]*+)*+>)')
_ATTRIBUTE = re.compile(r' ([a-z]+)="([^"]*)"')
_BREAK_BESIDE_NEWLINE = re.compile(r"\n?<br ?/?>\n?")
_OPENER_SUFFIX = re.compile(r"</a> <small>\(OP\)</small> ?")  # jschan adds it to live links only
_OEKAKI_NOTE = re.compile(r"<small>(<b>Oekaki Post</b>(?:[^<]|</?a\b){0,2000}+)</small>")
_PLAYER = re.compile(r"""<(?:iframe|embed|video|audio|source)\b[^<>]*?\ssrc=("[^"<>]*+"|'[^'<>]*+')""", re.I)
_PICTURE_NAME = re.compile(r"([^/?#]{1,100})\.(?:png|gif|jpe?g|webp|avif|svg)(?![^?#])", re.I)
_EMOTE = re.compile(r"emote|emoji|smil|sticker", re.I)
_COLOUR = re.compile(r"(?<![-\w])color: ?(#?\w{1,20})", re.A)
_REDS = ("red", "#f00", "#ff0000")
_POST_HREF = re.compile(
    rf"(?:/(?P<board>[^/]+)/(?:{ARCHIVED_THREADS}|res|thread)/[0-9][^#]{{0,300}})?(?:#[pq]?(?P<number>[0-9]{{1,19}}))?$"
)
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
    if "Oekaki" in html:
        html = _OEKAKI_NOTE.sub(r'<span class="oekaki">\1</span>', html)
    if "src=" in html:  # the cleaner drops a player, so keep its address in an element that it allows
        html = _PLAYER.sub(r'<img class="player" src=\1>\g<0>', html)
    declared = find_engine(engine) or _UNKNOWN_ENGINE
    reader = _Reader(declared)
    for token in _TAG.split(_CLEANER.clean(html).replace("<br>", "\n")):
        if token.startswith("</"):
            reader.close()
        elif token.startswith("<"):
            reader.open(_element(token, declared))
        elif token:
            reader.write(_unescape(token))
    return _place_code(reader.pieces) if reader.has_code else reader.pieces


def _place_code(pieces: list[Piece]) -> list[Piece]:
    """Make code inline if it is part of a line. A block that touches other words is parted from them by a gap.

    Engines trim the line breaks that were typed just inside a block's tags, and the words would run together.
    """
    before, after = _neighbours(pieces, -1), _neighbours(pieces[::-1], 0)[::-1]
    placed: list[Piece] = []
    start = 0
    for index, piece in enumerate(pieces):
        placed.append(piece)
        if piece.style is not Style.CODE:
            continue
        if piece.kind == "open":
            start = index
            continue
        opening, code = start - index - 1, "".join(inner.text for inner in pieces[start:index])
        if "\n" in code:
            if (before[start] + code[0]).split() == [before[start] + code[0]]:
                placed.insert(opening, Piece("gap", "\n"))
            if (code[-1] + after[index]).split() == [code[-1] + after[index]]:
                placed.append(Piece("gap", "\n"))
        elif before[start] + after[index] != "\n\n":
            placed[opening], placed[-1] = Piece("open", "", Style.MONO), Piece("close", "", Style.MONO)
    return placed


def _neighbours(pieces: list[Piece], end: int) -> list[str]:
    """For each piece, the character at this end of the nearest earlier text. It is a line break where none is."""
    found, nearest = [], "\n"
    for piece in pieces:
        found.append(nearest)
        nearest = piece.text[end] if piece.text else nearest
    return found


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    return text.replace("&gt;", ">").replace("&lt;", "<").replace("&nbsp;", "\xa0").replace("&amp;", "&")


@lru_cache(maxsize=256)
def _element(tag: str, engine: Engine) -> _Element:
    name = tag[1:-1].partition(" ")[0]
    attributes = {key: _unescape(value.replace("&quot;", '"')) for key, value in _ATTRIBUTE.findall(tag)}
    if name == "a":
        return _Element(name, href=attributes.get("href", ""))
    if name == "img":
        return _Element(name, picture=_picture(attributes))
    classes = attributes.get("class", "").split()
    colour = found[1] if (found := _COLOUR.search(attributes.get("style", ""))) else ""
    styles = (
        *map(engine.classes.get, classes),
        engine.tags.get(name),
        TAG_STYLES.get(name),
        *map(CLASS_STYLES.get, classes),
    )
    style = next(filter(None, styles), None)
    if style is Style.BOLD and colour.lower() in _REDS:
        style = Style.BAN
    added = "exif" in classes or "oekaki" in classes
    return _Element(name, style, None, colour, "abbr" in classes, "body-line" in classes, added)


def _picture(attributes: dict[str, str]) -> Piece | None:
    """Words in place of a picture or a player, which a page must not load: an emote's name, or else a link."""
    source, classes = attributes.get("src", ""), attributes.get("class", "")
    label, url = attributes.get("alt") or attributes.get("title"), _web_url(source)
    name = _PICTURE_NAME.match(unquote(source.partition("?")[0].rpartition("/")[2]).replace("\0", ""))
    if classes == "player":
        return Piece("link", url, detail=url, typed=False) if url else None
    if source.endswith("/dice.png"):  # jschan's icon before a roll
        return None
    if _EMOTE.search(f"{classes} {source}") and (label or name):
        return Piece("text", label or f":{name[1] if name else ''}:")
    if not label and not name:
        return None
    return Piece("link" if url else "text", f"[{label or (name and name[0])}]", detail=url or "", typed=False)


def _web_url(address: str) -> str | None:
    found = _WEB_URL.fullmatch(address)
    return found and (found[0] if found[1] else f"https:{found[0]}")


def _quote(written: re.Match[str], href: str | None) -> Quote | None:
    """A link's address overrides its text: after a move, only the address still names the right board."""
    board, number = written["board"], written["number"]
    if href and (target := _POST_HREF.search(href)):
        board = unquote(target["board"]).replace("\0", "") if target["board"] else board
        number = target["number"] or number
    sub_number = int(written["sub_number"] or 0) if written.re is GHOST_QUOTE else 0
    return quote_of(board or None, int(number), sub_number) if 0 < int(number) <= MAX_NUMBER else None


class _Reader:
    def __init__(self, engine: Engine) -> None:
        self.pieces: list[Piece] = []
        self.has_code = False
        self._added_from: list[int] = []  # where each open element that the engine added begins
        self._escapes_code_twice = engine.escapes_code_twice
        self._open: list[_Element] = []
        self._hidden = 0
        self._in_code = False
        self._href: str | None = None
        self._mid_line = False
        self._pending_space: Piece | None = None  # written only if more text follows on this line

    def open(self, element: _Element) -> None:
        if element.name == "img":  # it has no closing tag
            self._write_picture(element.picture)
            return
        if element.added:
            self._added_from.append(len(self.pieces))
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
            self.has_code |= element.style is Style.CODE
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
        if element.added:
            start = self._added_from.pop()
            self.pieces[start:] = [piece._replace(typed=False) for piece in self.pieces[start:]]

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
            url = _web_url(self._href) if self._href else None
            self.pieces.append(Piece("link", text, detail=url) if url else Piece("text", text))

    def _write_picture(self, picture: Piece | None) -> None:
        if picture and not self._hidden:
            self._flush_space()
            self._mid_line = True
            url = _web_url(self._href) if self._href else None
            self.pieces.append(picture._replace(kind="link", detail=url) if url else picture)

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
        elif element.name in _PARAGRAPHS and element.style is not Style.CODE:
            self._pending_space = Piece("text", "\n")

    def _flush_space(self) -> None:
        if self._pending_space and self._mid_line:
            self.pieces.append(self._pending_space)
            self._mid_line = False
        self._pending_space = None
