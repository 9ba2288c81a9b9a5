"""`chanvault label`: name sets of threads, and match the names with other archives'."""

from __future__ import annotations

import click

from chanvault.context import Context
from chanvault.options import LABEL
from chanvault.output import say


@click.group()
def command() -> None:
    """Name sets of threads.

    Browse a label in `serve`, and export it with `export --label NAME`. A watch's `label` puts one on every thread
    that the watch takes.
    """


@command.command()
@click.argument("label", type=LABEL)
@click.argument("names", metavar="THREAD...", nargs=-1, required=True)
@click.pass_obj
def add(context: Context, label: str, names: tuple[str, ...]) -> None:
    """Put a label on threads."""
    from chanvault.operations import labels

    with context.write(create=False) as archive:
        labels.add(archive, label, names)


@command.command("add-found")
@click.argument("label", type=LABEL)
@click.argument("query")
@click.pass_obj
def add_found(context: Context, label: str, query: str) -> None:
    """Put a label on each thread that a search finds."""
    from chanvault.operations import labels

    with context.write(create=False) as archive:
        labels.add_found(archive, label, query)


@command.command()
@click.argument("label")
@click.argument("names", metavar="[THREAD]...", nargs=-1)
@click.option("--all", "everywhere", is_flag=True, help="Delete the label itself, with its matches.")
@click.pass_obj
def remove(context: Context, label: str, names: tuple[str, ...], everywhere: bool) -> None:
    """Take a label off threads. The threads stay."""
    from chanvault.operations import labels

    if bool(names) == everywhere:
        raise click.UsageError("name the threads to take the label off, or give --all")
    with context.write(create=False) as archive:
        if everywhere:
            labels.delete(archive, label)
        else:
            labels.take_off(archive, label, names)


@command.command("list")
@click.argument("label", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one object for each label.")
@click.pass_obj
def list_(context: Context, label: str | None, as_json: bool) -> None:
    """Show every label, or the threads of one."""
    import orjson

    from chancore.printable import printable
    from chanvault.operations import labels

    with context.read() as archive:
        records = list(labels.records(archive, label))
    if not records:
        say("There are no labels yet: make one with `chanvault label add LABEL THREAD`.")
    for record in records:
        if as_json:
            click.echo(orjson.dumps(record))
        elif label:
            click.echo("".join(f"{uri}\n" for uri in record["threads"]), nl=False)
        else:
            click.echo(f"{printable(record['label'])}\t{len(record['threads'])}\t{record['tag'] or ''}".rstrip())
            click.echo("".join(f"  {m['relation']} {m['tag']}\n" for m in record["matches"]), nl=False)


@command.command()
@click.argument("label")
@click.argument("tag")
@click.pass_obj
def match(context: Context, label: str, tag: str) -> None:
    """Declare a label close to another archive's.

    The match is exact while that archive declares it too.
    """
    from chanvault.operations import labels

    with context.write(create=False) as archive:
        relation, theirs = labels.match(archive, label, tag)
    click.echo(f"{relation} {theirs}")


@command.command()
@click.argument("label")
@click.argument("tag")
@click.pass_obj
def unmatch(context: Context, label: str, tag: str) -> None:
    """Withdraw a match."""
    from chanvault.operations import labels

    with context.write(create=False) as archive:
        labels.unmatch(archive, label, tag)


@command.command()
@click.pass_obj
def check(context: Context) -> None:
    """Ask the other archives which matches they return."""
    from chanvault.operations import labels

    with context.write(create=False) as archive:
        for label, relation, tag in labels.check_matches(archive):
            click.echo(f"{label}\t{relation} {tag}")
