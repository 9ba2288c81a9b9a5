"""`chanvault label`: name sets of threads, and match the names with other archives'."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from chanvault.context import BAD_USAGE, Context, Failure

if TYPE_CHECKING:
    from chancore import TagURI
    from storage.database import Archive


def _checked(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    from config import values

    try:
        return None if text is None else values.label(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.group()
def command() -> None:
    """Name sets of threads.

    Browse a label in `serve`, and export it with `export --label NAME`. A watch's `label` puts one on every thread
    that the watch takes.
    """


@command.command()
@click.argument("label", callback=_checked)
@click.argument("names", metavar="THREAD...", nargs=-1, required=True)
@click.pass_obj
def add(context: Context, label: str, names: tuple[str, ...]) -> None:
    """Put a label on threads."""
    from storage.write import threads

    with context.write(create=False) as archive, archive.transaction():
        for thread_id in _thread_ids(archive, names):
            threads.label(archive, thread_id, [label])


@command.command()
@click.argument("label", callback=_checked)
@click.argument("names", metavar="[THREAD]...", nargs=-1)
@click.option("--all", "everywhere", is_flag=True, help="Delete the label itself, with its matches.")
@click.pass_obj
def remove(context: Context, label: str, names: tuple[str, ...], everywhere: bool) -> None:
    """Take a label off threads. The threads stay."""
    from storage.federation import labels

    if bool(names) == everywhere:
        raise click.UsageError("name the threads to take the label off, or give --all")
    with context.write(create=False) as archive, archive.transaction():
        _require(archive, label)
        for thread_id in _thread_ids(archive, names):
            labels.take_off(archive, label, thread_id)
        if everywhere:
            labels.delete(archive, label)


@command.command("list")
@click.argument("label", required=False, callback=_checked)
@click.option("--json", "as_json", is_flag=True, help="Print one object for each label.")
@click.pass_obj
def list_(context: Context, label: str | None, as_json: bool) -> None:
    """Show every label, or the threads of one."""
    import orjson

    from chancore.printable import printable
    from storage.federation import labels

    with context.read() as archive:
        if label:
            _require(archive, label)
        if not (names := [label] if label else list(labels.counts(archive))):
            click.echo("There are no labels yet: make one with `chanvault label add LABEL THREAD`.", err=True)
        for name in names:
            record = _record(archive, name)
            if as_json:
                click.echo(orjson.dumps(record))
            elif label:
                click.echo("".join(f"{uri}\n" for uri in record["threads"]), nl=False)
            else:
                click.echo(f"{printable(name)}\t{len(record['threads'])}\t{record['tag'] or ''}".rstrip())
                click.echo("".join(f"  {m['relation']} {m['tag']}\n" for m in record["matches"]), nl=False)


@command.command()
@click.argument("label", callback=_checked)
@click.argument("tag")
@click.pass_obj
def match(context: Context, label: str, tag: str) -> None:
    """Declare a label close to another archive's.

    The match is exact while that archive declares it too.
    """
    from crawler.mirrors.labels import check_match
    from storage.federation import labels

    with context.write(create=False) as archive:
        theirs = _foreign_tag(archive, tag)
        _require(archive, label)
        labels.declare(archive, label, str(theirs))
        click.echo(f"{check_match(archive, label, theirs)} {theirs}")


@command.command()
@click.argument("label", callback=_checked)
@click.argument("tag")
@click.pass_obj
def unmatch(context: Context, label: str, tag: str) -> None:
    """Withdraw a match."""
    from storage.federation import labels

    with context.write(create=False) as archive:
        if not labels.retract(archive, label, str(_foreign_tag(archive, tag))):
            raise Failure(f"{label!r} is not matched with {tag}: `chanvault label list` shows the matches")


@command.command()
@click.pass_obj
def check(context: Context) -> None:
    """Ask the other archives which matches they return."""
    from chancore import TagURI
    from crawler.mirrors.labels import check_match
    from storage.federation import labels

    with context.write(create=False) as archive:
        for label, tag in labels.declared(archive):
            click.echo(f"{label}\t{check_match(archive, label, TagURI.parse(tag))} {tag}")


def _require(archive: Archive, label: str) -> None:
    from config.hints import did_you_mean
    from storage.federation import labels

    if label not in (known := labels.counts(archive)):
        raise Failure(f"there is no label {label!r}: {did_you_mean(label, known, 'make it with `label add`')}")


def _thread_ids(archive: Archive, texts: tuple[str, ...]) -> list[int]:
    from chanvault.operations.names import parse_name
    from storage.federation.tags import find_name

    ids, registry = [], archive.registry
    for name in [parse_name(text, archive.config.registry, registry) for text in texts]:
        if not (found := find_name(archive, name)):
            raise Failure(f"{name} is not in the archive, so no label was changed")
        ids.append(found.thread_id)
    return ids


def _foreign_tag(archive: Archive, text: str) -> TagURI:
    from chancore import TagURI

    try:
        tag = TagURI.from_url(text) if "://" in text.partition("tag:")[0] else TagURI.parse(text)
    except ValueError as error:
        raise Failure(str(error), BAD_USAGE) from None
    if tag.authority == archive.authority:
        raise Failure(f"{tag} is this archive's own tag: name another archive's label", BAD_USAGE)
    return tag


def _record(archive: Archive, label: str) -> dict[str, Any]:
    from chancore import TagURI
    from storage.federation import labels

    return {
        "label": label,
        "tag": archive.authority and str(TagURI.mint(archive.authority, "label", label)),
        "matches": [{"relation": relation, "tag": tag} for relation, tag in labels.matches(archive, label)],
        "threads": labels.thread_uris(archive, label),
    }
