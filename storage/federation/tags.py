"""Tag URIs: how they are spelt, where they are served, and which are withdrawn."""

from __future__ import annotations

from collections.abc import Iterable

from chancore import TagURI
from chancore.tags import KINDS
from storage.database import Archive, to_json
from storage.read import Reader, authority_of, find_tag
from storage.write import touch_thread
from storage.write.withheld import withhold_posts, withhold_thread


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
    issued = as_issued(TagURI.parse(tag))
    with archive.transaction():
        if archive.run("INSERT OR IGNORE INTO withdrawn_tags VALUES (?)", withdrawal(issued, file)).rowcount:
            for thread_id in _withhold_copy(archive, issued, file):
                touch_thread(archive, thread_id)  # so that the feed tells our own mirrors


def _withhold_copy(archive: Archive, tag: TagURI, file: str | None) -> list[int]:
    """Withhold what a withdrawal names, and return the threads that change. What arrives later is erased on arrival."""
    if tag.kind == "file":
        authority = authority_of(archive, tag)
        archive.run("INSERT OR IGNORE INTO withdrawn_files VALUES (?, ?)", tag.name, authority)
        return archive.column(
            """SELECT DISTINCT thread_id FROM files f CROSS JOIN posts p ON p.id = post_id
                CROSS JOIN boards b ON b.id = first_board_id
            WHERE (f.sha256 = ?1 OR f.thumb_sha256 = ?1) AND authority = ?2 AND NOT removed""",
            *(tag.name, authority),
        )
    if not (found := find_tag(archive, tag)) or not Reader(archive, include_withheld=True).is_shown(*found):
        return []
    if found.post_id is None:
        withhold_thread(archive, found.thread_id, "withdrawn")
    elif file is None:
        withhold_posts(archive, [found.post_id], "withdrawn")
    else:
        archive.run(
            """INSERT OR IGNORE INTO withdrawn_attachments
            SELECT id FROM files WHERE post_id = ? AND ? IN (key, md5, sha256) AND NOT removed""",
            *(found.post_id, file),
        )
    return [found.thread_id]


def withdrawn(archive: Archive, tags: Iterable[str | None]) -> list[str]:
    """Return the given tags that their own domain has withdrawn."""
    return archive.column(
        "SELECT tag FROM withdrawn_tags WHERE tag IN (SELECT value FROM json_each(?))", to_json(list(tags))
    )
