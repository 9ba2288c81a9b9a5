"""`chanvault prune`: free the space of old full files."""

from __future__ import annotations

import click

from chanvault.context import Context
from chanvault.errors import Failure
from chanvault.options import DATE
from chanvault.output import say
from chanvault.output.confirm import confirmed
from chanvault.output.progress import progress_bar


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@click.option("--before", type=DATE, required=True, help="Only the files of posts made before this time (UTC).")
@click.option("--dry-run", is_flag=True, help="Say what would be freed, and change nothing.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask first.")
@click.pass_obj
def command(context: Context, targets: tuple[str, ...], before: int, dry_run: bool, yes: bool) -> None:
    """Delete old full files to free their space.

    Their posts keep their thumbnails and hashes, and no watch fetches the files again. A file that a later post also
    has stays. A TARGET is a site, a board or a thread; with none, the whole archive is pruned.
    """
    from chanvault.operations.prune import plan_pruning
    from chanvault.output.pruning import describe_export_holding, describe_pruned, describe_pruning
    from publish.exports.held_blobs import folders_holding

    with context.write(create=False) as archive:
        pruning = plan_pruning(archive, targets, before)
        freed = pruning.preview()
        for line in describe_pruning(freed):
            say(line)
        for folder, count in folders_holding(archive.folder, pruning.blobs):
            say(describe_export_holding(folder, count))
        if dry_run or not any(freed):
            return
        if not yes and not confirmed():
            raise Failure("nothing was pruned; give --yes to go on without being asked")
        with progress_bar("Pruning") as report:
            sizes = [blob.size for blob in pruning.run(report)]
        say(describe_pruned(len(sizes), sum(sizes)))
