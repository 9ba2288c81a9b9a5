"""`chanvault remove`: erase a thread, a post or a file for good."""

from __future__ import annotations

from typing import BinaryIO

import click

from chanvault.context import Context
from chanvault.errors import Failure
from chanvault.output import say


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
    from chanvault.operations.block_lists import hashes_in
    from chanvault.output.removal import describe_removal

    subject = hashes_in(hashes.read()) if hashes else remove.subject_of(name or "")
    with context.write(create=isinstance(subject, list)) as archive:  # hashes can be blocked before the first capture
        if remove.finish_interrupted(archive):
            say("Finished the removal that was interrupted.")
        if subject and (preview := remove.preview(archive, subject)):
            for line in describe_removal(preview):
                say(line)
            if not yes and not _confirmed():
                raise Failure("nothing was removed; give --yes to go on without being asked")
            remove.remove(archive, subject, reason)
            say("Removed. Export the static site again, and replace any backups that hold it.")
        elif subject:
            say("Already removed.")
        if not remove.clear_erased_bytes(archive, vacuum):
            say("Stray bytes may remain in a database this large, until `chanvault remove --vacuum`.")


def _confirmed() -> bool:
    try:
        return click.confirm("This cannot be undone. Go on?", err=True)
    except click.Abort:
        return False
