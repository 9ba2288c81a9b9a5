"""What `prune` says before and after its work."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rich.filesize import decimal

from chanvault.output import counted
from storage.maintenance import Freed


def describe_pruning(freed: Freed) -> Iterator[str]:
    if not any(freed):
        yield "Nothing to prune: no post from before that time has a full file here."
        return
    yield f"Pruning frees {decimal(freed.bytes)} in {counted(freed.files, 'full file')}. Posts and thumbnails stay."
    if freed.shared:
        yield f"Kept, because a post that is not pruned has the same file: {counted(freed.shared, 'file')}."
    if freed.queued:
        yield f"No longer to be fetched: {counted(freed.queued, 'queued file')}."


def describe_export_holding(folder: Path, count: int | None) -> str:
    if count is None:
        return f"The export in {folder} may still hold some of them: it can't be read now."
    return f"The export in {folder} still holds {count:,} of them, which pruning leaves as they are."


def describe_pruned(files: int, size: int) -> str:
    return f"Freed {decimal(size)} in {counted(files, 'file')}."
