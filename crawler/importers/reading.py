"""Reads and checks the sources in a second process, so that the first has only to store them.

The reader sends each source's `Start`, is told how many items to skip, and sends its batches. Its messages for the
user travel the same way, in order, so the first process alone prints and alone opens the archive.
"""

from __future__ import annotations

import hashlib
import multiprocessing
import pickle
import signal
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Self

from crawler.importers.base import Item, Job, Options, Source, Unreadable
from crawler.importers.detect import sources
from crawler.importers.named_threads import with_named_threads_last

BATCH_POSTS = 20_000
BATCH_THREADS = 2000
BATCH_CHARACTERS = 20 * 1024**2
PROGRESS_SECONDS = 0.2

_COUNTS = ("rows", "refused", "skipped", "passed_over")  # the fields of the tally that reading adds to


class Start(NamedTuple):
    path: Path
    fingerprint: str | None  # by which an interrupted run of this source is known, if it can be resumed


class PickledJob(NamedTuple):
    """A job stays pickled until its turn. Thousands of posts as objects take more memory than a CPU's cache holds."""

    place: str  # in the source
    size: int
    data: bytes

    def load(self) -> Job:
        job: Job = pickle.loads(self.data)
        return job


class Batch(NamedTuple):
    jobs: list[PickledJob]
    done: int  # items of the source, up to its end
    is_last: bool


class _Note(NamedTuple):
    text: str


class _Progress(NamedTuple):
    done: int
    total: int | None
    description: str


class Reader:
    """The first process's end. Enter it before the archive is opened, since a connection must not cross a fork."""

    def __init__(self, path: Path, options: Options) -> None:
        self._path, self._tally = path, options.tally
        self._pipe, self._other_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(target=self._read, args=(path, options))

    def __enter__(self) -> Self:
        self._process.start()
        self._other_end.close()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()  # it writes only to the scratch folder
        self._process.join()
        self._pipe.close()

    def _read(self, path: Path, options: Options) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and is the first one's to handle
        self._pipe.close()
        with suppress(_Abandoned):
            _Reading(self._other_end, options).run(path)

    def next_source(self) -> Start | None:
        start: Start | None = self._receive()
        return start

    def batches(self, skip: int) -> Iterator[Batch]:
        """Those of the source that has just started, less its first `skip` items."""
        self._pipe.send(skip)
        while not (batch := self._receive()).is_last:
            yield batch
        yield batch

    def _receive(self) -> Any:
        tally = self._tally
        while True:
            try:
                counts, message = self._pipe.recv()
            except (EOFError, OSError):
                raise Unreadable(f"the process that read {self._path} was killed: run the import again") from None
            for name, count in zip(_COUNTS, counts, strict=True):
                setattr(tally, name, getattr(tally, name) + count)
            if isinstance(message, _Note):
                tally.say(message.text)
            elif isinstance(message, _Progress):
                tally.progress(*message)
            elif isinstance(message, BaseException):
                raise message
            else:
                return message


class _Abandoned(BaseException):
    """The first process has gone. No handler for a source's faults may take this for one."""


class _Reading:
    """The second process's end. Its tally is its own copy, whose counts are handed over with each message."""

    def __init__(self, pipe: Connection, options: Options) -> None:
        self._pipe, self._options, self._tally = pipe, options, options.tally
        self._tally.say = lambda text: self._send(_Note(text))
        self._tally.progress = self._progress
        self._sent_counts = self._counts()
        self._next_progress = 0.0

    def run(self, path: Path) -> None:
        try:
            for source in with_named_threads_last(sources(path, self._options), self._options.selection):
                self._send(Start(source.path, self._fingerprint(source)))
                for batch in self._batches(source, self._items_to_skip()):
                    self._send(batch)
            self._send(None)
        except (Exception, KeyboardInterrupt) as error:
            self._send(_portable(error))

    def _counts(self) -> list[int]:
        return [getattr(self._tally, name) for name in _COUNTS]

    def _send(self, message: object) -> None:
        counts = self._counts()
        added = [now - before for now, before in zip(counts, self._sent_counts, strict=True)]
        try:
            self._pipe.send((added, message))
        except OSError:
            raise _Abandoned from None
        self._sent_counts = counts

    def _items_to_skip(self) -> int:
        try:
            return int(self._pipe.recv())
        except (EOFError, OSError):
            raise _Abandoned from None

    def _progress(self, done: int, total: int | None, description: str) -> None:
        if (now := time.monotonic()) >= self._next_progress:
            self._next_progress = now + PROGRESS_SECONDS
            self._send(_Progress(done, total, description))

    def _fingerprint(self, source: Source) -> str | None:
        """None if the run must begin anew, since it keeps something until its end that concerns every item."""
        options, file = self._options, source.pack or source.path
        if not file.is_file() or options.selection.awaited_names or options.transfer == "move" or options.lists_missing:
            return None
        stats = [path.stat() for path in (file, file.with_name(f"{file.name}-wal")) if path.exists()]
        member = source.pack and self._tally.shown(source.path)
        facts = file.resolve(), member, [(stat.st_size, stat.st_mtime_ns) for stat in stats if stat.st_size], options
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]

    def _batches(self, source: Source, done: int) -> Iterator[Batch]:
        jobs: list[PickledJob] = []
        posts = characters = 0
        for item in islice(source.items, done, None):
            if job := self._load(item):
                jobs.append(PickledJob(item.place, job.size, pickle.dumps(job, pickle.HIGHEST_PROTOCOL)))
                posts, characters = posts + job.size, characters + item.characters
            done += 1
            self._progress(item.progress, source.total, "Importing")
            if posts >= BATCH_POSTS or len(jobs) >= BATCH_THREADS or characters >= BATCH_CHARACTERS:
                yield Batch(jobs, done, is_last=False)
                jobs, posts, characters = [], 0, 0
        yield Batch(jobs, done, is_last=True)

    def _load(self, item: Item) -> Job | None:
        tally = self._tally
        unaccounted = tally.rows - tally.refused
        try:
            return item.load()
        except (ValueError, OSError) as error:
            fault = getattr(error, "strerror", None) or str(error)
        if rows := tally.rows - tally.refused - unaccounted:
            tally.skip(item.place, fault, rows)
        else:
            tally.skip_unread_row(item.place, fault)
        return None


def _portable(error: BaseException) -> BaseException:
    """The error as the first process is to raise it. Pickling drops a traceback, and fails on some classes."""
    trace = "".join(traceback.format_exception(error))
    try:
        copy: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = Unreadable(str(error)) if isinstance(error, ValueError) else RuntimeError(repr(error))
    copy.add_note(f"In the reading process:\n{trace}")
    return copy
