"""What a source changes in the posts that we hold, given how far it is believed. Pure."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from chancore import Post, Quote, Snapshot
from crawler.ingest.pairing import aligned, pair_files
from storage.rows import read_quotes
from storage.write import Attachment, Changes, HeldPost, IncomingPost, Relocation, Stop, Wording, text_digest

# A copy dated this soon after a post may simply have been made without it.
STALE_WINDOW = 30


class Trust(IntEnum):
    """How far a source is believed about a post that we hold. Each level includes those before it."""

    ADDS = 0  # any source: it may ban a file, and fill in files that we knew nothing of
    MARKS = 1  # a copy that is no older than ours: its deletions are marked
    EDITS = 2  # the origin: its text wins, what it lacks is deleted, and what it shows is not
    REPLACES = 3  # a peer, of the copy that came through it: its revisions and tombstones are taken too


@dataclass(slots=True)
class Diff:
    """Collects the changes to write, and the takedowns to follow them."""

    trust: Trust
    blocked: set[str]  # hashes
    wording_of: Callable[[int], Wording]  # of a held post; it is seldom needed, so `HeldPost` lacks it
    now: float
    changes: Changes
    erased_posts: list[int] = field(default_factory=list)
    erased_files: list[int] = field(default_factory=list)

    def add(self, post: IncomingPost) -> None:
        if self.blocked:  # a blocked file loses its name, which is among the post's words
            post = post._replace(files=[self._screened(file) for file in post.files], words=None)
        self.changes.new_posts.append(post)

    def compare(self, held: HeldPost, post: IncomingPost) -> None:
        if held.fate == "removed":
            return
        if post.fate == "removed":
            if self.trust is Trust.REPLACES:
                self.erased_posts.append(held.id)
            return
        if self.trust is Trust.REPLACES:
            self.changes.replacements.append((held.id, post))
        elif self.trust is Trust.EDITS:
            self._compare_with_origin(held, post)
        elif self.trust is Trust.MARKS and post.fate and not held.fate:
            self.changes.fates.append((held.id, post.fate, post.fate_at))
        if held.files or post.files:
            self._compare_files(held, post)

    def _compare_with_origin(self, held: HeldPost, post: IncomingPost) -> None:
        if held.fate and not post.fate:
            self.changes.fates.append((held.id, None, None))
        if held.archives:  # the origin's copy wins over a third-party archive's, and the difference is no edit
            self.changes.edits.append((held.id, post))
        elif self._is_edited(held, post):
            # An earlier version of chanvault may have made another text of the same HTML, which is no edit.
            before, content = self.wording_of(held.id), post.content
            if not content.html or (before.subject, before.html) != (content.subject, content.html):
                self.changes.revised.append(held.id)
            self.changes.edits.append((held.id, post))
        if extra := held.extra_with(post.extra):
            self.changes.extras.append((held.id, extra))

    def _is_edited(self, held: HeldPost, post: IncomingPost) -> bool:
        content = post.content
        # An imported copy knew only the rendered text, not what was typed.
        if held.digest != content.digest and held.digest != text_digest(content.subject, content.text):
            return True
        # A digest ignores quoted numbers, since a move changes them.
        if held.moved or held.quotes == content.quotes or _numbers(held.quotes) == _numbers(content.quotes):
            return False
        # A link that dies may stop counting as a quote, but its text stays.
        return (self.wording_of(held.id).text or "").split() != (content.text or "").split()

    def _compare_files(self, held: HeldPost, post: IncomingPost) -> None:
        paired = pair_files(held.files, [file.key for file in post.files])
        for ours, shown in zip(paired, post.files, strict=True):
            if not ours:
                if self.trust >= Trust.EDITS or not held.files:
                    self.changes.new_files.append((held.id, self._screened(shown)))
            elif shown.removed and self.trust is Trust.REPLACES:
                self.erased_files.append(ours.id)
            elif not ours.removed:
                if (file := self._updated(ours, shown)) != ours:
                    self.changes.changed_files.append(file)
                if self._is_blocked(file):
                    self.erased_files.append(file.id)
        if self.trust is Trust.EDITS:
            missing = [file for file in held.files if file not in paired and not file.deleted]
            self.changes.changed_files += [file._replace(deleted=True, deleted_at=self.now) for file in missing]

    def _updated(self, file: Attachment, shown: Attachment) -> Attachment:
        if self.trust is Trust.REPLACES and (shown.key or not file.key):
            return shown._replace(id=file.id)
        if shown.key and not file.key:  # we only knew that it had been deleted
            file = file._replace(
                key=shown.key, name=shown.name, size=shown.size, md5=shown.md5, width=shown.width, height=shown.height
            )
        if shown.banned:
            file = file._replace(banned=True)
        if shown.deleted:
            if self.trust >= Trust.MARKS and not file.deleted:
                file = file._replace(deleted=True, deleted_at=shown.deleted_at)
        elif self.trust >= Trust.EDITS and (file.deleted or file.spoiler != shown.spoiler):
            file = file._replace(deleted=False, deleted_at=None, spoiler=shown.spoiler)
        return file

    def _is_blocked(self, file: Attachment) -> bool:
        return not self.blocked.isdisjoint(file.hashes)

    def _screened(self, file: Attachment) -> Attachment:
        """A blocked file is written as a tombstone, so that nothing of it has to be scrubbed from the database."""
        return file.tombstone() if self._is_blocked(file) else file


def _numbers(quotes: str | None) -> set[int]:
    return {quote.number for quote in read_quotes(quotes)}


def relocation(
    id: int, before: Sequence[Stop], after: Sequence[Stop], post: IncomingPost, at: Stop | None
) -> Relocation:
    """Give a held post new stops. If they begin at an earlier place than we knew, that gives it its message id."""
    renamed = before[0][1:] != after[0][1:] == post.first_stop[1:]
    return Relocation(id, after, at, post if renamed else None)


def merged_stops(ours: list[Stop], theirs: list[Stop], trust: Trust) -> list[Stop]:
    """Return a post's stops from two accounts of them. Ours decides where it stands, unless theirs replaces it."""
    if ours == theirs:
        return ours
    winner, other = (theirs, ours) if trust is Trust.REPLACES else (ours, theirs)
    steps = aligned([stop[:3] for stop in winner], [stop[:3] for stop in other])
    merged = [other[their_step or 0] if step is None else winner[step] for step, their_step in steps]
    share_nothing = len(merged) == len(ours) + len(theirs)  # so nothing says which account comes first
    return ours if share_nothing and trust is not Trust.REPLACES else merged


