"""What every importer offers: a source, which lists items, each of which loads as a job for one thread."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from chancore import Registry, Supplier
from config.targets import unknown_supplier
from crawler.importers.tally import Tally
from storage.database import Archive
from storage.errors import ArchiveError
from storage.media import Kind
from storage.read import OfferedThread, Selection
from storage.write import Attachment

Clock = Literal["utc", "new-york"]
Transfer = Literal["copy", "link", "move"]


class Unreadable(ArchiveError):
    """The source as a whole can't be read, or can't be read any further."""


@dataclass(frozen=True, slots=True)
class Options:
    """The fields that `repr` shows identify an import, so that only the same one is resumed."""

    registry: Registry = field(repr=False)
    scratch: Path = field(repr=False)  # an empty folder, which lasts as long as the import
    tally: Tally = field(repr=False)
    selection: Selection = field(default_factory=Selection)
    supplier: str | None = None
    board: str | None = None
    media: Path | None = None
    clock: Clock | None = None
    encoding: str | None = None
    dialect: str | None = None
    transfer: Transfer = "copy"
    lists_missing: bool = False
    dry_run: bool = False

    def require_supplier(self, supplier_id: str) -> Supplier:
        if not (supplier := self.registry.get(supplier_id)):
            raise unknown_supplier(supplier_id, self.registry)
        return supplier

    def wants(self, job: Job) -> bool:
        """Whether the selection takes a thread, or may do so once all of the candidates for a name are known."""
        if self.selection == Selection():
            return True
        return self.selection.takes_outright(thread := job.summary) or bool(self.selection.ranks(thread))

    def media_folders(self, found: list[Path], usual: Path) -> list[Path]:
        """Where to look for files. If the user expects some and no folder was found, all are missing from `usual`."""
        return found or ([usual] if self.media or self.lists_missing else [])


class LocalFile(NamedTuple):
    """An attachment's file or thumbnail that should be on disk."""

    post: str  # such as 4chan/g/123
    file: Attachment
    kind: Kind
    places: Iterable[Path]  # where it may lie, likeliest first; none if its source never saves it
    sha256: str | None = None
    md5_must_match: bool = False


class Outcome(NamedTuple):
    added: int  # posts
    local_files: Sequence[LocalFile] = ()
    not_looked_for: int = 0  # files
    is_removed: bool = False  # a takedown has kept the whole thread out


class Job(Protocol):
    """One thread, read and checked. It is pickled, to be stored by another process."""

    @property
    def size(self) -> int:
        """Its rows."""

    @property
    def summary(self) -> OfferedThread: ...

    def store(self, archive: Archive, now: float) -> Outcome: ...


class Item(NamedTuple):
    """`load` adds the rows that it reads to the tally. It raises ValueError if the item is bad as a whole."""

    place: str
    progress: int  # how much of the source's `total` is done with this item
    load: Callable[[], Job | None]  # None if it isn't wanted
    characters: int = 0


class Source(NamedTuple):
    path: Path
    total: int | None
    items: Iterator[Item]
    pack: Path | None = None  # the tar or zip file that it is in


def bad_item(place: str, progress: int, fault: str) -> Item:
    def refuse() -> None:
        raise ValueError(fault)

    return Item(place, progress, refuse)
