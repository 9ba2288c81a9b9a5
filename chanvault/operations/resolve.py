"""What `resolve` does with a name."""

from __future__ import annotations

from typing import Any, NamedTuple, NoReturn

import click
import orjson

from chancore import ChanURI, Registry, TagURI
from chancore.printable import printable
from chanvault.context import BAD_USAGE, REMOVED, Context, Failure
from chanvault.operations.names import Name, parse_name, read_if_any
from chanvault.output.threads import describe
from config import parse_target
from storage.database import Archive
from storage.federation import resources, tags

_TOMBSTONE = "was removed on purpose, and no copy of it may be used"


class Resolved(NamedTuple):
    record: dict[str, Any]
    removed: bool = False
    original: TagURI | None = None  # of a mirrored copy
    read_at: str | None = None  # the URL, if it is not from our own archive


def resolve(context: Context, text: str, as_json: bool, fetch: bool) -> None:
    registry, authority = _identity(context)
    name = parse_name(text, context.config.registry, registry)
    resolved = _look_up(context, name)
    if isinstance(name, TagURI):
        if name.authority.lower() != authority and not (resolved and resolved.removed):
            resolved = _ask_around(context, name, resolved)
    elif fetch and not _answers(resolved, name):
        _fetch(context, name)
        resolved = _look_up(context, name)
    if not resolved:
        _point_elsewhere(name, registry, as_json, fetch)

    if resolved.original and not resolved.removed:
        _note(f"Warning: {resources.mirror_warning(resolved.original)}")
    click.echo(orjson.dumps(resolved.record) if as_json else describe(resolved.record, registry, resolved.read_at))
    if resolved.removed:
        raise Failure(f"{name} {_TOMBSTONE}", REMOVED)
    if not _answers(resolved, name):
        raise Failure(f"the archive holds the thread, but not the post {name}")


def _note(message: str) -> None:
    click.echo(printable(message), err=True)


def _identity(context: Context) -> tuple[Registry, str | None]:
    """The suppliers that the archive knows, and the authority of its tags."""
    config = context.config
    if not (archive := read_if_any(context)):
        return config.registry, config.authority
    with archive:
        return archive.registry, archive.authority


def _look_up(context: Context, name: Name) -> Resolved | None:
    if not (archive := read_if_any(context)):
        return None
    with archive, archive.snapshot():
        return _held(archive, name)


def _held(archive: Archive, name: Name) -> Resolved | None:
    found = tags.find_name(archive, name)
    resource = resources.locate(archive, name) if isinstance(name, TagURI) else found and resources.at(archive, found)
    if found:
        record = resources.thread_record(archive, found)
        if record["state"] == "removed" or record.get("post", {}).get("removed"):
            return Resolved(record, removed=True)
        if not resource:
            return Resolved(record)
    if not resource:
        return None
    return Resolved(resources.record(archive, resource), resource.removed, resource.tag if resource.authority else None)


def _ask_around(context: Context, tag: TagURI, our_copy: Resolved | None) -> Resolved | None:
    """Another archive's tag: its own domain first, and a copy only when that has nothing to say."""
    from crawler.mirrors.client import PeerError
    from crawler.mirrors.lookup import Word, ask_mirrors, ask_origin, checked_record

    def told(word: Word, original: TagURI | None) -> Resolved:
        return Resolved(checked_record(word, tag), word.removed, original, word.url)

    try:
        word = ask_origin(context.config, tag)
    except PeerError as error:
        _note(f"The canonical URL, {tag.canonical_url}, is of no help: {error}")
        return our_copy or ((mirrored := ask_mirrors(context.config, tag)) and told(mirrored, tag))
    if word.removed and our_copy:
        with context.write() as archive:
            tags.withdraw(archive, str(tag))
        _note(f"This archive still holds a copy; erase it with: chanvault remove '{tag}'")
    return told(word, None)


def _answers(resolved: Resolved | None, name: Name) -> bool:
    """Whether this is all that was asked for: a URI may name a post that its thread lacks."""
    wants_post = isinstance(name, ChanURI) and name.post is not None
    return resolved is not None and (resolved.removed or "post" in resolved.record or not wants_post)


def _fetch(context: Context, name: Name) -> None:
    if not isinstance(name, ChanURI):
        raise Failure(f"--fetch needs a chan URI or a thread's URL, since {name} names no thread to ask for", BAD_USAGE)
    from crawler.scrape import scrape

    scrape(context.config, [parse_target(str(name), context.config.registry)])


def _point_elsewhere(name: Name, registry: Registry, as_json: bool, fetched: bool) -> NoReturn:
    urls = registry.urls_for(name) if isinstance(name, ChanURI) else []
    for url in urls:
        click.echo(url, err=as_json)
    advice = "; it may be at the addresses above" if urls else ""
    raise Failure(f"{name} is not in the archive{advice}{', and --fetch tries them' if urls and not fetched else ''}")
