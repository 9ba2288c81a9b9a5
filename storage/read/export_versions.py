"""Tells an export which threads have changed, without reading their posts."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import blake2b
from itertools import islice

from storage.database import Archive, to_json
from storage.read.selected import BATCH
from storage.read.visibility import Visibility


class ThreadVersions:
    """A thread's version is text that changes whenever its record may have.

    A takedown changes every thread's version, as does a change in `context`: all else that the output depends on.
    """

    def __init__(self, archive: Archive, *context: object) -> None:
        self._archive = archive
        shared = repr((Visibility(archive).fingerprint(), archive.authority, context))
        self.shared = blake2b(shared.encode(errors="replace"), digest_size=8).hexdigest()

    def of(self, thread_ids: Iterable[int]) -> dict[int, str]:
        """Threads that no longer exist are left out."""
        found, ids = {}, iter(thread_ids)
        while batch := list(islice(ids, BATCH)):
            # A place in the feed is a time, so it differs even in a restored backup or in another archive.
            rows = self._archive.all(
                """SELECT t.id, t.change, position FROM json_each(?) CROSS JOIN threads t ON t.id = value
                LEFT JOIN feed ON thread_id = t.id""",
                to_json(batch),
            )
            found.update({id: f"{self.shared}.{id}.{change}.{position}" for id, change, position in rows})
        return found
