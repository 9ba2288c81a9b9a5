"""`chanvault import`: bring in what this or another archiver has saved."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chanvault.context import Context
from chanvault.errors import BadUsage, Failure
from chanvault.options import BOARD
from chanvault.options.selection import selection_options
from chanvault.output import counted, say
from chanvault.output.progress import progress_bar

if TYPE_CHECKING:
    from crawler.importers.base import Clock


def _encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError:
        raise click.BadParameter(f"{name!r} is no text encoding: try cp1252, shift_jis or utf-16") from None
    return name


@click.command("import")
@click.argument("path", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--supplier", metavar="ID", help="The site that the posts were saved from.  [default for Asagi: 4chan]")
@click.option("--board", metavar="NAME", type=BOARD, help="Their board, or the one board to take of several.")
@click.option(
    "--media", type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where their files are.  [default: beside PATH]",
)  # fmt: skip
@click.option("--clock", type=click.Choice(["utc", "new-york"], False), help="Of Asagi's times.  [default: detected]")
@click.option("--encoding", callback=_encoding, help="Of a text file that is not in Unicode.")
@selection_options
@click.pass_obj
def command(
    context: Context,
    /,
    path: Path,
    supplier: str | None,
    board: str | None,
    media: Path | None,
    clock: Clock | None,
    encoding: str | None,
    **chosen: Any,
) -> None:
    """Bring in threads from a file or a folder.

    PATH is chanvault's JSONL, an Asagi database or CSV dump, or saved thread JSON; - is standard input. With TARGETs,
    only their threads are taken. Importing twice changes nothing, and an interrupted import goes on when run again.
    """
    from chanvault.operations.import_ import import_path
    from chanvault.operations.selection import select
    from crawler.importers.base import Options

    if second := next((target for target in chosen["targets"] if Path(target).is_file()), None):
        raise BadUsage(f"import takes one path, and {second} is a second: name their folder instead")
    config = context.config
    selection = select(config, None, **chosen)
    options = Options(config.registry, selection, supplier and supplier.lower(), board, media, clock, encoding, say)
    with progress_bar("Importing") as progress:
        tally = import_path(config, Path("/dev/stdin") if path == Path("-") else path, options, progress)
    read = f"Read {counted(tally.posts, 'post')} in {counted(tally.threads, 'thread')}"
    added = f"added {counted(tally.added, 'post')} and {counted(tally.files, 'file')}"
    say(f"{read}; {added}{f'; skipped {tally.skipped:,}' if tally.skipped else ''}.")
    if tally.skipped:
        raise click.exceptions.Exit(Failure.exit_status)
