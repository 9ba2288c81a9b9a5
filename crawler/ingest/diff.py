"""What changed between the posts that we hold and those that a response shows. Pure."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from chancore import File, Post, Quote, Snapshot
from storage.write import HeldPost, post_digest
from storage.write.files import HeldFile

# A copy dated this soon after a post may simply have been made without it.
STALE_WINDOW = 30


class Likeness(NamedTuple):
    """All that a move leaves of a post."""

    time: int
    digest: int | None
    file_keys: frozenset[str]
    stable_id: str | None

    @classmethod
    def of(cls, post: Post | HeldPost) -> Likeness:
        said = post_digest(post) if isinstance(post, Post) else post.digest
        return cls(post.time, said, frozenset(file.key for file in post.files if file.key), post.stable_id)

    def same_content(self, other: Likeness) -> bool:
        """Files can be deleted, so one side may lack them; two empty posts have nothing to be the same by."""
        shared = self.file_keys & other.file_keys
        files_agree = bool(shared) or not (self.file_keys and other.file_keys)
        return self.digest == other.digest and files_agree and (self.digest is not None or bool(shared))


def pair(
    held: Sequence[HeldPost],
    seen: Mapping[int, Likeness],
    *,
    retimed: bool,
    is_notice: Callable[[HeldPost, int], bool] = lambda post, index: False,
) -> dict[int, HeldPost]:
    """Recognise held posts under new numbers, by the surest sign first. The result has the keys of `seen`.

    A move's notice can share its second with a reply, so a pair that `is_notice` on either side must say the same.
    """

    def when(post: Likeness) -> int:
        return 0 if retimed else post.time

    signs: list[Callable[[Likeness], Hashable | None]] = [
        lambda post: (when(post), post.digest, post.file_keys),
        lambda post: post.digest and (when(post), post.digest),  # its file was deleted
        lambda post: (when(post), post.file_keys) if post.file_keys else None,  # its text was edited
    ]
    if not retimed:
        signs.append(lambda post: post.time)  # it was edited, and has no file
    if any(post.stable_id for post in seen.values()) and all(post.stable_id for post in held):
        signs = [lambda post: post.stable_id]

    pairs: dict[int, HeldPost] = {}
    unpaired = {post: Likeness.of(post) for post in held}
    for strength, sign in enumerate(signs):
        waiting: defaultdict[Hashable, deque[HeldPost]] = defaultdict(deque)
        for post, likeness in unpaired.items():
            if (key := sign(likeness)) is not None and (strength < 3 or post.fate is None):
                waiting[key].append(post)
        for index, likeness in seen.items():
            if index not in pairs and (candidates := waiting.get(sign(likeness))):
                pairs[index] = candidates.popleft()
                del unpaired[pairs[index]]
    return {i: post for i, post in pairs.items() if not is_notice(post, i) or post.digest == seen[i].digest}


def pair_files(held: Sequence[HeldFile], seen: Sequence[File | HeldFile]) -> list[HeldFile | None]:
    """The held file for each one that is shown. One with no key, as a deleted file may be, goes by elimination."""
    left = list(held)

    def take(candidates: list[HeldFile]) -> HeldFile | None:
        if candidates:
            left.remove(candidates[0])
        return next(iter(candidates), None)

    by_key = [take([mine for mine in left if file.key and mine.key == file.key]) for file in seen]
    return [
        found or take([mine for mine in left if not (file.key and mine.key)])
        for found, file in zip(by_key, seen, strict=True)
    ]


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
        if quote.board in (None, board) and not fits and quote.number in former_boards:
            return Quote(former_boards[quote.number], quote.number)
        return quote

    return replace(post, quotes=tuple(map(meant, post.quotes)))
