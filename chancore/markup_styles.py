"""The styles that a comment's text can have, and the tags and classes that mark them on every engine."""

from __future__ import annotations

from enum import Enum, auto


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
    OVERLINE = auto()
    SUBSCRIPT = auto()
    SUPERSCRIPT = auto()
    RED = auto()
    GREEN = auto()
    BLUE = auto()
    TABLE = auto()
    ROW = auto()
    CELL = auto()


CLASS_STYLES = {
    **dict.fromkeys(("quote", "greentext", "greenText", "unkfunc"), Style.GREENTEXT),
    **dict.fromkeys(("pinktext", "pinkText", "orangeText", "orangeQuote", "rquote", "quote2"), Style.PINKTEXT),
    **dict.fromkeys(("heading", "redText", "title"), Style.HEADING),
    **dict.fromkeys(("sjis", "aa", "shift-jis"), Style.SJIS),
    **dict.fromkeys(("code", "hljs", "prettyprint"), Style.CODE),
    **dict.fromkeys(("mono", "inlineCode"), Style.MONO),
    **dict.fromkeys(("bold", "mu-s", "dice", "diceRoll"), Style.BOLD),
    **dict.fromkeys(("em", "mu-i"), Style.ITALIC),
    **dict.fromkeys(("underline", "u"), Style.UNDERLINE),
    **dict.fromkeys(("strike", "strikethrough", "s"), Style.STRIKE),
    **dict.fromkeys(("overline", "o"), Style.OVERLINE),
    "spoiler": Style.SPOILER,
    "public_ban": Style.BAN,
    "fortune": Style.FORTUNE,
    "mu-r": Style.RED,
    "mu-g": Style.GREEN,
    "mu-b": Style.BLUE,
}
TAG_STYLES = {
    **dict.fromkeys(("b", "strong"), Style.BOLD),
    **dict.fromkeys(("i", "em"), Style.ITALIC),
    **dict.fromkeys(("s", "strike", "del"), Style.STRIKE),
    **dict.fromkeys(("pre", "code"), Style.CODE),
    **dict.fromkeys(("tt", "kbd"), Style.MONO),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), Style.HEADING),
    **dict.fromkeys(("td", "th"), Style.CELL),
    "u": Style.UNDERLINE,
    "sub": Style.SUBSCRIPT,
    "sup": Style.SUPERSCRIPT,
    "table": Style.TABLE,
    "tr": Style.ROW,
}
