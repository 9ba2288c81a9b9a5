"""Looking up the posts that an archive holds, in the brief form in which they are compared with a source's."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from storage.database import Archive, to_json
from storage.rows import Fate, Hop
from storage.write.files import Attachment, files_of_posts

_LISTED = "(SELECT value FROM json_each(?1))"
_SENT_ONLY_WHILE_SET = ("sticky", "closed", "sticky_cap")  # yotsuba's marks on a thread
_CHANGE_WITHOUT_EDIT = ("lasthit", "views", "number")  # Makaba's; each reply changes the first on every post


class Stop(NamedTuple):
    """A place where a post has stood."""

    hop_id: int
    board_id: int
    number: int
    time: int


class PostKey(NamedTuple):
    """What identifies a post for certain: its number and time on a board, or else its stable id."""

    board_id: int
    number: int
    sub_number: int
    time: int
    stable_id: str | None


class Wording(NamedTuple):
    subject: str | None = None
    text: str | None = None
    html: str | None = None


@dataclass(slots=True, eq=False)
class HeldPost:
    id: int
    thread_id: int
    hop_id: int
    number: int
    sub_number: int
    time: int
    moved: bool
    archives: str
    captured_at: float | None
    fate: Fate | None
    digest: int | None  # None without subject or text
    stable_id: str | None
    quotes: str | None
    extra: str | None
    files: list[Attachment]

    def extra_with(self, newer: str | None) -> str | None:
        """Return `extra` updated by `newer`, or None if nothing changes. No key is dropped: a catalog shows few."""
        if newer == self.extra:
            return None
        before = orjson.loads(self.extra) if self.extra else {}
        lifted = {key: 0 for key in _SENT_ONLY_WHILE_SET if before.get(key)}
        after = before | lifted | orjson.loads(newer or "{}")
        unchanged = {key: before[key] for key in _CHANGE_WITHOUT_EDIT if key in before}
        return None if after | unchanged == before else to_json(after)


def _held(archive: Archive, where: str, *parameters: object) -> list[HeldPost]:
    rows = archive.all(
        f"""SELECT id, thread_id, hop_id, number, sub_number, time, moved, archives, captured_at, fate, digest,
            stable_id, quotes, extra FROM posts WHERE {where} ORDER BY time, id""",
        *parameters,
    )
    attached = files_of_posts(archive, [row[0] for row in rows]) if rows else {}
    return [HeldPost(*row, attached.get(row[0], [])) for row in rows]  # type: ignore[call-arg]  # a row is as long


def get_post(archive: Archive, id: int | None) -> HeldPost | None:
    return next(iter(_held(archive, "id = ?", id)), None)


def posts_of_thread(archive: Archive, thread_id: int) -> list[HeldPost]:
    return _held(archive, "thread_id = ?", thread_id)


def posts_around(archive: Archive, hop: Hop, numbers: Sequence[int], since: int | None) -> list[HeldPost]:
    """Return the thread's opening post, its posts with these numbers, and all from a time on. No other is read."""
    where = """+thread_id = ?1 AND id IN (
        SELECT id FROM posts WHERE thread_id = ?1 AND time >= ?2
        UNION ALL SELECT p.id FROM json_each(?4) CROSS JOIN posts p ON (first_board_id, first_number) = (?3, value)
        UNION ALL SELECT post_id FROM json_each(?4) CROSS JOIN stops ON (board_id, number) = (?3, value)
        UNION ALL SELECT opener_id FROM threads WHERE id = ?1)"""
    return _held(archive, where, hop.thread_id, since, hop.board_id, to_json([hop.number, *numbers]))


def last_rolled_off(archive: Archive, thread_id: int) -> int | None:
    """Return the time of the newest reply that has rolled off a cyclic thread."""
    sql = "SELECT time FROM posts WHERE thread_id = ? AND fate = 'rolled off' ORDER BY time DESC LIMIT 1"
    time: int | None = archive.value(sql, thread_id)
    return time


def highest_number(archive: Archive, hop: Hop) -> int:
    sql = "SELECT max(number) FROM posts WHERE thread_id = ? AND hop_id = ?"
    return archive.value(sql, hop.thread_id, hop.id) or hop.number


def subject_and_text(archive: Archive, id: int | None) -> tuple[str | None, str | None]:
    subject, text = archive.one("SELECT subject, text FROM posts WHERE id = ?", id) or (None, None)
    return subject, text


