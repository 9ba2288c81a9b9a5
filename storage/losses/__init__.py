"""The ledger of losses: whatever capture skips, refuses, cuts or gives up is reported here, with its cause."""

from storage.losses.causes import FAILED_REQUESTS, Cause
from storage.losses.ledger import KEPT_FOR, Ledger, Loss

__all__ = ["FAILED_REQUESTS", "KEPT_FOR", "Cause", "Ledger", "Loss"]
