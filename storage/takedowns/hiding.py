"""Takedowns that can be undone. Call these inside a transaction; each returns whether it changed anything."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from chancore import ThreadRecord
from storage.database import Archive, to_json
from storage.read.lookup import Found
from storage.takedowns.erase import LISTED
from storage.takedowns.log import Kind, Takedown, log_takedown
from storage.takedowns.removals import plan_hash_removal, post_copies, thread_copies
from storage.write import touch_threads
from storage.write.withheld import mark_hidden, places_of_posts, places_of_threads, release

_PLACE = "supplier, board, number, sub_number, time"
_PLACE_NAME = "printf('%s/%s/%d_%d.%d %d', supplier, board, number, sub_number, time, ?2)"


def hide_board(archive: Archive, supplier: str, name: str) -> bool:
    if not archive.run("INSERT OR IGNORE INTO hidden_boards VALUES (?, ?)", supplier, name).rowcount:
        return False
    for id in _threads_with_moves(archive, supplier, name):
        mark_hidden(archive, id)
    touch_threads(archive, _threads_of_board(archive, supplier, name))
    return True


def unhide_board(archive: Archive, supplier: str, name: str, now: float) -> bool:
    if not archive.run("DELETE FROM hidden_boards WHERE (supplier, name) = (?, ?)", supplier, name).rowcount:
        return False
    for id in _threads_with_moves(archive, supplier, name):
        release(archive, [], archive.column("SELECT id FROM posts WHERE thread_id = ?", id), "hidden")
        mark_hidden(archive, id)
    _restore(archive, _threads_of_board(archive, supplier, name), now)
    return True


def hide_posts(archive: Archive, found: Found, with_hashes: Iterable[str] = ()) -> bool:
    """Hide a post or, if `found` names none, a thread. The files `with_hashes` stay hidden for as long as it does."""
    places, parameters = _places(archive, found)
    changed = archive.run(
        f"INSERT OR IGNORE INTO hidden_places SELECT {_PLACE}, ?2 FROM {places}", *parameters
    ).rowcount
    if changed:
        thread_ids = _rows_under(archive, found)[1]
        for id in thread_ids:
            mark_hidden(archive, id)
        touch_threads(archive, thread_ids)
    owner = archive.value(f"SELECT min({_PLACE_NAME}) FROM {places}", *parameters)
    return hide_files(archive, with_hashes, owner) or bool(changed)


def unhide_posts(archive: Archive, found: Found, now: float) -> bool:
    """What is also hidden by itself, or with its thread or its board, stays hidden."""
    places, parameters = _places(archive, found)
    if not archive.run(
        f"DELETE FROM hidden_places WHERE ({_PLACE}, is_thread) IN (SELECT {_PLACE}, ?2 FROM {places})", *parameters
    ).rowcount:
        return False
    post_ids, thread_ids = _rows_under(archive, found)
    release(archive, [] if found.post_id else thread_copies(archive, found.thread_id), post_ids, "hidden")
    for id in thread_ids:
        mark_hidden(archive, id)
    hashes = archive.column(
        f"DELETE FROM hidden_hashes WHERE hidden_with IN (SELECT {_PLACE_NAME} FROM {places}) RETURNING hash",
        *parameters,
    )
    _restore(archive, {*thread_ids, *_threads_with_files(archive, hashes)}, now)
    return True


def hide_files(archive: Archive, hashes: Iterable[str], hidden_with: str = "") -> bool:
    """Hide a file in every post that has it or will have it."""
    known = _all_hashes(archive, hashes)
    sql = "INSERT OR IGNORE INTO hidden_hashes SELECT value, ? FROM json_each(?)"
    if not archive.run(sql, hidden_with, to_json(known)).rowcount:
        return False
    touch_threads(archive, _threads_with_files(archive, known))
    return True


def unhide_files(archive: Archive, hashes: Iterable[str], now: float) -> bool:
    known = _all_hashes(archive, hashes)
    if not archive.run(f"DELETE FROM hidden_hashes WHERE hash IN {LISTED}", to_json(known)).rowcount:
        return False
    _restore(archive, _threads_with_files(archive, known), now)
    return True


def keep_hidden(
    archive: Archive, record: ThreadRecord, thread_id: int, post_ids: Sequence[int | None], now: float
) -> None:
    """Hide what an imported record marks as hidden. `post_ids` are those of its posts."""

    def log(kind: Kind, name: str) -> None:
        log_takedown(archive, Takedown(now, "hidden", kind, name, "it was hidden where it was exported"))

    if record.get("hidden") and hide_posts(archive, Found(thread_id)):
        log("thread", record["uri"])
    for post, id in zip(record["posts"], post_ids, strict=True):
        if id and post.get("hidden") and not record.get("hidden") and hide_posts(archive, Found(thread_id, id)):
            log("post", post["message_id"])
        for file in post["files"]:
            hashes = list(filter(None, (file["md5"], file["sha256"], file["key"]))) if file.get("hidden") else None
            if hashes and hide_files(archive, hashes):
                log("file", hashes[0])


def _all_hashes(archive: Archive, hashes: Iterable[str]) -> Sequence[str]:
    return plan_hash_removal(archive, hashes).hashes


def _places(archive: Archive, found: Found) -> tuple[str, tuple[str, bool]]:
    """A table of where every copy of the post or thread has stood, and its parameters. ?2 is true for a thread."""
    if found.post_id:
        return f"({places_of_posts(f'p.id IN {LISTED}')})", (to_json(post_copies(archive, [found.post_id])), False)
    return f"({places_of_threads(f't.id IN {LISTED}')})", (to_json(thread_copies(archive, found.thread_id)), True)


def _rows_under(archive: Archive, found: Found) -> tuple[list[int], list[int]]:
    """The posts that hiding it can have marked, and the threads that they are in, after the named thread's copies."""
    if found.post_id:
        named, post_ids = [], post_copies(archive, [found.post_id])
    else:
        named = thread_copies(archive, found.thread_id)
        post_ids = archive.column(
            f"""SELECT id FROM posts WHERE thread_id IN {LISTED}
            UNION SELECT post_id FROM hops h JOIN stops s ON s.hop_id = h.id WHERE h.thread_id IN {LISTED}""",
            to_json(named),
        )
    # A thread that a merge has emptied still shows the subject of its opening post.
    others = archive.column(
        f"""SELECT thread_id FROM posts WHERE id IN {LISTED}
        UNION SELECT h.thread_id FROM stops s JOIN hops h ON h.id = s.hop_id WHERE s.post_id IN {LISTED}""",
        to_json(post_ids),
    )
    return post_ids, list(dict.fromkeys([*named, *others]))


