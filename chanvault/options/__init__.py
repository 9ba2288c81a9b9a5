"""The options and arguments that several commands share. Like commands, they load no parser until it is needed."""

from __future__ import annotations

import re
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, TypeVar

import click

HASH_LIKE_OPTION = re.compile(r"-[A-Za-z0-9_-]{20}[AQgw](?:==)?")  # a URL-safe MD5 that starts with a hyphen

Command = TypeVar("Command", bound=Callable[..., Any])


class Parsed(click.ParamType[Any]):
    """A value that is read by a function, given as `module:function`, which raises a ValueError on bad input."""

    def __init__(self, name: str, parser: str) -> None:
        self.name, self._parser = name, parser

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return resolve_name(self._parser)(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


DATE = Parsed("date", "chancore.values:parse_time")
LABEL = Parsed("label", "chancore.values:parse_label")
BOARD = Parsed("board", "chancore.suppliers:check_board")


def combined(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator that adds all of these options, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
