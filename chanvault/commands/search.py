"""`chanvault search`: find posts by their words."""

from __future__ import annotations

import re

import click

from chanvault.context import Context
from chanvault.errors import Failure
from chanvault.options import HASH_LIKE_OPTION
from chanvault.output import say

PAGE, TIMEOUT = 1000, 30


class SearchCommand(click.Command):
    """Takes `-word` for an exclusion, where click would see a run of short options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            name: option for option in self.get_params(ctx) if isinstance(option, click.Option) for name in option.opts
        }
        given: list[str] = []
        words: list[str] = []
        waiting = iter(args)
        for arg in waiting:
            if arg == "--":
                words += waiting
            elif arg in options and not options[arg].is_flag:  # its value may start with a hyphen
                if (value := next(waiting, None)) is None:
                    raise click.BadOptionUsage(arg, f"Option {arg!r} requires an argument.", ctx)
                given += [arg, value]
            elif arg in options or (arg.startswith("--") and not HASH_LIKE_OPTION.fullmatch(arg)):
                given.append(arg)
            else:
                words.append(arg)
        return super().parse_args(ctx, [*given, "--", *words])


@click.command(cls=SearchCommand)
@click.argument("words", metavar="QUERY...", nargs=-1)
@click.option("--board", multiple=True, help="Only this board (4chan/g) or site (4chan/*); may be repeated.")
@click.option("--since", multiple=True, metavar="DATE", help="Only posts from this time on (UTC).")
@click.option("--until", multiple=True, metavar="DATE", help="Only posts from before this time.")
@click.option("--name", multiple=True, help="Only posts under this name.")
@click.option("--trip", multiple=True, help="Only posts with this tripcode.")
@click.option("--hash", multiple=True, help="Only posts with this file: an MD5 or a SHA-256.")
@click.option("--deleted", is_flag=True, help="Only posts that their board deleted.")
@click.option("--op", is_flag=True, help="Only opening posts.")
@click.option("--count", is_flag=True, help="Print only the number of posts that match.")
@click.option("--oldest-first", is_flag=True, help="Start with the oldest post.")
@click.option("--limit", "-n", type=click.IntRange(0), default=50, show_default=True, help="Most posts; 0 for all.")
@click.option("--before", metavar="CURSOR", help="Go on from where an earlier search stopped; for a date, see --until.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS",
    help=f"Time allowed for every {PAGE:,} posts (default {TIMEOUT}), or for --count (default no limit).",
)  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Print one post record a line.")
@click.pass_obj
def command(
    context: Context, /, words: tuple[str, ...], deleted: bool, op: bool, count: bool, oldest_first: bool, limit: int,
    before: str | None, timeout: float | None, as_json: bool, **filters: tuple[str, ...],
) -> None:  # fmt: skip
    """Find posts, newest first. Exits 1 if there are none.

    QUERY takes words, "a phrase", -excluded, prefix*, OR, NOT and brackets, and these filters: board: thread: post:
    label: since: until: subject: filename: name: trip: id: country: capcode: hash: has:file is:op is:deleted is:ghost.
    A post's URL, a quote such as '>>123' or a file's hash finds that post.
    """
    import orjson

    from chancore.printable import printable
    from chanvault.operations import search
    from chanvault.output.search import describe_hit
    from storage.search import quote_filter, with_filters

    text = " ".join(words)
    typed = [quote_filter(key, value) for key, values in filters.items() for value in values]
    typed += ["is:deleted"] * deleted + ["is:op"] * op
    if not text.strip() and not typed:
        raise click.UsageError("give words to search for, or a filter")
    if before and re.match(r"[0-9]{4}(-|$)", before):
        raise click.UsageError(f"--before takes the cursor that a search prints; for a date, write --until {before}")
    if count and before:
        raise click.UsageError("--count counts every match, so it takes no --before")
    with context.read() as archive:
        if named := search.query_for_name(archive, text):
            say(f'Read as {printable(named)}. To search for it as text, put "quotation marks" around it.')
        query = with_filters(named or text, typed)
        if count:
            total, hint = search.count(archive, query, timeout)
            if not total.is_exact:
                raise Failure(f"the time ran out after {total.count:,} posts were counted")
            click.echo(found := total.count)
        else:
            found = 0
            for results, posts in search.pages(archive, query, limit, PAGE, before, oldest_first, timeout or TIMEOUT):
                for post in posts:
                    click.echo(orjson.dumps(post) if as_json else describe_hit(post, results.terms))
                found += len(posts)
            if results.next:
                say(f"For {'newer' if oldest_first else 'older'} posts, add: --before {results.next}")
            hint = results.hint or ""
            if results.failed:
                raise Failure(printable(hint))
    if hint:
        say(printable(hint))
    if not found:
        raise Failure("no post matches")
