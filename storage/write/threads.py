"""Threads and their routes."""

from __future__ import annotations

from collections.abc import Iterable

from chancore import ChanURI, Evidence, State
from storage.database import Archive, to_json
from storage.rows import Board, get_thread, load_thread
from storage.rows import Hop as Hop
from storage.rows import Lead as Lead
from storage.rows import Thread as Thread
from storage.rows import hops_at as hops_at

get, load = get_thread, load_thread


def threads_started_with(archive: Archive, thread: Thread) -> list[Thread]:
    """The site's other threads from the same second."""
    ids = archive.column(
        """SELECT t.id FROM threads t CROSS JOIN boards b ON b.id = t.board_id
        WHERE ts = ? AND t.id != ? AND b.supplier = ? AND b.authority = ?""",
        *(thread.here.ts or thread.ts, thread.id, thread.supplier, thread.authority),
    )
    return [load_thread(archive, id) for id in ids]


def create_thread(
    archive: Archive, board: Board, number: int, ts: int, *, stamped: bool, state: State, seen: float | None
) -> Thread:
    """A thread with no posts yet. A later holder of a number is always stamped, whatever the caller says."""
    stamped = stamped or bool(hops_at(archive, board.id, number))
    uri = ChanURI((board.supplier,), (board.name,), (number,), ts if stamped else None)
    id = archive.insert(
        "threads", board_id=board.id, uri=str(uri), ts=ts, stamped=stamped, state=state, change=_next_change(archive),
        first_seen=seen, last_seen=seen,
    )  # fmt: skip
    archive.insert("hops", thread_id=id, position=0, board_id=board.id, number=number, ts=ts)
    return load_thread(archive, id)


def add_hop(
    archive: Archive, id: int, board_id: int, number: int, ts: int | None, evidence: Evidence | None, now: float | None
) -> Thread:
    position = archive.value("SELECT max(position) + 1 FROM hops WHERE thread_id = ?", id)
    archive.insert(
        "hops", thread_id=id, position=position, board_id=board_id, number=number, ts=ts, evidence=evidence,
        noticed_at=now,
    )  # fmt: skip
    set_lead(archive, id, None)
    refresh_thread(archive, id)
    return load_thread(archive, id)


def add_first_hop(
    archive: Archive, id: int, board_id: int, number: int, ts: int, evidence: Evidence, now: float
) -> Thread:
    archive.run("UPDATE hops SET evidence = ?, noticed_at = ? WHERE thread_id = ? AND position = 0", evidence, now, id)
    archive.run("UPDATE hops SET position = position + 1 WHERE thread_id = ?", id)
    archive.insert("hops", thread_id=id, position=0, board_id=board_id, number=number, ts=ts)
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


def refresh_thread(archive: Archive, id: int) -> None:
    """Derive again all that follows from the thread's route and posts."""
    thread = load_thread(archive, id)
    first = thread.hops[0]
    count, newest, earliest = archive.all("SELECT count(*), max(time), min(time) FROM posts WHERE thread_id = ?", id)[0]
    opener_id = archive.value(
        """SELECT id FROM posts WHERE thread_id = ?1 AND hop_id = ?2 AND number = ?3 AND NOT sub_number
        UNION ALL SELECT post_id FROM stops WHERE board_id = ?4 AND hop_id = ?2 AND number = ?3""",
        *(id, first.id, first.number, first.board_id),
    )
    ts = first.ts or min(thread.ts, earliest or thread.ts)
    opener_id = opener_id or archive.value("SELECT id FROM posts WHERE thread_id = ? ORDER BY time, number", id)
    opener = archive.one("SELECT subject, archives FROM posts WHERE id = ?", opener_id)
    subject, archives = opener or (None, thread.archives)
    uri = ChanURI(
        (thread.supplier, *filter(None, archives.split("-"))),
        tuple(hop.board for hop in thread.hops),
        tuple(hop.number for hop in thread.hops),
        ts if archive.value("SELECT stamped FROM threads WHERE id = ?", id) else None,
    )
    archive.update(
        "threads", id, board_id=thread.here.board_id, uri=str(uri), ts=ts, archives=archives, subject=subject,
        opener_id=opener_id or thread.opener_id, post_count=count, last_post_time=newest or thread.last_post_time,
        change=_next_change(archive),
    )  # fmt: skip


def date_hop(archive: Archive, hop_id: int, ts: int | None) -> None:
    archive.update("hops", hop_id, ts=ts)


# Former names.
started_with = threads_started_with
create = create_thread
set_state = set_thread_state
label = label_thread
touch = touch_thread
refresh = refresh_thread
