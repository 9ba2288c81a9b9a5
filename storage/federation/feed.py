"""What the archive gives its mirrors: the threads of offered boards, and every tombstone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, NotRequired, TypedDict

import orjson

from chancore import MessageId, PostRecord, TagURI, ThreadRecord
from chancore.limits import FEED_PAGE_SIZE, MAX_RECORD_SIZE
from storage.database import Archive, to_json
from storage.federation.restorations import restored_at
from storage.media import Blob
from storage.read.records import Reader
from storage.rows import Board, all_boards

SCANNED = 2000  # changes looked at for one page, whether offered or not
POSTS_PER_PAGE = 5000  # a page ends with the thread that takes it past this


class Tombstone(TypedDict):
    tag: str
    file: NotRequired[str]  # a hash or key: only this attachment of the post was removed


class FeedPage(NamedTuple):
    threads: list[ThreadRecord]
    tombstones: list[Tombstone]
    position: int
    more: bool
    too_large: list[str]  # the URIs of threads that were left out, since no mirror could read their records
    restored: dict[str, float]  # by a thread's tag, when something hidden in it was last shown again


def offered_boards(archive: Archive) -> list[Board]:
    """Return the held boards that `offer` names. Our own are left out until the archive issues tags."""
    offer = {(target.supplier, target.board) for target in archive.config.offer}
    return [
        board
        for board in all_boards(archive)
        if offer & {(board.supplier, board.name), (board.supplier, None)} and (board.authority or archive.authority)
    ]


def feed_page(reader: Reader, after: int, limit: int) -> FeedPage:
    """The threads that changed after a position, each in its present state. Call it inside a snapshot."""
    archive, offered = reader.archive, offered_boards(reader.archive)
    rows = archive.all(
        """SELECT position, t.id, b.authority,
            EXISTS (SELECT 1 FROM hops WHERE thread_id = t.id AND +board_id IN (SELECT value FROM json_each(?)))
        FROM feed CROSS JOIN threads t ON t.id = feed.thread_id JOIN boards b ON b.id = t.board_id
        WHERE position > ? ORDER BY position LIMIT ?""",
        *(to_json([board.id for board in offered]), after, SCANNED),
    )
    records: list[ThreadRecord] = []
    tombstones: list[Tombstone] = []
    too_large: list[str] = []
    restored: dict[str, float] = {}
    written = 0  # bytes
    with_tombstones, size = reader.visibility.threads_with_tombstones([row["id"] for row in rows]), 0
    for position, id, authority, stood_on_offer in rows:
        if len(records) >= limit or size + len(tombstones) >= POSTS_PER_PAGE or written >= FEED_PAGE_SIZE:
            return FeedPage(records, tombstones, after, True, too_large, restored)
        after = position
        if stood_on_offer and (record := reader.thread(id)) and "tag" in record:
            _drop_unoffered_posts(record, {board.name for board in offered if board.supplier == record["suppliers"][0]})
            if authority and record["state"] != "removed":
                record["labels"] = archive.column("SELECT label FROM mirrored_labels WHERE thread_id = ?", id)
            written += (length := len(orjson.dumps(record)))
            if length < MAX_RECORD_SIZE:
                records.append(record)
                if time := restored_at(archive, id):
                    restored[record["tag"]] = time
            else:
                too_large.append(record["uri"])
            size += len(record["posts"])
        if id in with_tombstones and (issuer := authority or archive.authority):
            tombstones += _tombstones(reader, id, issuer)
    return FeedPage(records, tombstones, after, len(rows) == SCANNED, too_large, restored)


def _drop_unoffered_posts(record: ThreadRecord, offered: set[str]) -> None:
    """If the thread has moved to a board that is not offered, leave out the posts that were only ever there."""

    def stood_on_offer(post: PostRecord) -> bool:
        places = {MessageId.parse(post["message_id"]).board, *(stop["board"] for stop in post.get("stops", ()))}
        return bool(places & offered)

    if record["boards"][-1] not in offered:
        record["posts"] = list(filter(stood_on_offer, record["posts"]))


def _tombstones(reader: Reader, thread_id: int, authority: str) -> Iterator[Tombstone]:
    """Yield the thread's tombstones under every alias, since a mirror may not know that a post has moved."""
    archive, shown = reader.archive, reader.visibility

    def tags(kind: str, post_id: int) -> Iterator[str]:
        if post := reader.post(post_id):
            yield from (str(TagURI.mint(authority, kind, id)) for id in (post["message_id"], *post.get("aliases", ())))

    if opener_id := archive.value(
        f"SELECT opener_id FROM threads t WHERE id = ? AND NOT {shown.thread('t')}", thread_id
    ):
        yield from (Tombstone(tag=tag) for tag in tags("thread", opener_id))
    for post_id in archive.column(f"SELECT id FROM posts p WHERE thread_id = ? AND NOT {shown.post('p')}", thread_id):
        yield from (Tombstone(tag=tag) for tag in tags("post", post_id))
    for post_id, hash in archive.all(
        f"""SELECT post_id, coalesce(key, md5, sha256) FROM posts p JOIN files f ON post_id = p.id
        WHERE thread_id = ? AND {shown.post("p")} AND NOT {shown.file("f")}""",
        thread_id,
    ):
        yield from (Tombstone(tag=tag, file=hash) for tag in tags("post", post_id) if hash)


def offered_blob(reader: Reader, sha256: str) -> Blob | None:
    """A stored file or thumbnail, if one of the posts that have it is on offer."""
    row = reader.archive.one(
        f"""WITH offered AS (SELECT value FROM json_each(?2))
        SELECT sha256, md5, size, type FROM blobs WHERE sha256 = ?1 AND EXISTS (
            SELECT 1 FROM files f CROSS JOIN posts p ON p.id = f.post_id CROSS JOIN threads t ON t.id = p.thread_id
            WHERE (f.sha256 = ?1 OR f.thumb_sha256 = ?1) AND {reader.visibility.file_bytes("f")} AND (
                t.board_id IN offered OR p.first_board_id IN offered
                OR EXISTS (SELECT 1 FROM stops WHERE post_id = p.id AND +board_id IN offered)))""",
        *(sha256, to_json([board.id for board in offered_boards(reader.archive)])),
    )
    return Blob(*row) if row else None
