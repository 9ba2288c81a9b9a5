"""`chanvault unhide`: show again what `hide` withheld."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from chanvault.context import Context
from chanvault.errors import Removed
from chanvault.options.name_lists import refuse_list
from chanvault.options.takedowns import list_options
from chanvault.output import say

if TYPE_CHECKING:
    from chanvault.operations.name_lists import Line


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1, callback=refuse_list)
@list_options
@click.pass_obj
def command(context: Context, names: tuple[str, ...], listed: list[Line] | None, reason: str | None) -> None:
    """Show again what `hide` withheld.

    Exits 1 if something is still withheld with its thread or its board, and 3 if it was removed for good.
    """
    if not (names or listed):
        raise click.UsageError("name what to show again, or give a list with -i FILE")

    from chanvault.operations.hide import is_erased, is_still_withheld, unhide
    from chanvault.operations.takedown_subjects import read_subjects
    from chanvault.output.removal import report_problems

    erased = []
    with context.write(create=False) as archive:
        subjects, problems = read_subjects(archive, names, listed)
        restored = set(unhide(archive, subjects, reason))
        for subject in subjects:
            if is_erased(archive, subject):
                erased.append(subject.name)
            elif is_still_withheld(archive, subject):
                problems.append(
                    f"{subject.name} is still withheld, with its thread or its board: see `chanvault removals`"
                )
            else:
                say(
                    f"The {subject.kind} {subject.name} {'is shown again' if subject in restored else 'was not hidden'}"
                )
    if erased and not problems:
        raise Removed(f"{', '.join(erased)} was removed for good, and cannot be brought back")
    report_problems([*problems, *(f"{name} was removed for good" for name in erased)])
