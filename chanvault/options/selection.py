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

query_option = click.option("--query", "-q", help="Only the posts that `search` finds; its dates are the posts' own.")

post_options = combined(
    query_option,
    click.option("--sample", type=click.IntRange(1), metavar="N", help="Only this many of the posts, drawn at random."),
    click.option("--seed", type=int, help="The same seed draws the same sample.  [default: 0]"),
    click.option("--whole-threads", is_flag=True, help="Add the other posts of their threads, and mark which matched."),
    click.option("--include-hidden", is_flag=True, help="Also what you have hidden, marked as such."),
)