def wording_of(archive: Archive, id: int) -> Wording:
    return Wording(*archive.one("SELECT subject, text, html FROM posts WHERE id = ?", id) or ())


def posts_last_seen_at(archive: Archive, board_id: int, number: int) -> list[HeldPost]:
    """Return the posts whose last known place this is."""
    where = """id IN (SELECT id FROM posts WHERE first_board_id = ?1 AND first_number = ?2 AND sub_number = 0
        UNION ALL SELECT post_id FROM stops WHERE board_id = ?1 AND number = ?2)
        AND number = ?2 AND (SELECT board_id FROM hops WHERE id = hop_id) = ?1"""
    return _held(archive, where, board_id, number)


def numbers_at(archive: Archive, hop_id: int) -> dict[int, int]:
    """Return the numbers that moved posts had at this hop, by post id."""
    return dict(map(tuple, archive.all("SELECT post_id, number FROM stops WHERE hop_id = ?", hop_id)))


_SAME_SITE = """first_board_id IN (
    SELECT id FROM boards WHERE (supplier, authority) = (SELECT supplier, authority FROM boards WHERE id = ?))"""


def find_posts(archive: Archive, keys: Sequence[tuple[int, PostKey]]) -> dict[int, int]:
    """Return the id of the held post, in whichever thread, for each index whose keys name one. Earlier keys win."""
    held: dict[tuple[int, ...], int] = {}
    for board_id in {key.board_id for _, key in keys}:
        for id, *place in archive.run(
            """SELECT p.id, first_number, sub_number, time FROM json_each(?2) CROSS JOIN posts p
            ON (first_board_id, first_number) = (?1, value)
            UNION ALL
            SELECT p.id, s.number, sub_number, s.time FROM json_each(?2) CROSS JOIN stops s
            ON (board_id, s.number) = (?1, value) CROSS JOIN posts p ON p.id = post_id""",
            *(board_id, to_json([*{key.number for _, key in keys if key.board_id == board_id}])),
        ):
            held.setdefault((board_id, *place), id)
    found = {index: held[key[:4]] for index, key in reversed(keys) if key[:4] in held} if held else {}
    by_stable_id = f"SELECT id FROM posts INDEXED BY posts_by_stable_id WHERE stable_id = ? AND {_SAME_SITE}"
    for index, key in keys:
        if key.stable_id and index not in found and (id := archive.value(by_stable_id, key.stable_id, key.board_id)):
            found[index] = id
    return dict(sorted(found.items()))


def stops_of_posts(archive: Archive, ids: Sequence[int]) -> dict[int, list[Stop]]:
    """Return where each post has stood, whether it moved or not."""
    found: dict[int, list[Stop]] = {}
    for _, post_id, *stop in archive.run(
        f"""SELECT id, post_id, hop_id, board_id, number, time FROM stops WHERE post_id IN {_LISTED} UNION ALL
        SELECT 0, id, hop_id, first_board_id, number, time FROM posts WHERE id IN {_LISTED} AND NOT moved ORDER BY 1""",
        to_json(ids),
    ):
        found.setdefault(post_id, []).append(Stop(*stop))
    return found


def threads_of_posts(archive: Archive, ids: Collection[int]) -> set[int]:
    sql = f"SELECT thread_id FROM posts WHERE id IN {_LISTED}"
    return set(archive.column(sql, to_json(list(ids)))) if ids else set()


def lookalike_posts(archive: Archive, board_id: int, post: HeldPost) -> list[HeldPost]:
    """Return the posts in the site's other threads that say the same in the same second."""
    where = f"time = ? AND digest IS ? AND thread_id != ? AND +{_SAME_SITE}"
    return _held(archive, where, post.time, post.digest, post.thread_id, board_id)


def arrived_late(archive: Archive, hop: Hop, slack: int) -> bool:
    """Return whether the board gave lower numbers to later posts, which only happens to a thread from elsewhere."""
    latest = archive.value(
        """SELECT max(time) FROM (SELECT time FROM posts WHERE first_board_id = ? AND first_number BETWEEN ? AND ?
        AND NOT sub_number ORDER BY first_number DESC LIMIT 20)""",
        *(hop.board_id, hop.number - 1000, hop.number - 1),
    )
    return bool(latest and hop.ts and latest > hop.ts + slack)
