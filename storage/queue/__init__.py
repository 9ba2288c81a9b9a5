"""The crawler's queue: what is to be fetched, when, and what each host and catalog last showed."""

from storage.queue.alerts import AlertEvent, Baseline, DeliveryState, NewPosts, Outbox, count_stranded_events
from storage.queue.catalogs import Catalog, Catalogs, CatalogStatus
from storage.queue.dropping import DroppedThreads, drop_files_of_thread, drop_work_of_boards
from storage.queue.hosts import Budget, Host, Hosts, host_of
from storage.queue.list_jobs import ListJobs, ListKind, QueuedList
from storage.queue.media_hosts import MediaHost, MediaHosts
from storage.queue.media_jobs import COUNTING_PERIOD, GONE, Head, MediaJob, MediaJobs, Priority, Tier
from storage.queue.progress import ChangedThreads
from storage.queue.track import FINAL_CHECK_WEIGHT, CaptureOptions, NextVisit, Presence, Reason, Track
from storage.queue.tracks import TrackFilter, Tracks
from storage.queue.watch_progress import Holdings, holdings_of_boards, holdings_of_thread
from storage.queue.watches import Source, StoredWatch, StoredWatches, locate, target_text

__all__ = [
    "COUNTING_PERIOD",
    "FINAL_CHECK_WEIGHT",
    "GONE",
    "AlertEvent",
    "Baseline",
    "Budget",
    "CaptureOptions",
    "Catalog",
    "CatalogStatus",
    "Catalogs",
    "ChangedThreads",
    "DeliveryState",
    "DroppedThreads",
    "Head",
    "Holdings",
    "Host",
    "Hosts",
    "ListJobs",
    "ListKind",
    "MediaHost",
    "MediaHosts",
    "MediaJob",
    "MediaJobs",
    "NewPosts",
    "NextVisit",
    "Outbox",
    "Presence",
    "Priority",
    "QueuedList",
    "Reason",
    "Source",
    "StoredWatch",
    "StoredWatches",
    "Tier",
    "Track",
    "TrackFilter",
    "Tracks",
    "count_stranded_events",
    "drop_files_of_thread",
    "drop_work_of_boards",
    "holdings_of_boards",
    "holdings_of_thread",
    "host_of",
    "locate",
    "target_text",
]
