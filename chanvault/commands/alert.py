"""`chanvault alert`: try out the config's alerts."""

from __future__ import annotations

import click

from chanvault.context import Context
from chanvault.errors import BadUsage, Failure
from chanvault.output import say


@click.group()
def command() -> None:
    """Try out the config's alerts."""


@command.command()
@click.argument("name", required=False)
@click.pass_obj
def test(context: Context, name: str | None) -> None:
    """Send a test message to every URL of every [[alert]], or of the one with this NAME."""
    from publish.alerts import Alerter

    config = context.config
    if not config.alerts:
        raise BadUsage("the config has no [[alert]]: add one, with a query and URLs to notify")
    if name and name not in (names := dict.fromkeys(alert.name for alert in config.alerts)):
        raise BadUsage(f"no alert is named {name!r}: the config has {', '.join(map(repr, names))}")
    failed = False
    for destination, error in Alerter(config).send_tests(name):
        say(f"Error: {error}" if error else f"Sent to {destination}.")
        failed |= bool(error)
    if failed:
        raise click.exceptions.Exit(Failure.exit_status)
