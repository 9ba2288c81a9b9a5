"""The five kinds of thing that a tag can name, as this archive holds them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from chancore import TagURI
from storage.federation import tags
from storage.federation.labels import Labels
from storage.read.lookup import Found, authority_of, find_tag
from storage.read.records import Reader
from storage.rows import Board, find_board

MAX_POSTS_PER_FILE = 200


@dataclass(frozen=True, slots=True)
class Resource:
    tag: TagURI  # the current tag, even if it was looked up by an alias
    authority: str  # '' for ours; any other is a mirrored copy
    removed: bool = False
    found: Found | None = None  # for a thread or a post
    board: Board | None = None

    @property
    def warning(self) -> str | None:
        return mirror_warning(self.tag) if self.authority else None


def mirror_warning(tag: TagURI) -> str:
    return f"This is a mirrored copy, not the original, and may differ from it. The original is at {tag.domain}."


class Resources:
    """Looks resources up, and describes them as JSON."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self._archive, self._labels = reader, reader.archive, Labels(reader.archive)

    def find(self, tag: TagURI) -> Resource | None:
        tag = tags.as_issued(tag)
        resource = Resource(tag, authority_of(self._archive, tag))
        if resource.authority and tags.withdrawn(self._archive, [str(tag)]):  # even if no copy of it is held
            return replace(resource, removed=True)
        match tag.kind:
            case "thread" | "post":
                found = find_tag(self._archive, tag)
                return self.at(found) if found else None
            case "board":
                supplier, _, name = tag.name.partition("/")
                board = find_board(self._archive, supplier, name, resource.authority)
                is_shown = board and board.id not in self.reader.visibility.hidden_board_ids
                return replace(resource, board=board) if is_shown else None
            case "file" if self._posts_with_file(resource):
                return resource
            case "file" if self.reader.was_taken_down(tag.name):
                return replace(resource, removed=True)
            case "label" if self._labels.thread_ids(tag.name, resource.authority):
                return resource
            case "label" if not resource.authority and self._labels.matches(tag.name):
                return resource
        return None

    def at(self, found: Found) -> Resource | None:
        """Return the resource for a held thread or post, or None if it is ours and the archive issues no tags."""
        authority, opener_id = self._archive.all(
            "SELECT authority, opener_id FROM threads t JOIN boards b ON b.id = board_id WHERE t.id = ?",
            found.thread_id,
        )[0]
        issuer, named = authority or self._archive.authority, self.reader.post_names(found.post_id or opener_id)
        if not issuer or not named:
            return None
        tag = TagURI.mint(issuer, "post" if found.post_id else "thread", named.message_id)
        return Resource(tag, authority, not self.reader.is_shown(*found), found)

    def members(self, resource: Resource) -> list[Resource]:
        """Return the posts that have a file, or the threads that have a label."""
        if resource.tag.kind == "file":
            found = self._posts_with_file(resource)
        else:
            found = [Found(id) for id in self._labels.thread_ids(resource.tag.name, resource.authority)]
        return [member for member in map(self.at, found) if member and not member.removed]

    def canonical_url(self, tag: TagURI) -> str:
        return tags.canonical_url(self._archive, tag)

    def thread_record(self, found: Found) -> dict[str, Any]:
        """Return the thread's record, with the key "post" added when a post is named."""
        record: dict[str, Any] = dict(self.reader.thread(found.thread_id) or {})
        if "tag" in record:
            record["canonical_url"] = self.canonical_url(TagURI.parse(record["tag"]))
        if found.post_id and (post := self.reader.post(found.post_id)):
            record["post"] = post
        return record

    def record(self, resource: Resource) -> dict[str, Any]:
        """Describe any resource as JSON. A tombstone has only its names."""
        tag = resource.tag
        names = {"tag": str(tag), "canonical_url": self.canonical_url(tag)}
        if resource.removed:
            return {**names, "removed": True}
        if resource.found:
            return self.thread_record(resource.found)
        if board := resource.board:
            return {**names, "supplier": board.supplier, "board": board.name, "title": board.title}
        listed = [str(member.tag) for member in self.members(resource)]
        if tag.kind == "file":
            blob = self._archive.one("SELECT md5, size, type FROM blobs WHERE sha256 = ?", tag.name)
            posts = {"posts": listed[:MAX_POSTS_PER_FILE], "more_posts": len(listed) > MAX_POSTS_PER_FILE}
            return {**names, "sha256": tag.name, "stored": bool(blob), **dict(blob or ()), **posts}
        matches = [] if resource.authority else self._labels.matches(tag.name)
        declared = [{"relation": relation, "tag": theirs} for relation, theirs in matches]
        return {**names, "label": tag.name, "matches": declared, "threads": listed}

    def _posts_with_file(self, file: Resource) -> list[Found]:
        rows = self._archive.all(
            f"""SELECT DISTINCT thread_id, p.id FROM files f
                CROSS JOIN posts p ON p.id = post_id CROSS JOIN boards b ON b.id = first_board_id
            WHERE (f.sha256 = ?1 OR f.thumb_sha256 = ?1) AND {self.reader.visibility.file("f")} AND authority = ?2
            LIMIT ?3""",
            *(file.tag.name, file.authority, MAX_POSTS_PER_FILE + 1),  # the one more shows that the list is cut
        )
        return [Found(*row) for row in rows]
