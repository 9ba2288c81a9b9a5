"""`chanvault export`: write threads out for other tools."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chanvault.context import BAD_USAGE, Context, Failure
from chanvault.output.progress import Report, counted, progress_bar
from chanvault.options.selection import narrowing_options, selection_of

if TYPE_CHECKING:
    from chancore import ThreadRecord
    from storage.database import Archive
    from storage.read.selection import Selection

STREAMS = ("jsonl", "csv", "mbox")
FOLDERS = ("html", "parquet", "asagi", "files")


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@click.option(
    "--format", "-f", type=click.Choice(STREAMS + FOLDERS, case_sensitive=False),
    help="[default: by the output's name (.csv, .mbox, .parquet, .zip for html), else jsonl]",
)  # fmt: skip
@click.option("--output", "-o", type=click.Path(path_type=Path), help="File or folder.  [default: standard output]")
@narrowing_options
@click.pass_obj
def command(
    context: Context, /, targets: tuple[str, ...], format: str | None, output: Path | None, **narrowing: Any
) -> None:
    """Write threads out: all of them, or those of the TARGETs.

    jsonl, csv and mbox are one file, compressed if its name ends in .gz, .xz or .bz2. The other formats are folders;
    html may also be one .zip.
    """
    from storage.read import selection as selections

    output = None if output in (None, Path("-")) else output and output.expanduser()
    format = format or _implied_format(output)
    if format in FOLDERS and not output:
        raise Failure(f"{format} is a folder of files: name it with --output", BAD_USAGE)
    with context.read() as archive:
        _check_outside(archive, output)
        selection = selection_of(archive.registry, targets, **narrowing)
        missing = selections.not_held(archive, selection)
        complaint = f"the archive holds nothing of {', '.join(map(str, missing))}; `chanvault status` lists its boards"
        if missing and len(missing) == len(targets):
            raise Failure(complaint)
        total = selections.count(archive, selection)
        with progress_bar("Exporting") as report:
            _export(archive, selection, format, output, total, report)
    if output:
        click.echo(f"Wrote {counted(total, 'thread')} to {output}", err=True)
    if missing:
        raise Failure(complaint)


def _implied_format(output: Path | None) -> str:
    suffixes = [suffix[1:].lower() for suffix in output.suffixes[-2:]] if output else []
    named = next((suffix for suffix in reversed(suffixes) if suffix in (*STREAMS, "parquet")), None)
    return named or ("html" if suffixes[-1:] == ["zip"] else "jsonl")


def _check_outside(archive: Archive, output: Path | None) -> None:
    if not output:
        return
    folder, path = archive.folder.resolve(), output.resolve()
    if path == folder or (path.is_relative_to(folder) and path.relative_to(folder).parts[0].startswith("archive.db")):
        raise Failure(f"{output} is the archive itself: give --output another path", BAD_USAGE)


def _export(
    archive: Archive, selection: Selection, format: str, output: Path | None, total: int, report: Report
) -> None:
    from storage.read.selection import records

    def reported() -> Iterator[ThreadRecord]:
        for done, record in enumerate(records(archive, selection), 1):
            yield record
            report(done, total)

    if format == "html" and output:
        from publish.exports.html import export_site

        done = count(1)
        export_site(archive, selection, output, lambda _: report(next(done), total))
    else:
        importlib.import_module(f"publish.exports.{format}").export(archive, reported(), output)
