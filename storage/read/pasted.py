"""Completes what people paste, such as `>>123` or a file's name, from what the archive holds."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from chancore import ChanURI, MessageId
from chancore.names import Name, number_of_post, parse_pasted
from chancore.partial_names import FileHash, FileName, Number, PartialName
from storage.database import Archive, to_json
from storage.read.lookup import Found, find_name, find_thread_of_opener, message_id_of
from storage.read.site_files import SiteFileName, find_site_files
from storage.rows import Board, all_boards, get_board, load_thread

T = TypeVar("T")

LISTED_CHOICES = 20

_HASH = re.compile("[0-9a-f]{32}|[0-9a-f]{64}")  # a file's key may also be a path


class NotHeld(ValueError):
    """Nothing in the archive completes a partial name."""

    def __init__(self, name: PartialName) -> None:
        super().__init__(f"{name} is not in the archive")


class Ambiguous(ValueError):
    """A partial name fits several posts or files."""

    def __init__(self, name: PartialName, choices: Sequence[object]) -> None:
        listed = ", ".join(map(str, choices[:LISTED_CHOICES])) + (" and more" if len(choices) > LISTED_CHOICES else "")
        super().__init__(f"{name} can mean more than one thing: name one of {listed}")


class NamedFile(NamedTuple):
    """An attachment that has the name which was asked for."""

    file_id: int
    post_id: int
    hash: str | None  # its MD5, or else any hash that it is known by


def parse_for(archive: Archive, text: str, our_hosts: Collection[str] = ()) -> Name | PartialName:
    """Parse a name, knowing the archive's own addresses, its configured sites, and those that came with its posts."""
    config = archive.config
    name = parse_pasted(text, config.registry, archive.registry, {*config.own_hosts, *our_hosts})
    number = number_of_post(name, text)
    if number and isinstance(name, ChanURI) and not find_name(archive, name) and posts_numbered(archive, number):
        return number
    return name


def read_pasted(archive: Archive, text: str) -> Name | FileHash:
    """Return the full name of what the text means. Raises ValueError: NotHeld and Ambiguous are two kinds."""
    if isinstance(name := parse_for(archive, text), FileName):
        return FileHash(_only(name, list(dict.fromkeys(file.hash for file in files_named(archive, name) if file.hash))))
    return _only(name, full_names(archive, name)) if isinstance(name, Number) else name


def read_name(archive: Archive, text: str) -> Name:
    """As `read_pasted`, but a file stands for the post that has it."""
    if isinstance(name := parse_for(archive, text), FileName):
        return _only(name, _message_ids(archive, [file.post_id for file in files_named(archive, name)]))
    if isinstance(name, FileHash):
        return _only(name, _message_ids(archive, _posts_with_file(archive, name.hash)))
    return _only(name, full_names(archive, name)) if isinstance(name, Number) else name


def _only(name: PartialName, choices: Sequence[T]) -> T:
    if len(choices) > 1:
        raise Ambiguous(name, choices)
    if not choices:
        raise NotHeld(name)
    return choices[0]


def posts_numbered(archive: Archive, number: Number) -> list[Found]:
    """Return every post that has had the number, oldest first, and our own copy of each before a mirrored one."""
    site = archive.registry.get(number.supplier) if number.supplier else None
    suppliers = (number.supplier, *(site.archives if site else ()))
    boards = [board for board in all_boards(archive) if number.supplier is None or board.supplier in suppliers]
    if number.board is not None:
        exact = [board for board in boards if board.name == number.board]
        boards = exact or [board for board in boards if board.name.casefold() == number.board.casefold()]
    rows = archive.all(
        """WITH named AS (SELECT id, authority FROM boards WHERE id IN (SELECT value FROM json_each(?1)))
        SELECT p.thread_id, p.id, p.time, b.authority FROM named b CROSS JOIN posts p ON p.first_board_id = b.id
        WHERE (first_number, sub_number) = (?2, ?3) AND p.time = coalesce(?4, p.time)
        UNION SELECT p.thread_id, p.id, s.time, b.authority FROM named b CROSS JOIN stops s ON s.board_id = b.id
            JOIN posts p ON p.id = s.post_id
        WHERE (s.number, p.sub_number) = (?2, ?3) AND s.time = coalesce(?4, s.time)
        ORDER BY 3, 4, 2""",
        *(to_json([board.id for board in boards]), number.number, number.ghost, number.time),
    )
    found = dict.fromkeys(Found(row[0], row[1]) for row in rows)
    sql = "SELECT 1 FROM hops WHERE thread_id = ? AND number = ?"
    return [post for post in found if number.thread is None or archive.value(sql, post.thread_id, number.thread)]


