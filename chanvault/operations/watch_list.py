"""Lists what is followed, and how each target is doing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from chancore import ChanURI
from config import BoardTarget, Config, Target
from crawler import unwatch
from storage import lock
from storage.database import Archive
from storage.losses import Ledger
from storage.queue import (
    Catalogs,
    Holdings,
    Source,
    StoredWatch,
    StoredWatches,
    Track,
    Tracks,
    holdings_of_boards,
    holdings_of_thread,
    locate,
    target_text,
)
from storage.read import ThreadLists, find_boards
from storage.rows import get_board


@dataclass(frozen=True)
class WatchRow:
    """The names of these fields are keys of `watch list --json`."""

    target: str
    source: str  # config, command or alert
    state: str = "waiting"
    subject: str | None = None
    posts: int = 0
    files: int = 0
    files_waiting: int = 0
    last_look: float | None = None
    error: str | None = None
    options: dict[str, Any] = field(default_factory=dict)  # those given to the command
    ended: bool = False  # nothing more will be fetched


def list_watches(archive: Archive) -> list[WatchRow]:
    with archive.snapshot():
        rows: dict[object, WatchRow] = {}
        for target, source, stored in _followed(archive):
            if (identity := unwatch.identity(archive, target)) not in rows:
                row = WatchRow(target_text(target), source, options=stored.options if stored else {})
                if isinstance(target, ChanURI):
                    row = _with_thread(archive, row, target, stored)
                else:
                    row = _with_boards(archive, row, target, stored)
                rows[identity] = replace(row, state="failing", error=stored.error) if stored and stored.error else row
    return list(rows.values())


def list_configured(config: Config) -> list[WatchRow]:
    """The rows before there is an archive."""
    targets = (target_text(target) for watch in config.watches for target in watch.targets)
    return [WatchRow(target, "config") for target in dict.fromkeys(targets)]


def _followed(archive: Archive) -> Iterator[tuple[Target, str, StoredWatch | None]]:
    for target in unwatch.configured_targets(archive):
        yield target, "config", None
    daemon_runs = (lock.holder(archive.folder) or "").startswith(lock.DAEMON)
    for row in sorted(StoredWatches(archive).all(), key=lambda row: row.source is Source.SCRAPE):
        if daemon_runs or row.source is not Source.RUN:
            yield unwatch.target_of(archive, row), "alert" if row.source is Source.ALERT else "command", row
    # `scrape THREAD` leaves only a track, which every later crawl follows.
    leaving = [
        unwatch.identity(archive, unwatch.target_of(archive, row)) for row in unwatch.deleted_from_config(archive)
    ]
    for track in Tracks(archive).named():
        if unwatch.identity(archive, uri := _uri_of(archive, track)) not in leaving:
            yield uri, "command", None


def _uri_of(archive: Archive, track: Track) -> ChanURI:
    board, supplier = get_board(archive, track.board_id).name, archive.config.registry.get(track.supplier)
    return ChanURI(supplier.chain_for(board)[:1] if supplier else (track.supplier,), (board,), (track.number,))


def _with_thread(archive: Archive, row: WatchRow, uri: ChanURI, stored: StoredWatch | None) -> WatchRow:
    place, thread = locate(archive, uri)
    tracks = unwatch.tracks_of(archive, uri, place, thread)
    error, error_at = _last_error(archive, f"{uri.suppliers[0]}/{place.board}/{place.number}", tracks)
    is_due = bool(tracks or (stored and stored.pending))
    looks = [thread.last_seen if thread else None, error_at, *(track.fetched_at for track in tracks)]
    row = replace(row, last_look=max(filter(None, looks), default=None), error=error)
    if thread:
        [summary] = ThreadLists(archive).summaries([thread.id])
        row = _with_holdings(row, holdings_of_thread(archive, thread.id))
        return replace(row, state=summary.state, subject=summary.subject, ended=not (is_due or row.files_waiting))
    if is_due or not (stored or error):
        return replace(row, state="failing" if any(track.failures for track in tracks) else "waiting")
    return replace(row, state="not found", error="never found: check its number and its board", ended=True)


def _last_error(archive: Archive, name: str, tracks: list[Track]) -> tuple[str | None, float | None]:
    ledger, place = Ledger(archive), name.partition("/")[2]
    error, time = ledger.latest(name, *(f"request:{track.supplier}/{place}" for track in tracks)) or (None, None)
    if error == name and (cause := ledger.cause_of(name)):  # it was reported with no reason but its cause
        error = f"{cause.value.unit}s {cause.value.phrase}"
    return error, time


def _with_boards(archive: Archive, row: WatchRow, target: BoardTarget, stored: StoredWatch | None) -> WatchRow:
    board_ids = [board.id for board in find_boards(archive, target) if not board.authority]
    catalogs = [Catalogs(archive).get(id) for id in board_ids]
    last_look = max((catalog.listed_at for catalog in catalogs if catalog.listed_at), default=None)
    error = next((catalog.error for catalog in catalogs if catalog.failures), None)
    once = stored and stored.source is Source.SCRAPE
    state = "failing" if error else "one pass" if once else "watched" if last_look else "waiting"
    return replace(
        _with_holdings(row, holdings_of_boards(archive, board_ids)), state=state, last_look=last_look, error=error
    )


def _with_holdings(row: WatchRow, held: Holdings) -> WatchRow:
    return replace(row, posts=held.posts, files=held.files, files_waiting=held.files_waiting)
