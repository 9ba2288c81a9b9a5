"""Labels: the operator's names for sets of threads, and their likeness to other archives' labels."""

from __future__ import annotations

import time
from typing import Literal

from storage.database import Archive
from storage.write import threads

Relation = Literal["closeMatch", "exactMatch"]

AGREEMENT_SECONDS = 7 * 86400  # how long another archive's declaration is believed without being seen again


def counts(archive: Archive) -> dict[str, int]:
    """Every label, with the number of its threads."""
    rows = archive.all(
        """SELECT label, count(thread_id) FROM (
            SELECT label, thread_id FROM thread_labels UNION ALL SELECT label, NULL FROM label_matches
        ) GROUP BY label ORDER BY label"""
    )
    return dict(map(tuple, rows))


def thread_ids(archive: Archive, label: str, authority: str = "") -> list[int]:
    """The threads under one of our labels, or the mirrored ones under a label of `authority`."""
    if not authority:
        return archive.column("SELECT thread_id FROM thread_labels WHERE label = ? ORDER BY 1", label)
    return archive.column(
        """SELECT thread_id FROM mirrored_labels JOIN threads t ON t.id = thread_id JOIN boards b ON b.id = t.board_id
        WHERE label = ? AND authority = ? ORDER BY 1""",
        *(label, authority),
    )


def thread_uris(archive: Archive, label: str) -> list[str]:
    return archive.column(
        "SELECT uri FROM thread_labels JOIN threads t ON t.id = thread_id WHERE label = ? ORDER BY ts, id", label
    )


def take_off(archive: Archive, label: str, thread_id: int) -> bool:
    if had := archive.run("DELETE FROM thread_labels WHERE (label, thread_id) = (?, ?)", label, thread_id).rowcount:
        threads.touch(archive, thread_id)
    return bool(had)


def delete(archive: Archive, label: str) -> None:
    for thread_id in thread_ids(archive, label):
        take_off(archive, label, thread_id)
    archive.run("DELETE FROM label_matches WHERE label = ?", label)


def matches(archive: Archive, label: str) -> list[tuple[Relation, str]]:
    """The other archives' labels that this one is declared to match, as a SKOS relation and a tag."""
    rows = archive.all(
        "SELECT returned_at > ?, tag FROM label_matches WHERE label = ? ORDER BY tag",
        *(time.time() - AGREEMENT_SECONDS, label),
    )
    return [("exactMatch" if mutual else "closeMatch", tag) for mutual, tag in rows]


def declared(archive: Archive) -> list[tuple[str, str]]:
    """Every match, as our label and their tag."""
    return [(label, tag) for label, tag in archive.all("SELECT label, tag FROM label_matches ORDER BY 1, 2")]


def declare(archive: Archive, label: str, tag: str) -> None:
    archive.run("INSERT OR IGNORE INTO label_matches (label, tag) VALUES (?, ?)", label, tag)


def retract(archive: Archive, label: str, tag: str) -> bool:
    return bool(archive.run("DELETE FROM label_matches WHERE (label, tag) = (?, ?)", label, tag).rowcount)


def note_answer(archive: Archive, label: str, tag: str, returned_at: float | None) -> None:
    """Record when the other archive was seen to declare the match too or, with None, that it doesn't."""
    archive.run("UPDATE label_matches SET returned_at = ? WHERE (label, tag) = (?, ?)", returned_at, label, tag)
