"""A shortcut for `safe_html`. Most comments hold only text, greentext, quotes, spoilers and code, and need no parser.

A comment takes the shortcut only if a pattern matches all of it, and the result is exactly what the parser would give.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache

from chancore.engine import Engine
from chancore.markup_styles import Style
from chancore.plugins import find_engine

_CLASSES = frozenset({"quote", "greentext", "greenText", "deadlink", "prettyprint"})
_LONGEST = 8000  # characters; a comment of this length is within every limit of `markup_limits`
_END = "\0"  # of a comment, among others; no simple comment holds one

_NUMBER = r"[1-9][0-9]{0,17}+(?![0-9]|<wbr>)"
_CHARACTERS = r"[^<>&\r\n\x00\ud800-\udfff\ufeff]++|&(?:#039|quot|lt|amp|#39|#x27);|<wbr>"
# What may begin a quote of another board, or a quote that a word break splits, is left to the parser.
_TEXT = rf"{_CHARACTERS}|<br(?: ?/)?>|&gt;(?!<wbr>|&gt;(?:[0-9]|<wbr>|&gt;/))|&gt;&gt;{_NUMBER}"
_ATTRIBUTES = r"""(?: class="\w{0,80}+"| onclick="[\w (),;']{0,80}+"){0,2}+"""
_HREF = rf"(?:/[a-z0-9]{{1,32}}/(?:res|thread)/[0-9]{{1,19}}(?:\.html)?)?#[pq]?{_NUMBER}"
_INLINE = (
    rf'{_TEXT}|<a{_ATTRIBUTES} href="{_HREF}"{_ATTRIBUTES}>&gt;&gt;{_NUMBER}</a>'
    rf'|<span class="deadlink">&gt;&gt;{_NUMBER}</span>'
)
_CODE_LINE = rf"(?:{_CHARACTERS}|&gt;(?!<wbr>|&gt;(?:[0-9]|<wbr>)))"  # code that looks like a quote needs the parser
# One line of code is inline or a block, by what stands beside it. Only text, a line break or nothing may do so here.
_CODE = (
    rf'<pre class="prettyprint">{_CODE_LINE}*+(?:<br>{_CODE_LINE}*+)++</pre>'
    rf'|(?:(?<=<br>)|(?<!>))<pre class="prettyprint">(?!<){_CODE_LINE}++</pre>(?=<br>|[^<]|$)'
)

# These read only simple comments, so they need not check them again. Each begins with a fixed character, because a
# search for one of several characters takes four times as long.
_REPLACEMENTS = {
    re.compile(pattern): new
    for pattern, new in {
        "<wbr>": "",
        "&#[^;]++;": "'",
        "&quot;": '"',
        "<br ?/>": "<br>",
        '<span class="(?:quote|greenText)">': '<span class="greentext">',
        "<s>": '<span class="spoiler">',
        "</s>": "</span>",
        f"<br>{_END}": _END,
    }.items()
}
_CODE_TAG = re.compile(r'<pre class="prettyprint">(.*?)</pre>')
_BARE_QUOTE = re.compile(r'&gt;&gt;(?<!"deadlink">&gt;&gt;)[0-9]++(?!</a>)')
_QUOTE = re.compile(
    r'<(?:a[^#/]*+(?:/([^/]++)[^#]*+)?#[pq]?([0-9]++)[^>]*+>([^<]++)</a>|span class="deadlink">([^<]++)</span>)'
)


@cache
def _pattern(engine: Engine | None) -> re.Pattern[str]:
    """Match the simple comments of an engine, which may give its own meanings to classes and tags."""
    if engine and not _CLASSES.isdisjoint(engine.classes):
        return re.compile(rf"(?:{_TEXT})*+")
    inline = _INLINE
    if engine and engine.tags.get("s") is Style.SPOILER:
        inline += f"|<s>(?:{_INLINE})*+</s>"
    pieces = rf'{inline}|<span class="(?:quote|greentext|greenText)">(?:{inline})*+</span>'
    if engine and not engine.escapes_code_twice and "pre" not in engine.tags:
        pieces += f"|{_CODE}"
    return re.compile(f"(?:{pieces})*+", re.ASCII)


def simple_comments(
    comments: Sequence[str], engine: str, link: Callable[[str | None, str], str | None]
) -> list[str | None]:
    """Return each comment as safe HTML, or None if it is not simple.

    `link` gets a quote's board and number, and returns its escaped address, if it has one.
    """

    def written(found: re.Match[str]) -> str:
        board, number, linked, dead = found.groups()
        return quote_html(link(board, number or dead[8:]), linked or dead)

    matches = _pattern(find_engine(engine)).fullmatch
    are_simple = [len(html) <= _LONGEST and matches(html) for html in comments]
    text = _END.join([found[0] if found else "" for found in are_simple]) + _END  # one text is quicker than many
    for old, new in _REPLACEMENTS.items():
        text = old.sub(new, text)
    text = _BARE_QUOTE.sub(lambda found: f'<span class="deadlink">{found[0]}</span>', _CODE_TAG.sub(_code, text))
    rewritten = _QUOTE.sub(written, text).split(_END)
    return [html if found else None for html, found in zip(rewritten, are_simple, strict=False)]


def _code(found: re.Match[str]) -> str:
    code, before, after = found[1], found.string[found.start() - 1], found.string[found.end()]
    if "<br>" in code or (before in f">{_END}" and after in f"<{_END}"):
        return "<pre><code>" + code.replace("<br>", "\n") + "</code></pre>"
    return f"<code>{code}</code>"


def quote_html(escaped_href: str | None, escaped_text: str) -> str:
    if escaped_href:
        return f'<a class="quote" href="{escaped_href}">{escaped_text}</a>'
    return f'<span class="quote dead">{escaped_text}</span>'
