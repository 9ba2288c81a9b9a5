"""Tag URIs: how they are spelt, where they are served, and which are withdrawn."""

from __future__ import annotations

from collections.abc import Iterable

from chancore import TagURI
from chancore.tags import KINDS
from storage.database import Archive, to_json
from storage.read.lookup import authority_of as authority_of
from storage.read.lookup import find_name as find_name
from storage.read.lookup import find_tag as find_tag


def own_domain(archive: Archive) -> str | None:
    """That of the tags which this archive issues."""
    return archive.authority and archive.authority.partition(",")[0]


def as_issued(tag: TagURI) -> TagURI:
    """The spelling that a chanvault gives it. Tags that differ in case or escapes are different tags (RFC 4151)."""
    return TagURI.mint(tag.authority.lower(), tag.kind, tag.name) if tag.kind in KINDS else tag


def canonical_url(archive: Archive, tag: TagURI) -> str:
    """Where the tag's own domain has said that it lies, if that is not the usual place."""
    base = archive.value("SELECT canonical_base FROM peers WHERE domain = ?", tag.domain.lower())
    return f"{base}{tag}" if base else tag.canonical_url


def withdrawal(tag: TagURI, file: str | None) -> str:
    """What is noted of a tombstone. With a `file`'s hash or key, it is for only that attachment of the post."""
    return str(tag) if file is None else f"{tag}#{file}"


def withdraw(archive: Archive, tag: str, file: str | None = None) -> None:
    archive.run("INSERT OR IGNORE INTO withdrawn_tags VALUES (?)", withdrawal(as_issued(TagURI.parse(tag)), file))


def withdrawn(archive: Archive, tags: Iterable[str | None]) -> list[str]:
    """Those of these tags for which their own domain has given a tombstone. No mirror's copy of them may be used."""
    return archive.column(
        "SELECT tag FROM withdrawn_tags WHERE tag IN (SELECT value FROM json_each(?))", to_json(list(tags))
    )
