"""Merges two accounts of one journey."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher


def aligned(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> Iterator[tuple[int | None, int | None]]:
    """Every step of either, in order, as its index in each. Where they part ways, ours has the last word."""
    for kind, our_start, our_end, their_start, their_end in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        our_steps, their_steps = range(our_start, our_end), range(their_start, their_end)
        if kind == "equal":
            yield from zip(our_steps, their_steps, strict=True)
        else:
            yield from ((None, step) for step in their_steps)
            yield from ((step, None) for step in our_steps)
