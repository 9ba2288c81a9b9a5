"""What the crawler has learnt about each host of files."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field
from typing import Any

import orjson

from storage.database import Archive

_HEADROOM = 1.2  # for bursts and the backlog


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

    @property
    def shortfall(self) -> str | None:
        """The warning for `status` and the log, if new files come faster than the budget."""
        if self.demand <= self.budget:
            return None
        enough = math.ceil(self.demand * _HEADROOM * 10) / 10
        return (
            f"new files from {self.host} need {self.demand:.2f} requests a second and the budget is {self.budget:g}, "
            f"so the queue cannot drain and files will be lost: set media_requests_per_second = {enough:g} if the site "
            'allows it, or ask for less with media = "thumbs", file_types, max_file_size or fewer boards'
        )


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
