"""Tag URIs: how they are spelt, where they are served, and which are withdrawn."""

from __future__ import annotations

from collections.abc import Iterable

from chancore import TagURI
from chancore.tags import KINDS
from storage.database import Archive, to_json
from storage.read.visibility import affected_threads, open_withdrawals, withheld_by
from storage.write import touch_thread


def own_domain(archive: Archive) -> str | None:
    """Return the domain in the tags that this archive issues."""
    return archive.authority and archive.authority.partition(",")[0]


def as_issued(tag: TagURI) -> TagURI:
    """Normalise a tag's case and escapes to those that chanvault issues, since tags are compared as text."""
    return TagURI.mint(tag.authority.lower(), tag.kind, tag.name) if tag.kind in KINDS else tag


def canonical_url(archive: Archive, tag: TagURI) -> str:
    """Return the tag's canonical URL: the one that its domain has announced, or else the default."""
    base = archive.value("SELECT canonical_base FROM peers WHERE domain = ?", tag.domain.lower())
    return f"{base}{tag}" if base else tag.canonical_url


def withdrawal(tag: TagURI, file: str | None) -> str:
    """Return the entry in `withdrawn_tags` for a tag or, given a `file`'s hash or key, for that one attachment."""
    return str(tag) if file is None else f"{tag}#{file}"


def withdraw(archive: Archive, tag: str, file: str | None = None) -> None:
    """Record that a tag's own domain has taken it down. A copy held here is withheld from then on, but not erased."""
    entry = withdrawal(as_issued(TagURI.parse(tag)), file)
    with archive.transaction():
        if not archive.run("INSERT OR IGNORE INTO withdrawn_tags VALUES (?)", entry).rowcount:
            return
        entries = dict.fromkeys([*open_withdrawals(archive), entry])
        archive.state.open_withdrawals.set([each for each in entries if _is_open(archive, each)])
        for thread_id in affected_threads(archive, withheld_by(archive, [entry])):
            touch_thread(archive, thread_id)  # so that the feed tells our own mirrors


def _is_open(archive: Archive, entry: str) -> bool:
    """A withdrawn thread or post that arrives later is erased on arrival, but a new post may bring a file again."""
    return TagURI.parse(entry.partition("#")[0]).kind == "file" or any(withheld_by(archive, [entry]))


def withdrawn(archive: Archive, tags: Iterable[str | None]) -> list[str]:
    """Return the given tags that their own domain has withdrawn."""
    return archive.column(
        "SELECT tag FROM withdrawn_tags WHERE tag IN (SELECT value FROM json_each(?))", to_json(list(tags))
    )