@dataclass(slots=True)
class Losses:
    deleted: list[HeldPost] = field(default_factory=list)
    rolled_off: list[HeldPost] = field(default_factory=list)
    doubtful: list[HeldPost] = field(default_factory=list)  # a stale copy would lack these too

    def __len__(self) -> int:
        return len(self.deleted) + len(self.rolled_off) + len(self.doubtful)


def losses(
    unseen: Sequence[HeldPost], snapshot: Snapshot, hop_id: int, *, grew: bool, modified: float | None, sure: bool
) -> Losses:
    """Sort the standing replies that the snapshot doesn't show. `sure`: an earlier copy lacked the newest too."""
    found = Losses()
    shown = [(post.time, post.number) for post in snapshot.replies]
    if snapshot.unreadable or not (shown or snapshot.whole):
        return found
    oldest, newest = min(shown, default=(0, 0)), max(shown, default=(0, 0))
    for post in unseen:
        here, place = post.hop_id == hop_id, (post.time, post.number)
        if not snapshot.whole and not (here and post.number > snapshot.replies[0].number):
            continue
        if snapshot.cyclic and grew and place < oldest:
            found.rolled_off.append(post)
        elif here and place > newest and not sure and (modified or 0) <= post.time + STALE_WINDOW:
            found.doubtful.append(post)
        else:
            found.deleted.append(post)
    return found


def pin_quotes(post: Post, board: str, numbers_here: set[int], former_boards: Mapping[int, str]) -> Post:
    """In a moved thread, a quote that fits no earlier post here, but one under its old number, means that one."""

    def meant(quote: Quote) -> Quote:
        fits = quote.number in numbers_here and quote.number < post.number
        if quote.board in (None, board) and not (fits or quote.sub_number) and quote.number in former_boards:
            return Quote(former_boards[quote.number], quote.number)
        return quote

    return replace(post, quotes=tuple(map(meant, post.quotes)))
