"""Stores a thread record from a JSONL file or a mirror's feed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from chancore import ChanURI, MessageId, Move, PostRecord, ThreadRecord
from crawler.ingest import diff, incoming, moves
from crawler.ingest.diff import Trust
from crawler.ingest.posts import store_posts, trust_in_copy
from crawler.ingest.record_route import RecordLocator, route_of
from crawler.ingest.validate import bare_post, parse_id, parse_uri, supplier_of, validate_record
from storage.database import Archive
from storage.federation import erase_withdrawn
from storage.rows import Hop, Thread, get_board, load_thread
from storage.takedowns import delete_unused_blobs, discard_posts, enforce_removals, erase_thread, keep_hidden
from storage.write import (
    IncomingPost,
    create_thread,
    get_post,
    label_thread,
    name_if_empty,
    note_seen,
    posts_of_thread,
    receive_merges,
    refresh_thread,
    remember_supplier,
    replace_thread_state,
    rows_written,
    set_mirrored_labels,
    set_provenance,
    stops_of_posts,
    threads_at,
    threads_of_posts,
    unknown_suppliers,
)

__all__ = ["PreparedPosts", "Restored", "prepare_posts", "restore", "validate_record"]


class Restored(NamedTuple):
    thread_id: int
    post_ids: list[int | None]  # aligned with the record's posts; None in a thread that is a tombstone here
    added: int
    changed: bool


class PreparedPosts(NamedTuple):
    """What can be worked out of a record's posts without the archive, and so in another process."""

    unplaced: list[IncomingPost]
    moved: dict[int, PostRecord]  # by index: those that need more than the thread's one place to be placed
    route: list[Move]
    suppliers: set[str]
    hides: bool  # the record marks something as hidden


def prepare_posts(record: ThreadRecord) -> PreparedPosts:
    posts = _tombstone_opener(record) if record["state"] == "removed" else record["posts"]
    return PreparedPosts(
        [incoming.from_record(post, parse_id(post["message_id"])) for post in posts],
        {index: post for index, post in enumerate(posts) if record["moves"] or post.get("stops")},
        route_of(record),
        {*record["suppliers"], *(name for post in posts for name in post["suppliers"])},
        any(part.get("hidden") for part in (record, *posts, *(file for post in posts for file in post["files"]))),
    )


def _tombstone_opener(record: ThreadRecord) -> list[PostRecord]:
    """A removed thread lists no posts, but it is still named after its first."""
    if not record["message_id"]:
        return []
    id, route = MessageId.parse(record["message_id"]), parse_uri(record["uri"])
    if id.board not in route.boards or id.supplier != route.suppliers[0]:
        return []
    reach = route.boards.index(id.board) + 1
    uri = ChanURI(tuple(record["suppliers"]), route.boards[:reach], tuple(record["ids"][:reach]))
    return [bare_post(uri, id, removed=True)]


def restore(
    archive: Archive,
    record: ThreadRecord,
    now: float,
    *,
    authority: str = "",
    mirrored_from: str | None = None,
    only_add: bool = False,
    prepared: PreparedPosts | None = None,
) -> Restored:
    """Store a record that has passed `validate_record`. Storing it again changes nothing.

    With an `authority` it is a mirrored copy and, unless `only_add` is set, the newer truth: its edits and tombstones
    are applied. Otherwise it only adds. For many records, call this inside `batched_indexing`.

    Given `prepared`, the record's own posts are read only if it has an `authority` or hides something.
    """
    with archive.transaction():
        locator = RecordLocator(archive, record["suppliers"][0], authority)
        posts, replaces = prepared or prepare_posts(record), bool(authority) and not only_add
        restored = _Restoration(archive, locator, record, posts, now, replaces, mirrored_from).run()
        if authority:
            erase_withdrawn(archive, record, authority, now)
        if posts.hides and not mirrored_from:  # a peer has no say in what the operator hides
            keep_hidden(archive, record, restored.thread_id, restored.post_ids, now)
        return restored


