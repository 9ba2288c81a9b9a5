"""What the crawler has learnt about each host of files."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

import orjson

from storage.database import Archive


@dataclass(slots=True)
class MediaHost:
    """A row of `media_hosts`, whose script explains each column."""

    host: str
    video_slowdown: float = 1
    video_refusals: int = 0
    next_video_at: float = 0
    probe_misses: int = 0
    probed_at: float = 0
    address_forms: dict[str, list[str]] = field(default_factory=dict)
    demand: float = 0
    budget: float = 0
    measured_at: float = 0


@dataclass(frozen=True, slots=True)
class MediaHosts:
    archive: Archive

    def get(self, host: str) -> MediaHost:
        if not (row := self.archive.one("SELECT * FROM media_hosts WHERE host = ?", host)):
            return MediaHost(host)
        columns: dict[str, Any] = dict(row, address_forms=orjson.loads(row["address_forms"]))
        return MediaHost(**columns)

    def save(self, host: MediaHost) -> None:
        columns = asdict(host) | {"address_forms": orjson.dumps(host.address_forms).decode()}
        marks = ", ".join("?" * len(columns))
        self.archive.run(f"REPLACE INTO media_hosts ({', '.join(columns)}) VALUES ({marks})", *columns.values())
