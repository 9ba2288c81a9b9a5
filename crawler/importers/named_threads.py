"""Chooses the thread that each of an import's targets names, as a look-up in the archive would."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from chancore.names import Name
from chancore.partial_names import Number, PartialName
from crawler.importers.base import Item, Job, Source, bad_item
from storage.read import OfferedThread, Selection

LISTED_CHOICES = 10


def with_named_threads_last(sources: Iterable[Source], selection: Selection) -> Iterator[Source]:
    """Several threads may have had a number, so the candidates for a name wait until every source has been read."""
    if not selection.awaited_names:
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
    refusals = []
    for name in selection.awaited_names:
        matching = {index: rank[name] for index, rank in enumerate(ranks) if name in rank}
        if fault := _fault(name, [threads[index] for index in matching]):
            refusals.append(bad_item(str(name), 0, fault))
        elif matching:
            best = threads[min(matching, key=matching.__getitem__)]
            taken.update(index for index in matching if threads[index].ts == best.ts)  # it may have been saved twice
    return refusals + [
        _loaded(*candidates[index], done)
        for done, index in enumerate(sorted(taken), 1)
        if selection.passes_filters(threads[index]) and not selection.takes_outright(threads[index])
    ]


def _fault(name: Name | PartialName, threads: list[OfferedThread]) -> str | None:
    """A name that does not say its site and its board must fit exactly one thread."""
    if not isinstance(name, PartialName) or (isinstance(name, Number) and name.supplier and name.board):
        return None
    distinct = {(thread.uri.suppliers[0], thread.ts): str(thread.uri) for thread in threads}
    if len(distinct) > 1:
        return f"it can mean more than one thread: name one of {', '.join(islice(distinct.values(), LISTED_CHOICES))}"
    return None if distinct else "no thread here has it"


def _loaded(place: str, job: Job, done: int) -> Item:
    return Item(place, done, lambda: job)
