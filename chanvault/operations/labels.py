"""Puts labels on threads, and matches them with other archives' labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from chancore import TagURI
from chanvault.errors import BadUsage, Failure
from chanvault.operations.names import any_name, existing_label, thread_or_post_name
from chanvault.operations.selection import select
from config.hints import did_you_mean
from storage.database import Archive
from storage.federation import Labels
from storage.read import authority_of, find_name, thread_ids
from storage.write import label_thread


def add(archive: Archive, label: str, names: Sequence[str]) -> None:
    with archive.transaction():
        for thread_id in _thread_ids(archive, names):
            label_thread(archive, thread_id, [label])


def add_found(archive: Archive, label: str, query: str) -> None:
    if not (found := list(thread_ids(archive, select(archive.config, archive, query=query)))):
        raise Failure("no post matches, so no label was changed")
    with archive.transaction():
        for thread_id in found:
            label_thread(archive, thread_id, [label])


def take_off(archive: Archive, label: str, names: Sequence[str]) -> None:
    with archive.transaction():
        label = _required(archive, label)
        for thread_id in _thread_ids(archive, names):
            Labels(archive).remove(label, thread_id)


def delete(archive: Archive, label: str) -> None:
    with archive.transaction():
        Labels(archive).delete(_required(archive, label))


def records(archive: Archive, label: str | None) -> Iterator[dict[str, Any]]:
    """One label, or all of them, as `label list --json` prints them."""
    for name in Labels(archive).counts() if label is None else [_required(archive, label)]:
        yield {
            "label": name,
            "tag": archive.authority and str(TagURI.mint(archive.authority, "label", name)),
            "matches": [{"relation": relation, "tag": tag} for relation, tag in Labels(archive).matches(name)],
            "threads": Labels(archive).thread_uris(name),
        }


def match(archive: Archive, label: str, tag: str) -> tuple[str, TagURI]:
    """Declare a match and ask the other archive about it. Returns the relation that holds, and the tag."""
    from crawler.mirrors.labels import check_match

    theirs, label = _foreign_tag(archive, tag), _required(archive, label)
    Labels(archive).add_match(label, str(theirs))
    return check_match(archive, label, theirs), theirs


def unmatch(archive: Archive, label: str, tag: str) -> None:
    if not Labels(archive).remove_match(existing_label(archive, label), str(_foreign_tag(archive, tag))):
        raise Failure(f"{label!r} is not matched with {tag}: `chanvault label list` shows the matches")


def check_matches(archive: Archive) -> Iterator[tuple[str, str, str]]:
    """Ask about every match again. Yields our label, the relation that holds, and their tag."""
    from crawler.mirrors.labels import check_match

    for label, tag in Labels(archive).all_matches():
        yield label, check_match(archive, label, TagURI.parse(tag)), tag


def _required(archive: Archive, text: str) -> str:
    if (label := existing_label(archive, text)) not in (known := Labels(archive).counts()):
        raise Failure(f"there is no label {label!r}: {did_you_mean(label, known, 'make it with `label add`')}")
    return label


def _thread_ids(archive: Archive, texts: Sequence[str]) -> Iterator[int]:
    for name in [thread_or_post_name(archive.config, archive, text) for text in texts]:
        if not (found := find_name(archive, name)):
            raise Failure(f"{name} is not in the archive, so no label was changed")
        yield found.thread_id


def _foreign_tag(archive: Archive, text: str) -> TagURI:
    if not isinstance(tag := any_name(archive.config, archive, text), TagURI):
        raise BadUsage(f"{tag} is no tag URI: give that of another archive's label, or its URL")
    if not authority_of(archive, tag):
        raise BadUsage(f"{tag} is this archive's own tag: name another archive's label")
    return tag
