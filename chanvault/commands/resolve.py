"""`chanvault resolve`: from a name to the thread or post."""

from __future__ import annotations

import click

from chanvault.context import Context


@click.command()
@click.argument("name", metavar="URI|URL|MESSAGE-ID|TAG")
@click.option("--json", "as_json", is_flag=True, help='Print the thread record, with "post" when one is named.')
@click.option("--fetch", is_flag=True, help="Get a thread that the archive lacks, from its board or other archives.")
@click.pass_obj
def command(context: Context, name: str, as_json: bool, fetch: bool) -> None:
    """Find a thread or a post, by any name that it has had.

    Exits 1 if it is not held, and says where it may be found; 3 if it was removed.
    """
    from chanvault.operations.resolve import resolve

    resolve(context, name, as_json, fetch)
