"""Finds what a name means: in this archive, at the domain of its tag, or by fetching it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from chancore import ChanURI, Registry, TagURI
from chancore.names import Name
from chanvault.errors import BadUsage
from chanvault.operations.names import has_archive, thread_or_post_name
from config import Config, parse_target
from storage.database import Archive
from storage.federation import Resources, mirror_warning, withdraw
from storage.read import Reader, find_name


class Resolved(NamedTuple):
    record: dict[str, Any]
    removed: bool = False
    original: TagURI | None = None  # of a mirrored copy
    read_at: str | None = None  # the URL, if it is not from our own archive

    @property
    def warning(self) -> str | None:
        return mirror_warning(self.original) if self.original and not self.removed else None


class Resolution(NamedTuple):
    name: Name
    registry: Registry  # the sites that the config and the archive know
    resolved: Resolved | None

    @property
    def complete(self) -> bool:
        """Whether all that was asked for was found. A chan URI may name a post that its thread lacks."""
        if not self.resolved:
            return False
        wants_post = isinstance(self.name, ChanURI) and self.name.post is not None
        return self.resolved.removed or "post" in self.resolved.record or not wants_post

    @property
    def elsewhere(self) -> list[str]:
        """The pages of other sites that may show it."""
        return self.registry.urls_for(self.name) if isinstance(self.name, ChanURI) else []


def resolve(config: Config, text: str, fetch: bool, tell: Callable[[str], None]) -> Resolution:
    """`tell` is given a line for each thing that the user should know about asking other archives."""
    resolution, authority = _look_up(config, text)
    name, _, resolved = resolution
    if isinstance(name, TagURI):
        if name.authority.lower() != authority and not (resolved and resolved.removed):
            return resolution._replace(resolved=_ask_other_archives(config, name, resolved, tell))
    elif fetch and not resolution.complete:
        _fetch(config, name)
        resolution, _ = _look_up(config, text)
    return resolution


def _look_up(config: Config, text: str) -> tuple[Resolution, str | None]:
    """What the archive holds under the name, if there is an archive yet, and the authority of its tags."""
    if not has_archive(config):
        return Resolution(thread_or_post_name(config, None, text), config.registry, None), config.authority
    with Archive.read(config) as archive, archive.snapshot():
        name = thread_or_post_name(config, archive, text)
        return Resolution(name, archive.registry, _held(archive, name)), archive.authority


def _held(archive: Archive, name: Name) -> Resolved | None:
    found = find_name(archive, name)
    resources = Resources(Reader(archive))
    resource = resources.find(name) if isinstance(name, TagURI) else found and resources.at(found)
    if found:
        record = resources.thread_record(found)
        if record["state"] == "removed" or record.get("post", {}).get("removed"):
            return Resolved(record, removed=True)
        if not resource:
            return Resolved(record)
    if not resource:
        return None
    return Resolved(resources.record(resource), resource.removed, resource.tag if resource.authority else None)


def _ask_other_archives(
    config: Config, tag: TagURI, our_copy: Resolved | None, tell: Callable[[str], None]
) -> Resolved | None:
    """Ask the tag's own domain. Only if that gives no answer, use our copy or a mirror's."""
    from crawler.mirrors.client import PeerError
    from crawler.mirrors.lookup import ask_mirrors, ask_origin, checked_record

    try:
        answer = ask_origin(config, tag)
    except PeerError as error:
        tell(f"The canonical URL, {tag.canonical_url}, is of no help: {error}")
        if our_copy or not (copy := ask_mirrors(config, tag)):
            return our_copy
        return Resolved(checked_record(copy, tag), copy.removed, tag, copy.url)
    if answer.removed and our_copy:
        with Archive.write(config) as archive:
            withdraw(archive, str(tag))
        tell(f"This archive still holds a copy; erase it with: chanvault remove '{tag}'")
    return Resolved(checked_record(answer, tag), answer.removed, None, answer.url)


def _fetch(config: Config, name: Name) -> None:
    if not isinstance(name, ChanURI):
        raise BadUsage(f"--fetch needs a chan URI or a thread's URL, since {name} names no thread to ask for")
    from crawler.scrape import scrape

    scrape(config, [parse_target(str(name), config.registry)])
