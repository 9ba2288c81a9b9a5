"""Replaces what identifies a poster with keyed hashes."""

from __future__ import annotations

import hmac
import html
import mimetypes
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from chancore import FileRecord, MessageId, PostRecord, Revision, ThreadRecord
from chancore.markup import safe_html
from publish.exports.post_rows import engine_of_post
from storage.database import Archive
from storage.read import Reader, find_message

DEFAULT_NAMES = frozenset({"Anonymous", "Anon", "Аноним"})  # of the engines; jschan's is the second, makaba's the third
SHORTEST_IN_TEXT = 3  # characters; a shorter name in a post's text is more likely an ordinary word

# The fields of `extra` that are known to name nobody, each with the pattern that its value must have.
_NUMBER, _WORDS = re.compile(r"[0-9.]+|True|False"), re.compile(r".*")
_KNOWN_EXTRA = {
    **dict.fromkeys(
        (
            "archived", "archived_on", "autoSage", "bumplimit", "bumplocked", "closed", "custom_spoiler", "cyclic",
            "cyclical", "imagelimit", "images", "last_modified", "locked", "pinned", "replies", "replyfiles",
            "replyposts", "spoiler", "sticky", "sticky_cap", "timestamp_expired", "u", "unique_ips", "uniquePosters",
            "tim", "tn_h", "tn_w", "preview_h", "preview_w", "duration",
        ),
        _NUMBER,
    ),
    **dict.fromkeys(("board_flag", "country_name", "flag_name", "now", "creation", "bumped"), _WORDS),
    **dict.fromkeys(("mime", "mimetype"), re.compile(r"(image|video|audio|text|application)/[\w.+-]+")),
    **dict.fromkeys(("media_orig", "preview_orig"), re.compile(r"[0-9]+s?\.\w{1,4}")),
}  # fmt: skip
_EXTENSIONS = {*mimetypes.MimeTypes().types_map[True], ".webp", ".avif", ".jxl", ".mkv", ".ogg", ".flac"}
_HASH = re.compile(r"[0-9a-f]{32,64}")
_TEXT_OR_ADDRESS = re.compile(r'(?:^|(?<=>))[^<]+|(?<=<a href=")[^"]+')


class Pseudonyms:
    """The same key gives the same pseudonym for the same value, in any export of any archive."""

    def __init__(self, archive: Archive, key: bytes, with_html: bool) -> None:
        self._reader, self._key, self._with_html = Reader(archive, include_withheld=True), key, with_html

    def of(self, kind: str, value: str) -> str:
        digest = hmac.digest(self._key, f"{kind}\0{value}".encode(errors="surrogatepass"), "sha256")
        return f"{kind}-{digest[:10].hex()}"

    def apply(self, record: ThreadRecord) -> ThreadRecord:
        """Change the record in place, and return it."""
        for post in (*record["posts"], *self._absent_opener(record)):
            self._post(post, engine_of_post(record, post))
            if post["message_id"] == record["message_id"] and record["subject"]:
                record["subject"] = post["subject"]
        return record

    def _absent_opener(self, record: ThreadRecord) -> list[PostRecord]:
        """The thread's subject may hold the name of its first poster, even where a query has left that post out."""
        id = record["message_id"]
        if not (id and record["subject"]) or any(post["message_id"] == id for post in record["posts"]):
            return []
        found = find_message(self._reader.archive, MessageId.parse(id))
        opener = self._reader.post(found.post_id) if found and found.post_id else None
        return [opener] if opener else []

    def _post(self, post: PostRecord, engine: str) -> None:
        replaced: dict[str, str] = {}

        def pseudonym(kind: str, value: str | None, ending: str = "") -> str | None:
            if not value or (kind == "name" and value in DEFAULT_NAMES):
                return value
            replaced[value] = self.of(kind, value) + ending
            return replaced[value]

        versions: list[PostRecord | Revision] = [post, *post["revisions"]]
        for version in versions:
            version["name"], version["trip"] = pseudonym("name", version["name"]), pseudonym("trip", version["trip"])
        post["poster_id"] = pseudonym("id", post["poster_id"])
        email, post["extra"] = post["extra"].get("email"), _known_fields(post["extra"])
        if email and isinstance(email, str):  # the field mostly holds a word such as "sage", which the text may use
            post["extra"]["email"] = pseudonym("email", email) if "@" in email else self.of("email", email)
        for file in post["files"]:
            extension = PurePosixPath(file["name"] or "").suffix.lower()
            file["name"] = pseudonym("file", file["name"], extension if extension in _EXTENSIONS else "")
            self._drop_copies_of_name(file)

        replace = _replacer(replaced)
        for version in versions:
            version["subject"] = version["subject"] and replace(version["subject"])
            version["text"] = version["text"] and replace(version["text"])
            source = version["html"]
            version["html"] = _rewritten(source, engine, replace) if source and self._with_html else None

    def _drop_copies_of_name(self, file: FileRecord) -> None:
        """Some sites keep a file under its uploader's name, which then stands in its addresses and its key."""
        file["url"] = file["thumb_url"] = None
        file["extra"] = _known_fields(file["extra"])
        if file["key"] and not _HASH.fullmatch(file["key"]):
            file["key"] = self.of("key", file["key"])


def _known_fields(extra: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in extra.items()
        if key in _KNOWN_EXTRA and isinstance(value, str | int | float) and _KNOWN_EXTRA[key].fullmatch(str(value))
    }


def _replacer(pseudonyms: dict[str, str]) -> Callable[[str], str]:
    """Return a function that replaces these values wherever they are not part of a longer Latin word or number."""
    values = sorted((value for value in pseudonyms if len(value) >= SHORTEST_IN_TEXT), key=len, reverse=True)

    def replace(text: str) -> str:
        if not (found := [re.escape(value) for value in values if value in text]):
            return text
        return re.sub(rf"(?<![A-Za-z0-9])(?:{'|'.join(found)})(?![A-Za-z0-9])", lambda at: pseudonyms[at[0]], text)

    return replace


def _rewritten(source: str, engine: str, replace: Callable[[str], str]) -> str:
    """Sanitising drops the attributes, comments and entities in which a site's own HTML could hide a name."""
    return _TEXT_OR_ADDRESS.sub(lambda at: html.escape(replace(html.unescape(at[0]))), safe_html(source, engine))
