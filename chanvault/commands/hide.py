"""`chanvault hide`: withhold something from every outlet, without erasing it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from chanvault.context import Context
from chanvault.options.name_lists import refuse_list
from chanvault.options.takedowns import takedown_options
from chanvault.output import say

if TYPE_CHECKING:
    from chanvault.operations.name_lists import Line


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1, callback=refuse_list)
@takedown_options
@click.pass_obj
def command(
    context: Context, names: tuple[str, ...], listed: list[Line] | None, reason: str | None, with_files: bool,
    dry_run: bool,
) -> None:  # fmt: skip
    """Withhold a post, a thread, a file or a board.

    Name it as for `resolve`, or a file by its address, its site's name for it or its hash. It leaves the pages, search,
    counts, feeds, APIs, exports, alerts and mirrors. Capture goes on, and backups keep it.
    """
    if not (names or listed):
        raise click.UsageError("name what to hide, or give a list with -i FILE")

    from chanvault.operations.hide import hide
    from chanvault.operations.takedown_subjects import preview, read_subjects
    from chanvault.output.removal import report_problems, say_leftovers, say_reach

    with context.write(create=False) as archive:
        subjects, problems = read_subjects(archive, names, listed)
        if subjects:
            reach = preview(archive, subjects, with_files)
            if dry_run:
                say_reach("This would hide:", reach, erases=False)
            elif hide(archive, subjects, with_files, reason):
                say_reach("Hidden:", reach, erases=False)
            else:
                say("Already hidden.")
            say_leftovers(reach)
    report_problems(problems)
