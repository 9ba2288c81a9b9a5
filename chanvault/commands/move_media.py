"""`chanvault move-media`: move stored files to the configured bucket."""

from __future__ import annotations

import click

from chanvault.context import Context
from chanvault.errors import Failure
from chanvault.output import counted
from chanvault.output.progress import progress_bar


@click.command()
@click.pass_obj
def command(context: Context) -> None:
    """Move stored files to the config's S3 bucket.

    Each file is read back and checked before its local copy is deleted. It is safe beside a running daemon and
    server, and carries on where it stopped if run again.
    """
    from rich.filesize import decimal

    from storage.media import move_to_bucket

    with context.write(create=False) as archive, progress_bar("Moving files") as progress:
        moved = move_to_bucket(archive, progress)
    click.echo(f"Moved {counted(moved.files, 'file')} ({decimal(moved.size)}) to the bucket.", err=True)
    for path in moved.damaged:
        click.echo(f"damaged, and left where it is: media/{path}", err=True)
    if moved.damaged:
        raise Failure(f"could not move {counted(len(moved.damaged), 'damaged file')}: run `chanvault verify --repair`")
