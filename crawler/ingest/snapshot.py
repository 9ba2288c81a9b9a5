"""Stores a snapshot: the one way by which a source's posts enter the archive."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from chancore import Post, Snapshot, Supplier
from crawler.ingest import diff, match
from crawler.ingest.diff import Likeness, Losses
from storage.database import Archive
from storage.rows import Hop, Lead, Thread, read_quotes
from storage.takedowns import enforce_removals
from storage.write import (
    HeldPost,
    files,
    note_departure,
    note_flags,
    numbers_at,
    post_digest,
    posts,
    posts_of_thread,
    refresh_thread,
    set_fate,
    set_last_seen,
    set_lead,
    set_thread_state,
    subject_and_text,
    text_digest,
)


@dataclass(slots=True)
class Stored:
    thread_id: int
    post_ids: list[int | None]  # aligned with the snapshot's posts
    new_here: bool = False  # we had not seen the thread under this number
    current: bool = False  # it is shown where it stands now, not as a shadow of a move
    added_ids: list[int] = field(default_factory=list)
    arrived: int = 0  # replies that were not standing here at the last look
    losses: Losses = field(default_factory=Losses)
    displaced: list[int] = field(default_factory=list)  # threads that had this number, until a reset
    open_before: float | None = None  # when the lost replies were last known to stand

    @property
    def added(self) -> int:
        return len(self.added_ids)


def store(
    archive: Archive,
    supplier: Supplier,
    snapshot: Snapshot,
    now: float,
    archives: str = "",
    first_hand: bool = True,
    *,
    modified: float | None = None,
    sure: bool = False,
) -> Stored:
    """Call inside a transaction. Only what is `first_hand`, fresh from the origin, can change a post; the rest adds.

    `supplier` is the origin and `archives` those that the copy came through. `modified` is the response's date,
    and `sure` says that an earlier response lacked the newest replies too.
    """
    thread, hop, new_here = match.place(archive, supplier, snapshot, now, first_hand)
    stored = Stored(thread.id, [None] * len(snapshot.posts), new_here, hop == thread.here, open_before=thread.open_at)
    if thread.state != "removed":
        _Update(archive, thread, hop, snapshot, stored, now, archives, first_hand).apply(modified, sure)
    if stored.added:
        enforce_removals(archive, thread.id, now)
    return stored


@dataclass(slots=True)
class _Update:
    archive: Archive
    thread: Thread
    hop: Hop
    snapshot: Snapshot
    stored: Stored
    now: float
    archives: str
    first_hand: bool
    changed: bool = False

    @property
    def decisive(self) -> bool:
        """Whether this snapshot is the last word on the thread."""
        return self.first_hand and self.stored.current

    def apply(self, modified: float | None, sure: bool) -> None:
        held = self._held()
        shown = self.snapshot.posts
        matches = self._match(held)
        for index, mine in matches.items():
            self.stored.post_ids[index] = mine.id
            self._update(mine, shown[index], held)
        self._add([index for index in self._distinct() if index not in matches], held)
        if self.decisive:
            self._mark_losses(held, set(matches.values()), modified, sure)
        self._note_thread()
        if self.changed or self.stored.new_here:
            refresh_thread(self.archive, self.thread.id)

    def _held(self) -> list[HeldPost]:
        """Most snapshots are a catalog's few newest replies, which say nothing of the rest."""
        snapshot = self.snapshot
        if snapshot.whole or snapshot.cyclic or not snapshot.replies or len(self.thread.hops) > 1:
            return posts_of_thread(self.archive, self.thread.id)
        return posts.of_preview(self.archive, self.hop, min(post.number for post in snapshot.replies))

    def _distinct(self) -> list[int]:
        first: dict[tuple[int, int], int] = {}
        for index, post in enumerate(self.snapshot.posts):
            first.setdefault((post.number, post.sub_number), index)
        return list(first.values())

    def _match(self, held: list[HeldPost]) -> dict[int, HeldPost]:
        """Held posts by their index in the snapshot: by number here, else by likeness, else from another thread."""
        archive, hop, shown = self.archive, self.hop, self.snapshot.posts
        numbers = numbers_at(archive, hop.id) if len(self.thread.hops) > 1 else {}
        numbers |= {post.id: post.number for post in held if post.hop_id == hop.id}
        here = {(numbers[post.id], post.sub_number): post for post in held if post.id in numbers}
        indexes = self._distinct()
        matches = {i: mine for i in indexes if (mine := here.get((shown[i].number, shown[i].sub_number)))}
        if elsewhere := [post for post in held if post.id not in numbers and not post.sub_number]:
            unknown = {i: Likeness.of(shown[i]) for i in indexes if i not in matches and not shown[i].sub_number}
            retimed = len({stop.ts for stop in self.thread.hops if stop.ts}) > 1
            pairs = diff.pair(elsewhere, unknown, retimed=retimed, is_notice=lambda _, i: self._from_notice_on(i))
            for index, mine in pairs.items():
                matches[index] = mine
                self._renumber(mine, shown[index])
        for index in indexes:
            if index not in matches and (mine := posts.known_as(archive, hop.board_id, shown[index])):
                matches[index] = mine = next((post for post in held if post.id == mine.id), mine)
                if self.decisive:
                    self._adopt(mine, shown[index])
        return matches

    def _from_notice_on(self, index: int) -> bool:
        notice = self.snapshot.notice
        return notice is not None and not self.stored.current and self.snapshot.posts[index].number >= notice.post

    def _renumber(self, mine: HeldPost, post: Post) -> None:
        position = next(hop.position for hop in self.thread.hops if hop.id == mine.hop_id)
        move = posts.relocate if position < self.hop.position else posts.backdate
        move(self.archive, mine.id, self.hop, post)
        self._count_arrival(mine, post)

    def _adopt(self, mine: HeldPost, post: Post) -> None:
        """A moderator has moved the post here from another thread."""
        posts.relocate(self.archive, mine.id, self.hop, post)
        self._count_arrival(mine, post)
        if mine.thread_id != self.thread.id:
            note_departure(self.archive, mine.thread_id, mine.id, self.thread.id, self.now)
            mine.thread_id = self.thread.id

    def _count_arrival(self, mine: HeldPost, post: Post) -> None:
        mine.moved = self.changed = True
        self.stored.arrived += post is not self.snapshot.opener and mine.fate is None

    def _update(self, mine: HeldPost, post: Post, held: list[HeldPost]) -> None:
        if mine.fate == "removed":
            return
        if self.decisive:
            if mine.fate and not post.deleted:
                set_fate(self.archive, mine.id, None, None)
                self.stored.arrived += post is not self.snapshot.opener
                self.changed = True
            self._update_content(mine, post, held)
            self.changed |= posts.merge_extra(self.archive, mine, post.extra)
        elif post.deleted and mine.fate is None and self.thread.state != "live" and mine.archives:
            set_fate(self.archive, mine.id, "deleted", post.deleted_at)
            self.changed = True
        if mine.files or post.files:
            self._update_files(mine, post)

    def _update_content(self, mine: HeldPost, post: Post, held: list[HeldPost]) -> None:
        second_hand = bool(mine.archives)  # the origin's copy wins, and the difference is no edit
        requoted = not mine.moved and not second_hand and _numbers(mine.quotes) != {q.number for q in post.quotes}
        # A copy that was imported knew only the rendered text.
        same = mine.digest == post_digest(post) or mine.digest == text_digest(post.subject, post.text)
        if same and not second_hand and not (requoted and self._retyped(mine, post)):
            return
        if not second_hand:
            posts.keep_revision(self.archive, mine.id, self.now)
        posts.rewrite(self.archive, mine.id, self._pinned(post, held), self.hop.board, self.archives)
        self.changed = True

    def _retyped(self, mine: HeldPost, post: Post) -> bool:
        """A link that dies may stop counting as a quote, but its text stays."""
        return (subject_and_text(self.archive, mine.id)[1] or "").split() != (post.text or "").split()

    def _update_files(self, mine: HeldPost, post: Post) -> None:
        archive, paired = self.archive, diff.pair_files(mine.files, post.files)
        for held, file in zip(paired, post.files, strict=True):
            if held is None:
                if self.decisive or not mine.files:
                    files.add(archive, [(mine.id, file)], self.now)
                    self.changed = True
            elif file.banned and not held.banned:
                files.ban(archive, held.id)
                self.changed = True
            elif file.key and not held.key and not held.removed:
                files.describe(archive, held.id, file)  # we only knew that it had been deleted
                self.changed = True
            elif self.decisive and not file.deleted and file.spoiler != held.spoiler:
                files.set_spoiler(archive, held.id, file.spoiler)
                self.changed = True
        if self.decisive:
            standing = {held for held, file in zip(paired, post.files, strict=True) if not file.deleted}
            for held in mine.files:
                if held.deleted == (held in standing):
                    files.set_deleted(archive, held.id, not held.deleted, self.now)
                    self.changed = True

    def _pinned(self, post: Post, held: list[HeldPost]) -> Post:
        if len(self.thread.hops) == 1 or not post.quotes:
            return post
        former: dict[int, str] = {}
        for hop in self.thread.hops[: self.hop.position]:
            numbers = [
                *numbers_at(self.archive, hop.id).values(),
                *(p.number for p in held if p.hop_id == hop.id),
            ]
            former |= dict.fromkeys(numbers, hop.board)
        here = {shown.number for shown in self.snapshot.posts} | {p.number for p in held if p.hop_id == self.hop.id}
        return diff.pin_quotes(post, self.hop.board, here, former)

    def _add(self, indexes: list[int], held: list[HeldPost]) -> None:
        if not indexes:
            return
        shown = self.snapshot.posts
        new = [self._pinned(shown[index], held) for index in indexes]
        self.stored.added_ids = posts.add(self.archive, self.hop, new, self.archives, self.now)
        for index, id in zip(indexes, self.stored.added_ids, strict=True):
            self.stored.post_ids[index] = id
            self.stored.arrived += shown[index] is not self.snapshot.opener
            if self._from_notice_on(index):
                set_fate(self.archive, id, "left behind", self.now)
        self.changed = True

    def _mark_losses(self, held: list[HeldPost], seen: set[HeldPost], modified: float | None, sure: bool) -> None:
        standing = [post for post in held if post.fate is None and not post.sub_number]
        unseen = [post for post in standing if post not in seen and post.id != self.thread.opener_id]
        grew = bool(self.stored.arrived) or any((p.captured_at or 0) > (self.thread.open_at or 0) for p in standing)
        lost = diff.losses(unseen, self.snapshot, self.hop.id, grew=grew, modified=modified, sure=sure)
        for post in lost.deleted:
            set_fate(self.archive, post.id, "deleted", self.now)
        for post in lost.rolled_off:
            set_fate(self.archive, post.id, "rolled off", self.now)
        self.stored.losses = lost
        self.changed |= bool(lost.deleted or lost.rolled_off)

    def _note_thread(self) -> None:
        archive, thread, snapshot = self.archive, self.thread, self.snapshot
        if not self.stored.current:
            return
        if notice := snapshot.notice:
            lead = Lead("notice", notice.board, notice.number, notice.by_staff, notice.post)
            if (
                not thread.lead
                or replace(thread.lead, refuted=False, via=(), guessed=None, number=notice.number) != lead
            ):
                set_lead(archive, thread.id, lead)
        if not self.first_hand:
            if snapshot.opener and snapshot.opener.deleted and thread.state == "gone":
                set_thread_state(archive, thread.id, "deleted", snapshot.opener.deleted_at)
            return
        self.stored.displaced = match.end_other_holders(archive, self.hop, self.now)
        set_last_seen(archive, thread.id, self.now)
        if snapshot.opener:  # a tail may not show the flags
            read_open = not (snapshot.locked or snapshot.archived) and (snapshot.whole or thread.open_at is None)
            note_flags(archive, thread.id, snapshot.locked, snapshot.sticky, self.now if read_open else None)
            set_thread_state(archive, thread.id, "archived" if snapshot.archived else "live", self.now)


def _numbers(quotes: str | None) -> set[int]:
    return {quote.number for quote in read_quotes(quotes)}
