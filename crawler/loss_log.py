"""The daemon's log of losses, read from the ledger."""

from __future__ import annotations

import logging

from storage.database import Archive
from storage.losses import Cause, Ledger

log = logging.getLogger(__name__)

REPEAT_AFTER = 600  # seconds between two lines about one cause and source


class LossLog:
    """Logs a cause as soon as a source loses something to it, and again now and then while its total grows."""

    def __init__(self, archive: Archive) -> None:
        self._ledger = Ledger(archive)
        self._counts = {(loss.cause, loss.source): loss.count for loss in self._ledger.totals()}
        self._logged_at: dict[tuple[Cause, str], float] = {}

    def update(self, now: float) -> None:
        """`now` is on a steady clock."""
        counts = {}
        for loss in self._ledger.totals():
            key = loss.cause, loss.source
            counts[key] = min(self._counts.get(key, 0), loss.count)
            if loss.count > counts[key] and now >= self._logged_at.get(key, -REPEAT_AFTER) + REPEAT_AFTER:
                log.log(logging.INFO if loss.cause.value.asked_for else logging.WARNING, "%s", loss)
                counts[key], self._logged_at[key] = loss.count, now
        self._counts = counts
