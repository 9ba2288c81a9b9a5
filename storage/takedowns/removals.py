"""The operator's takedowns. They reach every copy of a post, whoever supplied it and whenever it arrives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import chain

from storage.database import Archive, to_json
from storage.read.lookup import Found
from storage.takedowns import erase
from storage.takedowns.erase import LISTED, delete_unused_blobs, erase_files, erase_posts, erase_thread
from storage.write.withheld import places_of_posts


@dataclass(frozen=True, slots=True)
class RemovalPlan:
    """What a removal would destroy."""

    threads: Sequence[int] = ()
    posts: Sequence[int] = ()
    files: Sequence[int] = ()  # attachments
    blobs: Sequence[str] = ()  # the stored files and thumbnails that nothing else uses
    hashes: Sequence[str] = ()  # to be blocked

    @classmethod
    def joined(cls, plans: Sequence[RemovalPlan]) -> RemovalPlan:
        parts = ((getattr(plan, part.name) for plan in plans) for part in fields(cls))
        return cls(*(list(dict.fromkeys(chain.from_iterable(part))) for part in parts))

    @property
    def is_empty(self) -> bool:
        return not (self.threads or self.posts or self.files or self.blobs or self.hashes)


def post_copies(archive: Archive, post_ids: Sequence[int]) -> list[int]:
    """These posts, and the same posts as other archives captured them."""
    return archive.column(
        f"""WITH place AS ({places_of_posts(f"p.id IN {LISTED}")}),
        here AS (SELECT b.id AS board_id, a.* FROM place a JOIN boards b ON (b.supplier, b.name) = (a.supplier, board))
        SELECT p.id FROM here h CROSS JOIN posts p
        ON (first_board_id, first_number, p.sub_number, p.time) = (board_id, h.number, h.sub_number, h.time)
        UNION SELECT s.post_id FROM here h CROSS JOIN stops s
        ON (s.board_id, s.number, s.time) = (h.board_id, h.number, h.time) WHERE NOT h.sub_number""",
        to_json(post_ids),
    )


def plan_removal(archive: Archive, found: Found, whole_thread: bool) -> RemovalPlan:
    thread_ids = thread_copies(archive, found.thread_id) if whole_thread else []
    named = _posts_of(archive, thread_ids) if whole_thread else [found.post_id or 0]
    post_ids = archive.column(
        f"SELECT id FROM posts WHERE id IN {LISTED} AND fate IS NOT 'removed'", to_json(post_copies(archive, named))
    )
    standing = archive.column(
        f"SELECT id FROM threads WHERE id IN {LISTED} AND state != 'removed'", to_json(thread_ids)
    )
    file_ids = erase.files_of(archive, post_ids)
    return RemovalPlan(standing, post_ids, file_ids, _unshared(archive, file_ids))


def thread_copies(archive: Archive, thread_id: int) -> list[int]:
    """The thread, and those that other archives opened with the same post."""
    openers = post_copies(archive, archive.column("SELECT opener_id FROM threads WHERE id = ?", thread_id))
    return archive.column(
        f"""SELECT ?2 UNION SELECT t.id FROM threads t JOIN boards b ON b.id = t.board_id
        WHERE t.opener_id IN {LISTED} AND t.id IN (
            SELECT thread_id FROM posts WHERE id IN {LISTED}
            UNION SELECT h.thread_id FROM stops s JOIN hops h ON h.id = s.hop_id WHERE s.post_id IN {LISTED})""",
        *(to_json(openers), thread_id),
    )


def _posts_of(archive: Archive, thread_ids: Sequence[int]) -> list[int]:
    """A merged thread's posts are still its own, though they now stand in another."""
    return archive.column(
        f"""SELECT id FROM posts WHERE thread_id IN {LISTED}
        UNION SELECT s.post_id FROM threads t JOIN hops h ON h.thread_id = t.id JOIN stops s ON s.hop_id = h.id
        WHERE t.id IN {LISTED} AND t.state = 'merged'""",
        to_json(thread_ids),
    )


