"""Settings as the rest of the program sees them: validated, with every default filled in."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from chancore import Registry
from chancore.names import BoardTarget as BoardTarget
from chancore.names import Target as Target

Media = Literal["none", "thumbs", "full"]


class ConfigError(ValueError):
    """Bad settings or a bad target. The message names the place and the likely fix."""


@dataclass(frozen=True, slots=True)
class Watch:
    targets: tuple[Target, ...]
    media: Media | None = None  # None: thumbnails for a board, full files for a thread
    every: float | None = None  # seconds
    cron: str | None = None
    timezone: str = "UTC"
    include: tuple[re.Pattern[str], ...] = ()
    exclude: tuple[re.Pattern[str], ...] = ()
    backfill: bool = False  # also fetch the board's own archive
    failover: bool | None = None  # None: only for a thread named by hand
    label: str | None = None  # put on every thread that this watch takes

    @property
    def continuous(self) -> bool:
        return self.every is None and self.cron is None

    def wants(self, subject: str | None, text: str | None) -> bool:
        """Whether a thread with this opening post passes the filters."""

        def found(patterns: tuple[re.Pattern[str], ...]) -> bool:
            return any(pattern.search(part) for pattern in patterns for part in (subject, text) if part)

        return (not self.include or found(self.include)) and not found(self.exclude)


@dataclass(frozen=True, slots=True)
class Mirror:
    url: str
    domain: str
    every: float = 300  # seconds between pulls
    media: Media = "full"


@dataclass(frozen=True, slots=True)
class ObjectStore:
    """Media in an S3-compatible bucket. Credentials come from the usual AWS_* environment variables."""

    bucket: str
    prefix: str = ""
    endpoint: str | None = None
    region: str | None = None


@dataclass(frozen=True, slots=True)
class Config:
    path: Path  # the archive folder
    registry: Registry
    file: Path | None = None  # where these settings were read from
    domain: str | None = None
    founded: date | None = None
    moved_to: str | None = None  # the domain that this archive has moved to; its tags keep `domain`
    offer: tuple[BoardTarget, ...] = ()
    contact: str | None = None  # added to the User-Agent
    min_free_space: int = 1024**3  # bytes
    max_file_size: int = 128 * 1024**2
    s3: ObjectStore | None = None
    watches: tuple[Watch, ...] = ()
    mirrors: tuple[Mirror, ...] = ()

    @property
    def authority(self) -> str | None:
        """The "domain,date" that tags are minted under."""
        return f"{self.domain},{self.founded}" if self.domain and self.founded else None
