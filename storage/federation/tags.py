"""From a tag URI to what it names."""

from __future__ import annotations

from collections.abc import Iterable

from chancore import ChanURI, MessageId, TagURI
from chancore.tags import KINDS
from storage.database import Archive, to_json
from storage.read.lookup import Found, find_message, find_thread_of_opener, find_uri


def authority_of(archive: Archive, tag: TagURI) -> str:
    """The `boards.authority` under which this tag's resources are held: '' for our own."""
    authority = f"{tag.domain.lower()},{tag.date}"
    return "" if authority == archive.authority else authority


def own_domain(archive: Archive) -> str | None:
    """That of the tags which this archive issues."""
    return archive.authority and archive.authority.partition(",")[0]


def as_issued(tag: TagURI) -> TagURI:
    """The spelling that a chanvault gives it. Tags that differ in case or escapes are different tags (RFC 4151)."""
    return TagURI.mint(tag.authority.lower(), tag.kind, tag.name) if tag.kind in KINDS else tag


def find_tag(archive: Archive, tag: TagURI) -> Found | None:
    """The thread or the post that a tag names, in the copy of the archive that issued it."""
    try:
        id = MessageId.parse(tag.name)
    except ValueError:
        return None
    if tag.kind == "post":
        return find_message(archive, id, authority_of(archive, tag))
    if tag.kind == "thread" and (thread_id := find_thread_of_opener(archive, id, authority_of(archive, tag))):
        return Found(thread_id)
    return None


def find_name(archive: Archive, name: ChanURI | MessageId | TagURI) -> Found | None:
    if isinstance(name, TagURI):
        return find_tag(archive, name)
    return find_uri(archive, name) if isinstance(name, ChanURI) else find_message(archive, name)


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
