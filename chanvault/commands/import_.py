"""`chanvault import`: bring in what this or another archiver has saved."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chanvault.context import Context
from chanvault.errors import BadUsage, Failure
from chanvault.options import BOARD
from chanvault.options.selection import selection_options
from chanvault.output import say
from chanvault.output.progress import progress_bar

if TYPE_CHECKING:
    from crawler.importers.base import Clock

DIALECTS = ("csv", "outfile", "outfile-quoted", "batch", "csv-null", "csv-escaped", "postgres")


def _encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError:
        raise click.BadParameter(f"{name!r} is no text encoding: try cp1252, shift_jis or utf-16") from None
    return name


@click.command("import")
@click.argument("path", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option(
    "--supplier", metavar="ID", help="The site or archive that the posts were saved from.  [default for Asagi: 4chan]"
)
@click.option("--board", metavar="NAME", type=BOARD, help="Their board, or the one board to take of several.")
@click.option(
    "--media", type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where their files are.  [default: beside PATH]",
)  # fmt: skip
@click.option("--clock", type=click.Choice(["utc", "new-york"], False), help="Of Asagi's times.  [default: detected]")
@click.option("--encoding", callback=_encoding, help="Of a text file that is not in Unicode.")
@click.option("--dialect", type=click.Choice(DIALECTS, False), help="Of a CSV or TSV dump.  [default: detected]")
@click.option("--link", is_flag=True, help="Make hard links to the files, not copies.")
@click.option("--move", is_flag=True, help="Remove each source file once the archive has it.")
@click.option(
    "--missing", type=click.Path(dir_okay=False, writable=True, path_type=Path), metavar="FILE",
    help="List every missing file there, as CSV.",
)  # fmt: skip
@click.option("--dry-run", is_flag=True, help="Give the report, and change nothing.")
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
    dialect: str | None,
    link: bool,
    move: bool,
    missing: Path | None,
    dry_run: bool,
    **chosen: Any,
) -> None:
    """Bring in threads from a file or a folder.

    PATH is chanvault's JSONL; an Asagi or Fuuka database, SQL dump or CSV dump; FoolFuuka's posts; threads saved as
    JSON, by Hayden or by gallery-dl; or a tar or zip file of these. - is standard input. With TARGETs, only their
    threads are taken. Importing twice changes nothing, and an interrupted import goes on when run again.
    """
    from chanvault.operations.import_ import import_path
    from chanvault.operations.selection import select_offered
    from chanvault.output.import_summary import summary_lines
    from crawler.importers.tally import Tally

    if second := next((target for target in chosen["targets"] if Path(target).is_file()), None):
        raise BadUsage(f"import takes one path, and {second} is a second: name their folder instead")
    if link and move:
        raise BadUsage("give --link or --move, not both")
    if missing and missing.exists() and path.exists() and missing.samefile(path):
        raise BadUsage(f"--missing would overwrite {path}")
    config = context.config
    try:
        selection = select_offered(config, **chosen)
    except BadUsage:  # a target such as 4chan/g may be a folder too, so a folder is no mistake by itself
        if folder := next(filter(os.path.isdir, chosen["targets"]), None):
            raise BadUsage(f"import takes one path: if {folder} holds the files, name it with --media") from None
        raise
    with progress_bar("Importing") as progress:
        tally = Tally(say, progress)
        examples = import_path(
            config, Path("/dev/stdin") if path == Path("-") else path, tally, supplier, missing,
            selection=selection, board=board, media=media, clock=clock, encoding=encoding, dialect=dialect,
            transfer="link" if link else "move" if move else "copy", dry_run=dry_run,
        )  # fmt: skip
    for line in summary_lines(tally, examples):
        say(line)
    if not tally.rows and not tally.skipped and not (board or chosen["targets"]):
        say(f"No post was read from {path}. If it should have some, check the program that wrote it.")
    if dry_run:
        say("This was a dry run: nothing was changed.")
    if media and tally.missing and not tally.seen_on_disk:
        raise Failure(f"none of the files was found in {media}: keep the originals, and check the folder")
    if tally.skipped:
        raise click.exceptions.Exit(Failure.exit_status)
