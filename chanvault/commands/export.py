"""`chanvault export`: write threads out for other tools."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from chanvault.context import Context
from chanvault.errors import BadUsage
from chanvault.options.selection import selection_options
from chanvault.output import counted, say
from chanvault.output.progress import progress_bar

STREAMS = ("jsonl", "csv", "mbox")
FOLDERS = ("html", "parquet", "asagi", "files")


@click.command()
@click.option(
    "--format", "-f", type=click.Choice(STREAMS + FOLDERS, case_sensitive=False),
    help="[default: by the output's name (.csv, .mbox, .parquet, .zip for html), else jsonl]",
)  # fmt: skip
@click.option("--output", "-o", type=click.Path(path_type=Path), help="File or folder.  [default: standard output]")
@selection_options
@click.pass_obj
def command(context: Context, /, format: str | None, output: Path | None, **chosen: Any) -> None:
    """Write threads out: all of them, or those of the TARGETs.

    jsonl, csv and mbox are one file, compressed if its name ends in .gz, .xz or .bz2. The other formats are folders;
    html may also be one .zip.
    """
    from chanvault.operations.export import export, nothing_held
    from chanvault.operations.selection import select

    output = None if output in (None, Path("-")) else output and output.expanduser()
    format = format or _implied_format(output)
    if format in FOLDERS and not output:
        raise BadUsage(f"{format} is a folder of files: name it with --output")
    with context.read() as archive, progress_bar("Exporting") as progress:
        exported = export(archive, select(context.config, archive, **chosen), format, output, progress)
    if output:
        say(f"Wrote {counted(exported.threads, 'thread')} to {output}")
    if exported.missing:
        raise nothing_held(exported.missing)


def _implied_format(output: Path | None) -> str:
    suffixes = [suffix[1:].lower() for suffix in output.suffixes[-2:]] if output else []
    named = next((suffix for suffix in reversed(suffixes) if suffix in (*STREAMS, "parquet")), None)
    return named or ("html" if suffixes[-1:] == ["zip"] else "jsonl")
