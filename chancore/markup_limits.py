"""Bounds on a comment's HTML. A parser's work grows with the square of the nesting depth, so that is capped."""

import re

MAX_COMMENT_CHARS = 200_000  # of HTML; the rest is not read
MAX_TAGS = 10_000
MAX_TAG_CHARS = 4_000
MAX_NESTING = 32
# A parser reopens unclosed tags in each new paragraph, and we repeat a link for each run of text in it.
MAX_REPEATED_CHARS = 1_000_000

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TAG_OR_STRAY = re.compile(r"""<(/?)([a-z][a-z0-9]*+)(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+>|<[a-z/!?]""", re.I | re.A)
_TAG_BUT_BREAK = re.compile(r"<(?!br ?/?>)[^<>]*+>")
_BRACKET_BUT_BREAK = re.compile(r"<(?!br ?/?>)")
_VOID = frozenset({"br", "wbr", "img", "hr", "input", "source", "embed"})


def scrub(text: str) -> str:
    """Replace what SQLite, UTF-8 or the sanitiser would choke on: NULs and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def within_limits(html: str) -> str:
    """The comment itself or, if it is past a limit, its words and line breaks without the markup."""
    html = scrub(html[:MAX_COMMENT_CHARS])
    if _is_too_complex(html):
        return _BRACKET_BUT_BREAK.sub("&lt;", _TAG_BUT_BREAK.sub("", html))
    return html


def _is_too_complex(html: str) -> bool:
    tags = html.count("<")
    if tags <= MAX_NESTING and len(html) <= MAX_TAG_CHARS:
        return False
    if tags > MAX_TAGS:
        return True
    unclosed: list[tuple[str, int]] = []  # each tag's name and length
    unclosed_chars = repeated_chars = 0
    for tag in _TAG_OR_STRAY.finditer(html):
        if not tag[2] or len(tag[0]) > MAX_TAG_CHARS:  # a stray '<' or a huge tag: the depth can't be counted
            return True
        name = tag[2].lower()
        if tag[1]:
            if unclosed and unclosed[-1][0] == name:
                unclosed_chars -= unclosed.pop()[1]
        elif name not in _VOID:
            unclosed.append((name, len(tag[0])))
            unclosed_chars += len(tag[0])
        repeated_chars += unclosed_chars
        if len(unclosed) > MAX_NESTING or repeated_chars > MAX_REPEATED_CHARS:
            return True
    return False
