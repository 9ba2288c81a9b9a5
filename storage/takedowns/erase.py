"""Tombstones: content is destroyed, and only what identifies it stays, so that it is never stored again."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Sequence

from storage.database import Archive, to_json
from storage.media import blob_path, clear_quarantine, media_store
from storage.queue import Tracks
from storage.search import index as search_index
from storage.search import opensearch
from storage.write import set_thread_state, touch_thread
from storage.write.files import get_file, update_file
from storage.write.posts import delete_posts

REBUILD_BYTES = 256 * 1024**2
LOG_WAIT = 3  # seconds for a reader to finish; writers wait meanwhile
LOG_TRIES = 3  # a busy writer can use up a wait, too

LISTED = "(SELECT value FROM json_each(?1))"

log = logging.getLogger(__name__)


def erase_thread(archive: Archive, thread_id: int, now: float) -> None:
    """Like every erasure, this leaves traces in the index and the log until `scrub` is called."""
    with archive.transaction():
        erase_posts(archive, archive.column("SELECT id FROM posts WHERE thread_id = ?", thread_id), now)
        Tracks(archive).ignore_thread(thread_id)
        archive.run("UPDATE threads SET subject = NULL, lead = NULL WHERE id = ?", thread_id)
        for table in ("thread_labels", "mirrored_labels"):
            archive.run(f"DELETE FROM {table} WHERE thread_id = ?", thread_id)
        set_thread_state(archive, thread_id, "removed", now)


def erase_post(archive: Archive, post_id: int, now: float) -> None:
    """This also clears a tombstone of whatever a merge with another copy has just given it."""
    _erase_posts(archive, [post_id], now)


def erase_posts(archive: Archive, post_ids: Sequence[int], now: float) -> None:
    """Tombstones among them are left alone, so that hearing of one again changes nothing."""
    if ids := archive.column(f"SELECT id FROM posts WHERE id IN {LISTED} AND fate IS NOT 'removed'", to_json(post_ids)):
        _erase_posts(archive, ids, now)


def _erase_posts(archive: Archive, ids: Sequence[int], now: float) -> None:
    with archive.transaction():
        listed = to_json(ids)
        blobs = blobs_of(archive, files_of(archive, ids))
        search_index.unindex(archive, ids)
        for table in ("revisions", "files"):
            archive.run(f"DELETE FROM {table} WHERE post_id IN {LISTED}", listed)
        archive.run(
            f"""UPDATE posts SET fate = 'removed', fate_at = ?2, (captured_at, quotes, name, trip, capcode, poster_id,
                country, subject, text, html, extra) = ({", ".join(["NULL"] * 11)}) WHERE id IN {LISTED}""",
            *(listed, now),
        )
        # A merge takes an opening post away, and leaves its subject on the thread that it opened.
        for thread_id in archive.column(
            f"""SELECT thread_id FROM posts WHERE id IN {LISTED}
            UNION SELECT h.thread_id FROM stops s JOIN hops h ON h.id = s.hop_id WHERE s.post_id IN {LISTED}""",
            listed,
        ):
            archive.run(f"UPDATE threads SET subject = NULL WHERE opener_id IN {LISTED} AND id = ?2", listed, thread_id)
            touch_thread(archive, thread_id)
        delete_unused_blobs(archive, blobs)
        note_erasure(archive)


def erase_files(archive: Archive, file_ids: Sequence[int], now: float) -> None:
    """Turn attachments into tombstones, and delete the blobs that no other attachment has."""
    with archive.transaction():
        files = [file for id in file_ids if (file := get_file(archive, id)) and not file.removed]
        if not files:
            return
        ids = [file.id for file in files]
        listed, blobs = to_json(ids), blobs_of(archive, ids)
        for file in files:
            update_file(archive, file.tombstone())
        for thread_id in archive.column(
            f"SELECT DISTINCT thread_id FROM files f JOIN posts p ON p.id = post_id WHERE f.id IN {LISTED}", listed
        ):
            touch_thread(archive, thread_id)
        delete_unused_blobs(archive, blobs)
        note_erasure(archive)


def discard_posts(archive: Archive, post_ids: Sequence[int]) -> list[str]:
    """Delete mirrored posts without tombstones. Returns their blobs, for `delete_unused_blobs`."""
    blobs = blobs_of(archive, files_of(archive, post_ids))
    delete_posts(archive, post_ids)
    return blobs


def files_of(archive: Archive, post_ids: Sequence[int]) -> list[int]:
    return archive.column(f"SELECT id FROM files WHERE post_id IN {LISTED} AND NOT removed", to_json(post_ids))


def blobs_of(archive: Archive, file_ids: Sequence[int]) -> list[str]:
    """Return the stored files and thumbnails of these attachments."""
    return archive.column(
        f"""SELECT DISTINCT b.sha256 FROM files f JOIN blobs b ON b.sha256 IN (f.sha256, f.thumb_sha256)
        WHERE f.id IN {LISTED}""",
        to_json(file_ids),
    )


def is_used(archive: Archive, sha256: str, besides: Sequence[int] = ()) -> bool:
    """Return whether any attachment but these has this blob as its file or its thumbnail."""
    return bool(
        archive.value(
            f"SELECT 1 FROM files WHERE (sha256 = ?2 OR thumb_sha256 = ?2) AND NOT removed AND id NOT IN {LISTED}",
            *(to_json(besides), sha256),
        )
    )


def delete_unused_blobs(archive: Archive, blobs: Iterable[str]) -> None:
    """The bytes go before the transaction commits: after a crash, a row without its file is the lesser harm."""
    for sha256 in blobs:
        if not is_used(archive, sha256) and (type := archive.value("SELECT type FROM blobs WHERE sha256 = ?", sha256)):
            archive.run("DELETE FROM blobs WHERE sha256 = ?", sha256)
            archive.run("INSERT OR IGNORE INTO erased_blobs VALUES (?)", sha256)
            media_store(archive).delete(blob_path(sha256, type))
    clear_quarantine(archive)


def note_erasure(archive: Archive) -> None:
    """Count an erasure, so that `scrub` can tell whether more was erased while it worked."""
    archive.state.unscrubbed.set((archive.state.unscrubbed.get() or 0) + 1)
    if archive.state.cluster_index.get():
        archive.state.cluster_unscrubbed.set((archive.state.cluster_unscrubbed.get() or 0) + 1)


def scrub(archive: Archive, rebuild: bool = False) -> bool:
    """Clear what was erased out of the search index, the database file and its log. Call it outside any transaction.

    A large archive's index is left for `scrub_index`. False if a reader held the log back; the next call finishes.
    """
    if (erasures := archive.state.unscrubbed.get()) or rebuild:
        archive.state.unscrubbed_index.set(time.time())
        if rebuilt := rebuild or rebuilds_by_default(archive):
            scrub_index(archive)
            archive.run("VACUUM")  # secure_delete misses the stale copies that a row leaves when pages are rebalanced
        with archive.transaction():  # so that a reader who stays costs no second rebuild
            archive.state.unscrubbed.clear_if(erasures or 0)
            if not archive.state.unscrubbed.get():
                archive.state.unscrubbed_removal.clear()
            archive.state.unscrubbed_pages.set(not rebuilt)
            archive.state.unscrubbed_log.set(time.time())
    opensearch.erase_removed(archive)
    if logged := archive.state.unscrubbed_log.get():
        if not any(archive.empty_log(LOG_WAIT) for _ in range(LOG_TRIES)):
            return False
        archive.state.unscrubbed_log.clear_if(logged)
    return True


def scrub_index(archive: Archive) -> None:
    """Rewrite the search index, if it still has erased words. It takes long, but other writers get turns meanwhile."""
    if since := archive.state.unscrubbed_index.get():
        search_index.purge(archive)
        archive.state.unscrubbed_log.set(time.time())
        archive.state.unscrubbed_index.clear_if(since)


def scrub_warning(archive: Archive) -> str | None:
    """Return what `scrub` has had to leave, and how the operator can finish it."""
    if archive.state.has_unfinished_removal():
        return "a takedown has not finished: unless it is still running, finish it with `chanvault remove --vacuum`"
    if archive.state.unscrubbed.get():
        return "a takedown has left bytes, which `scrape`, `run` within an hour, or `chanvault remove --vacuum` clears"
    if archive.state.unscrubbed_index.get():
        return (
            "the search index keeps a takedown's words until `run` rewrites it, within an hour, and stray bytes "
            "may remain in a database this large: `chanvault remove --vacuum` clears both"
        )
    if archive.state.unscrubbed_pages.get():
        return "stray bytes of a takedown may remain in a database this large: run `chanvault remove --vacuum`"
    if archive.state.unscrubbed_log.get():
        return "a reader keeps the bytes of a takedown in the log: end it, and run `chanvault remove --vacuum`"
    if archive.state.cluster_unscrubbed.get():
        return "OpenSearch may still hold a takedown's words: `run`, or a later `scrape` or `remove`, clears them"
    return None


def scrub_or_warn(archive: Archive) -> None:
    """Scrub, and log what is left: the operator did not ask for these erasures, so would not know to finish them."""
    fresh = archive.state.unscrubbed.get()
    scrub(archive)
    if fresh and (left := scrub_warning(archive)):
        log.warning("%s", left)


def rebuilds_by_default(archive: Archive) -> bool:
    """A rebuild stops all writers while it lasts, so a large archive leaves the moment to its operator."""
    size: int = archive.value("PRAGMA page_count") * archive.value("PRAGMA page_size")
    return size <= REBUILD_BYTES
