"""The single values in the `meta` table, each with its key and type. The keys are part of the archive's format."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import orjson

T = TypeVar("T")

_MIRROR_ERROR = "mirror_error:"


class _Database(Protocol):
    def run(self, sql: str, *parameters: object) -> object: ...
    def all(self, sql: str, *parameters: object) -> list[Any]: ...
    def value(self, sql: str, *parameters: object) -> Any: ...


@dataclass(frozen=True)
class StoredValue(Generic[T]):
    database: _Database
    key: str
    decode: Callable[[Any], T] = lambda stored: stored
    encode: Callable[[T], object] = lambda value: value

    def get(self) -> T | None:
        stored = self.database.value("SELECT value FROM meta WHERE key = ?", self.key)
        return None if stored is None else self.decode(stored)

    def set(self, value: T | None) -> None:
        if value is None:
            self.clear()
        else:
            self.database.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", self.key, self.encode(value))

    def clear(self) -> None:
        self.database.run("DELETE FROM meta WHERE key = ?", self.key)

    def clear_if(self, value: T) -> None:
        """Clear it, unless another process has changed it from `value`."""
        self.database.run("DELETE FROM meta WHERE key = ? AND value = ?", self.key, self.encode(value))


class BoardPages(NamedTuple):
    """How a board is listed, on an engine whose catalog is optional."""

    catalog_url: str | None = None  # None until one has been found
    index_until: float = 0  # until then, the numbered index pages stand in for the catalog
    has_slugs: bool = False  # a thread's address has words in it, which only a listing tells


class State:
    """Used as in `archive.state.heartbeat.get()`. Times are seconds since 1970."""

    def __init__(self, database: _Database) -> None:
        self._database = database
        self.authority = StoredValue[str](database, "authority")  # the "domain,date" that tags were issued under
        self.heartbeat = StoredValue[float](database, "heartbeat")  # when the crawler last made progress
        self.disk_shortage = StoredValue[str](database, "disk")  # why the crawler has paused its writes
        self.watched_boards = StoredValue[list[int]](  # the ids of the boards that are watched continuously
            database, "watched", orjson.loads, lambda ids: orjson.dumps(ids).decode()
        )
        self.daemon_has_run = StoredValue[bool](database, "daemon_has_run", bool)
        self.alerted_problems = StoredValue[dict[str, str]](  # those that health alerts have told of, and not their end
            database, "alerted_problems", orjson.loads, lambda problems: orjson.dumps(problems).decode()
        )
        self.live_named_threads = StoredValue[list[int]](  # those whose end health alerts are to tell of
            database, "live_named_threads", orjson.loads, lambda ids: orjson.dumps(ids).decode()
        )
        self.search_rule = StoredValue[int](database, "search_rule")  # the word rule that built the search index
        self.last_post_id = StoredValue[int](database, "last_post_id")  # noted before posts are deleted
        self.cluster_index = StoredValue[list[Any]](  # the fields of storage.search.opensearch.progress.ClusterIndex
            database, "cluster_index", orjson.loads, lambda fields: orjson.dumps(fields).decode()
        )
        self.cluster_error = StoredValue[str](database, "cluster_error")  # why OpenSearch could not be updated
        self.cluster_unscrubbed = StoredValue[int](database, "cluster_unscrubbed")  # erasures that it may still hold
        self.bucket = StoredValue[str](database, "bucket")  # the s3:// address of the blobs
        self.backed_up_change = StoredValue[int](database, "backed_up_change")  # in a backup: its last change number
        # Where erased bytes may still lie: anywhere (a count of erasures), in the log (since when), or in unused pages.
        self.unscrubbed = StoredValue[int](database, "unscrubbed")
        self.unscrubbed_index = StoredValue[float](database, "unscrubbed_index")  # only in the search index, since when
        self.unscrubbed_log = StoredValue[float](database, "unscrubbed_log")
        self.unscrubbed_pages = StoredValue[bool](database, "unscrubbed_pages", bool)
        # A `remove` in progress: its arguments until it commits, and then a flag until it has been scrubbed.
        self.begun_removal = StoredValue[dict[str, Any]](
            database, "begun_removal", orjson.loads, lambda arguments: orjson.dumps(arguments).decode()
        )
        self.unscrubbed_removal = StoredValue[bool](database, "unscrubbed_removal", bool)

    def has_unfinished_removal(self) -> bool:
        """Whether a `remove` has begun and not ended, as when it was killed."""
        return bool(self.begun_removal.get() or self.unscrubbed_removal.get())

    def board_options(self, board_id: int) -> StoredValue[str]:
        """The options that a board was last watched with, as text that changes when they do."""
        return StoredValue(self._database, f"terms:{board_id}")

    def board_pages(self, board_id: int) -> StoredValue[BoardPages]:
        return StoredValue(
            self._database,
            f"pages:{board_id}",
            lambda stored: BoardPages(*orjson.loads(stored)),
            lambda pages: orjson.dumps(list(pages)).decode(),
        )

    def boards_listed_at(self, supplier: str) -> StoredValue[float]:
        """When a request for a supplier's list of boards was last queued."""
        return StoredValue(self._database, f"boards:{supplier}")

    def last_run(self, schedule: str) -> StoredValue[float]:
        """When a scheduled watch or export last ran. `schedule` is text that identifies it."""
        return StoredValue(self._database, f"called:{schedule}")

    def export_error(self, key: str) -> StoredValue[str]:
        """What went wrong in the last run of a scheduled export."""
        return StoredValue(self._database, f"error of {key}")

    def exported_folder(self, path: str) -> StoredValue[str]:
        """Digests of what a scheduled export has put in a folder, by which it knows that it may replace it."""
        return StoredValue(self._database, f"exported:{path!a}")

    def mirror_error(self, domain: str) -> StoredValue[str]:
        """What went wrong in the last pull from a peer."""
        return StoredValue(self._database, _MIRROR_ERROR + domain)

    def mirror_errors(self) -> dict[str, str]:
        """Every `mirror_error` that is set, by its domain."""
        rows = self._database.all("SELECT * FROM meta WHERE key GLOB ? AND value IS NOT NULL", f"{_MIRROR_ERROR}*")
        return {key.removeprefix(_MIRROR_ERROR): error for key, error in rows}

    def import_progress(self, fingerprint: str) -> StoredValue[tuple[int, ...]]:
        """How many items an unfinished import has read, and how many it has skipped."""
        return StoredValue(
            self._database,
            f"import {fingerprint}",
            lambda stored: tuple(map(int, stored.split())),
            lambda counts: " ".join(map(str, counts)),
        )
