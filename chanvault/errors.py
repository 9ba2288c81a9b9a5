"""How a command fails: with one clear line, and an exit status."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class Failure(Exception):
    """Something was not found, or the work failed in whole or in part."""

    exit_status = 1


class BadUsage(Failure):
    """What the user typed can't be used."""

    exit_status = 2


class Removed(Failure):
    """What was asked for was removed on purpose."""

    exit_status = 3


@contextmanager
def parsing_input() -> Iterator[None]:
    """Report a parser's ValueError as bad usage."""
    try:
        yield
    except ValueError as error:
        raise BadUsage(str(error)) from None
