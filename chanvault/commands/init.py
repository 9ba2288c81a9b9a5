"""`chanvault init`: write a commented config."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from chanvault.context import Context, Failure

if TYPE_CHECKING:
    from config import Target


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@click.pass_obj
def command(context: Context, targets: tuple[str, ...]) -> None:
    """Write a commented config file.

    It goes to --config's path, or ./chanvault.toml, and never replaces a file. Any TARGETs become its watch.
    """
    from config.example import example
    from config.loader import DEFAULT_FILE, expanded

    watched = _built_in(targets)
    folder = context.archive_folder and expanded(context.archive_folder).absolute()
    file = expanded(context.config_file or DEFAULT_FILE)
    _create(file, example(watched, folder))

    run = "chanvault run" if file == DEFAULT_FILE else f"chanvault --config {shlex.quote(str(file))} run"
    click.echo(f"Wrote {file}. {'Start' if watched else 'Add a [[watch]] to it, then start'} with: {run}", err=True)


def _built_in(texts: tuple[str, ...]) -> list[Target]:
    from chancore import Registry
    from config import ConfigError, UnknownSupplier, UnregisteredSite, parse_target

    try:
        return list(dict.fromkeys(parse_target(text, Registry.builtin()) for text in texts))
    except (UnknownSupplier, UnregisteredSite) as error:
        advice = "run `chanvault init` with no target; `chanvault scrape BOARD-URL` then prints the entry to add"
        raise ConfigError(f"{error}\nFor a site that is not built in, {advice}.") from None


def _create(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8") as output:
            output.write(text)
    except FileExistsError:
        raise Failure(f"{file} already exists and was left as it is; to write another, give --config FILE") from None
