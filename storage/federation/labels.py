"""Labels: the operator's names for sets of threads, and their matches with other archives' labels."""

from __future__ import annotations

import time
from typing import Literal

from storage.database import Archive
from storage.write import touch_thread

Relation = Literal["closeMatch", "exactMatch"]

AGREEMENT_SECONDS = 7 * 86400  # how long another archive's declaration is believed without being seen again


class Labels:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def counts(self) -> dict[str, int]:
        """Every label, with the number of its threads."""
        rows = self._archive.all(
            """SELECT label, count(thread_id) FROM (
                SELECT label, thread_id FROM thread_labels UNION ALL SELECT label, NULL FROM label_matches
            ) GROUP BY label ORDER BY label"""
        )
        return dict(map(tuple, rows))

    def thread_ids(self, label: str, authority: str = "") -> list[int]:
        """The threads under one of our labels, or the mirrored ones under a label of `authority`."""
        if not authority:
            return self._archive.column("SELECT thread_id FROM thread_labels WHERE label = ? ORDER BY 1", label)
        return self._archive.column(
            """SELECT thread_id FROM mirrored_labels JOIN threads t ON t.id = thread_id
                JOIN boards b ON b.id = t.board_id
            WHERE label = ? AND authority = ? ORDER BY 1""",
            *(label, authority),
        )

    def thread_uris(self, label: str) -> list[str]:
        return self._archive.column(
            "SELECT uri FROM thread_labels JOIN threads t ON t.id = thread_id WHERE label = ? ORDER BY ts, id", label
        )

    def remove(self, label: str, thread_id: int) -> bool:
        """Take a label off a thread, and return whether the thread had it."""
        sql = "DELETE FROM thread_labels WHERE (label, thread_id) = (?, ?)"
        if had := self._archive.run(sql, label, thread_id).rowcount:
            touch_thread(self._archive, thread_id)
        return bool(had)

    def delete(self, label: str) -> None:
        for thread_id in self.thread_ids(label):
            self.remove(label, thread_id)
        self._archive.run("DELETE FROM label_matches WHERE label = ?", label)

    def matches(self, label: str) -> list[tuple[Relation, str]]:
        """The other archives' labels that this one is declared to match, as a SKOS relation and a tag."""
        rows = self._archive.all(
            "SELECT returned_at > ?, tag FROM label_matches WHERE label = ? ORDER BY tag",
            *(time.time() - AGREEMENT_SECONDS, label),
        )
        return [("exactMatch" if mutual else "closeMatch", tag) for mutual, tag in rows]

    def all_matches(self) -> list[tuple[str, str]]:
        """Every match, as our label and their tag."""
        return [(label, tag) for label, tag in self._archive.all("SELECT label, tag FROM label_matches ORDER BY 1, 2")]

    def add_match(self, label: str, tag: str) -> None:
        self._archive.run("INSERT OR IGNORE INTO label_matches (label, tag) VALUES (?, ?)", label, tag)

    def remove_match(self, label: str, tag: str) -> bool:
        return bool(self._archive.run("DELETE FROM label_matches WHERE (label, tag) = (?, ?)", label, tag).rowcount)

    def set_match_confirmed(self, label: str, tag: str, confirmed_at: float | None) -> None:
        """Record when the other archive was seen to declare the match too or, with None, that it doesn't."""
        self._archive.run(
            "UPDATE label_matches SET returned_at = ? WHERE (label, tag) = (?, ?)", confirmed_at, label, tag
        )
