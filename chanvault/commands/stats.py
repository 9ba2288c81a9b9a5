"""`chanvault stats`: count posts over time, and say how complete each period is."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from chanvault.commands.search import SearchCommand
from chanvault.context import Context
from chanvault.errors import Failure
from chanvault.output import say

if TYPE_CHECKING:
    from storage.stats import Unit


@click.command(cls=SearchCommand)
@click.argument("words", metavar="[QUERY]...", nargs=-1)
@click.option(
    "--by", "unit", type=click.Choice(("hour", "day", "week", "month"), case_sensitive=False), default="day",
    show_default=True, help="The period, in UTC.",
)  # fmt: skip
@click.option("--board", multiple=True, help="Only this board (4chan/g) or site (4chan/*); may be repeated.")
@click.option("--since", multiple=True, metavar="DATE", help="Only posts from this time on (UTC).")
@click.option("--until", multiple=True, metavar="DATE", help="Only posts from before this time.")
@click.option("--json", "as_json", is_flag=True, help="Print one object a line.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.pass_obj
def command(
    context: Context, /, words: tuple[str, ...], unit: Unit, as_json: bool, as_csv: bool, **filters: tuple[str, ...]
) -> None:
    """Count posts by board and period. Exits 1 if there are none.

    QUERY is as for `search`. Coverage is the share of the board's post numbers that are held, and is left empty where
    that can't be known.
    """
    if as_json and as_csv:
        raise click.UsageError("give --json or --csv, not both")

    from itertools import chain

    from chanvault.operations.selection import select
    from chanvault.output import stats
    from storage.search import quote_filter, with_filters
    from storage.stats import count_by_period

    typed = [quote_filter(key, value) for key, values in filters.items() for value in values]
    query = with_filters(" ".join(words), typed).strip()
    with context.read() as archive:
        selection = select(context.config, archive, query=query or None)
        for hint in selection.query.hints if selection.query else ():
            say(hint)
        rows = count_by_period(archive, selection, unit)
        if not (first := next(rows, None)):
            raise Failure("no post matches" if query else "the archive holds no posts yet")
        write = stats.write_json if as_json else stats.write_csv if as_csv else stats.write_table
        write(chain([first], rows), sys.stdout)