def full_names(archive: Archive, number: Number) -> list[Name]:
    """Return the name of each post or thread that a number may mean. On a named site, its first holder has it."""
    ids = _message_ids(archive, [found.post_id for found in posts_numbered(archive, number) if found.post_id])
    ids = ids[:1] if number.supplier and number.board else ids
    return [_thread_opened_by(archive, id, number) or id for id in ids] if number.prefers_thread else ids


def _thread_opened_by(archive: Archive, id: Name, number: Number) -> ChanURI | None:
    if not isinstance(id, MessageId) or number.ghost or not (thread_id := find_thread_of_opener(archive, id)):
        return None
    thread = load_thread(archive, thread_id)
    if all(hop.number != number.number for hop in thread.hops) and number.time is None:
        return None
    uri = ChanURI.parse(thread.uri)
    return uri if find_name(archive, uri) == Found(thread_id) else replace(uri, ts=thread.ts)


def _message_ids(archive: Archive, post_ids: Sequence[int]) -> list[Name]:
    """Copies of one post have one message id."""
    rows = archive.all(
        """SELECT first_board_id, first_number, sub_number, time, archives
        FROM json_each(?) j CROSS JOIN posts p ON p.id = j.value ORDER BY j.key""",
        to_json(post_ids),
    )
    return list(dict.fromkeys(MessageId.parse(message_id_of(get_board(archive, id), *rest)) for id, *rest in rows))


def files_named(archive: Archive, name: FileName) -> list[NamedFile]:
    """Return the attachments that a site calls so. A board that the archive does not hold narrows nothing."""
    boards: Sequence[Board | None] = [board for board in all_boards(archive) if board.name == name.board] or [None]
    found = [file.file_id for board in boards for file in find_site_files(archive, SiteFileName(name.stem, ""), board)]
    rows = archive.all(
        "SELECT id, post_id, md5, sha256, key, thumb_sha256 FROM files WHERE id IN (SELECT value FROM json_each(?))",
        to_json(found),
    )
    return [NamedFile(id, post_id, next(filter(_is_hash, hashes), None)) for id, post_id, *hashes in rows]


def _is_hash(text: str | None) -> bool:
    return bool(text and _HASH.fullmatch(text))


def hashes_of_file(archive: Archive, hash: str) -> list[str]:
    """Return every MD5 and SHA-256 under which the archive knows a file, so that each finds the same posts.

    A thumbnail leads to no other hash: many files share one, such as the picture that covers a spoiler.
    """
    known, new = {hash}, [hash]
    while new:
        rows = archive.all(
            """WITH given AS (SELECT value FROM json_each(?))
            SELECT md5, sha256, key FROM files WHERE md5 IN given
            UNION SELECT md5, sha256, key FROM files WHERE sha256 IN given
            UNION SELECT md5, sha256, key FROM files WHERE key IN given
            UNION SELECT md5, sha256, NULL FROM blobs WHERE md5 IN given OR sha256 IN given""",
            to_json(new),
        )
        new = list({each for row in rows for each in row if _is_hash(each)} - known)
        known.update(new)
    return sorted(known)


def _posts_with_file(archive: Archive, hash: str) -> list[int]:
    return archive.column(
        f"""WITH given AS (SELECT value FROM json_each(?))
        SELECT DISTINCT post_id FROM files WHERE md5 IN given OR sha256 IN given OR thumb_sha256 IN given
            OR key IN given LIMIT {LISTED_CHOICES * 5}""",
        to_json(hashes_of_file(archive, hash)),
    )
