"""A peer's files, each checked against the hash that it was asked for by."""

from __future__ import annotations

import hashlib
import logging
import shutil
import time
from collections.abc import Iterable, Iterator

from chancore import ThreadRecord
from config import Config, Media
from crawler.mirrors.client import Client, PeerError, TooLarge
from storage.database import Archive
from storage.federation import PeerState
from storage.media import store as media_store
from storage.write import record_threads

log = logging.getLogger(__name__)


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
    store = media_store.media_store(archive)
    for sha256 in hashes:
        try:
            data = _download(archive.config, client, sha256) if _lacks(archive, domain, sha256) else None
        except _BadFile as error:
            PeerState(archive, domain).postpone_file(sha256, time.time())
            yield str(error)
            continue
        with archive.transaction():  # a takedown may have come meanwhile
            if (
                data is not None
                and _lacks(archive, domain, sha256)
                and media_store.keep(archive, store, data, time.time())
            ):
                record_threads.touch_holders(archive, sha256)
            PeerState(archive, domain).dequeue_file(sha256)


def _lacks(archive: Archive, domain: str, sha256: str) -> bool:
    return PeerState(archive, domain).is_wanted(sha256) and not media_store.is_stored(archive, sha256)


def _download(config: Config, client: Client, sha256: str) -> bytes | None:
    """None for a file that we don't take, or that the peer has removed."""
    if shutil.disk_usage(config.path).free < config.min_free_space:
        raise PeerError("its files wait until the disk has min_free_space again")
    try:
        answer = client.get(f"/mirror/files/{sha256}", accept="*/*", limit=config.max_file_size)
    except TooLarge as error:
        log.info("skipped a file: %s", error)
        return None
    if answer.status == 410:
        return None
    if answer.status != 200:
        raise _BadFile(f"the file {sha256} answers {answer.status}")
    if hashlib.sha256(answer.body).hexdigest() != sha256:
        raise _BadFile(f"refused the file {sha256}, since its bytes have another hash")
    return answer.body
