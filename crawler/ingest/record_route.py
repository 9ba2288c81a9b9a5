"""Where a record's thread and posts stand in an archive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from chancore import ChanURI, MessageId, Move, Place, PostRecord, ThreadRecord
from crawler.ingest.align import aligned
from crawler.ingest.match import CLOCK_CHANGE
from crawler.ingest.validate import thread_part
from storage.database import Archive
from storage.rows import Hop, find_board
from storage.write import ensure_board, record_posts, record_threads
from storage.write.record_posts import Placed, StopRow


def route_of(record: ThreadRecord) -> list[Move]:
    """Every place of the thread, the first one too. That has a time only if the opening post was seen there."""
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
class Site:
    """One supplier's boards under one authority. Use it within one transaction."""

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

    def held_posts(self, posts: Sequence[PostRecord], ids: Sequence[MessageId]) -> dict[int, list[int]]:
        """By a post's index: the held posts that have any of its names, its message id first."""
        names = list(enumerate(ids))
        for index, post in enumerate(posts):
            for stop in post.get("stops", ()):
                alias = ids[index]._replace(board=stop["board"], number=stop["number"], time=stop["time"])
                names.append((index, alias))
        found: dict[int, list[int]] = {}
        if holders := self._holders([id for _, id in names]):
            for index, id in names:
                if held := holders.get(id[1:]):
                    found.setdefault(index, []).extend(held)
        for index, post in enumerate(posts):
            if "stable_id" in post and index not in found:
                stable = record_posts.find_stable(self.archive, self.supplier, self.authority, post["stable_id"])
                found.update({index: stable} if stable else {})
        return found

    def _holders(self, ids: Sequence[MessageId]) -> dict[tuple[str, int, int, int], list[int]]:
        """The posts that have had the numbers of these, by a message id without its supplier."""
        holders: dict[tuple[str, int, int, int], list[int]] = {}
        for board in {id.board for id in ids}:
            if board_id := self.held_board_id(board):
                rows = record_posts.find(self.archive, board_id, [*{id.number for id in ids if id.board == board}])
                for post_id, number, time, sub_number in sorted(map(tuple, rows)):
                    holders.setdefault((board, number, time, sub_number), []).append(post_id)
        return holders

    def held_threads(self, uri: ChanURI, ts: int, route: Sequence[Move], sharing: set[int]) -> list[int]:
        """The threads that are this one, in the order of its route. `sharing` are those that hold posts of it."""
        found: dict[int, None] = {}
        for move in route:
            board_id = self.held_board_id(move["board"])
            for held in record_threads.holders(self.archive, board_id, move["id"]) if board_id else ():
                volatile = uri.ts is not None or held["stamped"]
                if held["hop_ts"] and move["ts"]:
                    gap = abs(held["hop_ts"] - move["ts"])
                    same = not gap or (gap == CLOCK_CHANGE and not volatile)
                else:  # one of the two lacks the opening post
                    same = held["ts"] == ts or not volatile
                if same or held["id"] in sharing:
                    found[held["id"]] = None
                    break
        return list(found)

    def merge_target(self, thread_id: int, target: str | None) -> int | None:
        """The thread that this one was merged into. If that is yet to come, it is awaited."""
        if not target:
            return None
        uri = ChanURI.parse(target)
        board_id, number = self.board_id(uri.boards[0]), uri.hops[0].number
        for held in record_threads.holders(self.archive, board_id, number):
            if held["id"] != thread_id and uri.ts in (None, held["ts"]):
                return int(held["id"])
        record_threads.await_merge(self.archive, thread_id, board_id, number, uri.ts)
        return None

    def is_reused(self, place: Move, ts: int) -> bool:
        """Whether another thread answers to this number when no time is given."""
        holders = record_threads.holders(self.archive, self.board_id(place["board"]), place["id"])
        return any(not held["position"] and (held["ts"] <= ts or not held["stamped"]) for held in holders)

    def lay_route(self, thread_id: int, held: Sequence[Hop], route: Sequence[Move]) -> list[Hop]:
        """Extend the held route by the record's. Returns the hops that the record names."""
        steps = aligned([(hop.board, hop.number) for hop in held], [(move["board"], move["id"]) for move in route])
        hops = []
        for position, (ours, theirs) in enumerate(steps):
            if ours is not None:
                hop = held[ours]._replace(position=position)
                record_threads.set_columns(self.archive, "hops", hop.id, position=position)
            if theirs is None:
                continue
            move = route[theirs]
            if ours is None:
                hop = Hop(0, thread_id, position, self.board_id(move["board"]), move["board"], move["id"], move["ts"])
                hop = record_threads.add_hop(self.archive, hop, move["evidence"], move["noticed_at"])
            else:
                record_threads.explain_hop(self.archive, hop.id, move["ts"], move["evidence"], move["noticed_at"])
            hops.append(hop)
        return hops

    def place(self, post: PostRecord, id: MessageId, hops: Sequence[Hop]) -> Placed:
        own = hops[0] if len(hops) == 1 else _own_hop(post, hops)
        stops, ahead = [], list(hops)
        for stop in post.get("stops", ()):
            place = Place(stop["board"], stop["thread"])
            if hop := _hop_at(place, ahead):
                ahead = ahead[ahead.index(hop) + 1 :]
            hop = hop or _hop_at(place, hops[::-1])
            hop_id = hop.id if hop else self._hop_elsewhere(place, stop["time"])
            stops.append(StopRow(hop_id, self.board_id(place.board), stop["number"], stop["time"]))
        return Placed(post, id, self.board_id(id.board), own.id, stops)

    def _hop_elsewhere(self, place: Place, time: int) -> int:
        """Of the threads that have had the number, the newest one that a post of this time could be in."""
        holders = record_threads.holders(self.archive, self.board_id(place.board), place.number)
        likeliest = [held for held in holders if held["ts"] <= time][-1:] or holders[:1]
        return int(likeliest[0]["hop_id"]) if likeliest else record_threads.awaited(place.number)


def _hop_at(place: Place, hops: Sequence[Hop]) -> Hop | None:
    return next((hop for hop in hops if (hop.board, hop.number) == place), None)


def _own_hop(post: PostRecord, hops: Sequence[Hop]) -> Hop:
    """A post's URI names its thread's route as far as the post came along."""
    named = thread_part(post["uri"]).hops
    return _hop_at(named[-1], [*hops[len(named) - 1 :], *hops]) or hops[-1]
