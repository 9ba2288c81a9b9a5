"""Recognises held posts and files where numbers don't tell: by their content, or by elimination. Pure."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from chancore import File, Post
from storage.write import Attachment, HeldPost, post_digest


class Likeness(NamedTuple):
    """All that a move leaves of a post."""

    time: int
    digest: int | None
    file_keys: frozenset[str]
    stable_id: str | None
    file_names: frozenset[str] = frozenset()  # on the site; they stand in where a source states no hash

    @classmethod
    def of(cls, post: Post | HeldPost) -> Likeness:
        said = post_digest(post) if isinstance(post, Post) else post.digest
        urls = [url for file in post.files for url in (file.urls[:1] if isinstance(file, File) else [file.url]) if url]
        keys = frozenset(file.key for file in post.files if file.key)
        return cls(post.time, said, keys, post.stable_id, frozenset(url.rpartition("/")[2] for url in urls))

    def shares_file(self, other: Likeness) -> bool:
        if self.file_keys and other.file_keys:
            return not self.file_keys.isdisjoint(other.file_keys)
        return not self.file_names.isdisjoint(other.file_names)

    def same_content(self, other: Likeness) -> bool:
        """Files can be deleted, so one side may lack them; two empty posts have nothing to be the same by."""
        shared = self.shares_file(other)
        files_agree = shared or not (self.file_keys and other.file_keys)
        return self.digest == other.digest and files_agree and (self.digest is not None or shared)


def pair_posts(
    held: Sequence[HeldPost],
    seen: Mapping[int, Likeness],
    *,
    retimed: bool,
    omitted: Collection[HeldPost] = (),
    is_notice: Callable[[HeldPost, int], bool] = lambda post, index: False,
) -> dict[int, HeldPost]:
    """Recognise held posts under new numbers, by the surest sign first. The result has the keys of `seen`.

    A move's notice can share its second with a reply, so a pair that `is_notice` on either side must say the same.
    The `omitted` posts are probably not among those seen, so their time alone does not pair them.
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
            if (key := sign(likeness)) is not None and (strength < 3 or (post.fate is None and post not in omitted)):
                waiting[key].append(post)
        for index, likeness in seen.items():
            if index not in pairs and (candidates := waiting.get(sign(likeness))):
                pairs[index] = candidates.popleft()
                del unpaired[pairs[index]]
    return {i: post for i, post in pairs.items() if not is_notice(post, i) or post.digest == seen[i].digest}


def left_out_of_preview(replies: Iterable[HeldPost], count: int, shown_since: int) -> set[HeldPost]:
    """Return those of a thread's held replies that would be among the first `count`, which its preview lacks."""
    standing = [post for post in replies if post.fate is None and not post.sub_number and post.time <= shown_since]
    return set(sorted(standing, key=lambda post: (post.time, post.number))[:count])


def pair_files(held: Sequence[Attachment], keys: Sequence[str | None]) -> list[Attachment | None]:
    """Return the held file for the key of each shown one. A deleted file may have no key, and goes by elimination."""
    left = list(held)

    def take(candidates: list[Attachment]) -> Attachment | None:
        if candidates:
            left.remove(candidates[0])
        return next(iter(candidates), None)

    by_key = [take([mine for mine in left if key and mine.key == key]) for key in keys]
    return [
        found or take([mine for mine in left if not (key and mine.key)])
        for found, key in zip(by_key, keys, strict=True)
    ]


def aligned(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> Iterator[tuple[int | None, int | None]]:
    """Yield every step of two routes, in order, as its index in each. Where they differ, theirs comes first."""
    for kind, our_start, our_end, their_start, their_end in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        our_steps, their_steps = range(our_start, our_end), range(their_start, their_end)
        if kind == "equal":
            yield from zip(our_steps, their_steps, strict=True)
        else:
            yield from ((None, step) for step in their_steps)
            yield from ((step, None) for step in our_steps)
