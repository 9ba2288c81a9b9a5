"""Chooses the thread that each of an import's targets names, as a look-up in the archive would."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from crawler.importers.base import Item, Job, Source
from storage.read import Selection


def with_named_threads_last(sources: Iterable[Source], selection: Selection) -> Iterator[Source]:
    """Several threads may have had a number, so the candidates for a name wait until every source has been read."""
    if not selection.thread_names:
        yield from sources
        return
    candidates: list[tuple[str, Job]] = []

    def load(item: Item) -> Job | None:
        if not (job := item.load()):
            return None
        if selection.ranks(thread := job.summary):
            candidates.append((item.place, job))
        return job if selection.takes_outright(thread) else None

    for source in sources:
        yield source._replace(items=(item._replace(load=partial(load, item)) for item in source.items))
    if chosen := _chosen(candidates, selection):
        yield Source(Path(), len(chosen), iter(chosen))


def _chosen(candidates: list[tuple[str, Job]], selection: Selection) -> list[Item]:
    threads = [job.summary for _, job in candidates]
    ranks = [selection.ranks(thread) for thread in threads]
    taken: set[int] = set()
    for name in selection.thread_names:
        if matching := {index: rank[name] for index, rank in enumerate(ranks) if name in rank}:
            best = threads[min(matching, key=matching.__getitem__)]
            taken.update(index for index in matching if threads[index].ts == best.ts)  # it may have been saved twice
    return [
        _loaded(*candidates[index], done)
        for done, index in enumerate(sorted(taken), 1)
        if selection.passes_filters(threads[index]) and not selection.takes_outright(threads[index])
    ]


def _loaded(place: str, job: Job, done: int) -> Item:
    return Item(place, done, lambda: job)
