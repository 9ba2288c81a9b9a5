"""The crawler's queue: what is to be fetched, when, and what each host and catalog last showed."""

from storage.queue.catalogs import Catalog, Catalogs, CatalogStatus
from storage.queue.hosts import Budget, Host, Hosts, host_of
from storage.queue.list_jobs import Handover, Handovers, ListJobs, ListKind, QueuedList
from storage.queue.media_jobs import MediaFilter, MediaJob, MediaJobs
from storage.queue.progress import ChangedThreads
from storage.queue.track import FINAL_CHECK_WEIGHT, CaptureOptions, NextVisit, Presence, Reason, Track
from storage.queue.tracks import TrackFilter, Tracks

__all__ = [
    "FINAL_CHECK_WEIGHT",
    "Budget",
    "CaptureOptions",
    "Catalog",
    "CatalogStatus",
    "Catalogs",
    "ChangedThreads",
    "Handover",
    "Handovers",
    "Host",
    "Hosts",
    "ListJobs",
    "ListKind",
    "MediaFilter",
    "MediaJob",
    "MediaJobs",
    "NextVisit",
    "Presence",
    "QueuedList",
    "Reason",
    "Track",
    "TrackFilter",
    "Tracks",
    "host_of",
]
