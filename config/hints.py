"""The likely fix for a mistyped name."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(typed: str, names: Iterable[str], otherwise: str) -> str:
    """A question that offers the closest name, or `otherwise` if none is close."""
    word = typed.lower()
    choices = {name.lower(): name for name in names}
    close = get_close_matches(word, choices, n=1, cutoff=0.7) or [
        name for name in choices if len(word) > 2 and (word in name or word.startswith(name))
    ]
    return f'did you mean "{choices[close[0]]}"?' if close else otherwise


def install_extra(extra: str) -> str:
    """The command names the clone, because chanvault is not installed from a package index."""
    return f"install the extra chanvault[{extra}], for example with pipx install --force '.[{extra}]' in the clone"
