"""Stores a source in batches, each read before its transaction begins, so that a daemon gets its turn in between."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from crawler.importers.base import Options, Outcome
from crawler.importers.local_files import FileImporter
from crawler.importers.reading import PickledJob, Reader, Start
from storage import lock
from storage.database import Archive
from storage.errors import ConstraintError
from storage.search import batched_indexing
from storage.takedowns import scrub_or_warn
from storage.write import tuned_for_import

PAUSE_FOR_DAEMON = 0.12  # seconds; a writer that waits for SQLite's lock tries again every tenth of a second
PARTS_BESIDE_DAEMON = 4  # transactions for a batch, since a whole one would keep the daemon waiting for a second


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """A batch is many small objects without cycles, which the garbage collector would search again and again."""
    before = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


class Import:
    def __init__(self, archive: Archive, options: Options) -> None:
        self.archive, self.options, self.tally = archive, options, options.tally
        self._files = FileImporter(archive, options)

    def run(self, reader: Reader, first: Start) -> None:
        for start in chain([first], iter(reader.next_source, None)):
            self._import(reader, start)
        self._files.remove_moved_sources()

    def _import(self, reader: Reader, start: Start) -> None:
        """An interrupted run of the same file with the same options goes on from where it got to."""
        fingerprint, skipped_before = start.fingerprint, self.tally.skipped
        bookmark = self.archive.state.import_progress(fingerprint) if fingerprint else None
        done, skipped = (bookmark.get() if bookmark else None) or (0, 0)
        if done:
            self.tally.skipped += skipped
            self.tally.note(
                f"Resuming {start.path} after {done:,} threads, with {skipped:,} skipped so far. "
                "The summary counts only the rest."
            )
        with tuned_for_import(self.archive):
            for batch in reader.batches(done):
                for part in self._parts(batch.jobs):
                    for outcome in self._store(part):
                        for local in outcome.local_files:
                            self._files.take(local, time.time())
                if bookmark:
                    bookmark.set((batch.done, self.tally.skipped - skipped_before))
        if bookmark:
            bookmark.clear()
        if not self.options.dry_run:
            scrub_or_warn(self.archive)  # it may have brought something that was removed or blocked

    def _parts(self, jobs: list[PickledJob]) -> Iterator[list[PickledJob]]:
        """The jobs of each transaction. A running crawler gets a turn before each."""
        if not lock.holder(self.archive.folder):
            yield jobs
            return
        size = len(jobs) // PARTS_BESIDE_DAEMON + 1
        for start in range(0, len(jobs), size):
            time.sleep(PAUSE_FOR_DAEMON)
            yield jobs[start : start + size]

    def _store(self, batch: list[PickledJob]) -> list[Outcome]:
        try:
            with batched_indexing(self.archive):
                now = time.time()
                outcomes = [job.load().store(self.archive, now) for job in batch]
        except (ValueError, ConstraintError) as error:
            if len(batch) > 1:  # find the one that is to blame
                return [outcome for entry in batch for outcome in self._store([entry])]
            [job] = batch
            self.tally.skip(job.place, f"it contradicts itself or what the archive holds ({error})", job.size)
            return []
        for job, outcome in zip(batch, outcomes, strict=True):
            self._count(job, outcome)
        return outcomes

    def _count(self, job: PickledJob, outcome: Outcome) -> None:
        tally = self.tally
        tally.threads += 1
        tally.added += outcome.added
        tally.not_looked_for += outcome.not_looked_for
        if outcome.is_removed:
            tally.kept_out += job.size - outcome.added
        else:
            tally.held += job.size - outcome.added
