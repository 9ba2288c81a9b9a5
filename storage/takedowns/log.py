"""The operator's record of takedowns. It is never published."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from storage.database import Archive

Action = Literal["hidden", "restored", "removed"]
Kind = Literal["board", "thread", "post", "file"]


class Takedown(NamedTuple):
    time: float
    action: Action
    kind: Kind
    name: str
    reason: str | None


def log_takedown(archive: Archive, takedown: Takedown) -> None:
    archive.insert("takedown_log", **takedown._asdict())


def logged_takedowns(archive: Archive) -> Iterator[Takedown]:
    """Oldest first."""
    return map(Takedown._make, archive.all(f"SELECT {', '.join(Takedown._fields)} FROM takedown_log ORDER BY id"))
