"""What every importer offers: a source, which lists items, each of which loads as a job for one thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from chancore import Registry, Supplier
from config.targets import unknown_supplier
from crawler.importers.local_files import LocalFile
from storage.database import Archive
from storage.errors import ArchiveError
from storage.read import OfferedThread, Selection

Clock = Literal["utc", "new-york"]


class Unreadable(ArchiveError):
    """The source as a whole can't be read, or can't be read any further."""


@dataclass(frozen=True, slots=True)
class Options:
    registry: Registry = field(repr=False)
    selection: Selection = field(default_factory=Selection)
    supplier: str | None = None
    board: str | None = None
    media: Path | None = None
    clock: Clock | None = None
    encoding: str | None = None
    report: Callable[[str], None] = field(default=lambda message: None, repr=False)  # given a line for the user

    def require_supplier(self, supplier_id: str) -> Supplier:
        if not (supplier := self.registry.get(supplier_id)):
            raise unknown_supplier(supplier_id, self.registry)
        return supplier

    def wants(self, job: Job) -> bool:
        """Whether the selection takes a thread, or may do so once all of the candidates for a name are known."""
        if self.selection == Selection():
            return True
        return self.selection.takes_outright(thread := job.summary) or bool(self.selection.ranks(thread))


class Outcome(NamedTuple):
    added: int  # posts
    local_files: Sequence[LocalFile] = ()


class Job(Protocol):
    """One thread, read and checked."""

    @property
    def size(self) -> int:
        """Its posts."""

    @property
    def summary(self) -> OfferedThread: ...

    def store(self, archive: Archive, now: float) -> Outcome: ...


ReportFault = Callable[[str, str], None]  # called with a place in the source, and what is wrong there


class Item(NamedTuple):
    place: str
    progress: int  # how much of the source's `total` is done with this item
    load: Callable[[ReportFault], Job | None]  # None if it isn't wanted; raises ValueError if it is bad as a whole
    characters: int = 0


class Source(NamedTuple):
    path: Path
    total: int | None
    items: Iterator[Item]
