"""What `run`, `scrape` and `watch` share: their targets, and the flags that stand for a watch's keys."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from chanvault.errors import BadUsage
from chanvault.options import LABEL, combined
from chanvault.options.name_lists import list_option, refuse_list
from chanvault.output import say

if TYPE_CHECKING:
    from chanvault.operations.name_lists import Line, ParsedList
    from config import Config, Target


def _patterns(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> tuple[re.Pattern[str], ...] | None:
    from config.values import patterns

    try:
        return patterns(list(texts)) or None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _file_types(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...] | None:
    from config.file_rules import parse_file_types

    try:
        return parse_file_types(texts) if texts else None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _file_size(_: click.Context, __: click.Parameter, text: str | None) -> int | None:
    from config.values import file_size_limit

    try:
        return None if text is None else file_size_limit(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


target_options = combined(click.argument("targets", nargs=-1, metavar="[TARGET]...", callback=refuse_list), list_option)

watch_options = combined(
    click.option(
        "--media",
        type=click.Choice(["none", "thumbs", "full"], case_sensitive=False),
        help="Files to keep.  [default: thumbs for a board, full for a thread]",
    ),
    click.option(
        "--file-types",
        multiple=True,
        metavar="TYPES",
        callback=_file_types,
        help="Only these full files, such as image,mp4. Others get only their thumbnail.",
    ),
    click.option("--max-file-size", metavar="SIZE", callback=_file_size, help="No larger full files, such as 8MB."),
    click.option("--include", multiple=True, metavar="PATTERN", callback=_patterns, help="Only threads that match."),
    click.option("--exclude", multiple=True, metavar="PATTERN", callback=_patterns, help="No threads that match."),
    click.option("--backfill", is_flag=True, default=None, help="Also fetch the board's own archive."),
    click.option("--failover/--no-failover", default=None, help="Ask third-party archives for what is gone."),
    click.option("--label", type=LABEL, help="Put this label on every thread that is taken."),
)

crawl_options = combined(
    target_options, watch_options, click.option("-v", "--verbose", is_flag=True, help="Log every request.")
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, which override those of the config's watches."""
    return {name: value for name, value in options.items() if value is not None}


def parse_targets(
    texts: Sequence[str], listed: list[Line] | None, config: Config, to_fetch: bool = True
) -> ParsedList[Target]:
    """Read the arguments and the lists. A list's bad lines are printed, and fail the command only if nothing is left.

    For an argument that is a URL of an unknown site, the error shows the entry to add, if its engine is detected.
    """
    from chanvault.operations.name_lists import ParsedList, parse_lines
    from chanvault.operations.targets import read_target
    from config import ConfigError, UnregisteredSite

    def parse(text: str) -> Target:
        return read_target(config, text, to_fetch)

    try:
        typed = list(map(parse, texts))
    except UnregisteredSite as unknown:
        if not to_fetch:
            raise
        from crawler.check import describe_site

        raise ConfigError(describe_site(unknown.url, config) or str(unknown)) from unknown
    found, problems = parse_lines(listed or (), parse)
    for problem in problems:
        say(f"Error: {problem}")
    if problems and not (typed or found):
        raise BadUsage("no line of the list is a target")
    return ParsedList(list(dict.fromkeys([*typed, *found])), problems)