@dataclass
class _Restoration:
    archive: Archive
    locator: RecordLocator
    record: ThreadRecord
    prepared: PreparedPosts
    now: float
    replaces: bool
    mirrored_from: str | None

    def __post_init__(self) -> None:
        self.uri = parse_uri(self.record["uri"])
        self.posts, self.moved, self.route, self.suppliers, _ = self.prepared

    def run(self) -> Restored:
        archive, record = self.archive, self.record
        self._remember_suppliers()
        held = self.locator.held_posts(self.posts, self.moved)
        before, sharing = rows_written(archive), threads_of_posts(archive, held.values())
        same = [
            load_thread(archive, id) for id in self.locator.held_threads(self.uri, record["ts"], self.route, sharing)
        ]
        if removed := next((thread for thread in same if thread.state == "removed"), None):
            return Restored(removed.id, [None] * len(record["posts"]), 0, False)
        thread = self._joined(same) if same else self._create()
        if len(same) > 1:
            held = self.locator.held_posts(self.posts, self.moved)

        hops = self.locator.extend_route(thread.id, thread.hops, self.route)
        trust = Trust.REPLACES if self.replaces else self._trust(thread, hops) if same else Trust.MARKS
        added, other_threads = self._store_posts(thread, hops, held, trust)
        if same and self.replaces:
            self._discard_departed(thread, keep={*held.values(), *added.values(), thread.opener_id})
        if not same or self.replaces:
            set_provenance(archive, thread.id, record["first_seen"], self.mirrored_from)
        if not same or self.replaces or (trust is Trust.MARKS and self._may_end(thread)):
            self._copy_state(thread, is_new=not same)
        self._label(thread.id)

        if changed := rows_written(archive) != before:
            for other in sorted(other_threads - {thread.id}):
                refresh_thread(archive, other)
            self._refresh(thread.id, hops)
        if trust >= Trust.MARKS and record["last_seen"]:
            note_seen(archive, thread.id, record["last_seen"])
        if record["state"] == "removed":
            return Restored(thread.id, [None] * len(record["posts"]), 0, changed)
        return Restored(thread.id, [added.get(i) or held[i] for i in range(len(self.posts))], len(added), changed)

    def _store_posts(
        self, thread: Thread, hops: list[Hop], held_ids: dict[int, int], trust: Trust
    ) -> tuple[dict[int, int], set[int]]:
        """Return the ids of the new posts by index, and the threads whose records change with this one."""
        archive = self.archive
        posts = {i: self.locator.placed(post, self.moved.get(i), hops) for i, post in enumerate(self.posts)}
        here = {post.id: post for post in posts_of_thread(archive, thread.id)} if held_ids else {}
        held = {index: found for index, id in held_ids.items() if (found := here.get(id) or get_post(archive, id))}
        held_stops = stops_of_posts(archive, list(held_ids.values())) if held else {}
        relocations, other_threads = [], set()
        for index, mine in held.items():
            post, ours = posts[index], held_stops[mine.id]
            if (stops := diff.merged_stops(ours, list(post.stops) or [post.first_stop], trust)) != ours:
                relocations.append(diff.relocation(mine.id, ours, stops, post, stops[-1]))
                other_threads.add(mine.thread_id)
        added = store_posts(archive, thread.id, posts, held, relocations, trust, self.now)
        hop_ids = {stop.hop_id for index in added for stop in posts[index].stops}
        hop_ids |= {stop.hop_id for relocation in relocations for stop in relocation.stops}
        return added, other_threads | threads_at(archive, hop_ids)

    def _remember_suppliers(self) -> None:
        for name in unknown_suppliers(self.archive, self.suppliers):
            entry = self.record["registry"].get(name)
            if supplier := supplier_of(entry) if entry else self.archive.config.registry.get(name):
                remember_supplier(self.archive, supplier, replace=False)

    def _create(self) -> Thread:
        record, first = self.record, self.route[0]
        return create_thread(
            self.archive, get_board(self.archive, self.locator.board_id(first["board"])), first["id"], record["ts"],
            stamped=self.uri.ts is not None or self.locator.is_reused(first, record["ts"]),
            state=record["state"], seen=(record["first_seen"], None), has_opener=first["ts"] is not None,
            archives="-".join(record["suppliers"][1:]), ended_at=record["ended_at"],
        )  # fmt: skip

    def _joined(self, same: list[Thread]) -> Thread:
        """Join threads that we hold apart, and that the record shows to be one."""
        thread, *later = same
        evidence = {(move["board"], move["id"]): move["evidence"] for move in self.route}
        for destination in later:
            arrival = destination.hops[0].board, destination.hops[0].number
            moves.join(self.archive, thread, destination, evidence.get(arrival), self.now)
            thread = load_thread(self.archive, thread.id)
        return thread

    def _trust(self, ours: Thread, hops: list[Hop]) -> Trust:
        """A record that follows the thread further than we did is newer, and one that stops short is older."""
        if hops[-1].id != load_thread(self.archive, ours.id).here.id:
            return Trust.ADDS
        if hops[-1].id != ours.here.id:
            return Trust.MARKS
        return trust_in_copy(self.archive, ours, max(self.record["last_seen"] or 0, self.record["ended_at"] or 0))

    def _discard_departed(self, thread: Thread, keep: set[int | None]) -> None:
        """Drop posts that left for a thread which we don't hold yet. They come back with it, if it is on offer."""
        names = [MessageId.parse(post["message_id"]) for post in self.record["moved_posts"]]
        for id in self.locator.posts_named(names) - keep:
            if (post := get_post(self.archive, id)) and post.thread_id == thread.id and post.fate != "removed":
                delete_unused_blobs(self.archive, discard_posts(self.archive, [post.id]))

    def _copy_state(self, thread: Thread, is_new: bool) -> None:
        record, state = self.record, self.record["state"]
        if state == "removed" and not is_new:
            erase_thread(self.archive, thread.id, self.now)
        merged_into = self.locator.merge_target(thread.id, record["merged_into"]) if state == "merged" else None
        replace_thread_state(self.archive, thread.id, state, record["ended_at"], merged_into)

    def _may_end(self, ours: Thread) -> bool:
        """An end that we know is never traded for one of unknown cause, nor undone, unless the thread moved on."""
        if (state := self.record["state"]) in ("removed", ours.state):
            return False
        moved_on = (ours.here.board, ours.here.number) != self.uri.hops[-1]
        return moved_on or ours.state == "live" or (ours.state == "gone" and state != "live")

    def _label(self, id: int) -> None:
        if self.record["state"] == "removed":
            return
        if self.replaces:
            set_mirrored_labels(self.archive, id, self.record["labels"])
        else:
            label_thread(self.archive, id, self.record["labels"])

    def _refresh(self, id: int, hops: list[Hop]) -> None:
        refresh_thread(self.archive, id)
        if self.record["subject"] and self.record["state"] != "removed":
            name_if_empty(self.archive, id, self.record["subject"])
        for hop in hops:
            receive_merges(self.archive, hop, self.record["ts"])
        enforce_removals(self.archive, id, self.now)
