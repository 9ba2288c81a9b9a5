"""`chanvault init`: write a commented config."""

from __future__ import annotations

import shlex

import click

from chanvault.context import Context


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@click.pass_obj
def command(context: Context, targets: tuple[str, ...]) -> None:
    """Write a commented config file.

    It goes to --config's path, or ./chanvault.toml, and never replaces a file. Any TARGETs become its watch.
    """
    from chanvault.operations.init import write_config
    from config.loader import DEFAULT_FILE, expanded

    folder = context.archive_folder and expanded(context.archive_folder).absolute()
    file = expanded(context.config_file or DEFAULT_FILE)
    write_config(file, targets, folder)

    run = "chanvault run" if file == DEFAULT_FILE else f"chanvault --config {shlex.quote(str(file))} run"
    click.echo(f"Wrote {file}. {'Start' if targets else 'Add a [[watch]] to it, then start'} with: {run}", err=True)
