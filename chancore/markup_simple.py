"""A shortcut for `safe_html`. Most comments hold only text, line breaks, greentext and quotes, and need no parser.

A comment takes the shortcut only if `_SIMPLE` matches all of it, and the result is exactly what the parser would give.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from chancore.posts import Quote

SIMPLE_CLASSES = frozenset({"quote", "greentext", "greenText", "deadlink"})  # an engine may give them other styles
_LONGEST = 8000  # characters; a comment of this length is within every limit of `markup_limits`

_NUMBER = r"[1-9][0-9]{0,17}+(?![0-9])"
# ">>" is allowed only before a number. Whatever else it may begin, such as a link to a board, is left to the parser.
_TEXT = (
    r"[^<>&\r\n\x00\ud800-\udfff\ufeff]++|<br ?/?>|<wbr>|&(?:lt|amp|quot|#039|#39|#x27);|&gt;(?!&gt;)"
    rf"|&gt;&gt;{_NUMBER}"
)
_ATTRIBUTES = r"""(?: (?:class|onclick)="[\w (),;']{0,80}+"){0,2}+"""
_HREF = rf"(?:/([a-z0-9]{{1,32}})/(?:res|thread)/[0-9]{{1,19}}(?:\.html)?)?#[pq]?({_NUMBER})"
_LINK = rf'<a{_ATTRIBUTES} href="{_HREF}"{_ATTRIBUTES}>(&gt;&gt;{_NUMBER})</a>'
_DEAD_LINK = rf'<span class="deadlink">(&gt;&gt;{_NUMBER})</span>'
_LINE = rf"(?:{_TEXT}|{_LINK}|{_DEAD_LINK})"
_SIMPLE = re.compile(rf'(?:{_LINE}|<span class="(?:quote|greentext|greenText)">{_LINE}*+</span>)*+')
# This reads only what `_SIMPLE` has matched, so it need not check the attributes again.
_QUOTE = re.compile(rf'<a[^>]*? href="{_HREF}"[^>]*+>([^<]++)</a>|{_DEAD_LINK}|(&gt;&gt;[0-9]++)')
_GREENTEXT = '<span class="greentext">'


def simple_html(html: str, write_quote: Callable[[Quote, str], str]) -> str | None:
    """Return the comment as safe HTML, or None if it is not simple. `write_quote` gets a quote and its escaped text."""
    if len(html) > _LONGEST or not _SIMPLE.fullmatch(html):
        return None
    if "<wbr>" in html:  # a word break may hide a quote or lengthen its number, so match again without them
        return simple_html(html.replace("<wbr>", ""), write_quote)
    if "&#" in html or "&q" in html:
        html = html.replace("&#039;", "'").replace("&quot;", '"').replace("&#39;", "'").replace("&#x27;", "'")
    if "<s" in html:
        html = html.replace('<span class="quote">', _GREENTEXT).replace('<span class="greenText">', _GREENTEXT)
    if "<br " in html or "<br/" in html:
        html = html.replace("<br/>", "<br>").replace("<br />", "<br>").replace("<br >", "<br>")
    if "&gt;&gt;" in html:

        def written(found: re.Match[str]) -> str:
            board, number, linked, dead, bare = found.groups()
            text = linked or dead or bare
            return write_quote(Quote(board, int(number or text[8:])), text)

        html = _QUOTE.sub(written, html)
    return html.removesuffix("<br>")
