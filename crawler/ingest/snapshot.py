"""Stores a snapshot: from a crawl, a third-party archive, a saved thread or an Asagi table."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from chancore import Post, Snapshot, Supplier
from crawler.ingest import diff, incoming, match
from crawler.ingest.diff import Losses, Trust
from crawler.ingest.pairing import Likeness, left_out_of_preview, pair_posts
from crawler.ingest.posts import store_posts, trust_in_copy
from storage.database import Archive
from storage.rows import Hop, Lead, Thread
from storage.takedowns import enforce_removals
from storage.write import (
    HeldPost,
    IncomingPost,
    PostKey,
    Relocation,
    find_posts,
    get_post,
    in_route_order,
    last_rolled_off,
    note_departure,
    note_flags,
    numbers_at,
    posts_around,
    posts_of_thread,
    refresh_thread,
    rows_written,
    set_fate,
    set_last_seen,
    set_lead,
    set_thread_state,
    stops_of_posts,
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
    """Call inside a transaction. Only what is `first_hand`, fresh from the origin, can edit a post.

    `supplier` is the origin and `archives` those that the copy came through. `modified` is the response's date,
    and `sure` says that an earlier response lacked the newest replies too.
    """
    thread, hop, new_here = match.place(archive, supplier, snapshot, now, first_hand)
    stored = Stored(thread.id, [None] * len(snapshot.posts), new_here, hop == thread.here, open_before=thread.open_at)
    if thread.state != "removed":
        _Update(archive, thread, hop, snapshot, stored, now, archives, first_hand).apply(modified, sure)
    if stored.added:
        enforce_removals(archive, thread.id, now, among=[id for id in stored.post_ids if id])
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

    def apply(self, modified: float | None, sure: bool) -> None:
        archive, stored, trust = self.archive, self.stored, self._trust()
        before, held = rows_written(archive), self._held()
        posts = self._incoming(held)
        matches, moved = self._match(posts, held, trust)
        relocations = [self._relocation(matches[index], posts[index]) for index in moved]
        for index in moved:
            matches[index].moved = True
        for index in posts.keys() - matches.keys() if self.snapshot.notice else ():
            if self._is_left_behind(index):
                posts[index] = posts[index]._replace(fate="left behind", fate_at=self.now)

        added = store_posts(archive, self.thread.id, posts, matches, relocations, trust, self.now)
        for post in (matches[index] for index in moved if matches[index].thread_id != self.thread.id):
            note_departure(archive, post.thread_id, post.id, self.thread.id, self.now)
        for index in posts:
            stored.post_ids[index] = added.get(index) or matches[index].id
        stored.added_ids = list(added.values())
        arrived = [*added, *(index for index in moved if not matches[index].fate)]
        if trust is Trust.EDITS:
            arrived += [index for index, post in matches.items() if post.fate not in (None, "removed")]
        stored.arrived = sum(self.snapshot.posts[index] is not self.snapshot.opener for index in arrived)
        if trust is Trust.EDITS:
            self._mark_losses(held, set(matches.values()), modified, sure)

        changed = rows_written(archive) != before
        self._note_thread()
        if changed or stored.new_here:
            refresh_thread(archive, self.thread.id, added=None if moved or stored.new_here else len(added))

    def _trust(self) -> Trust:
        if self.first_hand:
            return Trust.EDITS if self.stored.current else Trust.ADDS
        times = (post.deleted_at or post.time for post in self.snapshot.posts if not post.sub_number)
        return trust_in_copy(self.archive, self.thread, max(times, default=0))

    def _held(self) -> list[HeldPost]:
        """The posts that the snapshot can say anything about, so that a poll costs no more in a longer thread."""
        archive, snapshot = self.archive, self.snapshot
        if len(self.thread.hops) > 1 or (snapshot.whole and not snapshot.cyclic):
            return posts_of_thread(archive, self.thread.id)
        times = [post.time for post in snapshot.replies]
        if snapshot.whole:  # every reply that still stands, as far as we know
            times.append(last_rolled_off(archive, self.thread.id) or 0)
        return posts_around(archive, self.hop, [post.number for post in snapshot.replies], min(times, default=None))

    def _incoming(self, held: list[HeldPost]) -> dict[int, IncomingPost]:
        """Return the posts by their index in the snapshot. Of two with one number, only the first counts."""
        shown = self._with_pinned_quotes(held) if len(self.thread.hops) > 1 else self.snapshot.posts
        first: dict[tuple[int, int], int] = {}
        for index, post in enumerate(shown):
            first.setdefault((post.number, post.sub_number), index)
        return {i: incoming.from_snapshot(shown[i], self.hop, self.archives, self.now) for i in first.values()}

    def _with_pinned_quotes(self, held: list[HeldPost]) -> tuple[Post, ...]:
        former: dict[int, str] = {}
        for hop in self.thread.hops[: self.hop.position]:
            numbers = [*numbers_at(self.archive, hop.id).values(), *(p.number for p in held if p.hop_id == hop.id)]
            former |= dict.fromkeys(numbers, hop.board)
        here = {post.number for post in self.snapshot.posts} | {p.number for p in held if p.hop_id == self.hop.id}
        return tuple(diff.pin_quotes(post, self.hop.board, here, former) for post in self.snapshot.posts)

    def _match(
        self, posts: dict[int, IncomingPost], held: list[HeldPost], trust: Trust
    ) -> tuple[dict[int, HeldPost], list[int]]:
        """Return the held posts by index, and the indexes of those that we had not seen at this place.

        A post is known by its number here, else by its likeness to one from another hop, else in another thread.
        """
        archive, hop, shown = self.archive, self.hop, self.snapshot.posts
        numbers = numbers_at(archive, hop.id) if len(self.thread.hops) > 1 else {}
        numbers |= {post.id: post.number for post in held if post.hop_id == hop.id}
        here = {(numbers[post.id], post.sub_number): post for post in held if post.id in numbers}
        matches = {i: mine for i, post in posts.items() if (mine := here.get((post.number, post.sub_number)))}
        moved: dict[int, HeldPost] = {}
        if elsewhere := [post for post in held if post.id not in numbers and not post.sub_number]:
            unknown = {i: Likeness.of(shown[i]) for i in posts if i not in matches and not shown[i].sub_number}
            retimed = len({stop.ts for stop in self.thread.hops if stop.ts}) > 1
            moved = pair_posts(
                elsewhere,
                unknown,
                retimed=retimed,
                omitted=self._omitted(held),
                is_notice=lambda _, i: self._is_left_behind(i),
            )
            if not self.stored.current:  # a post that another thread holds under this number can't be given it twice
                for index, id in self._find_by_key(posts, moved).items():
                    if id != moved[index].id:
                        del moved[index]
            matches |= moved
        for index, id in self._find_by_key(posts, [index for index in posts if index not in matches]).items():
            if mine := next((post for post in held if post.id == id), None) or get_post(archive, id):
                matches[index] = mine
                if trust is Trust.EDITS:  # a moderator has moved it here
                    moved[index] = mine
        return matches, list(moved)

    def _omitted(self, held: list[HeldPost]) -> set[HeldPost]:
        shown = self.snapshot.replies
        count = max((self.snapshot.reply_count or 0) - len(shown), 0)
        replies = (post for post in held if post.id != self.thread.opener_id)
        return left_out_of_preview(replies, count, min((post.time for post in shown), default=0))

    def _find_by_key(self, posts: dict[int, IncomingPost], indexes: Iterable[int]) -> dict[int, int]:
        chosen, board_id = ((index, posts[index]) for index in indexes), self.hop.board_id
        keys = [(i, PostKey(board_id, post.number, post.sub_number, post.time, post.stable_id)) for i, post in chosen]
        return find_posts(self.archive, keys)

    def _is_left_behind(self, index: int) -> bool:
        """Return whether the post is a move's notice or follows one, and so never reached the new board."""
        notice = self.snapshot.notice
        return notice is not None and not self.stored.current and self.snapshot.posts[index].number >= notice.post

    def _relocation(self, held: HeldPost, post: IncomingPost) -> Relocation:
        before, stop = stops_of_posts(self.archive, [held.id])[held.id], post.first_stop
        if any(hop.id == held.hop_id for hop in self.thread.hops[self.hop.position + 1 :]):  # it stood here earlier
            return diff.relocation(held.id, before, in_route_order([*before, stop], self.thread), post, None)
        return diff.relocation(held.id, before, [*before, stop], post, stop)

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
