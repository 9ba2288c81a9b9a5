"""Which thread records a single pass hands to Scrapy as items. They are read from the archive, after their commit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from chancore import ChanURI, ThreadRecord
from config import Target
from storage.database import Archive
from storage.queue import ChangedThreads
from storage.read import Reader, Selection, selected_records


class Items:
    """Make one before the pass sends its first request."""

    def __init__(self, archive: Archive, targets: Sequence[Target], began: float) -> None:
        self._archive, self._targets, self._began = archive, tuple(targets), began
        self._changed = ChangedThreads(archive)
        self._yielded: set[str] = set()  # URIs

    def complete(self, now: float) -> Iterator[ThreadRecord]:
        """During the pass: the changed threads that need no further request."""
        return self._records(self._changed.take_complete(now))

    def remaining(self) -> Iterator[ThreadRecord]:
        """After the pass: the other changed threads, those named as targets, and those that it saw unchanged."""
        yield from self._records(self._changed.take_all())
        if named := tuple(target for target in self._targets if isinstance(target, ChanURI)):
            yield from self._not_yet_yielded(Selection(named))
        for record in self._not_yet_yielded(Selection(self._targets, states=("live",))):
            if (record["last_seen"] or 0) >= int(self._began):
                yield record

    def _not_yet_yielded(self, selection: Selection) -> Iterator[ThreadRecord]:
        for record in selected_records(self._archive, selection):
            if record["uri"] not in self._yielded:
                self._yielded.add(record["uri"])
                yield record

    def _records(self, ids: Iterable[int]) -> Iterator[ThreadRecord]:
        reader = Reader(self._archive)
        for id in ids:
            if record := reader.thread(id):
                self._yielded.add(record["uri"])
                yield record
