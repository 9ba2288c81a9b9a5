"""Builds the records that everything outbound is made from."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from chancore import ChanURI, MessageId, PostRecord, Quote, Reference, Revision, Stop, TagURI, ThreadRecord
from chancore.records import RECORD_VERSION, Move, MovedPost
from storage.database import Archive, to_json
from storage.media import Blob
from storage.read.lookup import message_id_of
from storage.read.post_records import (
    FILE_COLUMNS,
    POST_COLUMNS,
    PostRow,
    PostURIs,
    file_record,
    post_record,
    whole_seconds,
)
from storage.read.visibility import Visibility
from storage.rows import Board, find_board, get_board, read_quotes

_OF_POSTS = "post_id IN (SELECT value FROM json_each(?))"

IdsByNumber = dict[tuple[str, int], str]  # message ids by board and number


@lru_cache(maxsize=256)
def _tag_prefix(authority: str, place: str) -> str:
    return str(TagURI.mint(authority, "post", f"{place}/"))


class PostNames(NamedTuple):
    """The two names by which a post can be linked to."""

    message_id: str
    uri: str


class Reader:
    """Builds records, with a tombstone for whatever may not be shown. Make a new one for each export or request.

    `include_withheld` is for the operator's own commands: only what is erased is then a tombstone.
    """

    def __init__(self, archive: Archive, include_withheld: bool = False) -> None:
        self.archive, self.visibility = archive, Visibility(archive, include_withheld)
        self._boards: dict[int, Board] = {}
        self._registry_entries: dict[str, dict[str, Any] | None] = {}

    def thread(self, id: int, only: Collection[int] | None = None) -> ThreadRecord | None:
        """Return a thread's record. With `only`, it has just the posts with those ids, and the others are not read."""
        with self.archive.snapshot():
            row = self.archive.one(
                f"""SELECT t.*, s.last_seen AS seen, {self.visibility.thread("t")} AS shown,
                    (SELECT uri FROM threads WHERE id = t.merged_into) AS merged_uri
                FROM threads t JOIN thread_sightings s ON s.thread_id = t.id WHERE t.id = ?""",
                id,
            )
            return self._thread(row, only) if row else None

    def post(self, id: int) -> PostRecord | None:
        """Return one post, just as its thread's record has it."""
        with self.archive.snapshot():
            if not (rows := self._rows("id = ?", id)):
                return None
            quoted = self._quoted_in_thread(rows[0]) if rows[0].quotes else []
            by_number = self._ids_by_number(quoted, list(map(self._message_id, quoted)), self._stops(quoted))
            return self._records(rows, self._post_uris(rows[0]), by_number)[0]

    def post_names(self, post_id: int | None) -> PostNames | None:
        if not (rows := self._rows("id = ?", post_id)):
            return None
        return PostNames(self._message_id(rows[0]), self._post_uris(rows[0]).post_uri(rows[0]))

    def is_shown(self, thread_id: int, post_id: int | None = None) -> bool:
        """Whether the thread, and the post if one is given, may be shown."""
        return not self.archive.value(
            f"""SELECT 1 FROM threads t WHERE id = ? AND NOT {self.visibility.thread("t")}
            UNION ALL SELECT 1 FROM posts p WHERE id = ? AND NOT {self.visibility.post("p")}""",
            *(thread_id, post_id),
        )

    def blob(self, sha256: str) -> Blob | None:
        """Return a stored file or thumbnail, if at least one attachment that has it may give it out."""
        row = self.archive.one(
            f"""SELECT sha256, md5, size, type FROM blobs WHERE sha256 = ?1 AND EXISTS (
                SELECT 1 FROM files f WHERE (f.sha256 = ?1 OR f.thumb_sha256 = ?1)
                    AND {self.visibility.file_bytes("f")})""",
            sha256,
        )
        return Blob(*row) if row else None

    def was_taken_down(self, sha256: str) -> bool:
        """Whether a blob is blocked, or was erased or withheld from some post. Another post may still show it."""
        return bool(
            self.archive.value(
                f"""SELECT 1 FROM blocked_hashes WHERE hash = ?1 UNION SELECT 1 FROM erased_blobs WHERE sha256 = ?1
                UNION SELECT 1 FROM files f
                WHERE (sha256 = ?1 OR thumb_sha256 = ?1) AND NOT {self.visibility.file("f")}""",
                sha256,
            )
        )

    def _rows(self, where: str, *parameters: object) -> list[PostRow]:
        sql = f"SELECT {POST_COLUMNS}, {self.visibility.post('p')} FROM posts p WHERE {where}"
        return [
            row if row.shown else row.as_tombstone()
            for row in map(PostRow._make, self.archive.tuples(sql, *parameters))
        ]

    def _hops(self, thread_id: int) -> list[sqlite3.Row]:
        return self.archive.all("SELECT * FROM hops WHERE thread_id = ? ORDER BY position", thread_id)

    def _post_uris(self, post: PostRow) -> PostURIs:
        uri, position = self.archive.all(
            "SELECT uri, position FROM threads t, hops h WHERE t.id = ? AND h.id = ?", post.thread_id, post.hop_id
        )[0]
        return PostURIs(ChanURI.parse(uri), {post.hop_id: position})

    def _board(self, id: int) -> Board:
        if id not in self._boards:
            self._boards[id] = get_board(self.archive, id)
        return self._boards[id]

    def _registry_entry(self, supplier: str) -> dict[str, Any] | None:
        if supplier not in self._registry_entries:
            entry = self.archive.value("SELECT entry FROM suppliers WHERE id = ?", supplier)
            self._registry_entries[supplier] = entry and orjson.loads(entry)
        return self._registry_entries[supplier]

    def _authority(self, board_id: int) -> str | None:
        return self._board(board_id).authority or self.archive.authority

    def _message_id(self, post: PostRow) -> str:
        board = self._board(post.first_board_id)
        return message_id_of(board, post.first_number, post.sub_number, post.time, post.archives)

    def _thread(self, row: sqlite3.Row, only: Collection[int] | None) -> ThreadRecord:
        archive, uri = self.archive, ChanURI.parse(row["uri"])
        hops, authority = self._hops(row["id"]), self._authority(row["board_id"])
        rows = []
        if row["shown"] and only is None:
            rows = self._in_order(self._rows("thread_id = ?", row["id"]), hops)
        elif row["shown"] and only:
            chosen = "+thread_id = ? AND id IN (SELECT value FROM json_each(?))"
            rows = self._in_order(self._rows(chosen, row["id"], to_json(list(only))), hops)
        posts = self._records(rows, PostURIs(uri, {hop["id"]: hop["position"] for hop in hops})) if rows else []
        openers = rows if rows and rows[0].id == row["opener_id"] else self._rows("id = ?", row["opener_id"])
        opener = self._message_id(openers[0]) if openers else None
        suppliers = dict.fromkeys([*uri.suppliers, *(supplier for post in posts for supplier in post["suppliers"])])
        labels = archive.column("SELECT label FROM thread_labels WHERE thread_id = ? ORDER BY 1", row["id"])
        record = ThreadRecord(
            version=RECORD_VERSION,
            uri=row["uri"],
            message_id=opener,
            ts=row["ts"],
            suppliers=list(uri.suppliers),
            boards=list(uri.boards),
            ids=[hop["number"] for hop in hops],
            subject=row["subject"] if row["shown"] and all(post.shown for post in openers[:1]) else None,
            state=row["state"] if row["shown"] else "removed",
            first_seen=whole_seconds(row["first_seen"]),
            last_seen=whole_seconds(row["seen"]),
            ended_at=whole_seconds(row["ended_at"]),
            moves=[self._move(hop) for hop in hops[1:]],
            merged_into=row["merged_uri"],
            moved_posts=self._moved_posts(row["id"]),
            labels=labels if row["shown"] else [],
            registry={supplier: entry for supplier in suppliers if (entry := self._registry_entry(supplier))},
            posts=posts,
        )
        if authority and opener:
            tag = TagURI.mint(authority, "thread", opener)
            record["tag"], record["canonical_url"] = str(tag), tag.canonical_url
        if row["mirrored_from"]:
            record["mirrored_from"] = row["mirrored_from"]
        return record

    def _move(self, hop: sqlite3.Row) -> Move:
        board, noticed_at = self._board(hop["board_id"]).name, whole_seconds(hop["noticed_at"])
        return Move(board=board, id=hop["number"], ts=hop["ts"], evidence=hop["evidence"], noticed_at=noticed_at)

    def _moved_posts(self, thread_id: int) -> list[MovedPost]:
        ids = self.archive.column(
            """SELECT DISTINCT p.id FROM hops h JOIN stops s ON s.hop_id = h.id JOIN posts p ON p.id = s.post_id
            WHERE h.thread_id = ?1 AND p.thread_id != ?1 ORDER BY p.time, p.number""",
            thread_id,
        )
        return [MovedPost(message_id=post.message_id, uri=post.uri) for id in ids if (post := self.post_names(id))]

    @staticmethod
    def _in_order(rows: list[PostRow], hops: list[sqlite3.Row]) -> list[PostRow]:
        rows.sort(key=attrgetter("time", "number", "sub_number"))
        if len(hops) > 1:  # numbers from different boards say nothing of order
            rows.sort(key=lambda row: (row.time, row.first_board_id != hops[0]["board_id"], row.first_number))
        return rows

    def _ids_by_number(self, rows: list[PostRow], message_ids: list[str], stops: dict[int, list[Stop]]) -> IdsByNumber:
        by_number: IdsByNumber = {}
        for row, message_id in zip(rows, message_ids, strict=True):
            if not row.sub_number:
                by_number[self._board(row.first_board_id).name, row.first_number] = message_id
                for stop in stops.get(row.id, ()):
                    by_number[stop["board"], stop["number"]] = message_id
        return by_number

    def _records(self, rows: list[PostRow], uris: PostURIs, by_number: IdsByNumber | None = None) -> list[PostRecord]:
        """Build records of one thread's posts. Quotes are resolved in `by_number`, by default these posts' own."""
        message_ids, stops = list(map(self._message_id, rows)), self._stops(rows)
        if by_number is None:
            by_number = self._ids_by_number(rows, message_ids, stops)
        posts = {
            row.id: post_record(row, message_id, uris, self._references(row, by_number) if row.quotes else [])
            for row, message_id in zip(rows, message_ids, strict=True)
        }
        self._attach_files_and_revisions({row.id: posts[row.id] for row in rows if row.shown})
        if authority := self._authority(rows[0].first_board_id):
            for post in posts.values():
                place, _, numbers = post["message_id"].rpartition("/")  # the numbers need no escaping
                post["tag"] = _tag_prefix(authority, place) + numbers
        for id, places in stops.items():
            post = posts[id]
            names = (str(MessageId(uris.uri.suppliers[0], at["board"], at["number"], at["time"])) for at in places)
            post["stops"] = places
            post["aliases"] = [name for name in dict.fromkeys(names) if name != post["message_id"]]
        return list(posts.values())

    def _references(self, post: PostRow, by_number: IdsByNumber) -> list[Reference]:
        home = self._board(post.first_board_id)
        found: list[Reference] = []
        quotes = post.quotes or ""
        for quote in [Quote(None, int(quotes))] if quotes.isdecimal() else read_quotes(quotes):  # a fast path
            board, number = quote.board or home.name, quote.number
            if sub_number := quote.sub_number:
                ghost = self._quoted_elsewhere(home, board, number, post.time, sub_number)
                found.append({"board": board, "number": number, "message_id": ghost, "sub_number": sub_number})
                continue
            message_id = by_number.get((board, number)) or self._quoted_elsewhere(home, board, number, post.time)
            found.append({"board": board, "number": number, "message_id": message_id})
        return found

    def _quoted_in_thread(self, post: PostRow) -> list[PostRow]:
        """Return the posts of its thread that have a number that it quotes, without reading the others."""
        home, quotes = self._board(post.first_board_id), read_quotes(post.quotes)
        named = (find_board(self.archive, home.supplier, quote.board or home.name, home.authority) for quote in quotes)
        on_boards, numbered = "IN (SELECT value FROM json_each(?2))", "IN (SELECT value FROM json_each(?3))"
        rows = self._rows(
            f"""+thread_id = ?1 AND id IN (
                SELECT id FROM posts WHERE first_board_id {on_boards} AND first_number {numbered}
                UNION ALL SELECT post_id FROM stops WHERE board_id {on_boards} AND number {numbered})""",
            *(post.thread_id, to_json([board.id for board in named if board]), to_json([q.number for q in quotes])),
        )
        return self._in_order(rows, self._hops(post.thread_id)) if len(rows) > 1 else rows

    def _quoted_elsewhere(self, home: Board, board: str, number: int, time: int, sub_number: int = 0) -> str | None:
        """Return the message id of the latest post that had this number by `time`."""
        board_id = "(SELECT id FROM boards WHERE (supplier, name, authority) = (?1, ?2, ?3))"
        rows = self._rows(
            f"""+time <= ?5 AND id IN (
                SELECT id FROM posts WHERE first_board_id = {board_id} AND first_number = ?4 AND sub_number = ?6
                UNION ALL SELECT post_id FROM stops WHERE board_id = {board_id} AND number = ?4 AND ?6 = 0)""",
            *(home.supplier, board, home.authority, number, time, sub_number),
        )
        return self._message_id(max(rows, key=attrgetter("time"))) if rows else None

    def _attach_files_and_revisions(self, posts: dict[int, PostRecord]) -> None:
        ids = to_json(list(posts))
        files = f"SELECT {FILE_COLUMNS}, {self.visibility.file('f')} FROM files f WHERE {_OF_POSTS}"
        for row in self.archive.tuples(f"{files} ORDER BY post_id, id", ids):
            posts[row[0]]["files"].append(file_record(row))
        revisions = self.archive.run(f"SELECT * FROM revisions WHERE {_OF_POSTS} ORDER BY replaced_at, id", ids)
        for _, post_id, at, name, trip, subject, text, html in revisions:
            revision = Revision(replaced_at=int(at), name=name, trip=trip, subject=subject, text=text, html=html)
            posts[post_id]["revisions"].append(revision)

    def _stops(self, rows: list[PostRow]) -> dict[int, list[Stop]]:
        """Return the stops of moved posts. A negative `hop_id` is minus the number of a thread that is not held."""
        found: dict[int, list[Stop]] = {}
        if not (moved := [row.id for row in rows if row.moved]):
            return found
        for post_id, board_id, thread, number, time in self.archive.run(
            f"""SELECT post_id, s.board_id, coalesce(h.number, -s.hop_id), s.number, s.time
            FROM stops s LEFT JOIN hops h ON h.id = s.hop_id WHERE {_OF_POSTS} ORDER BY s.id""",
            to_json(moved),
        ):
            stop = Stop(board=self._board(board_id).name, thread=thread, number=number, time=time)
            found.setdefault(post_id, []).append(stop)
        return found
