"""Making one thread of two, and one post of two, so that every name of either still leads to it."""

from __future__ import annotations

from collections.abc import Sequence

from chancore import Evidence
from storage.database import Archive
from storage.rows import Thread, load_thread
from storage.search import index as search_index
from storage.write.files import Attachment
from storage.write.held_posts import HeldPost, Stop, stops_of_posts
from storage.write.posts import delete_posts, keep_revision, set_fate, set_stops
from storage.write.threads import refresh_thread

_CONTENT = "archives, digest, name, trip, capcode, subject, text, html"


def merge_posts(
    archive: Archive,
    earlier: HeldPost,
    later: HeldPost,
    same_files: Sequence[tuple[Attachment, Attachment]],
    now: float,
) -> None:
    """`earlier` keeps its message id, and its quotes as its writer meant them. It stands where either last stood."""
    held_stops = stops_of_posts(archive, [earlier.id, later.id])
    stops = [stop for post in (earlier, later) for stop in held_stops.get(post.id, ())]
    went_further = archive.value(
        "SELECT a.thread_id = b.thread_id AND a.position > b.position FROM hops a, hops b WHERE (a.id, b.id) = (?, ?)",
        *(earlier.hop_id, later.hop_id),
    )
    with search_index.reindexed(archive, [earlier.id, later.id]):
        if "removed" in (earlier.fate, later.fate):  # the caller erases it, with whatever either copy held
            archive.run("UPDATE files SET post_id = ? WHERE post_id = ?", earlier.id, later.id)
        else:
            _take_files(archive, earlier.id, later.id, same_files, went_further)
            if not went_further:
                _take_content(archive, earlier, later, now)
                fate_at = archive.value("SELECT fate_at FROM posts WHERE id = ?", later.id)
                set_fate(archive, earlier.id, later.fate, fate_at)
        thread_id = archive.value("SELECT thread_id FROM posts WHERE id = ?", later.id)
        if went_further:
            stops = in_route_order(stops, load_thread(archive, thread_id))
        else:
            archive.update("posts", earlier.id, thread_id=thread_id, hop_id=later.hop_id, number=later.number)
    set_stops(archive, earlier.id, stops)
    delete_posts(archive, [later.id])


def in_route_order(stops: Sequence[Stop], thread: Thread) -> list[Stop]:
    """Sort a post's stops as its thread's route goes, after any in other threads."""
    positions = {hop.id: hop.position for hop in thread.hops}
    return sorted(stops, key=lambda stop: positions.get(stop.hop_id, -1))


def _take_content(archive: Archive, earlier: HeldPost, later: HeldPost, now: float) -> None:
    """The later copy's words replace the earlier's only after an edit, or where they come from the origin itself."""
    archive.run("UPDATE revisions SET post_id = ? WHERE post_id = ?", earlier.id, later.id)
    edited = earlier.digest != later.digest and earlier.archives == later.archives
    if edited and not archive.value(
        "SELECT 1 FROM revisions WHERE post_id = ?1 AND text IS (SELECT text FROM posts WHERE id = ?1)", earlier.id
    ):
        keep_revision(archive, earlier.id, now)
    if edited or (earlier.archives and not later.archives):
        archive.run(
            f"UPDATE posts SET ({_CONTENT}) = (SELECT {_CONTENT} FROM posts WHERE id = ?) WHERE id = ?",
            *(later.id, earlier.id),
        )
    if extra := earlier.extra_with(later.extra):
        archive.update("posts", earlier.id, extra=extra)


def _take_files(
    archive: Archive, kept: int, dropped: int, same: Sequence[tuple[Attachment, Attachment]], kept_went_further: bool
) -> None:
    """A file that neither copy holds stays queued at the later of its two addresses."""
    for mine, theirs in same:
        for kind, column in (("full", "sha256"), ("thumb", "thumb_sha256")):
            if getattr(mine, column) or mine.removed:
                continue
            if getattr(theirs, column) or not kept_went_further:  # the file is held, or this job's address is dead
                archive.run("DELETE FROM media_jobs WHERE file_id = ? AND kind = ?", mine.id, kind)
            take_job = "UPDATE OR IGNORE media_jobs SET file_id = ? WHERE file_id = ? AND kind = ?"
            archive.run(take_job, mine.id, theirs.id, kind)
            archive.update("files", mine.id, **{column: getattr(theirs, column)})
        archive.run("DELETE FROM files WHERE id = ?", theirs.id)
    archive.run("UPDATE files SET post_id = ? WHERE post_id = ?", kept, dropped)


def merge_threads(
    archive: Archive, source: int, destination: int, position: int, why: Evidence | None, now: float
) -> None:
    """Put the source's route into the destination's at `position`. The source takes over its posts and its state."""
    mine, theirs = load_thread(archive, source).hops, load_thread(archive, destination).hops
    if position:
        archive.run(
            """UPDATE hops SET (evidence, noticed_at) = (SELECT evidence, noticed_at FROM hops WHERE id = ?)
            WHERE id = ?""",
            *(theirs[position].id, mine[0].id),
        )
    archive.update("hops", theirs[position].id, evidence=why, noticed_at=now)
    post_ids = archive.column("SELECT id FROM posts WHERE thread_id = ?", destination)
    with search_index.reindexed(archive, post_ids):
        for place, hop in enumerate((*theirs[:position], *mine, *theirs[position:])):
            archive.update("hops", hop.id, thread_id=source, position=place)
        archive.run("UPDATE posts SET thread_id = ? WHERE thread_id = ?", source, destination)
    present = "state, locked, sticky, last_seen, open_at, ended_at, merged_into, lead"
    archive.run(
        f"UPDATE threads SET ({present}) = (SELECT {present} FROM threads WHERE id = ?) WHERE id = ?",
        *(destination, source),
    )
    for table, column in (
        ("threads", "merged_into"),
        ("thread_labels", "thread_id"),
        ("tracks", "thread_id"),
        ("tracks", "expects"),
    ):
        archive.run(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?", source, destination)
    refresh_thread(archive, source)  # first, so that the count of changes never steps back
    archive.run("DELETE FROM threads WHERE id = ?", destination)
