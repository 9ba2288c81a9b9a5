"""A peer's files, each checked against the hash that it was asked for by."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterable, Iterator

from chancore import ThreadRecord
from config import Config, Media
from crawler.ingest.files import IncomingFile, takes_bytes
from crawler.mirrors.client import Client, PeerError, TooLarge
from storage.database import Archive
from storage.federation import PeerState
from storage.losses import Cause, Ledger
from storage.media import MediaStore, is_full, is_pruned, is_stored, media_store
from storage.takedowns import scrub_or_warn
from storage.write import files_with_blob


class _BadFile(Exception):
    """One file failed, which says nothing of the rest."""


def wanted(record: ThreadRecord, media: Media) -> Iterator[str]:
    for file in (file for post in record["posts"] for file in post["files"]):
        if media != "none" and file["thumb_sha256"] and file["thumb_type"]:
            yield file["thumb_sha256"]
        if media == "full" and file["sha256"] and file["stored"]:
            yield file["sha256"]


def fetch(archive: Archive, client: Client, domain: str, hashes: Iterable[str]) -> Iterator[str]:
    """Store each queued file, or put it off. Yields what went wrong."""
    store, peer = media_store(archive), PeerState(archive, domain)
    for sha256 in hashes:
        try:
            if not is_stored(archive, sha256):
                _fetch_blob(archive, store, client, sha256)
        except _BadFile as error:
            peer.postpone_file(sha256, time.time())
            yield str(error)
        else:
            peer.dequeue_file(sha256)
    scrub_or_warn(archive)  # a file may have turned out to be blocked


def _fetch_blob(archive: Archive, store: MediaStore, client: Client, sha256: str) -> None:
    wanting = [
        (file, kind)
        for file, kind in files_with_blob(archive, sha256)
        if takes_bytes(archive, file) and not (kind == "full" and is_pruned(archive, file.id))
    ]
    if wanting and is_full(archive):
        raise PeerError("its files wait, since ours have reached max_media_size")
    try:
        data = _download(archive.config, client, sha256) if wanting else None
    except TooLarge:
        for file, kind in wanting:
            reason = f"larger than {archive.config.max_file_size} bytes, the limit"
            Ledger(archive).report_file(Cause.FILE_TOO_LARGE, file.id, kind, time.time(), reason, client.root)
        return
    if data is None:
        return
    for file, kind in wanting:
        incoming = IncomingFile(archive, store, file, kind, data)
        if flaw := incoming.flaw(sha256):
            raise _BadFile(f"refused the file {sha256}: {flaw}")
        if incoming.keep(time.time()):
            return  # the others name the same blob


def _download(config: Config, client: Client, sha256: str) -> bytes | None:
    """Return None for a file that the peer has removed."""
    if shutil.disk_usage(config.path).free < config.min_free_space:
        raise PeerError("its files wait until the disk has min_free_space again")
    answer = client.get(f"/mirror/files/{sha256}", accept="*/*", limit=config.max_file_size)
    if answer.status == 410:
        return None
    if answer.status != 200:
        raise _BadFile(f"the file {sha256} answers {answer.status}")
    return answer.body
