"""`chanvault scrape`: one pass."""

from __future__ import annotations

import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from chanvault.context import Context
from chanvault.options.crawl import crawl_options, given, parse_targets
from chanvault.output import say
from chanvault.output.progress import progress_bar

if TYPE_CHECKING:
    from chanvault.operations.name_lists import Line


@click.command()
@crawl_options
@click.option("--full", is_flag=True, help="Recheck every live thread, and retry failed media now.")
@click.pass_obj
def command(
    context: Context, /, targets: tuple[str, ...], listed: list[Line] | None, full: bool, verbose: bool, **options: Any
) -> None:
    """Make one pass over boards and threads, then exit.

    A TARGET is a board (4chan/po), a whole site ('4chan/*'), a chan URI, or a board's or thread's URL.
    With none, all watches and mirrors are scraped, and then the config's exports are run.
    While `run` is running, it is handed the targets.
    """
    from crawler.logs import set_up_logging

    set_up_logging(verbose)
    found, bad_lines = parse_targets(targets, listed, context.config)

    from chanvault.operations.names import has_archive
    from chanvault.operations.tasks import alert_tasks
    from crawler.scrape import scrape, stop_signalled

    is_first = not has_archive(context.config)
    with progress_bar("Starting") as report:

        def show(tally: Counter[str], left: int) -> None:
            done, description = tally["requests"], f"{tally['posts']:,} posts, {tally['files']:,} files"
            report(done, done + left if left else None, description)

        # Counting what is left costs queries, which only a terminal repays.
        status = scrape(
            context.config,
            found,
            full,
            show if sys.stderr.isatty() else None,
            tasks=alert_tasks(context.config),
            **given(options),
        )
    if is_first and not status:
        say(f"Started an archive in {context.config.path}. Read it with `chanvault serve`.")
        if options["media"] != "none":
            say("To get its pictures as ordinary files, run: chanvault export --format files --output pictures")
    failures = []
    # Exports run outside the crawler's lock, so that the next scrape need not wait.
    if not found and context.config.exports and not stop_signalled.is_set():
        from chanvault.operations.scheduled_exports import run_here

        failures = [problem for export in context.config.exports for problem in run_here(context.config, export)]
    for problem in failures:
        say(f"Error: {problem}")
    sys.exit(status or int(bool(bad_lines or failures)))
