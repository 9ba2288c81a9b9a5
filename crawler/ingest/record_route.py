"""Where a record's thread and posts stand in an archive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from chancore import ChanURI, MessageId, Move, Place, PostRecord, ThreadRecord
from crawler.ingest.match import pick_holder
from crawler.ingest.pairing import aligned
from crawler.ingest.validate import thread_part
from storage.database import Archive
from storage.rows import Hop, find_board
from storage.write import (
    IncomingPost,
    PostKey,
    Stop,
    await_merge,
    ensure_board,
    find_posts,
    holders_of,
    save_hop,
    unheld_hop_id,
)


def route_of(record: ThreadRecord) -> list[Move]:
    """Return every place of the thread, the first one too. That has a time only if the opening post was seen there."""
    board, number = record["boards"][0], record["ids"][0]
    first = MessageId.parse(record["message_id"]) if record["message_id"] else None
    stops = (stop for post in record["posts"][:1] for stop in post.get("stops", ()))
    opened_there = (
        not first
        or (first.board, first.number, first.sub_number) == (board, number, 0)
        or any((stop["board"], stop["number"]) == (board, number) for stop in stops)
    )
    ts = record["ts"] if opened_there else None
    return [Move(board=board, id=number, ts=ts, evidence=None, noticed_at=None), *record["moves"]]


@dataclass
class RecordLocator:
    """Finds threads and posts on one supplier's boards under one authority. Use it within one transaction."""

    archive: Archive
    supplier: str
    authority: str
    _boards: dict[str, int] = field(default_factory=dict)

    def board_id(self, name: str) -> int:
        if name not in self._boards:
            self._boards[name] = ensure_board(self.archive, self.supplier, name, self.authority).id
        return self._boards[name]

    def held_board_id(self, name: str) -> int | None:
        if name not in self._boards and (board := find_board(self.archive, self.supplier, name, self.authority)):
            self._boards[name] = board.id
        return self._boards.get(name)

    def held_posts(self, posts: Sequence[IncomingPost], moved: Mapping[int, PostRecord]) -> dict[int, int]:
        """Return the id of the held post by index, for each that has its message id, an alias or its stable id."""
        names = [(index, post.first_board, post.first_number, post.time) for index, post in enumerate(posts)]
        names += [(i, at["board"], at["number"], at["time"]) for i, p in moved.items() for at in p.get("stops", ())]
        # A stable id is sought on the whole site, which takes the id of one of its boards.
        board_of = self.board_id if any(post.stable_id for post in posts) else self.held_board_id
        board_ids = {board: board_of(board) for board in {name[1] for name in names}}
        keys = [
            (index, PostKey(board_id, number, posts[index].sub_number, time, posts[index].stable_id))
            for index, board, number, time in names
            if (board_id := board_ids[board])
        ]
        return find_posts(self.archive, keys)

    def posts_named(self, ids: Sequence[MessageId]) -> set[int]:
        keys = [PostKey(self.held_board_id(id.board) or 0, id.number, id.sub_number, id.time, None) for id in ids]
        return set(find_posts(self.archive, list(enumerate(keys))).values())

    def held_threads(self, uri: ChanURI, ts: int, route: Sequence[Move], sharing: set[int]) -> list[int]:
        """Return the threads that are this one, in the order of its route. `sharing` are those with posts of it."""
        found: dict[int, None] = {}
        for move in route:
            holders = holders_of(self.archive, self.held_board_id(move["board"]) or 0, move["id"])
            volatile = uri.ts is not None
            if held := pick_holder(holders, move["ts"], ts, volatile=volatile, ts_is_exact=True, sharing_posts=sharing):
                found[held.thread_id] = None
        return list(found)

    def merge_target(self, thread_id: int, target: str | None) -> int | None:
        """Return the thread that this one was merged into. If that is yet to come, it is awaited."""
        if not target:
            return None
        uri = ChanURI.parse(target)
        board_id, number = self.board_id(uri.boards[0]), uri.hops[0].number
        for held in holders_of(self.archive, board_id, number):
            if held.thread_id != thread_id and uri.ts in (None, held.thread_ts):
                return held.thread_id
        await_merge(self.archive, thread_id, board_id, number, uri.ts)
        return None

    def is_reused(self, place: Move, ts: int) -> bool:
        """Return whether another thread answers to this number when no time is given."""
        holders = holders_of(self.archive, self.board_id(place["board"]), place["id"])
        return any(not held.position and (held.thread_ts <= ts or not held.stamped) for held in holders)

    def extend_route(self, thread_id: int, held: Sequence[Hop], route: Sequence[Move]) -> list[Hop]:
        """Extend the held route by the record's. Returns the hops that the record names."""
        steps = aligned([(hop.board, hop.number) for hop in held], [(move["board"], move["id"]) for move in route])
        hops = []
        for position, (ours, theirs) in enumerate(steps):
            if theirs is None:
                save_hop(self.archive, held[ours or 0]._replace(position=position))
                continue
            move, id = route[theirs], 0 if ours is None else held[ours].id
            hop = Hop(id, thread_id, position, self.board_id(move["board"]), move["board"], move["id"], move["ts"])
            hops.append(save_hop(self.archive, hop, move["evidence"], move["noticed_at"]))
        return hops

    def placed(self, unplaced: IncomingPost, moved: PostRecord | None, hops: Sequence[Hop]) -> IncomingPost:
        """Return the post with this archive's ids for its places. `moved` is its record, if it has had several."""
        if not moved:
            return unplaced.at(hops[0].id, self.board_id(unplaced.first_board))
        stops, ahead = [], list(hops)
        for stop in moved.get("stops", ()):
            place = Place(stop["board"], stop["thread"])
            if hop := _hop_at(place, ahead):
                ahead = ahead[ahead.index(hop) + 1 :]
            hop = hop or _hop_at(place, hops[::-1])
            hop_id = hop.id if hop else self._hop_elsewhere(place, stop["time"])
            stops.append(Stop(hop_id, self.board_id(place.board), stop["number"], stop["time"]))
        return unplaced.at(_own_hop(moved, hops).id, self.board_id(unplaced.first_board))._replace(stops=stops)

    def _hop_elsewhere(self, place: Place, time: int) -> int:
        """Of the threads that have had the number, the newest one that a post of this time could be in."""
        holders = holders_of(self.archive, self.board_id(place.board), place.number)
        likeliest = [held for held in holders if held.thread_ts <= time][-1:] or holders[:1]
        return likeliest[0].hop_id if likeliest else unheld_hop_id(place.number)


def _hop_at(place: Place, hops: Sequence[Hop]) -> Hop | None:
    return next((hop for hop in hops if (hop.board, hop.number) == place), None)


def _own_hop(post: PostRecord, hops: Sequence[Hop]) -> Hop:
    """A post's URI names its thread's route as far as the post came along."""
    named = thread_part(post["uri"]).hops
    return _hop_at(named[-1], [*hops[len(named) - 1 :], *hops]) or hops[-1]
