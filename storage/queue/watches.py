"""The watches that are stored in the archive, as opposed to written in the config."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import orjson

from chancore import ChanURI, Place
from config import Target
from storage.database import Archive, to_json
from storage.read import find_uri
from storage.rows import Thread, get_thread

_IDS = "(SELECT value FROM json_each(?1))"


class Source(StrEnum):
    """What stored a watch, which decides how long it lasts."""

    COMMAND = "command"  # `watch add`, or a thread given to `run` or handed to the daemon: until it is dropped
    ALERT = "alert"  # a thread that an alert follows: likewise
    RUN = "run"  # a board on the daemon's command line: until the next crawler starts
    SCRAPE = "scrape"  # a board handed to the daemon: for one pass
    CONFIG = "config"  # only a note of a target in the config, so that deleting its line can be noticed


class StoredWatch(NamedTuple):
    id: int
    target: str
    source: Source
    options: dict[str, Any]  # keys of [[watch]], with their values as JSON holds them
    pending: bool
    full: bool
    started_at: float | None
    error: str | None
    config_file: str | None

    @property
    def is_thread(self) -> bool:
        return self.target.startswith("chan:")


@dataclass(frozen=True, slots=True)
class StoredWatches:
    archive: Archive

    def add(self, target: Target, source: Source, options: Mapping[str, object], full: bool = False) -> None:
        """Store a watch. If the target has one already, change the options that are given, and look at it afresh."""
        if isinstance(target, ChanURI) and source in (Source.RUN, Source.SCRAPE):
            source = Source.COMMAND  # a thread is always followed to its end
        self.archive.run(
            """INSERT INTO watches (target, source, options, full) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET (options, pending, full, error) = (json_patch(options, excluded.options), 1, excluded.full, NULL)""",
            *(target_text(target), source, orjson.dumps(options, default=lambda each: each.pattern).decode(), full),
        )

    def add_if_new(self, target: Target, source: Source, options: Mapping[str, object]) -> None:
        sql = "INSERT OR IGNORE INTO watches (target, source, options) VALUES (?, ?, ?)"
        self.archive.run(sql, target_text(target), source, to_json(options))

    def note_configured(self, target: Target, config_file: str) -> None:
        self.archive.run(
            """INSERT INTO watches (target, source, pending, config_file) VALUES (?1, ?2, 0, ?3)
            ON CONFLICT DO UPDATE SET config_file = ?3 WHERE config_file != ?3""",
            *(target_text(target), Source.CONFIG, config_file),
        )

    def configured(self) -> list[StoredWatch]:
        return self._select("source = 'config'")

    def all(self) -> list[StoredWatch]:
        return self._select("source != 'config'")

    def active(self) -> list[StoredWatch]:
        """Those that a crawler must act on. Once a thread has a track, the track is all that it needs."""
        return self._select("source != 'config' AND (pending OR target NOT GLOB 'chan:*')")

    def _select(self, where: str) -> list[StoredWatch]:
        rows = self.archive.all(f"SELECT {', '.join(StoredWatch._fields)} FROM watches WHERE {where} ORDER BY id")
        return [
            StoredWatch(*row)._replace(source=Source(row["source"]), options=orjson.loads(row["options"]))
            for row in rows
        ]

    def mark_started(self, watch: StoredWatch, now: float) -> None:
        self.archive.update("watches", watch.id, pending=False, full=False, started_at=now)

    def set_error(self, watch: StoredWatch, error: str | None) -> None:
        self.archive.update("watches", watch.id, error=error)

    def delete(self, watch: StoredWatch) -> None:
        self.archive.run("DELETE FROM watches WHERE id = ?", watch.id)

    def delete_all(self, source: Source) -> None:
        self.archive.run("DELETE FROM watches WHERE source = ?", source)

    def is_pass_done(self, supplier: str, board_ids: Collection[int]) -> bool:
        """Whether no catalog, thread or list is left to fetch for these boards."""
        return not self.archive.value(
            f"""SELECT 1 FROM listings WHERE board_id IN {_IDS} AND wanted_at IS NOT NULL
            UNION ALL SELECT 1 FROM errands WHERE board_id IN {_IDS} OR (supplier = ?2 AND kind = 'boards')
            UNION ALL SELECT 1 FROM tracks WHERE watch_board_id IN {_IDS} AND tier IN (0, 1)""",
            *(to_json(list(board_ids)), supplier),
        )


def target_text(target: Target) -> str:
    """A target as it is stored and listed. A link to a post stands for its thread."""
    return str(target.with_post(None) if isinstance(target, ChanURI) else target)


def locate(archive: Archive, uri: ChanURI) -> tuple[Place, Thread | None]:
    """Where a named thread stands now, as far as we know."""
    found = find_uri(archive, uri.with_post(None))
    thread = found and get_thread(archive, found.thread_id)
    if thread and uri.ts is not None and uri.ts > max(thread.last_seen or 0, thread.ts) and thread.state != "live":
        thread = None  # a later holder of the number is meant
    if thread and (thread.authority or (uri.ts is not None and uri.ts < thread.ts)):
        thread = None
    return (thread.here.place, thread) if thread else (uri.hops[-1], None)
