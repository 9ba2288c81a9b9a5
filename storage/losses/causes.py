"""Why something that was wanted is not in the archive. The names are stored, and are labels in `/metrics`."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Wording(NamedTuple):
    """How a cause reads in a message: "3 files on a host that is not listed", and then what would mend it."""

    unit: str
    phrase: str
    remedy: str = ""
    asked_for: bool = False  # the user's own settings chose it, so it changes no exit status


class Cause(Enum):
    FILE_ON_UNLISTED_HOST = Wording(
        "file", "on a host that is not listed for the site", "if the host is the site's own, add it to media_hosts"
    )
    FILE_NOT_FOUND = Wording("file", "not found", "if all are, `chanvault check` shows where the site keeps them")
    FILE_FAILED = Wording("file", "that could not be fetched", "`scrape --full` tries again")
    FILE_TOO_LARGE = Wording("file", "past the size limit", "raise max_file_size, then run `scrape --full`")
    FILE_TYPE_NOT_WANTED = Wording("file", "left out by file_types", asked_for=True)
    FILE_SIZE_NOT_WANTED = Wording("file", "left out by max_file_size", asked_for=True)

    POST_UNREADABLE = Wording("post", "that could not be read", "`chanvault check --save` keeps a sample to report")

    THREAD_FAILED = Wording("thread", "that could not be fetched")
    THREAD_NOT_FOUND = Wording("thread", "not found at the origin or in any third-party archive")
    FAILOVER_FAILED = Wording("thread", "that no third-party archive could be asked for")

    CATALOG_FAILED = Wording("catalog", "that could not be fetched")
    LIST_FAILED = Wording("list", "that could not be fetched")
    PASS_DROPPED = Wording("scrape", "that could not be made")

    @property
    def key(self) -> str:
        return self.name.lower()