def _threads_with_moves(archive: Archive, supplier: str, name: str) -> list[int]:
    """The threads with a post that has stood on this board and somewhere else."""
    return archive.column(
        """SELECT DISTINCT p.thread_id FROM boards b CROSS JOIN stops s ON s.board_id = b.id
            CROSS JOIN posts p ON p.id = s.post_id WHERE (b.supplier, b.name) = (?1, ?2)
        UNION SELECT h.thread_id FROM boards b CROSS JOIN hops h ON h.board_id = b.id
        WHERE (b.supplier, b.name) = (?1, ?2) AND position > 0""",
        *(supplier, name),
    )


def _threads_of_board(archive: Archive, supplier: str, name: str) -> set[int]:
    sql = "SELECT thread_id FROM boards b CROSS JOIN hops ON board_id = b.id WHERE (supplier, name) = (?, ?)"
    return {*archive.column(sql, supplier, name), *_threads_with_moves(archive, supplier, name)}


def _threads_with_files(archive: Archive, hashes: Sequence[str]) -> list[int]:
    return archive.column(
        f"SELECT DISTINCT thread_id FROM files f CROSS JOIN posts p ON p.id = post_id WHERE f.id IN {LISTED}",
        to_json(plan_hash_removal(archive, hashes).files),
    )


def _restore(archive: Archive, thread_ids: Iterable[int], now: float) -> None:
    ids = sorted(thread_ids)
    archive.run("INSERT OR REPLACE INTO restorations SELECT value, ? FROM json_each(?)", now, to_json(ids))
    touch_threads(archive, ids)
