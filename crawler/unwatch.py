"""Ceasing to follow a target. All that is held stays."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from chancore import ChanURI, Place
from config import BoardTarget, ConfigError, Target, parse_target
from crawler.schedule.track_state import SweepLater, transition
from storage.database import Archive
from storage.losses import Ledger
from storage.queue import (
    Catalogs,
    DroppedThreads,
    StoredWatch,
    StoredWatches,
    Track,
    Tracks,
    drop_files_of_thread,
    drop_work_of_boards,
    locate,
    target_text,
)
from storage.read import find_boards
from storage.rows import Thread, find_board, get_board
from storage.write import ensure_board

log = logging.getLogger(__name__)


class ThreadPlace(NamedTuple):
    """What every name of one thread has in common."""

    origin: str
    place: Place


def identity(archive: Archive, target: Target) -> BoardTarget | ThreadPlace:
    if isinstance(target, BoardTarget):
        return target
    return ThreadPlace(target.suppliers[0], locate(archive, target)[0])


def target_of(archive: Archive, row: StoredWatch) -> Target:
    """A stored watch's target, even if its site has left the config."""
    return parse_target(row.target, archive.config.registry, to_fetch=False)


def configured_targets(archive: Archive) -> list[Target]:
    return [target for watch in archive.config.watches for target in watch.targets]


def followed_targets(archive: Archive) -> list[Target]:
    return [*configured_targets(archive), *(target_of(archive, row) for row in StoredWatches(archive).all())]


def watches_covering(archive: Archive, uri: ChanURI, targets: Iterable[Target]) -> list[BoardTarget]:
    """Those of the targets that take the board on which a thread stands."""
    board, suppliers = locate(archive, uri)[0].board, _suppliers_of(archive, uri)
    boards = (target for target in targets if isinstance(target, BoardTarget))
    return [target for target in boards if target.supplier in suppliers and target.board in (None, board)]


def _suppliers_of(archive: Archive, uri: ChanURI) -> set[str]:
    """The thread's origin, and the third-party archives that it may be asked of."""
    holders = (each.id for each in archive.config.registry if uri.suppliers[0] in each.archives)
    return {*uri.suppliers, *holders}


def tracks_of(archive: Archive, uri: ChanURI, place: Place, thread: Thread | None) -> list[Track]:
    """The tracks that fetch a thread: at its origin, at third-party archives, and where a lead says that it went."""
    tracks = Tracks(archive)
    boards = (find_board(archive, supplier, place.board) for supplier in sorted(_suppliers_of(archive, uri)))
    found = [track for board in boards if board and (track := tracks.find(board.id, place.number))]
    if thread:
        found += [track for track in (*tracks.of_thread(thread.id), *tracks.led_to(thread.id)) if track not in found]
    return [track for track in found if not track.ignored]


def release(archive: Archive, target: Target, now: float) -> int:
    """Stop the work for a target whose watch has gone. Return how many queued files were dropped."""
    Ledger(archive).clear(f"watch {target_text(target)}")
    return _release_thread(archive, target) if isinstance(target, ChanURI) else _release_boards(archive, target, now)


def _release_thread(archive: Archive, uri: ChanURI) -> int:
    place, thread = locate(archive, uri)
    for track in tracks_of(archive, uri, place, thread):
        Tracks(archive).drop(track)
        Ledger(archive).clear_request(f"{track.supplier}/{place.board}/{place.number}")
        Catalogs(archive).forget_validator(track.board_id)  # if its board is watched, those watches judge it anew
    if not thread:  # it was probably mistyped
        Ledger(archive).clear(f"{uri.suppliers[0]}/{place.board}/{place.number}")
    return drop_files_of_thread(archive, thread.id) if thread else 0


def _release_boards(archive: Archive, target: BoardTarget, now: float) -> int:
    remaining = followed_targets(archive)
    kept = {board.id for other in remaining for board in find_boards(archive, other)}
    dropped = {board.id for board in find_boards(archive, target)} - kept
    threads = (locate(archive, other)[1] for other in remaining if isinstance(other, ChanURI))
    tracks = Tracks(archive)
    for board_id in dropped:
        Ledger(archive).clear_request(f"{target.supplier}/{get_board(archive, board_id).name}")
        archive.state.board_options(board_id).clear()  # so that a later watch reads every thread again
        # The tracks stay, idle, so that a later watch learns how their threads ended.
        for track in tracks.brought_by(board_id):
            tracks.save(transition(track, SweepLater(now, 0), 0))
    archive.state.watched_boards.set([id for id in archive.state.watched_boards.get() or () if id not in dropped])
    return drop_work_of_boards(archive, dropped, kept, [thread.id for thread in threads if thread])


def take_out_of_board(archive: Archive, uri: ChanURI, watched: Iterable[BoardTarget], now: float) -> bool:
    """Have these boards' watches pass over a thread. Return False if they did already."""
    place, dropped = locate(archive, uri)[0], DroppedThreads(archive)
    board_ids = {ensure_board(archive, target.supplier, place.board).id for target in watched}
    new = [board_id for board_id in board_ids if not dropped.includes(board_id, place.number)]
    for board_id in board_ids:
        dropped.add(board_id, place.number, now)
    return bool(new)


def deleted_from_config(archive: Archive) -> list[StoredWatch]:
    """The targets that this config file had at the last crawl, and has no longer. Another file proves nothing."""
    present, file = set(map(target_text, configured_targets(archive))), archive.config.file
    noted = StoredWatches(archive).configured()
    return [row for row in noted if file and row.config_file == str(file.resolve()) and row.target not in present]


def follow_config_edits(archive: Archive, now: float) -> None:
    """Release the targets whose lines were deleted from the config, and note those that it has now."""
    store = StoredWatches(archive)
    for row in deleted_from_config(archive):
        store.delete(row)
        with suppress(ConfigError):
            target = target_of(archive, row)
            if identity(archive, target) not in (identity(archive, other) for other in followed_targets(archive)):
                release(archive, target, now)
                log.info("%s is no longer in the config", row.target)
    if archive.config.file:
        for target in configured_targets(archive):
            store.note_configured(target, str(archive.config.file.resolve()))
