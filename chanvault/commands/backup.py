"""`chanvault backup`: copy the archive to another folder."""

from __future__ import annotations

from pathlib import Path

import click

from chanvault.context import Context
from chanvault.errors import Failure
from chanvault.output import counted
from chanvault.output.progress import progress_bar


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.pass_obj
def command(context: Context, folder: Path) -> None:
    """Make DIR a complete, consistent copy of the archive.

    It is safe beside a running daemon. Run again with the same DIR, it copies only the files that are new, and
    drops those that `remove` has erased. To use the copy, pass it to --archive.
    """
    from rich.filesize import decimal

    from config.loader import expanded
    from storage.maintenance import back_up

    with context.read(may_upgrade=False) as archive, progress_bar("Backing up") as progress:
        backup = back_up(archive, expanded(folder), progress)
    changes = f"{backup.copied:,} new, {decimal(backup.copied_size)}; {backup.dropped:,} dropped"
    click.echo(f"Backed up the database and {counted(backup.files, 'file')} to {folder} ({changes}).", err=True)
    for blob in backup.lacking:
        click.echo(f"missing or damaged in the archive: media/{blob.path}", err=True)
    if backup.lacking:
        raise Failure(f"the backup lacks {counted(len(backup.lacking), 'file')}: run `chanvault verify --repair`")
