"""Choosing the files that `prune` deletes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from chancore.names import names_post
from chanvault.errors import BadUsage, Failure
from chanvault.operations.selection import select
from storage.database import Archive
from storage.maintenance import Pruning
from storage.read import Selected


def plan_pruning(archive: Archive, targets: Sequence[str], before: int) -> Pruning:
    """Hidden threads take space too, so they are pruned with the rest."""
    selection = select(archive.config, archive, targets, include_hidden=True)
    for typed, name in zip(targets, selection.targets, strict=True):
        if names_post(name):
            raise BadUsage(f"{typed} names a post: prune takes sites, boards and whole threads")
        if next(Selected(archive, replace(selection, targets=(name,))).thread_ids(), None) is None:
            raise Failure(f"the archive holds nothing of {typed}")
    return Pruning(archive, Selected(archive, selection).thread_ids(), before)
