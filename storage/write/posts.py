"""Writing posts, and the brief form in which the crawler compares them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from operator import itemgetter
from typing import Any

import orjson

from chancore import Post, Quote
from storage.database import Archive, to_json
from storage.rows import Fate as Fate
from storage.rows import Hop
from storage.rows import read_quotes as read_quotes
from storage.rows import write_quotes as write_quotes
from storage.search import index as search_index
from storage.write import files
from storage.write.files import HeldFile

_QUOTED_NUMBER = re.compile(r"(>>(?:>/[^/\s]+/)?)\d+")
_CONTENT = ("digest", "quotes", "name", "trip", "capcode", "poster_id", "country", "subject", "text", "html")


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
    files: list[HeldFile]


def post_digest(post: Post) -> int | None:
    return text_digest(post.subject, post.typed or post.text)


def text_digest(subject: str | None, text: str | None) -> int | None:
    """Stands for what a post says. Moves renumber quotes and engines respace text, so neither counts."""
    if not text and not subject:
        return None
    words = _QUOTED_NUMBER.sub(itemgetter(1), text or "")  # quicker than a template
    said = f"{subject or ''}\0{''.join(words.split())}".encode(errors="replace")
    return int.from_bytes(blake2b(said, digest_size=8).digest(), signed=True)


def _held(archive: Archive, where: str, *parameters: object) -> list[HeldPost]:
    rows = archive.all(
        f"""SELECT id, thread_id, hop_id, number, sub_number, time, moved, archives, captured_at, fate, digest,
            stable_id, quotes, extra FROM posts WHERE {where} ORDER BY time, id""",
        *parameters,
    )
    attached = files.of_posts(archive, [row[0] for row in rows]) if rows else {}
    return [HeldPost(*row, attached.get(row[0], [])) for row in rows]  # type: ignore[call-arg]  # a row is as long


def get_post(archive: Archive, id: int | None) -> HeldPost | None:
    return next(iter(_held(archive, "id = ?", id)), None)


def posts_of_thread(archive: Archive, thread_id: int) -> list[HeldPost]:
    return _held(archive, "thread_id = ?", thread_id)


def of_preview(archive: Archive, hop: Hop, lowest: int) -> list[HeldPost]:
    """The opening post, and the replies from a number on."""
    return _held(archive, "thread_id = ? AND (number = ? OR number >= ?)", hop.thread_id, hop.number, lowest)


def subject_and_text(archive: Archive, id: int | None) -> tuple[str | None, str | None]:
    subject, text = archive.one("SELECT subject, text FROM posts WHERE id = ?", id) or (None, None)
    return subject, text


def posts_last_seen_at(archive: Archive, board_id: int, number: int) -> list[HeldPost]:
    """The posts whose last known place this is."""
    where = """id IN (SELECT id FROM posts WHERE first_board_id = ?1 AND first_number = ?2 AND sub_number = 0
        UNION ALL SELECT post_id FROM stops WHERE board_id = ?1 AND number = ?2)
        AND number = ?2 AND (SELECT board_id FROM hops WHERE id = hop_id) = ?1"""
    return _held(archive, where, board_id, number)


def numbers_at(archive: Archive, hop_id: int) -> dict[int, int]:
    """The numbers that moved posts had at this hop, by post id."""
    return dict(map(tuple, archive.all("SELECT post_id, number FROM stops WHERE hop_id = ?", hop_id)))


_SAME_SITE = """first_board_id IN (
    SELECT id FROM boards WHERE (supplier, authority) = (SELECT supplier, authority FROM boards WHERE id = ?))"""


def known_as(archive: Archive, board_id: int, post: Post) -> HeldPost | None:
    """The post that is certainly this one, in whichever thread: by stable id, or by number and time."""
    id = post.stable_id and archive.value(
        f"SELECT id FROM posts INDEXED BY posts_by_stable_id WHERE stable_id = ? AND {_SAME_SITE}",
        *(post.stable_id, board_id),
    )
    id = id or archive.value(
        """SELECT id FROM posts WHERE (first_board_id, first_number, sub_number, time) = (?1, ?2, ?3, ?4)
        UNION ALL SELECT post_id FROM stops WHERE (board_id, number, time) = (?1, ?2, ?4) AND NOT ?3""",
        *(board_id, post.number, post.sub_number, post.time),
    )
    return get_post(archive, id) if id else None


def lookalike_posts(archive: Archive, board_id: int, post: HeldPost) -> list[HeldPost]:
    """Posts in the site's other threads that say the same in the same second."""
    where = f"time = ? AND digest IS ? AND thread_id != ? AND +{_SAME_SITE}"
    return _held(archive, where, post.time, post.digest, post.thread_id, board_id)


def arrived_late(archive: Archive, hop: Hop, slack: int) -> bool:
    """Whether the board gave lower numbers to later posts, which only happens to a thread from elsewhere."""
    latest = archive.value(
        """SELECT max(time) FROM (SELECT time FROM posts WHERE first_board_id = ? AND first_number BETWEEN ? AND ?
        AND NOT sub_number ORDER BY first_number DESC LIMIT 20)""",
        *(hop.board_id, hop.number - 1000, hop.number - 1),
    )
    return bool(latest and hop.ts and latest > hop.ts + slack)


def _content(post: Post, written_on: str) -> tuple[object, ...]:
    quotes = write_quotes(post.quotes, written_on) if post.quotes else None
    return (
        post_digest(post), quotes, post.name, post.trip, post.capcode, post.poster_id, post.country, post.subject,
        post.text, post.html,
    )  # fmt: skip


