"""`chanvault run`: the daemon."""

from __future__ import annotations

import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from chanvault.context import Context
from chanvault.options.crawl import crawl_options, given, parse_targets

if TYPE_CHECKING:
    from crawler.daemon import Settings


@click.command()
@crawl_options
@click.pass_obj
def command(context: Context, /, targets: tuple[str, ...], verbose: bool, **options: Any) -> None:
    """Follow boards and threads until stopped.

    A TARGET is a board (4chan/po), a whole site ('4chan/*'), a chan URI, or a board's or thread's URL.
    With none, the config's watches and mirrors are followed. SIGHUP reads the config again.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the daemon takes over
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from dataclasses import replace

    from crawler import daemon, scrape
    from crawler.logs import set_up_logging

    def load() -> Settings:
        config = Context(context.config_file, context.archive_folder).config
        config = replace(config, mirrors=()) if targets else config
        return config, scrape.wanted(config, parse_targets(targets, config), **given(options))

    set_up_logging(verbose)
    sys.exit(daemon.run(load))
