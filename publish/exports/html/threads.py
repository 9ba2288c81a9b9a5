"""Renders a static site's threads, in further processes when there are many."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import NamedTuple

from chancore import ThreadRecord
from config import Config
from publish.exports.html.changes import links_of
from publish.pages import Links, Page, Pages, paths
from publish.pages.threads import ThreadPages
from storage.database import Archive
from storage.media import blob_path
from storage.read import SelectedThreadLists, ThreadSummary, shown_blobs

log = logging.getLogger(__name__)

POSTS_A_BATCH = 200
BATCHES_A_WORKER = 10  # at least; starting a worker takes as long as rendering a few
MOST_WORKERS = 4  # one process writes all the files, and can't keep up with more

_ORDERS: tuple[paths.Kind, ...] = ("thread", "tree")


class RenderedThread(NamedTuple):
    summary: ThreadSummary
    pages: list[Page]
    blobs: list[str]  # the paths of its files and thumbnails in the media store
    links: list[str]  # see `links_of`


def render_thread(pages: Pages, lists: SelectedThreadLists, thread_id: int) -> RenderedThread | None:
    if not (thread := pages.of_thread(thread_id)):
        return None
    rendered = list(_pages_of(thread, pages))
    return RenderedThread(
        thread.summary, rendered, sorted(set(_blobs(thread.record))), [*links_of(thread.record, lists)]
    )


def _pages_of(thread: ThreadPages, pages: Pages) -> Iterator[Page]:
    if merge_target := pages.merge_target(thread.summary):
        for kind in _ORDERS:
            target = pages.links.path(kind, merge_target.message_id, merge_target.board.authority)
            if target != thread.path(kind):
                yield pages.redirect(thread.path(kind), target, paths.anchor(thread.summary.message_id))
        return
    yield thread.in_time_order()
    yield thread.in_depth_order()
    if thread.summary.state == "removed":  # overwrite its posts' pages, in case the manifest was lost
        yield from map(thread.post, pages.lists.message_ids(thread.summary.id))
    for post in thread.record["posts"]:
        name = post["message_id"]
        yield thread.post(name)
        kinds: tuple[paths.Kind, ...] = ("msg", *_ORDERS) if name == thread.summary.message_id else ("msg",)
        for alias in post.get("aliases", ()):
            yield from (pages.redirect(thread.path(kind, alias), thread.path(kind, name)) for kind in kinds)


def _blobs(thread: ThreadRecord) -> Iterator[str]:
    files = (file for post in thread["posts"] for file in post["files"])
    return (blob_path(*blob) for file in files for blob in shown_blobs(file) if blob)


def render_threads(
    lists: SelectedThreadLists, thread_ids: Sequence[int]
) -> Generator[RenderedThread | None, None, None]:
    """Yield each thread in turn, rendered as if the site had all of its files. Close the iterator to stop the workers.

    What a failed worker leaves is rendered here, so an error is raised just as it would be without workers.
    """
    batches = list(_batches(thread_ids, lists.post_counts(thread_ids)))
    count = min(_cores(), MOST_WORKERS, len(batches) // BATCHES_A_WORKER)
    with ExitStack() as stack:
        shares = [batches[first::count] for first in range(count)] if count > 1 else []
        pipes = [stack.enter_context(_worker(lists.archive.config)) for _ in shares]
        for pipe, share in zip(pipes, shares, strict=True):
            with suppress(OSError):
                pipe.send((lists.contents, share))
        for index, batch in enumerate(batches):
            yield from (pipes and _receive(pipes[index % count])) or _render(lists, batch)


def _render(lists: SelectedThreadLists, batch: Sequence[int]) -> Iterator[RenderedThread | None]:
    pages = Pages(Links(lists, served=False))
    return (render_thread(pages, lists, id) for id in batch)


def _batches(thread_ids: Sequence[int], post_counts: Mapping[int, int]) -> Iterator[list[int]]:
    """Batches of about one size keep the workers in step."""
    batch, size = [], 0
    for id in thread_ids:
        batch.append(id)
        if (size := size + post_counts.get(id, 0) + len(_ORDERS)) >= POSTS_A_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _receive(pipe: Connection) -> list[RenderedThread | None]:
    try:
        threads: list[RenderedThread | None] = pipe.recv()
    except (EOFError, OSError):
        log.debug("A worker of the html export has stopped, so its threads are rendered without it.")
        return []
    return threads


@contextmanager
def _worker(config: Config) -> Iterator[Connection]:
    """Start a process afresh, since an open SQLite connection must not cross a fork."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_work, args=(theirs, config), daemon=True)
    with ours:
        try:
            with theirs, suppress(OSError), _interrupts_blocked():  # the system may allow no more processes
                process.start()
            yield ours
        finally:
            if process.pid:
                process.kill()  # it writes nothing
                process.join()


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """A process that starts meanwhile never gets Ctrl-C, which is its parent's to handle."""
    resource_tracker.ensure_running()  # otherwise the first process starts it, which unblocks SIGINT
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _work(pipe: Connection, config: Config) -> None:
    with suppress(Exception), Archive.read(config, may_upgrade=False) as archive:  # see `render_threads`
        contents, batches = pipe.recv()
        lists = SelectedThreadLists(archive, contents)
        for batch in batches:
            pipe.send(list(_render(lists, batch)))
