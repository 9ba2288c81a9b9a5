"""`-i FILE`: a list of targets or names. The command receives its lines as `listed`, or None without the option."""

from __future__ import annotations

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


list_option = click.option(
    "--input", "-i", "listed", type=click.File("rb"), multiple=True, callback=_read, metavar="FILE",
    help="Read more from this file, one a line; - is standard input.",
)  # fmt: skip
