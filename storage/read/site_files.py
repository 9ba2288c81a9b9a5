"""Attachments by the name that their site gave them, such as `1790892437490026.jpg`.

Such a name starts with the Unix time of the upload, so the index of posts by time finds it.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from chancore import FileRecord, PostRecord
from storage.database import Archive
from storage.rows import Board

SHORT_DIGITS = 13  # some third-party archives cut 4chan's names to this length
SECONDS_FROM_UPLOAD_TO_POST = (5, 600)  # the second, dearer search is seldom needed

_NAME = re.compile(r"(?P<stem>[0-9]{10,20})(?P<thumbnail>s)?(?P<extension>\.[A-Za-z0-9]{1,5})")


class SiteFileName(NamedTuple):
    stem: str
    extension: str
    is_thumbnail: bool = False

    @classmethod
    def read(cls, text: str) -> SiteFileName | None:
        found = _NAME.fullmatch(text)
        return cls(found["stem"], found["extension"].lower(), bool(found["thumbnail"])) if found else None


class SiteFile(NamedTuple):
    thread_id: int
    post_id: int
    file_id: int
    position: int  # among the post's files


def site_file_name(post: PostRecord, file: FileRecord) -> SiteFileName:
    """Return 4chan's own name where there is one. Otherwise make one like it, from the post's time and number."""
    extra = file["extra"]
    named = SiteFileName.read(str(extra.get("media_orig") or f"{extra.get('tim')}{extra.get('ext')}"))
    return named or SiteFileName(f"{post['time']:010}{post['number'] % 10**6:06}", "")


def find_site_files(archive: Archive, name: SiteFileName, board: Board | None = None) -> list[SiteFile]:
    """Return the attachments that have this name, whatever its extension, and whether or not they may be shown."""
    uploaded = int(name.stem[:10])
    for seconds in SECONDS_FROM_UPLOAD_TO_POST:
        rows = archive.all(
            """SELECT p.thread_id, p.id, f.id,
                (SELECT count(*) FROM files WHERE post_id = p.id AND id < f.id),
                coalesce(json_extract(f.extra, '$.media_orig'), json_extract(f.extra, '$.tim'), '') AS stated,
                printf('%010d%06d', p.time, p.number % 1000000) AS made_up, coalesce(f.url, '') AS url
            FROM posts p INDEXED BY posts_by_time CROSS JOIN files f ON f.post_id = p.id
            WHERE p.time BETWEEN ?1 AND ?2 AND (?3 IS NULL OR p.first_board_id = ?3
                OR p.moved AND EXISTS (SELECT 1 FROM stops WHERE post_id = p.id AND board_id = ?3))
            ORDER BY p.time, p.id, f.id""",
            *(uploaded - seconds, uploaded + seconds, board and board.id),
        )
        stems = [(SiteFile(*row[:4]), _stem(row["stated"] or row["url"]), row["made_up"]) for row in rows]
        exact = [file for file, stated, made_up in stems if name.stem in (stated, made_up)]
        if found := exact or [file for file, stated, _ in stems if _is_shortened(name.stem, stated)]:
            return found
    return []


def stated_stem(extra: dict[str, Any], url: str | None) -> str:
    """The site's name for a file, without its extension, as `find_site_files` reads it from a row."""
    return _stem(extra.get("media_orig") or extra.get("tim") or url or "")


def _stem(name_or_url: object) -> str:
    return str(name_or_url).rpartition("/")[2].partition(".")[0]


def _is_shortened(one: str, other: str) -> bool:
    """vichan's names for the files of one post differ only in an ending such as `-1`, which is never cut."""
    return (one + other).isdigit() and (one == other[:SHORT_DIGITS] or other == one[:SHORT_DIGITS])
