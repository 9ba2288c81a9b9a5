"""Mirrored copies of other archives' threads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from chancore import TagURI, ThreadRecord
from storage.database import Archive, to_json
from storage.federation import tags
from storage.read.lookup import Found, find_tag
from storage.takedowns import discard_posts, erase_files, erase_posts, erase_thread
from storage.takedowns.erase import note_erasure


def copy_sources(archive: Archive, thread_ids: Iterable[int]) -> dict[int, str | None]:
    """Return the domain of the peer that each thread came through: None for one that came from no peer."""
    rows = archive.all(
        "SELECT id, mirrored_from FROM threads WHERE id IN (SELECT value FROM json_each(?))", to_json(list(thread_ids))
    )
    return dict(map(tuple, rows))


def erase_copy(archive: Archive, found: Found, file: str | None, now: float) -> None:
    """Apply a tombstone: to a thread, a post or, by a `file`'s hash or key, one attachment of the post."""
    if found.post_id is None:
        erase_thread(archive, found.thread_id, now)
    elif file is None:
        erase_posts(archive, [found.post_id], now)
    else:
        ids = archive.column("SELECT id FROM files WHERE post_id = ? AND ? IN (key, md5, sha256)", found.post_id, file)
        erase_files(archive, ids, now)


def erase_withdrawn(archive: Archive, record: ThreadRecord, authority: str, now: float) -> None:
    """A copy that has just been stored may be stale: erase from it whatever its issuer has withdrawn since."""
    if not archive.value("SELECT 1 FROM withdrawn_tags"):
        return
    parts = {tags.withdrawal(tag, file): (tag, file) for tag, file in _parts(record, authority)}
    for name in tags.withdrawn(archive, parts):
        tag, file = parts[name]
        if found := find_tag(archive, tag):
            erase_copy(archive, found, file, now)


def _parts(record: ThreadRecord, authority: str) -> Iterator[tuple[TagURI, str | None]]:
    """Yield all that a tombstone can name in a record."""
    if record["message_id"]:
        yield TagURI.mint(authority, "thread", record["message_id"]), None
    for post in record["posts"]:
        yield (tag := TagURI.mint(authority, "post", post["message_id"])), None
        for file in post["files"]:
            yield from ((tag, hash) for hash in (file["key"], file["md5"], file["sha256"]) if hash)


def discard_copy(archive: Archive, thread_id: int) -> tuple[list[str], list[str]]:
    """Drop a second-hand copy, leaving no tombstone. Returns our labels on it and its blobs, for its successor."""
    post_ids = archive.column("SELECT id FROM posts WHERE thread_id = ?", thread_id)
    labels = archive.column("SELECT label FROM thread_labels WHERE thread_id = ?", thread_id)
    blobs = discard_posts(archive, post_ids)
    archive.run("DELETE FROM stops WHERE hop_id IN (SELECT id FROM hops WHERE thread_id = ?)", thread_id)
    archive.run("DELETE FROM hops WHERE thread_id = ?", thread_id)
    archive.run("UPDATE threads SET merged_into = NULL WHERE merged_into = ?", thread_id)
    archive.run("DELETE FROM threads WHERE id = ?", thread_id)
    note_erasure(archive)
    return labels, blobs
