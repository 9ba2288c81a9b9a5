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
    may_be_no_loss: bool = False  # it may yet come, or from another supplier, so it changes no exit status either
    needs_operator: bool = False  # it will go on until someone acts, so it fails `status --check`


class Cause(Enum):
    FILE_ON_UNLISTED_HOST = Wording(
        "file",
        "on a host that is not listed for the site",
        "if the host is the site's own, add it to media_hosts",
        needs_operator=True,
    )
    FILE_NOT_FOUND = Wording("file", "not found", "if all are, `chanvault check` shows where the site keeps them")
    FILE_GONE = Wording("file", "gone with the post before the fetch")
    FILE_WITHOUT_SUPPLIER = Wording(
        "file", "waiting for a site that has left the config", "put it back under [suppliers]", may_be_no_loss=True
    )
    VIDEOS_REFUSED = Wording("host", "that refuses videos for now", "they stay queued, and pictures go on")
    FILE_REFUSED = Wording("file", "for which something else came", "`scrape --full` tries again")
    FILE_FAILED = Wording("file", "that could not be fetched", "`scrape --full` tries again")
    FILE_TOO_LARGE = Wording("file", "past the size limit", "raise max_file_size, then run `scrape --full`")
    FILE_TYPE_NOT_WANTED = Wording("file", "left out by file_types", asked_for=True)
    FILE_SIZE_NOT_WANTED = Wording("file", "left out by max_file_size", asked_for=True)

    POST_UNREADABLE = Wording("post", "that could not be read", "`chanvault check --save` keeps a sample to report")
    POST_CUT = Wording("post", "cut at a limit")
    POST_MISSED = Wording("post", "counted by the site, but gone before the fetch")

    THREAD_FAILED = Wording("thread", "that could not be fetched")
    THREAD_FAILED_IN_ARCHIVE = Wording("thread", "that a third-party archive did not answer for", may_be_no_loss=True)
    THREAD_NOT_FOUND = Wording("thread", "not found at its origin or in any archive that we know")
    THREAD_LISTED_BUT_NOT_FOUND = Wording(
        "thread",
        "in the catalog, but not at the usual address",
        "if all are so, `chanvault check` shows where the site keeps them",
        needs_operator=True,
    )
    THREAD_UNREADABLE = Wording(
        "thread",
        "of which nothing could be read",
        "`chanvault check --save` keeps a sample to report",
        needs_operator=True,
    )
    THREAD_WITHOUT_SUPPLIER = Wording(
        "thread",
        "that cannot be followed",
        "put the site back under [suppliers], or stop with `chanvault watch drop`",
        needs_operator=True,
    )
    THREAD_TOO_LARGE_TO_MIRROR = Wording(
        "thread", "too large for a mirror's feed", "ask its archive for an export, and import that"
    )
    FAILOVER_FAILED = Wording("thread", "with no third-party archive left that is open to us", may_be_no_loss=True)

    FILTER_TOO_SLOW = Wording(
        "thread", "on which a filter ran out of time", "rewrite the pattern without nested repeats", needs_operator=True
    )

    BOARD_NAME_UNUSABLE = Wording("board", "whose name cannot be part of a URI")
    CATALOG_FAILED = Wording("catalog", "that could not be fetched")
    LIST_FAILED = Wording("list", "that could not be fetched")
    ENGINE_MISSING = Wording(
        "target", "whose engine is missing", "install its plug-in, or correct `engine`", needs_operator=True
    )
    PASS_DROPPED = Wording("scrape", "that could not be made", needs_operator=True)

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def fails_pass(self) -> bool:
        """Whether `scrape` exits with 1 after such a loss."""
        return not (self.value.asked_for or self.value.may_be_no_loss)


# The causes of a request that has failed, whose source is the host.
FAILED_REQUESTS = (Cause.THREAD_FAILED, Cause.THREAD_FAILED_IN_ARCHIVE, Cause.CATALOG_FAILED, Cause.LIST_FAILED)
