"""Works out which threads of a static site must be written again."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from pathlib import Path

import chancore
from chancore import TagURI, ThreadRecord
from publish import pages
from storage.database import Archive
from storage.exports import Part, SiteParts
from storage.federation import canonical_url, related_threads
from storage.read import SelectedThreadLists, ThreadVersions
from storage.rows import all_boards

_THREAD = "thread "


def digest(*inputs: object) -> str:
    return blake2b(repr(inputs).encode(errors="replace"), digest_size=12).hexdigest()


def thread_part(thread_id: int) -> str:
    return f"{_THREAD}{thread_id}"


def thread_parts(parts: Mapping[str, Part]) -> dict[int, Part]:
    return {int(name.removeprefix(_THREAD)): part for name, part in parts.items() if name.startswith(_THREAD)}


def site_versions(archive: Archive) -> ThreadVersions:
    """Versions that also change with the settings, and with the code and templates that make the pages."""
    folders = (Path(package.__file__ or "").parent for package in (pages, chancore))
    files = sorted(file for folder in folders for file in folder.rglob("*") if file.suffix not in ("", ".pyc"))
    code = blake2b(b"".join(file.read_bytes() for file in files)).hexdigest()
    suppliers = json.dumps([supplier.to_dict() for supplier in archive.registry], sort_keys=True)
    authorities = sorted(filter(None, {archive.authority, *(board.authority for board in all_boards(archive))}))
    addresses = [canonical_url(archive, TagURI.mint(authority, "label", "any")) for authority in authorities]
    return ThreadVersions(archive, code, archive.config.serve, suppliers, addresses)


def links_of(record: ThreadRecord, lists: SelectedThreadLists) -> Iterator[str]:
    """The other threads that its pages have just asked about, and the posts that it quotes in vain."""
    yield from map(thread_part, lists.take_linked_threads())
    quotes = (quote for post in record["posts"] for quote in post["references"])
    yield from (f"{quote['board']}/{quote['number']}" for quote in quotes if not quote["message_id"])


def stale_threads(parts: SiteParts, lists: SelectedThreadLists, versions: Mapping[int, str]) -> set[int]:
    """The threads that have changed, come or gone, and those whose links to them change as a result."""
    written = thread_parts(parts.all())
    changed = {id for id, version in versions.items() if id not in written or written[id].version != version}
    stale = changed | (written.keys() - versions.keys())
    if changed == versions.keys():
        return stale
    linking = parts.linking_to(map(thread_part, written.keys() ^ versions.keys()))
    has_copies = any(board.authority for board in lists.all_boards())
    for id in changed:
        linking |= parts.linking_to(lists.post_numbers(id))
        if has_copies or id not in written:
            stale.update(related_threads(lists.reader, id))
    return stale | {id for id in written if thread_part(id) in linking}
