"""A progress bar on stderr, shown only on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Report(Protocol):
    def __call__(self, done: int, total: int | None, description: str | None = None, /) -> None: ...


@contextmanager
def progress_bar(description: str) -> Iterator[Report]:
    """Yields a function that takes the amount done, the total if that is known, and perhaps a new description."""
    if not sys.stderr.isatty():
        yield lambda done, total, description=None: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total, description=None: bar.update(
            task, completed=done, total=total, description=description
        )
