"""`chanvault check`: try a site with a few requests."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from chanvault.context import Context
from chanvault.output import say

if TYPE_CHECKING:
    from crawler.check import Report


@click.command()
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...")
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the responses and the report in this folder, for a bug report.",
)
@click.pass_obj
def command(context: Context, targets: tuple[str, ...], save: Path | None) -> None:
    """Try a site with a few requests, and store nothing.

    A TARGET is a board (4chan/po), a whole site, a chan URI, or a board's or thread's URL. For a site that is not
    known, it prints the entry to add to the config. It exits with 1 if capture would lose posts or files.
    """
    from chancore.printable import printable
    from chanvault.operations.check import check

    def show(report: Report) -> None:
        for line in report.lines():
            click.echo(printable(line))

    reports = check(context.config, targets, save, show)
    entries = dict.fromkeys(report.entry for report in reports if report.entry)
    if entries:
        say(f"Add this to {context.config.file or 'chanvault.toml'}:")
    for entry in entries:
        click.echo(f"\n{entry}", nl=False)
    sys.exit(any(report.failed for report in reports))
