"""The options that select threads. Their values are the keyword arguments of `operations.selection.select`."""

from __future__ import annotations

import click

from chanvault.options import DATE, combined

# The values of chancore.State, repeated here so that `--help` need not import it.
STATES = ("live", "archived", "pruned", "deleted", "gone", "merged", "removed")

selection_options = combined(
    click.argument("targets", metavar="[TARGET]...", nargs=-1),
    click.option("--since", type=DATE, help="Only threads started at or after this time (UTC)."),
    click.option("--until", type=DATE, help="Only threads started before this time."),
    click.option(
        "--state", "states", multiple=True, type=click.Choice(STATES, case_sensitive=False),
        help="Only threads in this state; may be repeated.",
    ),
    click.option("--label", "labels", multiple=True, help="Only threads with this label; may be repeated."),
)  # fmt: skip
