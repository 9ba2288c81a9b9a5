"""`chanvault search`: find posts by their words."""

from __future__ import annotations

import re

import click

from chanvault.context import Context
from chanvault.errors import Failure

PAGE = 1000


class SearchCommand(click.Command):
    """Takes `-word` for an exclusion, where click would see a run of short options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        end = args.index("--") if "--" in args else len(args)
        excluded = [arg for arg in args[:end] if arg[:1] == "-" and arg[1:2] not in ("", "-") and arg not in options]
        rest = [arg for arg in args[:end] if arg not in excluded]
        return super().parse_args(ctx, [*rest, "--", *args[end + 1 :], *excluded] if excluded else args)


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
@click.option("--limit", "-n", type=click.IntRange(0), default=50, show_default=True, help="Most posts; 0 for all.")
@click.option("--before", metavar="CURSOR", help="Go on from where an earlier search stopped; for a date, see --until.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=30, show_default=True, metavar="SECONDS",
    help=f"Time allowed for every {PAGE:,} posts.",
)  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Print one post record a line.")
@click.pass_obj
def command(
    context: Context, /, words: tuple[str, ...], deleted: bool, op: bool, limit: int, before: str | None,
    timeout: float, as_json: bool, **filters: tuple[str, ...],
) -> None:  # fmt: skip
    """Find posts, newest first. Exits 1 if there are none.

    QUERY takes words, "a phrase", -excluded, prefix*, this OR that, and the filters as board:4chan/g or is:deleted.
    """
    import orjson

    from chancore.printable import printable
    from chanvault.operations.search import pages
    from chanvault.output.search import describe_hit
    from storage.search import quote_filter

    typed = [quote_filter(key, value) for key, values in filters.items() for value in values]
    query = " ".join([*typed, *["is:deleted"] * deleted, *["is:op"] * op, *words])  # an open quote takes all after it
    if not query.strip():
        raise click.UsageError("give words to search for, or a filter")
    if before and re.match(r"[0-9]{4}(-|$)", before):
        raise click.UsageError(f"--before takes the cursor that a search prints; for a date, write --until {before}")
    found = 0
    with context.read() as archive:
        for results, posts in pages(archive, query, limit, PAGE, before, timeout):
            for post in posts:
                click.echo(orjson.dumps(post) if as_json else describe_hit(post, results.terms))
            found += len(posts)
    if results.next:
        click.echo(f"For older posts, add: --before {results.next}", err=True)
    if results.failed:
        raise Failure(printable(results.hint or ""))
    if results.hint:
        click.echo(printable(results.hint), err=True)
    if not found:
        raise Failure("no post matches")
