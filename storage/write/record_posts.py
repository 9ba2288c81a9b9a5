"""Writing posts from records."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from chancore import FileRecord, MessageId, PostRecord, Quote, Reference, Revision
from storage.database import Archive, to_json
from storage.rows import Fate, write_quotes
from storage.search import index as search_index
from storage.write import posts
from storage.write.digests import digest_of
from storage.write.record_threads import set_columns

_LISTED = "(SELECT value FROM json_each(?))"
_PLACE = ("thread_id", "hop_id", "number", "first_board_id", "first_number", "sub_number", "time", "moved")
_CONTENT = (
    "archives", "captured_at", "fate", "fate_at", "digest", "stable_id", "quotes", "name", "trip", "capcode",
    "poster_id", "country", "subject", "text", "html", "extra",
)  # fmt: skip
_FILE = (
    "key", "name", "size", "md5", "width", "height", "url", "thumb_url", "sha256", "thumb_sha256", "spoiler", "deleted",
    "deleted_at", "banned", "removed", "extra",
)  # fmt: skip
_REVISION = ("replaced_at", "name", "trip", "subject", "text", "html")


class StopRow(NamedTuple):
    hop_id: int
    board_id: int
    number: int
    time: int


class Placed(NamedTuple):
    """A post's record, with its places as this archive numbers them."""

    record: PostRecord
    id: MessageId
    first_board_id: int
    hop_id: int
    stops: Sequence[StopRow]  # empty if it never moved


