"""The five kinds of thing that a tag can name, as this archive holds them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from chancore import TagURI
from storage.database import Archive
from storage.federation import labels, tags
from storage.media import store
from storage.read.lookup import Found
from storage.read.records import Reader
from storage.write import boards
from storage.write.boards import Board

MOST_POSTS = 200  # listed for one file


@dataclass(frozen=True, slots=True)
class Resource:
    tag: TagURI  # its own, where an alias was asked for
    authority: str  # '' for ours; any other is a mirrored copy
    removed: bool = False
    found: Found | None = None  # for a thread or a post
    board: Board | None = None

    @property
    def warning(self) -> str | None:
        return mirror_warning(self.tag) if self.authority else None


def mirror_warning(tag: TagURI) -> str:
    return f"This is a mirrored copy, not the original, and may differ from it. The original is at {tag.domain}."


def locate(archive: Archive, tag: TagURI) -> Resource | None:
    tag = tags.as_issued(tag)
    resource = Resource(tag, tags.authority_of(archive, tag))
    if resource.authority and tags.withdrawn(archive, [str(tag)]):
        return replace(resource, removed=True)
    match tag.kind:
        case "thread" | "post":
            return (found := tags.find_tag(archive, tag)) and at(archive, found)
        case "board":
            supplier, _, name = tag.name.partition("/")
            return (board := boards.find(archive, supplier, name, resource.authority)) and replace(
                resource, board=board
            )
        case "file" if posts_with_file(archive, resource):
            return resource
        case "file" if _was_erased(archive, tag.name):
            return replace(resource, removed=True)
        case "label" if labels.thread_ids(archive, tag.name, resource.authority):
            return resource
        case "label" if not resource.authority and labels.matches(archive, tag.name):
            return resource
    return None


def at(archive: Archive, found: Found) -> Resource | None:
    """A held thread or post. None in an archive that issues no tags."""
    authority, opener_id, removed = archive.all(
        """SELECT authority, opener_id, state = 'removed' OR (SELECT fate FROM posts WHERE id = ?) IS 'removed'
        FROM threads t JOIN boards b ON b.id = board_id WHERE t.id = ?""",
        *(found.post_id, found.thread_id),
    )[0]
    reader, issuer = Reader(archive), authority or archive.authority
    if not issuer or not (opener := reader.named(opener_id)):
        return None
    thread = tag = TagURI.mint(issuer, "thread", opener.message_id)
    if post := reader.named(found.post_id):
        tag = TagURI.mint(issuer, "post", post.message_id)
    return Resource(tag, authority, bool(removed or tags.withdrawn(archive, [str(tag), str(thread)])), found)


def posts_with_file(archive: Archive, file: Resource) -> list[Found]:
    rows = archive.all(
        """SELECT DISTINCT thread_id, p.id FROM files f
            CROSS JOIN posts p ON p.id = post_id CROSS JOIN boards b ON b.id = first_board_id
        WHERE (f.sha256 = ?1 OR f.thumb_sha256 = ?1) AND NOT removed AND authority = ?2
            AND ?1 NOT IN (SELECT hash FROM blocked_hashes) LIMIT ?3""",
        *(file.tag.name, file.authority, MOST_POSTS),
    )
    return [Found(*row) for row in rows]


def _was_erased(archive: Archive, sha256: str) -> bool:
    return store.is_blocked(archive, sha256) or bool(
        archive.value(
            "SELECT 1 FROM erased_blobs WHERE sha256 = ?1 UNION SELECT 1 FROM files WHERE sha256 = ?1 AND removed",
            sha256,
        )
    )


def members(archive: Archive, resource: Resource) -> list[Resource]:
    """The posts that have a file, or the threads that have a label."""
    if resource.tag.kind == "file":
        found = posts_with_file(archive, resource)
    else:
        found = [Found(id) for id in labels.thread_ids(archive, resource.tag.name, resource.authority)]
    return [member for one in found if (member := at(archive, one)) and not member.removed]


def thread_record(archive: Archive, found: Found) -> dict[str, Any]:
    """The thread record, plus "post" when one is named."""
    reader = Reader(archive)
    record: dict[str, Any] = dict(reader.thread(found.thread_id) or {})
    if "tag" in record:
        record["canonical_url"] = tags.canonical_url(archive, TagURI.parse(record["tag"]))
    if found.post_id and (post := reader.post(found.post_id)):
        record["post"] = post
    return record


def record(archive: Archive, resource: Resource) -> dict[str, Any]:
    """Any resource as JSON. A tombstone has only its names."""
    tag = resource.tag
    names = {"tag": str(tag), "canonical_url": tags.canonical_url(archive, tag)}
    if resource.removed:
        return {**names, "removed": True}
    if resource.found:
        return thread_record(archive, resource.found)
    if board := resource.board:
        return {**names, "supplier": board.supplier, "board": board.name, "title": board.title}
    listed = [str(member.tag) for member in members(archive, resource)]
    if tag.kind == "file":
        blob = archive.one("SELECT md5, size, type FROM blobs WHERE sha256 = ?", tag.name)
        return {**names, "sha256": tag.name, "stored": bool(blob), **dict(blob or ()), "posts": listed}
    matches = [] if resource.authority else labels.matches(archive, tag.name)
    declared = [{"relation": relation, "tag": theirs} for relation, theirs in matches]
    return {**names, "label": tag.name, "matches": declared, "threads": listed}
