"""Chooses the paths of a thread's files from the template."""

from __future__ import annotations

import re
from collections import Counter
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from chancore import FileRecord, PostRecord
from config.name_template import THREAD_FIELDS, fields_in
from publish.exports.file_copies import extension_of, safe_name
from publish.exports.folder import Output
from publish.pages.periods import to_datetime
from storage.exports import SavedThread, SavedThreads

TRANSCRIPT = "thread.txt"
THUMBNAILS = "thumbnails"


class Attachment(NamedTuple):
    """A file or its stand-in thumbnail, with the post that it came from."""

    post: PostRecord
    file: FileRecord
    sha256: str
    type: str
    is_thumbnail: bool


def uploaders_name(post: PostRecord, file: FileRecord) -> str:
    return safe_name(file["name"] or str(post["number"]))


class PathChooser:
    """Hands out paths that neither an earlier export nor the user has used."""

    def __init__(self, template: str, saved: SavedThreads, output: Output) -> None:
        self._saved, self._output = saved, output
        *folders, name = re.split(r"/(?![^{]*})", template)  # not within a field, as in {date:%Y/%m}
        of_thread = list(takewhile(lambda part: fields_in(part) <= THREAD_FIELDS.keys(), folders))
        self._folder_template, self._rest_template = "/".join(of_thread), "/".join([*folders[len(of_thread) :], name])
        self.has_thread_folders = "thread" in fields_in(self._folder_template)
        if "subject" in fields_in(template):
            output.manifest.keep_setting("has_used_subject", "yes")
        self.has_used_subject = bool(output.manifest.setting("has_used_subject"))  # under any earlier template too
        self._copies: Counter[str] = Counter()  # the last number given to each name that many files share

    def new_folder(self, thread: SavedThread) -> str:
        """The part of the path that all of the thread's files share."""
        wanted = folder = _filled(self._folder_template, _thread_fields(thread)) if self._folder_template else ""
        copy = 1
        while self.has_thread_folders and self._saved.has_folder(folder):
            folder = f"{wanted} ({(copy := copy + 1)})"
        return folder

    def new_transcript(self, thread: SavedThread) -> str:
        return self._unused(PurePosixPath(thread.folder, TRANSCRIPT))

    def new_path(self, thread: SavedThread, attachment: Attachment) -> str:
        post, file, sha256, type, is_thumbnail = attachment
        name = PurePosixPath(uploaders_name(post, file))
        on_site = PurePosixPath(unquote((file["url"] or "").partition("?")[0])).stem or file["key"] or name.stem
        fields = _thread_fields(thread) | {
            "name": name.stem, "site_name": on_site, "post": post["number"], "hash": sha256,
            "date": to_datetime(post["time"]),
        }  # fmt: skip
        extension = name.suffix if name.suffix and not is_thumbnail else extension_of(type)
        path = PurePosixPath(thread.folder, _filled(self._rest_template, fields, extension))
        return self._unused(path.parent / THUMBNAILS / path.name if is_thumbnail else path)

    def _unused(self, wanted: PurePosixPath) -> str:
        path, copy = str(wanted), self._copies[str(wanted)] or 1
        while self._saved.has_path(path) or self._output.exists(path):
            self._copies[str(wanted)] = copy = copy + 1
            path = str(wanted.with_stem(f"{wanted.stem} ({copy})"))
        return path


def _thread_fields(thread: SavedThread) -> dict[str, object]:
    return {"site": thread.site, "board": thread.board, "thread": thread.number, "subject": thread.subject}


def _filled(template: str, fields: dict[str, object], extension: str = "") -> str:
    """Only the template's own slashes make folders, and every part is a safe name."""
    values = {name: value.replace("/", "_") if isinstance(value, str) else value for name, value in fields.items()}
    return "/".join(map(safe_name, (template.format(**values).rstrip() + extension).split("/")))
