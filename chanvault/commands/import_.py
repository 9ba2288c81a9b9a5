"""`chanvault import`: bring in what this or another archiver has saved."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chanvault.context import BAD_USAGE, FAILED, Context, Failure
from chanvault.output.progress import counted, progress_bar
from chanvault.options.selection import narrowing_options, selection_of

if TYPE_CHECKING:
    from crawler.importers.base import Clock
    from crawler.importers.batches import Tally


def _encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError:
        raise click.BadParameter(f"{name!r} is no text encoding: try cp1252, shift_jis or utf-16") from None
    return name


def _board(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    from chancore.suppliers import check_board

    try:
        return name and check_board(name)
    except ValueError as error:
        raise click.BadParameter(f"{error}: give the name alone, as in g") from None


@click.command("import")
@click.argument("path", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@click.option("--supplier", metavar="ID", help="The site that the posts were saved from.  [default for Asagi: 4chan]")
@click.option("--board", metavar="NAME", callback=_board, help="Their board, or the one board to take of several.")
@click.option(
    "--media", type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where their files are.  [default: beside PATH]",
)  # fmt: skip
@click.option("--clock", type=click.Choice(["utc", "new-york"], False), help="Of Asagi's times.  [default: detected]")
@click.option("--encoding", callback=_encoding, help="Of a text file that is not in Unicode.")
@narrowing_options
@click.pass_obj
def command(
    context: Context,
    /,
    path: Path,
    targets: tuple[str, ...],
    supplier: str | None,
    board: str | None,
    media: Path | None,
    clock: Clock | None,
    encoding: str | None,
    **narrowing: Any,
) -> None:
    """Bring in threads from a file or a folder.

    PATH is chanvault's JSONL, an Asagi database or CSV dump, or saved thread JSON; - is standard input. With TARGETs,
    only their threads are taken. Importing twice changes nothing, and an interrupted import goes on when run again.
    """
    from crawler.importers.base import Options
    from crawler.importers.batches import Import, Tally
    from crawler.importers.detect import sources

    if stray := next((target for target in targets if Path(target).is_file()), None):
        raise Failure(f"import takes one path, and {stray} is a second: name their folder instead", BAD_USAGE)
    registry, tally = context.config.registry, Tally()
    selection = selection_of(registry, targets, **narrowing)
    options = Options(registry, selection, supplier and supplier.lower(), board, media, clock, encoding, _say)

    def skip(place: str, fault: str) -> None:
        tally.skipped += 1
        _say(f"Skipped {place}: {fault}")

    with ExitStack() as stack:
        report, importer = stack.enter_context(progress_bar("Importing")), None
        for source in sources(Path("/dev/stdin") if path == Path("-") else path, options, skip):
            # Only now, so that a path that can't be read leaves no empty archive behind.
            importer = importer or Import(stack.enter_context(context.write()), options, tally, skip, report)
            importer.run(source)
    _say(_summary(tally))
    if tally.skipped:
        raise click.exceptions.Exit(FAILED)


def _say(message: str) -> None:
    from chancore.printable import printable

    click.echo(printable(message), err=True)


def _summary(tally: Tally) -> str:
    read = f"Read {counted(tally.posts, 'post')} in {counted(tally.threads, 'thread')}"
    added = f"added {counted(tally.added, 'post')} and {counted(tally.files, 'file')}"
    return f"{read}; {added}{f'; skipped {tally.skipped:,}' if tally.skipped else ''}."
