"""How an engine declares what the program must know of it besides its spider."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from chancore.markup_styles import Style
from chancore.pages import Pages

ENGINE_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")


@dataclass(frozen=True, slots=True)
class Sign:
    """An answer that only one engine gives. `check` asks for it to find out what an unknown site runs."""

    path: str  # below the site's URL; one with `{board}` is tried only when a board is known
    matches: Callable[[Any], bool]
    is_json: bool = True  # whether `matches` is given decoded JSON, or else the body's text


@dataclass(frozen=True, eq=False)
class Engine:
    """A site's software: its page addresses, the signs that identify it, and its markup."""

    name: str
    pages: Pages = field(default_factory=Pages)
    signs: tuple[Sign, ...] = ()
    classes: Mapping[str, Style] = field(default_factory=dict)  # HTML classes, where they add to the common ones
    tags: Mapping[str, Style] = field(default_factory=dict)  # common tags, such as `s`, that mean something else here
    escapes_code_twice: bool = False
    links_only: bool = False  # it has no spider

    def __post_init__(self) -> None:
        if not ENGINE_NAME.fullmatch(self.name):
            raise ValueError(f"{self.name!r} is no engine name: use only a-z, 0-9, '_', '.' and '-'")
        if not isinstance(self.pages, Pages):
            raise ValueError(f"engine {self.name!r}: pages must be a Pages")
        if not isinstance(self.signs, tuple | list) or not all(isinstance(sign, Sign) for sign in self.signs):
            raise ValueError(f"engine {self.name!r}: signs must be a tuple of Sign")
        if not all(isinstance(style, Style) for style in (*self.classes.values(), *self.tags.values())):
            raise ValueError(f"engine {self.name!r}: each value of classes and tags must be a Style")
