"""Tells new posts from back-fill as they are stored, for the alerts."""

from __future__ import annotations

from chancore import Snapshot
from crawler.ingest.snapshot import Stored
from crawler.jobs.context import Site
from storage.queue import Baseline, NewPosts, Track
from storage.rows import load_thread


def note_new_posts(site: Site, track: Track, snapshot: Snapshot, stored: Stored) -> None:
    """Queue the posts that were made after we began to follow their thread or its board."""
    if not stored.added_ids or not any(alert.query for alert in site.archive.config.alerts):
        return
    queue = NewPosts(site.archive)
    if (baseline := queue.baseline(stored.thread_id)) is None:
        if (baseline := _first_baseline(site, track, snapshot, stored)) is None:
            return
        queue.set_baseline(stored.thread_id, baseline)
    queue.add(stored.added_ids, baseline)


def _first_baseline(site: Site, track: Track, snapshot: Snapshot, stored: Stored) -> Baseline | None:
    """None if we have yet to see the thread's latest replies."""
    queue, id, is_followed = NewPosts(site.archive), stored.thread_id, track.thread_id == stored.thread_id
    if not is_followed and track.absent_at is not None:  # it began since its board's last catalog
        return Baseline(0, 0)
    held = queue.last_post(id, besides=stored.added_ids)
    if is_followed and (held.number != track.number or not track.missing):  # it was followed before any alert was set
        return held
    if not (snapshot.whole or snapshot.replies):
        return None
    if not is_followed:
        return queue.last_post(id)
    # The catalog showed no replies, so only their times tell which have come since.
    return queue.last_post(id, before=load_thread(site.archive, id).first_seen)
