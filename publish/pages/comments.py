"""Comments, made ready to show."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from html import unescape

from markupsafe import Markup, escape

from chancore import Quote, Registry
from chancore.markup import safe_html

_TAG = re.compile(r"(<[^>]*>)")
_GREENTEXT = re.compile(r"^&gt;(?!&gt;(?:\d|&gt;/)).*", re.MULTILINE)


def comment(
    html: str | None, text: str | None, engine: str, link: Callable[[Quote], str | None] | None = None
) -> Markup:
    """Sanitise a post's markup with `safe_html`. Nothing else may mark a post's HTML as safe."""
    if not html and text:
        html = _GREENTEXT.sub(r'<span class="quote">\g<0></span>', str(escape(text))).replace("\n", "<br>")
    return Markup(safe_html(html, engine, link) if html else "")


def within_text(body: Markup, rewrite: Callable[[str], Markup]) -> Markup:
    """Rewrite each run of a comment's text, leaving its tags. `safe_html` escapes every other angle bracket."""
    parts = _TAG.split(str(body))
    return Markup("".join(part if index % 2 else rewrite(unescape(part)) for index, part in enumerate(parts)))


def engine_of(suppliers: Sequence[str], registry: Registry) -> str:
    """Return the engine whose markup a post is in: that of its last supplier that is not a mirror."""
    for id in reversed(suppliers):
        if site := registry.get(id):
            return site.engine
    return ""
