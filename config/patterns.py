"""Matching `include` and `exclude` within a time limit, since nested repeats can take years on a short text."""

from __future__ import annotations

import re
from functools import lru_cache

import regex

TIME_LIMIT = 0.05  # seconds of CPU, for one pattern on one text


@lru_cache(maxsize=512)  # a thread's opening post is matched again whenever its catalog entry changes
def search(pattern: re.Pattern[str], text: str) -> bool | None:
    """Whether the pattern occurs in the text, or None if time ran out. `regex` has a timeout, which `re` lacks."""
    try:
        return bool(regex.search(pattern.pattern, text, regex.IGNORECASE | regex.VERSION0, timeout=TIME_LIMIT))
    except TimeoutError:
        return None
