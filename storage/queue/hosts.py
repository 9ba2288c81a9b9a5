"""Each host's last request, failures and pause. They are stored, so that a restart never cuts a pause short."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import Literal
from urllib.parse import urlsplit

from storage.database import Archive

Budget = Literal["pages", "media"]


@dataclass(slots=True)
class Host:
    host: str
    budget: Budget
    last_request: float = 0
    failures: int = 0  # in a row
    paused_until: float = 0
    told_to_wait: bool = False  # the pause is the site's own Retry-After
    error: str | None = None
    error_at: float | None = None
    robots: str | None = None
    robots_at: float | None = None


def host_of(url: str) -> str:
    """Scheme, name and port, however the URL spells them."""
    parts = urlsplit(url)
    default_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower().removesuffix(default_port)}"


@dataclass(frozen=True, slots=True)
class Hosts:
    archive: Archive

    def get(self, host: str, budget: Budget) -> Host:
        row = self.archive.one("SELECT * FROM hosts WHERE host = ? AND budget = ?", host, budget)
        return Host(*row) if row else Host(host, budget)

    def save(self, host: Host) -> None:
        self.archive.run("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *astuple(host))
