"""Backups, checks and measurements of the archive."""

from storage.maintenance.backup import Backup, BackupRefused, back_up
from storage.maintenance.disk import MEDIA_FULL, Shortage, find_shortage, shift_plan
from storage.maintenance.file_shares import FileShare
from storage.maintenance.health import (
    BoardHealth,
    DaemonHealth,
    Health,
    HostHealth,
    LossHealth,
    MediaQueue,
    board_health,
    measure_health,
)
from storage.maintenance.prune import Freed, Pruning
from storage.maintenance.trial import trial_copy
from storage.maintenance.verify import Finding, Verifier

__all__ = [
    "MEDIA_FULL",
    "Backup",
    "BackupRefused",
    "BoardHealth",
    "DaemonHealth",
    "FileShare",
    "Finding",
    "Freed",
    "Health",
    "HostHealth",
    "LossHealth",
    "MediaQueue",
    "Pruning",
    "Shortage",
    "Verifier",
    "back_up",
    "board_health",
    "find_shortage",
    "measure_health",
    "shift_plan",
    "trial_copy",
]