def _unshared(archive: Archive, file_ids: Sequence[int]) -> list[str]:
    return [blob for blob in erase.blobs_of(archive, file_ids) if not erase.is_used(archive, blob, file_ids)]


def plan_hash_removal(archive: Archive, hashes: Iterable[str]) -> RemovalPlan:
    """A file goes under both its hashes, so that it is known before a fetch and after one."""
    named = to_json(list(hashes))
    # Only what we measured or the board stated can widen the list: a peer could pair any two hashes.
    known = archive.column(
        f"""WITH pair AS (
            SELECT sha256, md5 FROM blobs WHERE sha256 IN {LISTED} OR md5 IN {LISTED}
            UNION SELECT f.sha256, f.md5 FROM files f
                CROSS JOIN posts p ON p.id = post_id CROSS JOIN boards b ON b.id = first_board_id
            WHERE (f.sha256 IN {LISTED} OR f.md5 IN {LISTED}) AND authority = ''
        )
        SELECT value FROM json_each(?1) UNION SELECT sha256 FROM pair UNION SELECT md5 FROM pair""",
        named,
    )
    listed = to_json(list(filter(None, known)))
    file_ids = archive.column(
        f"""SELECT id FROM files WHERE NOT removed
        AND (md5 IN {LISTED} OR sha256 IN {LISTED} OR thumb_sha256 IN {LISTED} OR key IN {LISTED})""",
        listed,
    )
    stored = archive.column(f"SELECT sha256 FROM blobs WHERE sha256 IN {LISTED}", listed)
    new = archive.column("SELECT value FROM json_each(?) WHERE value NOT IN (SELECT hash FROM blocked_hashes)", listed)
    return RemovalPlan(files=file_ids, blobs=sorted({*stored, *_unshared(archive, file_ids)}), hashes=new)


def apply_removal(archive: Archive, plan: RemovalPlan, reason: str | None, now: float) -> None:
    with archive.transaction():
        archive.run_many(
            "INSERT OR IGNORE INTO blocked_hashes VALUES (?, ?, ?)", [(hash, reason, now) for hash in plan.hashes]
        )
        openers = archive.column(f"SELECT opener_id FROM threads WHERE id IN {LISTED}", to_json(plan.threads))
        for post_ids, with_thread in ((plan.posts, False), (openers, True)):
            archive.run(
                f"""INSERT OR REPLACE INTO removals SELECT supplier, board, number, sub_number, time, ?2, ?3, ?4
                FROM ({places_of_posts(f"p.id IN {LISTED}")})""",
                *(to_json(post_ids), with_thread, reason, now),
            )
        erase_posts(archive, plan.posts, now)
        erase_files(archive, plan.files, now)
        for thread_id in plan.threads:
            erase_thread(archive, thread_id, now)
        delete_unused_blobs(archive, plan.blobs)


def enforce_removals(archive: Archive, thread_id: int, now: float, among: Sequence[int] | None = None) -> None:
    """Erase whatever has just arrived in this thread that the operator removed from another copy.

    `among` are the ids of the posts that can be new, which spares reading a long thread.
    """
    if not archive.value("SELECT 1 FROM removals"):
        return
    posts = "p.thread_id = ?1" if among is None else f"p.id IN {LISTED}"
    removed = archive.all(
        f"""SELECT id, with_thread FROM ({places_of_posts(posts)})
        CROSS JOIN removals USING (supplier, board, number, sub_number, time)""",
        thread_id if among is None else to_json(among),
    )
    opener_id = archive.value("SELECT opener_id FROM threads WHERE id = ?", thread_id)
    if any(with_thread and id == opener_id for id, with_thread in removed):
        erase_thread(archive, thread_id, now)
    else:
        erase_posts(archive, [id for id, _ in removed], now)
