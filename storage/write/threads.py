"""Threads and their routes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from chancore import ChanURI, Evidence, State
from storage.database import Archive, to_json
from storage.rows import Board, Hop, Lead, Thread, load_thread
from storage.write.withheld import mark_hidden


class Holder(NamedTuple):
    """A thread that has had a certain number on a certain board."""

    thread_id: int
    thread_ts: int
    stamped: bool  # its URI has a `ts`, because its number may be reused
    hop_id: int
    hop_ts: int | None  # the time of its opening post there, if that was seen
    position: int


def holders_of(archive: Archive, board_id: int, number: int) -> list[Holder]:
    """Return the threads that have had a number, oldest first."""
    rows = archive.all(
        """SELECT t.id, t.ts, t.stamped, h.id, h.ts, h.position FROM hops h JOIN threads t ON t.id = h.thread_id
        WHERE h.board_id = ? AND h.number = ? ORDER BY t.ts, h.position""",
        *(board_id, number),
    )
    return [Holder(*row) for row in rows]


def threads_at(archive: Archive, hop_ids: Collection[int]) -> set[int]:
    sql = "SELECT thread_id FROM hops WHERE id IN (SELECT value FROM json_each(?))"
    return set(archive.column(sql, to_json(list(hop_ids)))) if hop_ids else set()


def is_followed(archive: Archive, thread_id: int) -> bool:
    return bool(archive.value("SELECT 1 FROM tracks WHERE thread_id = ? AND tier IS NOT NULL", thread_id))


def threads_started_with(archive: Archive, thread: Thread) -> list[Thread]:
    """Return the site's other threads from the same second."""
    ids = archive.column(
        """SELECT t.id FROM threads t CROSS JOIN boards b ON b.id = t.board_id
        WHERE ts = ? AND t.id != ? AND b.supplier = ? AND b.authority = ?""",
        *(thread.here.ts or thread.ts, thread.id, thread.supplier, thread.authority),
    )
    return [load_thread(archive, id) for id in ids]


def create_thread(
    archive: Archive,
    board: Board,
    number: int,
    ts: int,
    *,
    stamped: bool,
    state: State,
    seen: tuple[float | None, float | None],
    has_opener: bool = True,
    archives: str = "",
    ended_at: float | None = None,
) -> Thread:
    """Create a thread with one hop and no posts. `seen` is when it was first and last seen."""
    uri = ChanURI((board.supplier,), (board.name,), (number,), ts if stamped else None)
    id = archive.insert(
        "threads", board_id=board.id, uri=str(uri), ts=ts, stamped=stamped, state=state, change=_next_change(archive),
        first_seen=seen[0], last_seen=seen[1], archives=archives, ended_at=ended_at,
    )  # fmt: skip
    _insert_hop(archive, id, 0, board.id, number, ts if has_opener else None)
    return load_thread(archive, id)


def unheld_hop_id(thread_number: int) -> int:
    """Return what stands in `stops.hop_id` for a thread that is not held, until it arrives."""
    return -thread_number


def _insert_hop(
    archive: Archive, thread_id: int, position: int, board_id: int, number: int, ts: int | None, **more: object
) -> int:
    id = archive.insert("hops", thread_id=thread_id, position=position, board_id=board_id, number=number, ts=ts, **more)
    archive.run("UPDATE stops SET hop_id = ? WHERE hop_id = ? AND +board_id = ?", id, unheld_hop_id(number), board_id)
    return id


def _update_if_different(archive: Archive, table: str, id: int, /, **columns: object) -> None:
    """Write nothing where nothing changes, so that `rows_written` tells whether anything did."""
    names, marks = ", ".join(columns), ", ".join(f"?{index}" for index in range(2, len(columns) + 2))
    sql = f"UPDATE {table} SET ({names}) = ({marks}) WHERE id = ?1 AND ({names}) IS NOT ({marks})"
    archive.run(sql, id, *columns.values())


def save_hop(archive: Archive, hop: Hop, evidence: str | None = None, noticed_at: int | None = None) -> Hop:
    """Insert a hop whose id is 0. Of a held one, set the position and fill in what was unknown."""
    if not hop.id:
        place = hop.thread_id, hop.position, hop.board_id, hop.number, hop.ts
        return hop._replace(id=_insert_hop(archive, *place, evidence=evidence, noticed_at=noticed_at))
    held = archive.all("SELECT ts, evidence, noticed_at FROM hops WHERE id = ?", hop.id)[0]
    _update_if_different(
        archive, "hops", hop.id, position=hop.position, ts=held[0] or hop.ts, evidence=held[1] or evidence,
        noticed_at=held[2] or noticed_at,
    )  # fmt: skip
    return hop


def add_hop(
    archive: Archive, id: int, board_id: int, number: int, ts: int | None, evidence: Evidence | None, now: float | None
) -> Thread:
    position = archive.value("SELECT max(position) + 1 FROM hops WHERE thread_id = ?", id)
    _insert_hop(archive, id, position, board_id, number, ts, evidence=evidence, noticed_at=now)
    set_lead(archive, id, None)
    refresh_thread(archive, id)
    return load_thread(archive, id)


def add_first_hop(
    archive: Archive, id: int, board_id: int, number: int, ts: int, evidence: Evidence, now: float
) -> Thread:
    archive.run("UPDATE hops SET evidence = ?, noticed_at = ? WHERE thread_id = ? AND position = 0", evidence, now, id)
    archive.run("UPDATE hops SET position = position + 1 WHERE thread_id = ?", id)
    _insert_hop(archive, id, 0, board_id, number, ts)
    return load_thread(archive, id)


def set_lead(archive: Archive, id: int, lead: Lead | None) -> None:
    archive.update("threads", id, lead=to_json(lead) if lead else None)


