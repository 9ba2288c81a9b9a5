"""`chanvault demo`: see it work, with no network."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import click

from chanvault.commands.serve import command as serve_command
from chanvault.context import Context
from chanvault.errors import Failure


@click.command()
@click.option("--seconds", type=click.IntRange(0, 3600), default=10, show_default=True, help="How long the site lives.")
@click.option("--serve/--no-serve", default=None, help="End in the web interface.  [default: ask, on a terminal]")
@click.pass_context
def command(ctx: click.Context, seconds: int, serve: bool | None) -> None:
    """Archive a small simulated imageboard, with no network.

    The real daemon follows it through deletions, an edit, a move and a reset. All goes into a new temporary folder:
    your own config and archive are neither read nor written.
    """
    from chanvault.demo.daemon import DaemonError, unwinding_on_signals
    from chanvault.demo.show import run_demo

    if ctx.obj.config_file or ctx.obj.archive_folder:
        click.echo("The demo has a config and an archive of its own, and leaves yours alone.", err=True)
    try:
        with unwinding_on_signals():
            config_file = run_demo(Path(tempfile.mkdtemp(prefix="chanvault-demo-")), seconds)
    except DaemonError as error:
        raise Failure(str(error)) from error

    if serve is None and sys.stdin.isatty() and sys.stderr.isatty():
        serve = click.confirm("\nBrowse the archive now? (Ctrl-C ends that)", default=True, err=True)
    if serve:
        ctx.obj = Context(config_file, None)
        ctx.invoke(serve_command, port=0)