def add(archive: Archive, hop: Hop, posts: Sequence[Post], archives: str, now: float | None) -> list[int]:
    """Store new posts with their files, index them and count them. Returns their ids."""
    first_id = archive.value("SELECT coalesce(max(id), 0) + 1 FROM posts")
    ids = list(range(first_id, first_id + len(posts)))
    archive.run_many(
        f"""INSERT INTO posts (id, thread_id, hop_id, number, first_board_id, first_number, sub_number, time, archives,
            captured_at, fate, fate_at, stable_id, extra, {", ".join(_CONTENT)}) VALUES ({", ".join("?" * 24)})""",
        [
            (
                id, hop.thread_id, hop.id, post.number, hop.board_id, post.number, post.sub_number, post.time, archives,
                now, "deleted" if post.deleted else None, post.deleted_at, post.stable_id,
                to_json(post.extra) if post.extra else None, *_content(post, hop.board),
            )
            for id, post in zip(ids, posts, strict=True)
        ],
    )  # fmt: skip
    files.add(archive, [(id, file) for id, post in zip(ids, posts, strict=True) for file in post.files], now)
    search_index.index(archive, ids)
    count(archive, ids, +1)
    return ids


def count(archive: Archive, ids: Sequence[int], sign: int) -> None:
    """Add posts to their boards' hourly activity, or take them out of it."""
    archive.run(
        """INSERT INTO activity SELECT first_board_id, time / 3600, ? * count(*), min(first_number) FROM posts
        WHERE id IN (SELECT value FROM json_each(?)) GROUP BY 1, 2 ON CONFLICT DO UPDATE
        SET posts = posts + excluded.posts, lowest_number = min(lowest_number, excluded.lowest_number)""",
        *(sign, to_json(ids)),
    )


def keep_revision(archive: Archive, id: int, now: float) -> None:
    archive.run(
        """INSERT INTO revisions (post_id, replaced_at, name, trip, subject, text, html)
        SELECT id, ?, name, trip, subject, text, html FROM posts WHERE id = ?""",
        *(now, id),
    )


def rewrite(archive: Archive, id: int, post: Post, seen_on: str, archives: str) -> None:
    """Replace the content. A bare quote in the new text is a number on the board where it was seen."""
    first_board = archive.value("SELECT b.name FROM posts p JOIN boards b ON b.id = first_board_id WHERE p.id = ?", id)
    columns = dict(zip(_CONTENT, _content(post, first_board), strict=True))
    columns["quotes"] = write_quotes((Quote(board or seen_on, number) for board, number in post.quotes), first_board)
    with search_index.reindexed(archive, [id]):
        archive.update("posts", id, archives=archives, **columns)


def merge_extra(archive: Archive, held: HeldPost, extra: dict[str, Any]) -> bool:
    """Newer values win, and no key is ever dropped: a listing shows fewer than a thread does."""
    before = orjson.loads(held.extra) if held.extra else {}
    if (after := before | extra) == before:
        return False
    archive.update("posts", held.id, extra=to_json(after))
    return True


def set_fate(archive: Archive, id: int, fate: Fate | None, when: float | None) -> None:
    archive.run(
        "UPDATE posts SET fate = ?, fate_at = ? WHERE id = ? AND fate IS NOT 'removed'",
        *(fate, when if fate else None, id),
    )


def list_first_stop(archive: Archive, id: int) -> None:
    """A post that never moved has no stops; before its first move, its one place becomes one."""
    archive.run(
        """INSERT INTO stops (post_id, hop_id, board_id, number, time)
        SELECT id, hop_id, first_board_id, number, time FROM posts WHERE id = ? AND NOT moved""",
        id,
    )
    archive.update("posts", id, moved=1)


def add_stop(archive: Archive, id: int, hop: Hop, post: Post) -> None:
    list_first_stop(archive, id)
    archive.run(
        "INSERT OR IGNORE INTO stops (post_id, hop_id, board_id, number, time) VALUES (?, ?, ?, ?, ?)",
        *(id, hop.id, hop.board_id, post.number, post.time),
    )


def relocate(archive: Archive, id: int, hop: Hop, post: Post) -> None:
    """The post now stands here. Its message id stays as it is."""
    add_stop(archive, id, hop, post)
    with search_index.reindexed(archive, [id]):
        archive.update("posts", id, thread_id=hop.thread_id, hop_id=hop.id, number=post.number)


def sort_stops(archive: Archive, id: int, thread_id: int) -> int:
    """Put a post's stops in the order of its thread's route, after any in other threads. Returns the first's hop."""
    stops = archive.all(
        """SELECT s.post_id, s.hop_id, s.board_id, s.number, s.time FROM stops s LEFT JOIN hops h ON h.id = s.hop_id
        WHERE post_id = ? ORDER BY iif(h.thread_id = ?, h.position, -1), s.id""",
        *(id, thread_id),
    )
    archive.run("DELETE FROM stops WHERE post_id = ?", id)
    archive.run_many("INSERT INTO stops (post_id, hop_id, board_id, number, time) VALUES (?, ?, ?, ?, ?)", stops)
    return int(stops[0]["hop_id"])


def backdate(archive: Archive, id: int, hop: Hop, post: Post) -> None:
    """The post stood here earlier. If that is before any place that we knew, the old message id becomes an alias."""
    add_stop(archive, id, hop, post)
    if sort_stops(archive, id, hop.thread_id) != hop.id:
        return
    count(archive, [id], -1)
    with search_index.reindexed(archive, [id]):
        quotes = write_quotes(post.quotes, hop.board)
        archive.update(
            "posts", id, first_board_id=hop.board_id, first_number=post.number, time=post.time, quotes=quotes
        )
    count(archive, [id], +1)


# Former names.
digest = post_digest
gist = text_digest
get = get_post
of_thread = posts_of_thread
last_seen_at = posts_last_seen_at
lookalikes = lookalike_posts