def set_thread_state(
    archive: Archive, id: int, state: State, when: float | None, merged_into: int | None = None
) -> None:
    """A tombstone stays one, whatever is seen later."""
    changed = archive.run(
        "UPDATE threads SET state = ?1, ended_at = ?2, merged_into = ?3 WHERE id = ?4 AND state NOT IN (?1, 'removed')",
        *(state, None if state == "live" else when, merged_into, id),
    ).rowcount
    if changed:
        touch_thread(archive, id)


def replace_thread_state(archive: Archive, id: int, state: State, when: float | None, merged_into: int | None) -> None:
    """Unlike `set_thread_state`, this also corrects the time and target of a state that the thread has already."""
    _update_if_different(archive, "threads", id, state=state, ended_at=when, merged_into=merged_into)


def set_provenance(archive: Archive, id: int, first_seen: float | None, mirrored_from: str | None) -> None:
    _update_if_different(archive, "threads", id, first_seen=first_seen, mirrored_from=mirrored_from)


def name_if_empty(archive: Archive, thread_id: int, subject: str) -> None:
    """A thread whose posts are all elsewhere has no opening post to take its subject from."""
    archive.run("UPDATE threads SET subject = ? WHERE id = ? AND opener_id IS NULL", subject, thread_id)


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


def set_mirrored_labels(archive: Archive, thread_id: int, labels: Sequence[str]) -> None:
    sql = "DELETE FROM mirrored_labels WHERE thread_id = ? AND label NOT IN (SELECT value FROM json_each(?))"
    archive.run(sql, thread_id, to_json(labels))
    archive.run_many("INSERT OR IGNORE INTO mirrored_labels VALUES (?, ?)", [(label, thread_id) for label in labels])


def note_seen(archive: Archive, id: int, when: float) -> None:
    archive.run("UPDATE threads SET last_seen = max(coalesce(last_seen, 0), ?) WHERE id = ?", when, id)


def set_last_seen(archive: Archive, id: int, when: float) -> None:
    archive.update("threads", id, last_seen=when)


def note_departure(archive: Archive, id: int, post_id: int, destination: int, now: float) -> None:
    """A post has left for another thread. If it opened this one, that is a merge."""
    if load_thread(archive, id).opener_id == post_id:
        set_thread_state(archive, id, "merged", now, merged_into=destination)
        set_lead(archive, id, None)
    refresh_thread(archive, id)


def note_flags(archive: Archive, id: int, locked: bool, sticky: bool, open_at: float | None) -> None:
    archive.run(
        "UPDATE threads SET locked = ?, sticky = ?, open_at = coalesce(?, open_at) WHERE id = ?",
        *(locked, sticky, open_at, id),
    )


def label_thread(archive: Archive, id: int, labels: Iterable[str]) -> None:
    for name in labels:
        if archive.run("INSERT OR IGNORE INTO thread_labels VALUES (?, ?)", name, id).rowcount:
            touch_thread(archive, id)


def _next_change(archive: Archive) -> int:
    change: int = archive.value("SELECT coalesce(max(change), 0) + 1 FROM threads")
    return change


def touch_thread(archive: Archive, id: int) -> None:
    """Say that the thread's record has changed, for the mirror feed and other readers of changes."""
    archive.update("threads", id, change=_next_change(archive))


def touch_threads(archive: Archive, ids: Iterable[int]) -> None:
    """Like `touch_thread`, in one statement for all the threads of a board."""
    sql = "UPDATE threads SET change = ? + listed.key FROM json_each(?) listed WHERE threads.id = listed.value"
    archive.run(sql, _next_change(archive), to_json(sorted(set(ids))))


def refresh_thread(archive: Archive, id: int, added: int | None = None) -> None:
    """Derive again all that follows from the thread's route and posts.

    If no post has come or gone but `added` new ones, say so, and a long thread is not counted again.
    """
    thread = load_thread(archive, id)
    first = thread.hops[0]
    count, newest, earliest, stamped, board_id = archive.all(
        """SELECT iif(?2 IS NULL, (SELECT count(*) FROM posts WHERE thread_id = ?1), post_count + ?2),
            (SELECT max(time) FROM posts WHERE thread_id = ?1), (SELECT min(time) FROM posts WHERE thread_id = ?1),
            stamped, board_id
        FROM threads WHERE id = ?1""",
        *(id, added),
    )[0]
    opener_id = archive.value(
        """SELECT id FROM posts WHERE thread_id = ?1 AND hop_id = ?2 AND number = ?3 AND NOT sub_number
        UNION ALL SELECT post_id FROM stops WHERE board_id = ?4 AND hop_id = ?2 AND number = ?3 LIMIT 1""",
        *(id, first.id, first.number, first.board_id),
    )
    ts = first.ts or min(thread.ts, earliest or thread.ts)
    opener_id = opener_id or archive.value("SELECT id FROM posts WHERE thread_id = ? ORDER BY time, number LIMIT 1", id)
    opener = archive.one("SELECT subject, archives FROM posts WHERE id = ?", opener_id)
    subject, archives = opener or (None, thread.archives)
    uri = ChanURI(
        (thread.supplier, *filter(None, archives.split("-"))),
        tuple(hop.board for hop in thread.hops),
        tuple(hop.number for hop in thread.hops),
        ts if stamped else None,
    )
    if (board_id, thread.ts) != (thread.here.board_id, ts):  # SQLite rewrites their indexes even for the same values
        archive.update("threads", id, board_id=thread.here.board_id, ts=ts)
    archive.update(
        "threads", id, uri=str(uri), archives=archives, subject=subject,
        opener_id=opener_id or thread.opener_id, post_count=count, last_post_time=newest or thread.last_post_time,
        change=_next_change(archive),
    )  # fmt: skip
    mark_hidden(archive, id)
