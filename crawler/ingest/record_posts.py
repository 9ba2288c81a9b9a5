"""Brings the posts that an archive holds into line with a record of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from chancore import FileRecord
from crawler.ingest.align import aligned
from storage.database import Archive
from storage.takedowns import delete_unused_blobs, erase, erase_files, erase_post
from storage.write import HeldPost, get_post, posts_of_thread, record_posts, set_fate
from storage.write.files import HeldFile
from storage.write.record_posts import Placed, StopRow
from storage.write.record_threads import set_columns, threads_at


def paired_files(held: Sequence[HeldFile], files: Sequence[FileRecord]) -> Iterator[tuple[HeldFile | None, FileRecord]]:
    """Each file of a record with the held one that it is: by its key or, where either has none, by position."""
    keys = [file["key"] or file["md5"] for file in files]
    unpaired = list(held)
    for position, (key, file) in enumerate(zip(keys, files, strict=True)):
        found = next((ours for ours in unpaired if key and ours.key == key), None)
        ours = held[position] if position < len(held) else None
        if not found and ours in unpaired and ours and (not ours.key or (not key and ours.key not in keys)):
            found = ours
        if found:
            unpaired.remove(found)
        yield found, file


@dataclass
class Reconciler:
    """Works on the posts of one thread."""

    archive: Archive
    thread_id: int
    now: float
    overwrite: bool  # the record is the newer truth
    newer: bool  # it has seen the thread since we did, so its deletions count
    others: set[int] = field(default_factory=set)  # the threads whose records change with this one

    def store(self, placed: Sequence[Placed], held: dict[int, list[int]]) -> tuple[list[int], int]:
        """`held` has the posts that answer to each, by its index. Returns the ids of all, and how many are new."""
        archive = self.archive
        new = [post for index, post in enumerate(placed) if index not in held]
        if held:
            self._reconcile([(ids[0], placed[index]) for index, ids in held.items()])
        added = iter(record_posts.add(archive, self.thread_id, new) if new else ())
        ids = [held[index][0] if index in held else next(added) for index in range(len(placed))]
        self.others |= threads_at(archive, {stop.hop_id for post in new for stop in post.stops})
        if blocked := record_posts.blocked_files(archive, ids):
            erase_files(archive, blocked, self.now)
        return ids, len(new)

    def let_go(self, departed: Sequence[int], keep: set[int | None]) -> None:
        """Posts that left for a thread which we don't hold yet. They come back with it, if it is on offer."""
        for id in departed:
            post = get_post(self.archive, id)
            if post and post.thread_id == self.thread_id and post.fate != "removed" and id not in keep:
                blobs = erase.blobs_of(self.archive, erase.files_of(self.archive, [id]))
                record_posts.drop(self.archive, id)
                delete_unused_blobs(self.archive, blobs)

    def _reconcile(self, pairs: Sequence[tuple[int, Placed]]) -> None:
        held = {post.id: post for post in posts_of_thread(self.archive, self.thread_id)}
        places = record_posts.places(self.archive, [id for id, _ in pairs])
        for id, post in pairs:
            if ours := held.get(id) or get_post(self.archive, id):
                self._place(ours, places[id], post)
                if ours.fate != "removed":
                    (self._overwrite if self.overwrite else self._add_marks)(ours, post)

    def _place(self, held: HeldPost, ours: list[StopRow], post: Placed) -> None:
        theirs = list(post.stops) or [StopRow(post.hop_id, post.first_board_id, post.record["number"], post.id.time)]
        if ours == theirs:
            return
        first, last = (theirs, ours) if self.overwrite else (ours, theirs)
        steps = aligned([stop[:3] for stop in first], [stop[:3] for stop in last])
        merged = [last[other or 0] if own is None else first[own] for own, other in steps]
        if not self.overwrite and len(merged) == len(ours) + len(theirs):
            return  # nothing says which account comes first
        if merged == ours:
            return
        record_posts.set_places(self.archive, held.id, merged)
        if merged[0][1:] != ours[0][1:] and merged[0][1:] == (post.first_board_id, post.id.number, post.id.time):
            record_posts.backdate(self.archive, held.id, post)
        self.others |= {held.thread_id} | threads_at(self.archive, [stop.hop_id for stop in merged])

    def _overwrite(self, held: HeldPost, post: Placed) -> None:
        if post.record.get("removed"):
            erase_post(self.archive, held.id, self.now)
            return
        record_posts.overwrite(self.archive, held.id, post)
        for ours, file in paired_files(held.files, post.record["files"]):
            if not ours:
                record_posts.add_files(self.archive, [(held.id, file)])
            elif file["removed"] and not ours.removed:
                erase_files(self.archive, [ours.id], self.now)
            elif not ours.removed:
                record_posts.overwrite_file(self.archive, ours.id, file)

    def _add_marks(self, held: HeldPost, post: Placed) -> None:
        if not self.newer:
            return
        fate, when = record_posts.fate_of(post.record)
        if fate not in (None, "removed") and not held.fate:
            set_fate(self.archive, held.id, fate, when)
        for ours, file in paired_files(held.files, post.record["files"]):
            if ours and file["deleted"] and not (ours.deleted or ours.removed):
                set_columns(self.archive, "files", ours.id, deleted=True, deleted_at=file["deleted_at"])
