"""Stores a thread record from a JSONL file or a mirror's feed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from chancore import ChanURI, MessageId, PostRecord, ThreadRecord
from crawler.ingest import moves
from crawler.ingest.record_posts import Reconciler
from crawler.ingest.record_route import Site, route_of
from crawler.ingest.validate import bare_post, parse_id, parse_uri, supplier_of, validate_record
from storage.database import Archive
from storage.rows import Hop, Thread, load_thread
from storage.takedowns import enforce_removals, erase_thread
from storage.write import (
    label_thread,
    note_seen,
    record_posts,
    record_threads,
    refresh_thread,
    remember_supplier,
)
from storage.write.record_threads import set_columns

__all__ = ["Restored", "restore", "validate_record"]


class Restored(NamedTuple):
    thread_id: int
    post_ids: list[int | None]  # aligned with the record's posts; None in a thread that is a tombstone here
    added: int
    changed: bool


def restore(
    archive: Archive,
    record: ThreadRecord,
    now: float,
    *,
    authority: str = "",
    mirrored_from: str | None = None,
    only_add: bool = False,
) -> Restored:
    """Store a record that has passed `validate_record`. Storing it again changes nothing.

    With an `authority` it is a mirrored copy and, unless `only_add` is set, the newer truth: its edits and tombstones
    are applied. Otherwise it only adds. For many records, call this inside `search_index.batched`.
    """
    with archive.transaction():
        site = Site(archive, record["suppliers"][0], authority)
        return _Restoration(archive, site, record, now, bool(authority) and not only_add, mirrored_from).run()


@dataclass
class _Restoration:
    archive: Archive
    site: Site
    record: ThreadRecord
    now: float
    overwrite: bool
    mirrored_from: str | None

    def __post_init__(self) -> None:
        self.uri, self.route = parse_uri(self.record["uri"]), route_of(self.record)
        self.posts = self._tombstone_opener() if self.record["state"] == "removed" else self.record["posts"]
        self.ids = [parse_id(post["message_id"]) for post in self.posts]

    def run(self) -> Restored:
        archive, record = self.archive, self.record
        self._remember_suppliers()
        before = record_threads.changes(archive)
        held = self.site.held_posts(self.posts, self.ids)
        sharing = record_posts.threads_of(archive, [id for ids in held.values() for id in ids])
        same = [load_thread(archive, id) for id in self.site.held_threads(self.uri, record["ts"], self.route, sharing)]
        if removed := next((thread for thread in same if thread.state == "removed"), None):
            return Restored(removed.id, [None] * len(record["posts"]), 0, False)
        ours = self._joined(same) if same else None
        if len(same) > 1:
            held = self.site.held_posts(self.posts, self.ids)

        id = ours.id if ours else self._create()
        hops = self.site.lay_route(id, ours.hops if ours else (), self.route)
        newer = not ours or self.overwrite or self._is_newer(ours, hops)
        reconciler = Reconciler(archive, id, self.now, self.overwrite, newer)
        post_ids, added = reconciler.store(
            [self.site.place(post, name, hops) for post, name in zip(self.posts, self.ids, strict=True)], held
        )
        if ours and self.overwrite:
            reconciler.let_go(self._departed(), keep={*post_ids, ours.opener_id})
        self._mark(id, ours, newer)
        self._label(id)

        if changed := record_threads.changes(archive) != before:
            for other in sorted(reconciler.others - {id}):
                refresh_thread(archive, other)
            self._refresh(id, hops)
        if newer and record["last_seen"]:
            note_seen(archive, id, record["last_seen"])
        aligned: list[int | None] = [*post_ids] if self.posts is record["posts"] else [None] * len(record["posts"])
        return Restored(id, aligned, added if self.posts is record["posts"] else 0, changed)

    def _tombstone_opener(self) -> list[PostRecord]:
        """A removed thread lists no posts, but it is still named after its first."""
        if not self.record["message_id"]:
            return []
        id = MessageId.parse(self.record["message_id"])
        if id.board not in self.uri.boards or id.supplier != self.uri.suppliers[0]:
            return []
        reach = self.uri.boards.index(id.board) + 1
        uri = ChanURI(tuple(self.record["suppliers"]), self.uri.boards[:reach], tuple(self.record["ids"][:reach]))
        return [bare_post(uri, id, removed=True)]

    def _remember_suppliers(self) -> None:
        named = {*self.record["suppliers"], *(name for post in self.posts for name in post["suppliers"])}
        for name in record_threads.unknown_suppliers(self.archive, named):
            entry = self.record["registry"].get(name)
            if supplier := supplier_of(entry) if entry else self.archive.config.registry.get(name):
                remember_supplier(self.archive, supplier, replace=False)

    def _create(self) -> int:
        record = self.record
        return record_threads.add_thread(
            self.archive, self.site.board_id(record["boards"][-1]), self.uri, record["ts"],
            stamped=self.uri.ts is not None or self.site.is_reused(self.route[0], record["ts"]),
            archives="-".join(record["suppliers"][1:]), first_seen=record["first_seen"],
            mirrored_from=self.mirrored_from,
        )  # fmt: skip

    def _joined(self, same: list[Thread]) -> Thread:
        """Threads that we hold apart, and that the record shows to be one."""
        thread, *later = same
        evidence = {(move["board"], move["id"]): move["evidence"] for move in self.route}
        for destination in later:
            arrival = destination.hops[0].board, destination.hops[0].number
            moves.join(self.archive, thread, destination, evidence.get(arrival), self.now)
            thread = load_thread(self.archive, thread.id)
        return thread

    def _is_newer(self, ours: Thread, hops: list[Hop]) -> bool:
        """Whether the record knows the thread's end better than we do. What the crawler follows, it sees for itself."""
        if hops[-1].position < record_threads.last_position(self.archive, ours.id):
            return False
        if hops[-1].id != ours.here.id:
            return True
        seen = max(self.record["last_seen"] or 0, self.record["ended_at"] or 0)
        return seen >= int(ours.last_seen or 0) and not record_threads.is_followed(self.archive, ours.id)

    def _departed(self) -> list[int]:
        names = [MessageId.parse(post["message_id"]) for post in self.record["moved_posts"]]
        return [id for ids in self.site.held_posts((), names).values() for id in ids]

    def _mark(self, id: int, ours: Thread | None, newer: bool) -> None:
        archive, record, state = self.archive, self.record, self.record["state"]
        if ours and self.overwrite:
            set_columns(archive, "threads", id, first_seen=record["first_seen"], mirrored_from=self.mirrored_from)
            if state == "removed":
                erase_thread(archive, id, self.now)
        elif ours and not (newer and state != "removed" and state != ours.state and self._may_end(ours)):
            return
        merged_into = self.site.merge_target(id, record["merged_into"]) if state == "merged" else None
        set_columns(archive, "threads", id, state=state, ended_at=record["ended_at"], merged_into=merged_into)

    def _may_end(self, ours: Thread) -> bool:
        """An end that we know is never traded for one of unknown cause, nor undone, unless the thread moved on."""
        moved_on = (ours.here.board, ours.here.number) != self.uri.hops[-1]
        return moved_on or ours.state == "live" or (ours.state == "gone" and self.record["state"] != "live")

    def _label(self, id: int) -> None:
        if self.record["state"] == "removed":
            return
        if self.overwrite:
            record_threads.set_mirrored_labels(self.archive, id, self.record["labels"])
        else:
            label_thread(self.archive, id, self.record["labels"])

    def _refresh(self, id: int, hops: list[Hop]) -> None:
        refresh_thread(self.archive, id)
        if self.record["subject"] and self.record["state"] != "removed":
            record_threads.name_if_empty(self.archive, id, self.record["subject"])
        for hop in hops:
            record_threads.receive_merges(self.archive, hop, self.record["ts"])
        enforce_removals(self.archive, id, self.now)
