"""The attachments of posts. Their bytes are the media store's concern."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from chancore import File
from storage.database import Archive, to_json


class HeldFile(NamedTuple):
    id: int
    key: str | None
    url: str | None
    sha256: str | None
    thumb_sha256: str | None
    spoiler: bool
    deleted: bool
    banned: bool
    removed: bool


def of_posts(archive: Archive, post_ids: Sequence[int]) -> dict[int, list[HeldFile]]:
    found: dict[int, list[HeldFile]] = {}
    for post_id, *columns in archive.run(
        """SELECT post_id, id, coalesce(key, md5), url, sha256, thumb_sha256, spoiler, deleted, banned, removed
        FROM files WHERE post_id IN (SELECT value FROM json_each(?)) ORDER BY id""",
        to_json(post_ids),
    ):
        found.setdefault(post_id, []).append(HeldFile(*columns))
    return found


def add(archive: Archive, attachments: Iterable[tuple[int, File]], now: float | None) -> None:
    archive.run_many(
        """INSERT INTO files (post_id, key, name, size, md5, width, height, url, thumb_url, spoiler, deleted,
            deleted_at, banned, extra) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [
            (
                post_id, None if file.key == file.md5 else file.key, file.name, file.size, file.md5, file.width,
                file.height, next(iter(file.urls), None), next(iter(file.thumb_urls), None), file.spoiler,
                file.deleted, now if file.deleted else None, file.banned, to_json(file.extra) if file.extra else None,
            )
            for post_id, file in attachments
        ],
    )  # fmt: skip


def set_deleted(archive: Archive, id: int, deleted: bool, now: float) -> None:
    archive.update("files", id, deleted=deleted, deleted_at=now if deleted else None)


def describe(archive: Archive, id: int, file: File) -> None:
    key = None if file.key == file.md5 else file.key
    archive.update(
        "files", id, key=key, name=file.name, size=file.size, md5=file.md5, width=file.width, height=file.height
    )


def set_spoiler(archive: Archive, id: int, spoiler: bool) -> None:
    archive.update("files", id, spoiler=spoiler)


def ban(archive: Archive, id: int) -> None:
    archive.update("files", id, banned=True)
    archive.run("DELETE FROM media_jobs WHERE file_id = ?", id)
