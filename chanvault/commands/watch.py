"""`chanvault watch`: say what to follow, and see how it goes."""

from __future__ import annotations

import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from chanvault.context import Context
from chanvault.errors import BadUsage, Failure
from chanvault.options.crawl import given, parse_targets, target_options, watch_options
from chanvault.output import counted, say

if TYPE_CHECKING:
    from chanvault.operations.name_lists import Line


@click.group()
def command() -> None:
    """Add, list and drop the boards and threads to follow.

    They are stored in the archive. `run` and `scrape` follow them, and a running daemon notices every change.
    """


@command.command()
@target_options
@watch_options
@click.pass_obj
def add(context: Context, /, targets: tuple[str, ...], listed: list[Line] | None, **options: Any) -> None:
    """Follow boards and threads from now on.

    A TARGET is a board (4chan/po), a whole site ('4chan/*'), a chan URI, or a board's or thread's URL.
    Adding one again changes only the options that are given.
    """
    if not (targets or listed):
        raise click.UsageError("name a board or a thread, or give -i FILE")
    from chanvault.operations import watches
    from config import ConfigError
    from storage import lock
    from storage.queue import target_text

    found, added = parse_targets(targets, listed, context.config), set()
    statuses = [Failure.exit_status] if found.problems else []
    with context.write() as archive, archive.transaction():
        for target in found.values:
            try:
                watches.add(archive, target, given(options))
                added.add(target_text(target))
            except (Failure, ConfigError) as error:
                say(f"Error: {error}")
                statuses.append((error if isinstance(error, Failure) else BadUsage).exit_status)
    if added:
        what = next(iter(added)) if len(added) == 1 else counted(len(added), "target")
        is_running = (lock.holder(context.config.path) or "").startswith(lock.DAEMON)
        say(f"Watching {what}." + ("" if is_running else " No daemon is running: start one with `chanvault run`."))
    if statuses:
        raise click.exceptions.Exit(Failure.exit_status if added else max(statuses))


@command.command()
@target_options
@click.option("--ended", is_flag=True, help="Drop every thread that has ended or was never found.")
@click.pass_obj
def drop(context: Context, targets: tuple[str, ...], listed: list[Line] | None, ended: bool) -> None:
    """Stop following boards and threads, and keep all that is held.

    A thread is also taken out of its board, if that is watched. `watch add` puts it back.
    """
    if not (targets or listed or ended):
        raise click.UsageError("name a board or a thread, or give -i FILE or --ended")
    from chanvault.operations import watches
    from storage.queue import target_text

    found = parse_targets(targets, listed, context.config, to_fetch=False)
    failed = bool(found.problems)
    with context.write(create=bool(context.config.watches)) as archive:
        for target in found.values:
            try:
                files, out_of = watches.drop(archive, target)
            except Failure as error:
                say(f"Error: {error}")
                failed = True
            else:
                boards = f" from {', '.join(map(str, out_of))}" if out_of else ""
                queued = f", with {counted(files, 'queued file')}" if files else ""
                say(f"Dropped {target_text(target)}{boards}{queued}. What is held stays.")
        if ended:
            say(f"Dropped {counted(watches.drop_ended(archive), 'ended thread')}.")
    if failed:
        raise click.exceptions.Exit(Failure.exit_status)


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.pass_obj
def list_(context: Context, as_json: bool) -> None:
    """Show what is followed, and how it goes.

    Each target has its state, its posts and files, its last look and its last error.
    """
    import orjson

    from chanvault.operations.names import has_archive
    from chanvault.operations.watch_list import list_configured, list_watches
    from chanvault.output.watches import watch_table

    if has_archive(context.config):
        with context.read() as archive:
            rows = list_watches(archive)
    else:
        rows = list_configured(context.config)
    if not rows:
        say("Nothing is followed. Add a board or a thread with `chanvault watch add TARGET`.")
    elif as_json:
        for row in rows:
            click.echo(orjson.dumps(asdict(row)))
    else:
        click.echo("\n".join(watch_table(rows, time.time())))
