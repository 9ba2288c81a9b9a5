"""Compares the archive and the export that the soak leaves with what the simulated site really had."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from chancore import FileRecord
from chanvault.demo import Post, Site, marker_in
from chanvault.demo.daemon import held_posts, held_threads
from chanvault.demo.pictures import FULL_SIZE, picture
from config import load
from storage.database import Archive
from storage.media import blob_path

EXPORT_FOLDER = "pictures"


def committed(config_file: Path) -> set[str]:
    """Return the held posts and files. A move that is learnt late turns a post's id into an alias, so those count."""
    with Archive.read(load(config_file, None)) as archive, archive.snapshot():
        ids = archive.column(
            """SELECT format('post %d/%d.%d', first_board_id, first_number, time) FROM posts
            UNION SELECT format('post %d/%d.%d', board_id, number, time) FROM stops"""
        )
        markers = filter(None, map(marker_in, archive.column("SELECT text FROM posts")))
        paths = [blob_path(*row) for row in archive.tuples("SELECT sha256, type FROM blobs")]
    media = archive.folder / "media"
    blobs = (f"blob {path}" for path in paths if (media / path).exists())
    return {*ids, *(f"marker {marker}" for marker in markers), *blobs}


def exported_hashes(config_file: Path) -> Counter[str]:
    found: Counter[str] = Counter()
    for file in (config_file.parent / EXPORT_FOLDER).rglob("*.png"):
        with suppress(FileNotFoundError):  # a running export replaces thumbnails
            found[hashlib.sha256(file.read_bytes()).hexdigest()] += 1
    return found


def missing(config_file: Path, wanted: Iterable[Post]) -> list[str]:
    """Return what the archive lacks of these posts and their files, or else what the export lacks of the archive."""
    held, faults = held_posts(config_file), []
    for post in wanted:
        if post.marker not in held:
            faults.append(f"{post.marker} is not held")
        elif uploads := [upload for upload in post.files if not upload.deleted]:
            expected = [hashlib.sha256(picture(upload.picture, FULL_SIZE)).hexdigest() for upload in uploads]
            files = held[post.marker]["files"]
            if [file["sha256"] for file in files if file["stored"] and file["thumb_type"]] != expected:
                faults.append(f"{held[post.marker]['uri']} lacks its file or its thumbnail")
    return faults or [f"{sha256} is not exported" for sha256 in _to_export(config_file) - exported_hashes(config_file)]


def wrongly_held(config_file: Path, site: Site, unwanted: Iterable[Post]) -> list[str]:
    posts = [post for thread in held_threads(config_file) for post in thread["posts"]]
    markers = Counter(filter(None, (marker_in(post["text"]) for post in posts)))
    faults = [f"{marker} is stored {times} times" for marker, times in markers.items() if times > 1]
    faults += [f"{post.marker} was fetched after its watch was dropped" for post in unwanted if post.marker in markers]
    for post in posts:
        truth = site.posts.get(marker_in(post["text"]) or "")
        if truth and post["deleted"] and truth.fate != "deleted" and truth.thread.state != "deleted":
            faults.append(f"{post['uri']} is marked deleted, and never was")
    extra = exported_hashes(config_file) - _to_export(config_file)
    # A folder keeps both ends of a move that it took before they were joined.
    extra -= Counter(
        _best_hash(file) or "" for post in posts for _ in post.get("aliases", ()) for file in post["files"]
    )
    return faults + [f"{sha256} is exported too often, or is no held file" for sha256 in extra]


def _to_export(config_file: Path) -> Counter[str]:
    files = (file for thread in held_threads(config_file) for post in thread["posts"] for file in post["files"])
    return Counter(filter(None, map(_best_hash, files)))


def _best_hash(file: FileRecord) -> str | None:
    return file["sha256"] if file["stored"] else file["thumb_sha256"]
