"""Stores a thread that another tool captured."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import InitVar, dataclass, field, replace
from pathlib import Path
from typing import Self

from chancore import ChanURI, File, MessageId, Post, Snapshot, State, Supplier
from crawler.importers.base import LocalFile, Options, Outcome
from crawler.ingest import moves
from crawler.ingest import snapshot as ingest
from crawler.ingest.files import held_files
from storage.database import Archive
from storage.media import Kind
from storage.read import OfferedThread
from storage.rows import load_thread
from storage.takedowns import erase_posts, erase_thread
from storage.write import remember_supplier, set_thread_state

UNNAMED_ARCHIVE = "asagi"  # a ghost post's message id must name an archive, even if nobody says which
_ARCHIVE_ENGINES = ("foolfuuka", "fuuka")

Locate = Callable[[Post, File, Kind], Iterable[Path]]  # the places where an attachment may lie


@dataclass(slots=True)
class SnapshotJob:
    site: Supplier  # where it was saved from: the origin, or an archive of it
    options: InitVar[Options]
    snapshot: Snapshot
    locate: Locate | None = None
    taken_down: Collection[tuple[int, int]] = ()  # numbers and sub-numbers of posts that arrive as tombstones
    repeats: int = 0  # rows that were a second copy of one of its posts
    origin: Supplier = field(init=False)

    def __post_init__(self, options: Options) -> None:
        self.origin = options.require_supplier(self._chain[0])
        options.registry.check_owner(self.site, self.snapshot.board)

    @property
    def size(self) -> int:
        return len(self.snapshot.posts) + self.repeats

    @property
    def _chain(self) -> tuple[str, ...]:
        return self.site.chain_for(self.snapshot.board)

    @property
    def _state(self) -> State:
        opener = self.snapshot.opener
        if opener and len(self.taken_down) == len(self.snapshot.posts):
            return "removed"
        return "deleted" if opener and opener.deleted else "archived" if self.snapshot.archived else "gone"

    @property
    def _ghost_site(self) -> str:
        """The site whose name a ghost post's message id bears."""
        return self.site.id if self._chain[1:] or self.site.engine in _ARCHIVE_ENGINES else UNNAMED_ARCHIVE

    def if_wanted(self, options: Options) -> Self | None:
        return self if options.wants(self) else None

    @property
    def summary(self) -> OfferedThread:
        snapshot, chain = self.snapshot, self._chain
        times = [post.time for post in snapshot.posts]
        ghost_site = self._ghost_site
        ids = [
            str(MessageId(ghost_site if p.sub_number else chain[0], snapshot.board, p.number, p.time, p.sub_number))
            for p in snapshot.posts
        ]
        uri, ts = ChanURI(chain, (snapshot.board,), (snapshot.number,)), times[0] if snapshot.opener else min(times)
        files = [
            name
            for post in snapshot.posts
            for file in post.files
            for name in OfferedThread.names_of_file((file.md5, file.key), file.extra, next(iter(file.urls), None))
        ]
        return OfferedThread(uri, ts, max(times), self._state, message_ids=ids, files=files)

    def store(self, archive: Archive, now: float) -> Outcome:
        origin, archives = self.origin, "-".join(self._chain[1:])
        if archives:
            remember_supplier(archive, self.site, replace=False)
        snapshot, new, added = self.snapshot, False, []
        if self._ghost_site == UNNAMED_ARCHIVE and any(post.sub_number for post in snapshot.replies):
            real = replace(snapshot, replies=tuple(post for post in snapshot.replies if not post.sub_number))
            if real.posts:
                first = ingest.store(archive, origin, real, now, first_hand=False)
                new, added = first.new_here, first.added_ids
            archives = UNNAMED_ARCHIVE
        stored = ingest.store(archive, origin, snapshot, now, archives, first_hand=False)
        new, added = new or stored.new_here, added + stored.added_ids
        if snapshot.archived and not new and load_thread(archive, stored.thread_id).state == "gone":
            set_thread_state(archive, stored.thread_id, "archived", None)
        if added:
            self._apply_takedowns(archive, stored, added, new, now)
        local_files = list(self._local_files(archive, stored.post_ids, self.locate)) if self.locate else []
        if added:
            moves.settle(archive, stored.thread_id, now)
        not_looked_for = 0 if self.locate else sum(len(post.files) for post in snapshot.posts)
        return Outcome(len(added), local_files, not_looked_for, is_removed=not any(stored.post_ids))

    def _apply_takedowns(
        self, archive: Archive, stored: ingest.Stored, added: list[int], new: bool, now: float
    ) -> None:
        """Another archive's takedown keeps a post out. What we already hold, only our own operator removes."""
        if self.taken_down:
            pairs = zip(stored.post_ids, self.snapshot.posts, strict=True)
            named = {id for id, post in pairs if (post.number, post.sub_number) in self.taken_down}
            erase_posts(archive, [id for id in added if id in named], now)
        if new and self._state == "removed":
            erase_thread(archive, stored.thread_id, now)

    def _local_files(self, archive: Archive, post_ids: list[int | None], locate: Locate) -> Iterator[LocalFile]:
        posts = {id: post for id, post in zip(post_ids, self.snapshot.posts, strict=True) if id and post.files}
        # Other engines hash a file before they strip it.
        exact = self.origin.engine == "yotsuba"
        kinds: tuple[Kind, ...] = ("full", "thumb")
        for id, index, ours in held_files(archive, {id: [f.key for f in post.files] for id, post in posts.items()}):
            name = f"{self._chain[0]}/{self.snapshot.board}/{posts[id].number}"
            for kind in kinds:
                yield LocalFile(name, ours, kind, locate(posts[id], posts[id].files[index], kind), None, exact)
