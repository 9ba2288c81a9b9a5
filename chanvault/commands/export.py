"""`chanvault export`: write threads out for other tools."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from chanvault.context import Context
from chanvault.options import Parsed
from chanvault.options.selection import post_options, selection_options
from chanvault.output import say
from chanvault.output.progress import progress_bar

# The formats of config.exports, repeated here so that `--help` need not import it.
FORMATS = ("jsonl", "csv", "mbox", "html", "parquet", "asagi", "files", "dataset")


@click.command()
@click.option(
    "--format", "-f", type=click.Choice(FORMATS, case_sensitive=False),
    help="[default: by the output's name (.csv, .mbox, .parquet, .zip for html), else jsonl]",
)  # fmt: skip
@click.option("--output", "-o", type=click.Path(path_type=Path), help="File or folder.  [default: standard output]")
@click.option(
    "--name", type=Parsed("template", "config.name_template:parse_template"),
    help="For files: each file's path, less its extension. Also on offer are {post}, {site_name}, {hash} and {date}."
    "  [default: {site}/{board}/{thread} {subject}/{name}]",
)  # fmt: skip
@click.option(
    "--link", is_flag=True,
    help="For files: save the space with read-only hard links. A program that writes to one anyway damages the "
    "archive's own copy.",
)  # fmt: skip
@click.option("--full", is_flag=True, help="For html: check every page, and not only those that have changed.")
@selection_options
@post_options
@click.option(
    "--pseudonymise", "--pseudonymize", is_flag=True,
    help="Replace names, tripcodes, poster ids, e-mail fields and file names with keyed hashes.",
)  # fmt: skip
@click.option(
    "--key-file", type=click.Path(path_type=Path, dir_okay=False),
    help="The secret key, so that two exports join. The file is made if need be.  [default: a key kept nowhere]",
)  # fmt: skip
@click.pass_obj
def command(context: Context, /, output: Path | None, **options: Any) -> None:
    """Write threads out: all of them, or those of the TARGETs. With --query, write the posts that a search finds.

    jsonl, csv and mbox are one file, compressed if its name ends in .gz, .xz or .bz2. The other formats are folders;
    html and files bring their own folder up to date, and may also be one .zip.
    """
    from chanvault.operations.export import export, nothing_held
    from chanvault.output.export import summary
    from config.exports import ExportOptions

    output = None if output in (None, Path("-")) else output and output.expanduser()
    chosen = ExportOptions(output=output, **options)
    with context.read() as archive, progress_bar("Exporting") as progress:
        exported = export(archive, chosen, progress)
    for line in summary(exported, chosen):
        say(line)
    if exported.missing:
        raise nothing_held(exported.missing)
