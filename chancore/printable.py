"""Text from outside, made safe for a terminal, a log or a spreadsheet."""

from __future__ import annotations

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def printable(text: str) -> str:
    """One line, in which control characters and changes of direction are spelt out as Python would."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def spreadsheet_text(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would otherwise run it as a formula."""
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS) else text
