"""What became of every row and file of an import. All counting and all messages for the user go through here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from storage.media import Kind


class MissingFile(NamedTuple):
    post: str  # such as 4chan/g/123
    kind: Kind
    path: str  # the likeliest of the places where it was looked for


@dataclass(slots=True)
class FileCounts:
    """Each attachment that was looked for is in one of the first five."""

    found: int = 0
    held: int = 0
    missing: int = 0
    refused: int = 0
    left_out: int = 0  # banned, blocked, removed, or deleted before it was saved
    recompressed: int = 0  # those of the found whose MD5 is not the stated one

    @property
    def expected(self) -> int:
        return self.found + self.held + self.missing + self.refused + self.left_out


@dataclass(slots=True)
class Tally:
    """A row is a post as its source has it. A record that can't be read at all counts as one row."""

    say: Callable[[str], None] = lambda message: None
    progress: Callable[[int, int | None, str], None] = lambda done, total, description: None
    on_missing: Callable[[MissingFile], None] = lambda missing: None
    scratch: Path | None = None  # left out of messages, so that an unpacked file is named by its place in its pack

    rows: int = 0
    added: int = 0
    held: int = 0
    refused: int = 0
    kept_out: int = 0  # rows of threads that the operator has removed
    threads: int = 0
    skipped: int = 0  # faults that were reported, of rows and of files
    passed_over: int = 0  # JSON that is no thread

    files: dict[Kind, FileCounts] = field(default_factory=lambda: {"full": FileCounts(), "thumb": FileCounts()})
    new_blobs: int = 0
    seen_on_disk: int = 0  # files and thumbnails that were where they should be, whatever became of them
    not_looked_for: int = 0  # files of sources that have no media folder
    sources_removed: int = 0

    @property
    def posts(self) -> int:
        return self.added + self.held + self.kept_out

    @property
    def not_selected(self) -> int:
        return self.rows - self.posts - self.refused

    @property
    def missing(self) -> int:
        return sum(counts.missing for counts in self.files.values())

    def shown(self, text: object) -> str:
        return str(text).replace(str(self.scratch), "") if self.scratch else str(text)

    def note(self, message: str) -> None:
        self.say(self.shown(message))

    def skip(self, place: object, fault: str, rows: int = 0) -> None:
        """Report a fault, which costs that many of the rows that were counted as read."""
        self.skipped += 1
        self.refused += rows
        self.note(f"Skipped {place}: {fault}")

    def skip_unread_row(self, place: object, fault: str) -> None:
        self.rows += 1
        self.skip(place, fault, rows=1)

    def miss(self, post: str, kind: Kind, path: Path) -> None:
        self.files[kind].missing += 1
        self.on_missing(MissingFile(post, kind, self.shown(path)))
