"""`chanvault run`: the daemon."""

from __future__ import annotations

import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from chanvault.context import Context
from chanvault.options.crawl import crawl_options, given, parse_targets

if TYPE_CHECKING:
    from chanvault.operations.name_lists import Line


@click.command()
@crawl_options
@click.option("--wait", is_flag=True, help="Start even with nothing to follow, and wait for `watch add`.")
@click.pass_obj
def command(
    context: Context, /, targets: tuple[str, ...], listed: list[Line] | None, wait: bool, verbose: bool, **options: Any
) -> None:
    """Follow boards and threads until stopped.

    A TARGET is a board (4chan/po), a whole site ('4chan/*'), a chan URI, or a board's or thread's URL.
    With none, the config's watches and mirrors are followed. Those of `watch add` always are.
    SIGHUP reads the config again.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the daemon takes over
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from dataclasses import replace

    from chanvault.operations.tasks import daemon_tasks
    from crawler import daemon, scrape
    from crawler.logs import set_up_logging

    def load() -> daemon.Settings:
        config = Context(context.config_file, context.archive_folder).config
        if found:
            return daemon.Settings(replace(config, mirrors=()), [], {}, daemon_tasks(config))
        return daemon.Settings(
            config, scrape.wanted(config, (), **given(options)), given(options), daemon_tasks(config)
        )

    set_up_logging(verbose)
    found = parse_targets(targets, listed, context.config).values
    if not (found or wait):
        scrape.check_not_idle(context.config)
    elif found:
        scrape.wanted(context.config, found)  # a bad target must not create an archive
    sys.exit(daemon.run(load, found, given(options)))
