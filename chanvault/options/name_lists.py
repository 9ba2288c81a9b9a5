"""`-i FILE`: a list of targets or names. The command receives its lines as `listed`, or None without the option."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

if TYPE_CHECKING:
    from chanvault.operations.name_lists import Line


def _read(_: click.Context, __: click.Parameter, files: tuple[BinaryIO, ...]) -> list[Line] | None:
    if not files:
        return None
    from chanvault.operations.name_lists import read_lines

    lines = [line for file in files for line in read_lines(file.read(), _name_of(file))]
    if not lines:  # to go on would mean "no target", which for some commands is "everything"
        raise click.BadParameter("the list is empty: it needs one target or name a line")
    return lines


def _name_of(file: BinaryIO) -> str:
    name = getattr(file, "name", "<stdin>")
    return "standard input" if name == "<stdin>" else click.format_filename(name)


def refuse_list(_: click.Context, __: click.Parameter, value: str | tuple[str, ...] | None) -> object:
    """The callback of an argument that takes names, for the user who gives a list's path in their place."""
    for text in [value] if isinstance(value, str) else value or ():
        if text.lower().endswith((".txt", ".csv", ".tsv", ".list")) and Path(text).is_file():
            raise click.UsageError(f"{text} is a file: to read the names in it, give -i {shlex.quote(text)}")
    return value


list_option = click.option(
    "--input", "-i", "listed", type=click.File("rb"), multiple=True, callback=_read, metavar="FILE",
    help="Read more from this file, one a line; - is standard input.",
)  # fmt: skip