def _insert(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def find(archive: Archive, board_id: int, numbers: Sequence[int]) -> list[sqlite3.Row]:
    """The posts that have had any of these numbers on the board, as (id, number, time, sub-number)."""
    return archive.all(
        """SELECT p.id, first_number, time, sub_number FROM json_each(?2) CROSS JOIN posts p
        ON (first_board_id, first_number) = (?1, value)
        UNION ALL
        SELECT p.id, s.number, s.time, sub_number FROM json_each(?2) CROSS JOIN stops s
        ON (board_id, s.number) = (?1, value) CROSS JOIN posts p ON p.id = post_id""",
        *(board_id, to_json(numbers)),
    )


def find_stable(archive: Archive, supplier: str, authority: str, stable_id: str) -> list[int]:
    return archive.column(
        """SELECT p.id FROM posts p INDEXED BY posts_by_stable_id CROSS JOIN boards b ON b.id = first_board_id
        WHERE (stable_id, supplier, authority) = (?, ?, ?)""",
        *(stable_id, supplier, authority),
    )


def threads_of(archive: Archive, ids: Sequence[int]) -> set[int]:
    return set(archive.column(f"SELECT thread_id FROM posts WHERE id IN {_LISTED}", to_json(ids))) if ids else set()


def fate_of(post: PostRecord) -> tuple[Fate | None, int | None]:
    if post.get("removed"):
        return "removed", None
    if post["deleted"]:
        return "deleted", post["deleted_at"]
    if "rolled_off_at" in post:
        return "rolled off", post["rolled_off_at"]
    if "left_behind_at" in post:
        return "left behind", post["left_behind_at"]
    return None, None


def _quotes(references: Sequence[Reference], first_board: str) -> str | None:
    if len(references) == 1 and references[0]["board"] == first_board:  # by far the commonest case
        return str(references[0]["number"])
    return write_quotes((Quote(each["board"], each["number"]) for each in references), first_board)


def _content(post: PostRecord, first_board: str) -> tuple[object, ...]:
    archives = "-".join(post["suppliers"][1:])
    if post.get("removed"):
        return archives, post["captured_at"], "removed", None, None, post.get("stable_id"), *[None] * 10
    subject, text, references = post["subject"], post["text"], post["references"]
    return (
        archives, post["captured_at"], *fate_of(post), digest_of(post),
        post.get("stable_id"), _quotes(references, first_board) if references else None, post["name"],
        post["trip"], post["capcode"], post["poster_id"], post["country"], subject, text, post["html"],
        to_json(post["extra"]) if post["extra"] else None,
    )  # fmt: skip


def _file(file: FileRecord) -> tuple[object, ...]:
    return (
        None if file["key"] == file["md5"] else file["key"], file["name"], file["size"], file["md5"], file["width"],
        file["height"], file["url"], file["thumb_url"], file["sha256"], file["thumb_sha256"], file["spoiler"],
        file["deleted"], file["deleted_at"], file["banned"], file["removed"],
        to_json(file["extra"]) if file["extra"] else None,
    )  # fmt: skip


def _revision(old: Revision) -> tuple[object, ...]:
    return old["replaced_at"], old["name"], old["trip"], old["subject"], old["text"], old["html"]


def add(archive: Archive, thread_id: int, placed: Sequence[Placed]) -> list[int]:
    """Store new posts with all that hangs from them."""
    first_id = archive.value("SELECT coalesce(max(id), 0) + 1 FROM posts")
    ids = list(range(first_id, first_id + len(placed)))
    rows = [
        (
            id, thread_id, hop_id, post["number"], board_id, name.number, name.sub_number, name.time, bool(stops),
            *_content(post, name.board),
        )
        for id, (post, name, board_id, hop_id, stops) in zip(ids, placed, strict=True)
    ]  # fmt: skip
    archive.run_many(_insert("posts", "id", *_PLACE, *_CONTENT), rows)
    whole = [(id, post.record) for id, post in zip(ids, placed, strict=True) if not post.record.get("removed")]
    add_files(archive, [(id, file) for id, post in whole for file in post["files"]])
    _add_revisions(archive, [(id, old) for id, post in whole for old in post["revisions"]])
    _add_stops(archive, [(id, stop) for id, post in zip(ids, placed, strict=True) for stop in post.stops])
    search_index.index(archive, ids)
    posts.count(archive, ids, +1)
    return ids


def add_files(archive: Archive, files: Sequence[tuple[int, FileRecord]]) -> None:
    archive.run_many(_insert("files", "post_id", *_FILE), [(id, *_file(file)) for id, file in files])


def _add_revisions(archive: Archive, revisions: Sequence[tuple[int, Revision]]) -> None:
    archive.run_many(_insert("revisions", "post_id", *_REVISION), [(id, *_revision(old)) for id, old in revisions])


def _add_stops(archive: Archive, stops: Sequence[tuple[int, StopRow]]) -> None:
    sql = _insert("stops", "post_id", *StopRow._fields)
    archive.run_many(f"{sql} ON CONFLICT DO NOTHING", [(id, *stop) for id, stop in stops])


def places(archive: Archive, ids: Sequence[int]) -> dict[int, list[StopRow]]:
    """Where each post has stood, whether it moved or not."""
    found: dict[int, list[StopRow]] = {}
    for _, post_id, *stop in archive.run(
        f"""SELECT id, post_id, hop_id, board_id, number, time FROM stops WHERE post_id IN {_LISTED} UNION ALL
        SELECT 0, id, hop_id, first_board_id, number, time FROM posts WHERE id IN {_LISTED} AND NOT moved ORDER BY 1""",
        *[to_json(ids)] * 2,
    ):
        found.setdefault(post_id, []).append(StopRow(*stop))
    return found


def set_places(archive: Archive, id: int, stops: Sequence[StopRow]) -> None:
    """The post stands at the last of these."""
    archive.run("DELETE FROM stops WHERE post_id = ?", id)
    _add_stops(archive, [(id, stop) for stop in stops])
    if thread_id := archive.value("SELECT thread_id FROM hops WHERE id = ?", stops[-1].hop_id):
        with search_index.reindexed(archive, [id]):
            archive.update("posts", id, thread_id=thread_id, hop_id=stops[-1].hop_id, number=stops[-1].number, moved=1)


def backdate(archive: Archive, id: int, post: Placed) -> None:
    """Give the post the message id of an earlier place. Its quotes are read from there too."""
    quotes = dict(zip(_CONTENT, _content(post.record, post.id.board), strict=True))["quotes"]
    posts.count(archive, [id], -1)
    with search_index.reindexed(archive, [id]):
        archive.update("posts", id, first_board_id=post.first_board_id, first_number=post.id.number, time=post.id.time)
    archive.run("UPDATE posts SET quotes = ? WHERE id = ? AND fate IS NOT 'removed'", quotes, id)
    posts.count(archive, [id], +1)


def overwrite(archive: Archive, id: int, post: Placed) -> None:
    """Make a mirrored post's content and revisions those of its record."""
    content = _content(post.record, post.id.board)
    if tuple(archive.all(f"SELECT {', '.join(_CONTENT)} FROM posts WHERE id = ?", id)[0]) != content:
        with search_index.reindexed(archive, [id]):
            archive.update("posts", id, **dict(zip(_CONTENT, content, strict=True)))
    held = archive.all(f"SELECT {', '.join(_REVISION)} FROM revisions WHERE post_id = ? ORDER BY id", id)
    if list(map(tuple, held)) != list(map(_revision, post.record["revisions"])):
        archive.run("DELETE FROM revisions WHERE post_id = ?", id)
        _add_revisions(archive, [(id, old) for old in post.record["revisions"]])


def overwrite_file(archive: Archive, id: int, file: FileRecord) -> None:
    set_columns(archive, "files", id, **dict(zip(_FILE, _file(file), strict=True)))


def blocked_files(archive: Archive, ids: Sequence[int]) -> list[int]:
    """Those attachments of the posts that the operator has blocked by hash."""
    if not archive.value("SELECT 1 FROM blocked_hashes"):
        return []
    return archive.column(
        f"""SELECT id FROM files WHERE post_id IN {_LISTED} AND NOT removed
        AND EXISTS (SELECT 1 FROM blocked_hashes WHERE hash IN (md5, sha256, thumb_sha256, key))""",
        to_json(ids),
    )


def drop(archive: Archive, id: int) -> None:
    """Let go of a mirrored post that its origin no longer shows here. It leaves no tombstone, so it may return."""
    search_index.unindex(archive, [id])
    posts.count(archive, [id], -1)
    archive.run("DELETE FROM posts WHERE id = ?", id)
