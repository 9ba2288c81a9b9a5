"""`chanvault remove`: erase a thread, a post or a file for good."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO

import click

from chanvault.context import Context
from chanvault.errors import Failure
from chanvault.options.name_lists import refuse_list
from chanvault.options.takedowns import takedown_options
from chanvault.output import counted, say
from chanvault.output.confirm import confirmed

if TYPE_CHECKING:
    from chanvault.operations.name_lists import Line


@click.command()
@click.argument("name", metavar="[NAME]", required=False, callback=refuse_list)
@takedown_options
@click.option(
    "--whole-threads", is_flag=True, help="In a list, erase a named thread whole, and not only its opening post."
)
@click.option("--hashes", type=click.File("rb"), help="A list of MD5 or SHA-256 hashes to block, one a line.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask first.")
@click.option("--vacuum", is_flag=True, help="Rebuild the database file afterwards, however large it is.")
@click.pass_obj
def command(
    context: Context, name: str | None, listed: list[Line] | None, reason: str | None, with_files: bool, dry_run: bool,
    whole_threads: bool, hashes: BinaryIO | None, yes: bool, vacuum: bool,
) -> None:  # fmt: skip
    """Erase a thread, a post or a file, and leave a tombstone.

    Name it as for `resolve`, or a file by its address, its site's name for it or its hash. Mirrors erase it at their
    next pull, and nothing brings it back: `hide` is the takedown that can be undone.
    """
    if (name and hashes) or not (name or listed or hashes or vacuum):
        raise click.UsageError("name one thread, post or file, or give -i FILE or --hashes FILE")

    from chanvault.operations import remove
    from chanvault.operations.block_lists import hashes_in
    from chanvault.operations.takedown_subjects import Subject, is_hash, preview
    from chanvault.output.removal import only_blocks, report_problems, say_leftovers, say_reach

    subjects = [Subject("file", hash) for hash in hashes_in(hashes.read())] if hashes else []
    can_start_archive = bool(hashes or is_hash(name or "")) and not dry_run  # hashes can be blocked before any capture
    with context.write(create=can_start_archive) as archive:
        if not dry_run and remove.finish_interrupted(archive):
            say("Finished the removal that was interrupted.")
        (from_list, problems), narrowed = remove.read_list(archive, listed or (), whole_threads)
        subjects = list(dict.fromkeys([*subjects, *([remove.removable(archive, name)] if name else []), *from_list]))
        if narrowed:
            say(
                f"The list names {counted(narrowed, 'thread')}: only opening posts go, unless you give --whole-threads."
            )
        if subjects and not (reach := preview(archive, subjects, with_files)).plan.is_empty:
            say_reach("This would erase:" if dry_run else "This will erase:", reach, erases=True)
            if not dry_run:
                if not yes and not confirmed():
                    raise Failure("nothing was removed; give --yes to go on without being asked")
                remove.remove(archive, subjects, reason, with_files)
                say("Blocked." if only_blocks(reach) else "Removed.")
            say_leftovers(reach)
        elif subjects:
            say("Already removed.")
        if not dry_run and not remove.clear_erased_bytes(archive, vacuum):
            say("Stray bytes may remain in a database this large, until `chanvault remove --vacuum`.")
    report_problems(problems)
