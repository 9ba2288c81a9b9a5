"""What has changed in the archive's health since the alerts last looked."""

from __future__ import annotations

import re

from publish.monitoring import problems
from storage.database import Archive
from storage.maintenance import measure_health
from storage.queue import Tracks
from storage.rows import get_thread

_WARNINGS_TO_SEND = ("export", "mirror", "takedown")  # the others pass by themselves
_FIGURE = re.compile(r"(?<![\w/.])[0-9][0-9,.]*( (s|min|h|d)\b)?")


def current_problems(archive: Archive, now: float) -> dict[str, str]:
    """Each problem's message, by a key that stays the same while its figures change."""
    health = measure_health(archive, now)
    found = (each for each in problems.alerts(health) if each.failing or each.kind in _WARNINGS_TO_SEND)
    return {
        f"{each.kind} {_FIGURE.sub('', each.message.partition(': ')[0])}": each.message
        for each in found
        if (each.kind, health.daemon.state) != ("daemon", "stopped")  # this is a `scrape`
    }


def take_changes(archive: Archive, current: dict[str, str]) -> list[str]:
    """Return a line for each change, and note it as told. Call this in the transaction that queues those lines."""
    before = archive.state.alerted_problems.get() or {}
    lines = [f"Problem: {message}" for key, message in current.items() if key not in before]
    lines += [f"Over: {message}" for key, message in before.items() if key not in current]
    if lines:
        archive.state.alerted_problems.set(current)
    return lines + _take_ended_threads(archive)


def _take_ended_threads(archive: Archive) -> list[str]:
    before = archive.state.live_named_threads.get() or []
    named = {track.thread_id for track in Tracks(archive).named() if track.thread_id}
    threads = [thread for id in sorted({*named, *before}) if (thread := get_thread(archive, id))]
    if (live := [thread.id for thread in threads if thread.state == "live" and thread.id in named]) != before:
        archive.state.live_named_threads.set(live)
    ended = (thread for thread in threads if thread.id in before and thread.state not in ("live", "removed"))
    return [f"{thread.uri} has ended: it is {thread.state}" for thread in ended]
