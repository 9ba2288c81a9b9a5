"""`chanvault status`: what the archive holds, and whether the daemon keeps up."""

from __future__ import annotations

import time

import click

from chanvault.context import Context
from chanvault.errors import Failure


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--check", is_flag=True, help="Print only the warnings; exit with 1 if the daemon is dead or behind.")
@click.pass_obj
def command(context: Context, as_json: bool, check: bool) -> None:
    """Show each board's coverage, lag, backlog and last error."""
    import orjson

    from chanvault.output import status
    from publish.monitoring.problems import alerts
    from storage.maintenance import measure_health

    with context.read() as archive:
        measured = measure_health(archive, time.time())
    found = alerts(measured)
    # `scrape` alone is a way to use an archive too. Programs are still told, as they were in release 1.0.
    if not (check or as_json or measured.daemon.has_run):
        found = [alert for alert in found if alert.kind != "daemon"]
    if as_json:
        click.echo(orjson.dumps(status.as_data(context.config.path, measured, found)))
    else:
        overview = [] if check else status.overview(context.config.path, measured)
        for line in [*overview, *status.warnings(found)]:
            click.echo(line)
    if check and any(alert.failing for alert in found):
        raise click.exceptions.Exit(Failure.exit_status)
