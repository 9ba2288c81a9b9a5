"""`chanvault removals`: list the takedowns."""

from __future__ import annotations

import click

from chanvault.context import Context
from chanvault.output import say


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one object a line.")
@click.pass_obj
def command(context: Context, as_json: bool) -> None:
    """List what was hidden, restored and removed. Each entry says when and why."""
    import time

    import orjson

    from chancore.printable import printable
    from storage.takedowns import logged_takedowns

    with context.read() as archive:
        entries = list(logged_takedowns(archive))
    for entry in entries:
        if as_json:
            click.echo(orjson.dumps(entry._asdict() | {"time": int(entry.time)}))
        else:
            when, reason = time.strftime("%Y-%m-%d %H:%M", time.gmtime(entry.time)), (entry.reason or "").split()
            click.echo(
                printable(f"{when}  {entry.action:8}  {entry.kind:6}  {entry.name}  {' '.join(reason)}".rstrip())
            )
    if not entries:
        say("Nothing has been hidden or removed.")
