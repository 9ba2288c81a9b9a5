"""Reads the numbers in FoolFuuka's addresses and parameters."""

from __future__ import annotations

import re

_POST_NUMBER = re.compile(r"S?([0-9]{1,18})(?:[_,]([0-9]{1,9}))?")


def read_post_number(text: str) -> tuple[int, int] | None:
    """Return the number and the ghost post's sub-number of `12`, `S12`, `12_1` or `12,1`."""
    found = _POST_NUMBER.fullmatch(text)
    return (int(found[1]), int(found[2] or 0)) if found else None


def read_count(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,15}", text) else None
