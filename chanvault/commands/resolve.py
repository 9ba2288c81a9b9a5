"""`chanvault resolve`: from a name to the thread or post."""

from __future__ import annotations

import click

from chanvault.context import Context
from chanvault.errors import Failure, Removed
from chanvault.output import say


@click.command()
@click.argument("name", metavar="URI|URL|MESSAGE-ID|TAG")
@click.option("--json", "as_json", is_flag=True, help='Print the thread record, with "post" when one is named.')
@click.option("--fetch", is_flag=True, help="Get a thread that the archive lacks, from its board or other archives.")
@click.pass_obj
def command(context: Context, name: str, as_json: bool, fetch: bool) -> None:
    """Find a thread or a post, by any name that it has had.

    Exits 1 if it is not held, and says where it may be found; 3 if it was removed.
    """
    import orjson

    from chanvault.operations.resolve import resolve
    from chanvault.output.threads import describe

    resolution = resolve(context.config, name, fetch, say)
    if not (resolved := resolution.resolved):
        for url in resolution.elsewhere:
            click.echo(url, err=as_json)
        advice = f"; it may be at the addresses above{'' if fetch else ', and --fetch tries them'}"
        raise Failure(f"{resolution.name} is not in the archive{advice if resolution.elsewhere else ''}")
    if resolved.warning:
        say(f"Warning: {resolved.warning}")
    record = resolved.record
    click.echo(orjson.dumps(record) if as_json else describe(record, resolution.registry, resolved.read_at))
    if resolved.removed:
        raise Removed(f"{resolution.name} was removed on purpose, and no copy of it may be used")
    if not resolution.complete:
        raise Failure(f"the archive holds the thread, but not the post {resolution.name}")
