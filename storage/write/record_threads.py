"""Writing threads from records. Nothing is written unless it differs, so that a caller can tell what changed."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from chancore import ChanURI
from storage.database import Archive, to_json
from storage.rows import Hop
from storage.write.threads import touch_thread

BULK_SETTINGS = {
    "cache_size": -64 * 1024,  # KiB, for the indexes' busiest pages
    "wal_autocheckpoint": 12_000,  # pages
    "temp_store": "MEMORY",  # or else, once one statement's journal has spilled to a file, all later ones go there
}


def changes(archive: Archive) -> int:
    """Rises with every row that this connection writes."""
    return archive.connection.total_changes


def set_columns(archive: Archive, table: str, id: int, /, **columns: object) -> None:
    names, marks = ", ".join(columns), ", ".join(f"?{index}" for index in range(2, len(columns) + 2))
    sql = f"UPDATE {table} SET ({names}) = ({marks}) WHERE id = ?1 AND ({names}) IS NOT ({marks})"
    archive.run(sql, id, *columns.values())


@contextmanager
def in_bulk(archive: Archive) -> Iterator[None]:
    before = {setting: archive.value(f"PRAGMA {setting}") for setting in BULK_SETTINGS}
    for setting, value in BULK_SETTINGS.items():
        archive.run(f"PRAGMA {setting} = {value}")
    try:
        yield
    finally:
        for setting, value in before.items():
            archive.run(f"PRAGMA {setting} = {value}")


def holders(archive: Archive, board_id: int, number: int) -> list[sqlite3.Row]:
    """The threads that have held a number, oldest first."""
    return archive.all(
        """SELECT t.id, t.ts, t.stamped, t.state, h.id AS hop_id, h.ts AS hop_ts, h.position
        FROM hops h JOIN threads t ON t.id = h.thread_id WHERE h.board_id = ? AND h.number = ? ORDER BY t.ts""",
        *(board_id, number),
    )


def add_thread(archive: Archive, board_id: int, uri: ChanURI, ts: int, **columns: object) -> int:
    """With no route yet: `add_hop`, then `refresh_thread`."""
    return archive.insert("threads", board_id=board_id, uri=str(uri), ts=ts, state="gone", change=0, **columns)


def name_if_empty(archive: Archive, thread_id: int, subject: str) -> None:
    """A thread whose posts are all elsewhere has no opening post to take its subject from."""
    archive.run("UPDATE threads SET subject = ? WHERE id = ? AND opener_id IS NULL", subject, thread_id)


def last_position(archive: Archive, thread_id: int) -> int:
    position: int = archive.value("SELECT max(position) FROM hops WHERE thread_id = ?", thread_id)
    return position


def unknown_suppliers(archive: Archive, ids: Collection[str]) -> list[str]:
    sql = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM suppliers)"
    return archive.column(sql, to_json(sorted(ids)))


def add_hop(archive: Archive, hop: Hop, evidence: str | None, noticed_at: int | None) -> Hop:
    id = archive.insert(
        "hops", thread_id=hop.thread_id, position=hop.position, board_id=hop.board_id, number=hop.number, ts=hop.ts,
        evidence=evidence, noticed_at=noticed_at,
    )  # fmt: skip
    archive.run("UPDATE stops SET hop_id = ? WHERE hop_id = ? AND +board_id = ?", id, awaited(hop.number), hop.board_id)
    return hop._replace(id=id)


def awaited(thread_number: int) -> int:
    """Stands in `stops.hop_id` for a thread that is not held, until `add_hop` brings it."""
    return -thread_number


def explain_hop(archive: Archive, id: int, ts: int | None, evidence: str | None, noticed_at: int | None) -> None:
    """Fill in what is not known of a hop."""
    held = archive.all("SELECT ts, evidence, noticed_at FROM hops WHERE id = ?", id)[0]
    set_columns(archive, "hops", id, ts=held[0] or ts, evidence=held[1] or evidence, noticed_at=held[2] or noticed_at)


def await_merge(archive: Archive, thread_id: int, board_id: int, number: int, ts: int | None) -> None:
    archive.run("INSERT OR IGNORE INTO awaited_merges VALUES (?, ?, ?, ?)", board_id, number, thread_id, ts)


def receive_merges(archive: Archive, hop: Hop, ts: int) -> None:
    """Point the threads that were waiting for this one at it."""
    for id in archive.column(
        "DELETE FROM awaited_merges WHERE board_id = ? AND number = ? AND coalesce(ts, ?3) = ?3 RETURNING thread_id",
        *(hop.board_id, hop.number, ts),
    ):
        sql = "UPDATE threads SET merged_into = ?1 WHERE id = ?2 AND state = 'merged' AND id != ?1"
        if archive.run(sql, hop.thread_id, id).rowcount:
            touch_thread(archive, id)


def threads_at(archive: Archive, hop_ids: Collection[int]) -> set[int]:
    sql = "SELECT thread_id FROM hops WHERE id IN (SELECT value FROM json_each(?))"
    return set(archive.column(sql, to_json(list(hop_ids)))) if hop_ids else set()


def is_followed(archive: Archive, thread_id: int) -> bool:
    return bool(archive.value("SELECT 1 FROM tracks WHERE thread_id = ? AND tier IS NOT NULL", thread_id))


def set_mirrored_labels(archive: Archive, thread_id: int, labels: Sequence[str]) -> None:
    sql = "DELETE FROM mirrored_labels WHERE thread_id = ? AND label NOT IN (SELECT value FROM json_each(?))"
    archive.run(sql, thread_id, to_json(labels))
    archive.run_many("INSERT OR IGNORE INTO mirrored_labels VALUES (?, ?)", [(label, thread_id) for label in labels])


def forget_meta(archive: Archive, key: str) -> None:
    archive.run("DELETE FROM meta WHERE key = ?", key)


def takes_bytes(archive: Archive, file_id: int) -> bool:
    """Whether the attachment is still there, and neither it nor its hash is barred."""
    return bool(
        archive.value(
            """SELECT 1 FROM files WHERE id = ? AND NOT removed AND NOT banned
            AND NOT EXISTS (SELECT 1 FROM blocked_hashes WHERE hash IN (md5, sha256, key))""",
            file_id,
        )
    )


def touch_holders(archive: Archive, sha256: str) -> None:
    """A blob has arrived, which changes the record of every thread that names it."""
    for thread_id in archive.column(
        """SELECT DISTINCT thread_id FROM files f JOIN posts p ON p.id = post_id
        WHERE sha256 = ?1 OR thumb_sha256 = ?1""",
        sha256,
    ):
        touch_thread(archive, thread_id)
