"""The one path by which posts enter the archive, whether they come from a snapshot or from a record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from crawler.ingest.diff import Diff, Trust
from storage.database import Archive
from storage.media import blocked_among
from storage.rows import Thread
from storage.takedowns import erase_files, erase_posts
from storage.write import Changes, HeldPost, IncomingPost, Relocation, apply_changes, is_followed, wording_of


def trust_in_copy(archive: Archive, thread: Thread, seen_at: float) -> Trust:
    """Return how far to believe a second-hand copy that is known to show the thread as of `seen_at` or later."""
    if thread.state == "live" and is_followed(archive, thread.id):
        return Trust.ADDS  # the crawler will see for itself
    never_seen_at_origin = thread.archives and not thread.authority
    return Trust.MARKS if never_seen_at_origin or seen_at >= int(thread.last_seen or 0) else Trust.ADDS


def store_posts(
    archive: Archive,
    thread_id: int,
    posts: Mapping[int, IncomingPost],
    held: Mapping[int, HeldPost],
    relocations: Sequence[Relocation],
    trust: Trust,
    now: float,
) -> dict[int, int]:
    """Store what is new or changed. Both mappings are by index in the source, as are the new posts' ids returned.

    Afterwards, call `refresh_thread` and `enforce_removals` if anything was written.
    """
    shown: list[Mapping[int, IncomingPost | HeldPost]] = [posts, held]
    hashes = (hash for side in shown for post in side.values() for file in post.files for hash in file.hashes)
    changes = Changes(relocations=list(relocations))
    diff = Diff(trust, blocked_among(archive, hashes), lambda id: wording_of(archive, id), now, changes)
    for index, post in posts.items():
        if index in held:
            diff.compare(held[index], post)
        else:
            diff.add(post)
    new_ids = apply_changes(archive, thread_id, changes, now)
    if diff.erased_posts:
        erase_posts(archive, diff.erased_posts, now)
    if diff.erased_files:
        erase_files(archive, diff.erased_files, now)
    return dict(zip((index for index in posts if index not in held), new_ids, strict=True))
