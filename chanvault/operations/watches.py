"""Adds and drops stored watches. A running daemon notices both by itself."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import NamedTuple

from chancore import ChanURI
from chanvault.errors import Failure, Removed
from chanvault.operations.watch_list import list_watches
from config import BoardTarget, Target
from config.loader import watch_lines
from crawler import unwatch
from storage.database import Archive
from storage.queue import Source, StoredWatches, locate, target_text


class Dropped(NamedTuple):
    files: int  # queued, and now not to be fetched
    out_of: list[BoardTarget]  # the watched boards that a thread was taken out of


def add(archive: Archive, target: Target, options: Mapping[str, object]) -> None:
    from crawler.watches import check_sites, for_targets  # it loads Scrapy, which `drop` has no need of

    if isinstance(target, ChanURI) and (thread := locate(archive, target)[1]) and thread.state == "removed":
        raise Removed(f"{target_text(target)} was removed from this archive, so it is not followed")
    check_sites(archive, for_targets(archive.config, [target]))
    StoredWatches(archive).add(target, Source.COMMAND, options)


def drop(archive: Archive, target: Target) -> Dropped:
    """Fails if the target is not followed, or if the config would go on following it."""
    with archive.transaction():
        store, identity = StoredWatches(archive), unwatch.identity(archive, target)
        rows = [row for row in store.all() if unwatch.identity(archive, unwatch.target_of(archive, row)) == identity]
        for row in rows:
            store.delete(row)
        places = _places_in_config(archive, target)
        dropped = None if places else _release(archive, target, was_followed=bool(rows))
    if dropped is None:
        raise Failure(
            f"{target_text(target)} is watched by {' and '.join(places)}: "
            "delete it there, then reload or restart the daemon"
        )
    return dropped


def drop_ended(archive: Archive) -> int:
    """Delete the stored watches of the threads for which nothing is left to fetch. Return how many there were."""
    with archive.transaction():
        store, ended = StoredWatches(archive), {row.target for row in list_watches(archive) if row.ended}
        rows = [row for row in store.all() if row.target in ended]
        for row in rows:
            store.delete(row)
    return len(rows)


def _release(archive: Archive, target: Target, was_followed: bool) -> Dropped:
    now, followed = time.time(), unwatch.followed_targets(archive)
    boards: list[BoardTarget] = []
    if isinstance(target, ChanURI):
        boards = unwatch.watches_covering(archive, target, followed)
        was_followed |= bool(unwatch.tracks_of(archive, target, *locate(archive, target)))
        was_followed |= unwatch.take_out_of_board(archive, target, boards, now)
    elif not was_followed and (site := BoardTarget(target.supplier, None)) in followed:
        raise Failure(f"{target} is followed as part of {site}: drop that, and add the boards that you want")
    if not was_followed:
        raise Failure(f"{target_text(target)} is not followed; `chanvault watch list` shows what is")
    return Dropped(unwatch.release(archive, target, now), list(dict.fromkeys(boards)))


def _places_in_config(archive: Archive, target: Target) -> list[str]:
    """The lines of the config that name this target, or a board's whole site."""
    meant = {unwatch.identity(archive, target)}
    if isinstance(target, BoardTarget):
        meant.add(BoardTarget(target.supplier, None))
    lines = (line for line, found in watch_lines(archive.config) if unwatch.identity(archive, found) in meant)
    return [f"{archive.config.file}, line {line}" for line in dict.fromkeys(lines)]
