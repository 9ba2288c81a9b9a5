"""`chanvault remove`: erase a thread, a post or a file for good."""

from __future__ import annotations

from typing import BinaryIO

import click

from chanvault.context import Context


@click.command()
@click.argument("name", metavar="URI|HASH", required=False)
@click.option("--hashes", type=click.File("rb"), help="A list of MD5 or SHA-256 hashes to block, one a line.")
@click.option("--reason", help="A note for your own records; it is never published.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask first.")
@click.option("--vacuum", is_flag=True, help="Rebuild the database file afterwards, however large it is.")
@click.pass_obj
def command(
    context: Context, name: str | None, hashes: BinaryIO | None, reason: str | None, yes: bool, vacuum: bool
) -> None:
    """Erase a thread, a post or a file, and leave a tombstone.

    Name it as for `resolve`, or a file by its MD5 or SHA-256. Mirrors erase it at their next pull, and nothing brings
    it back.
    """
    if (name and hashes) or not (name or hashes or vacuum):
        raise click.UsageError("name one thread, post or hash, or give --hashes FILE")

    from chanvault.operations import remove

    blocked = remove.hashes_in(hashes) if hashes else remove.hashes_named(name or "")
    with context.write(create=bool(blocked)) as archive:
        if name or hashes:
            remove.remove(archive, blocked or name or "", reason, yes)
        remove.scrub(archive, vacuum)
