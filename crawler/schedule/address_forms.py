"""Which of a file's possible addresses to try first. Pure.

vichan's JSON does not say in which folder a thumbnail lies, nor with which extension. The form that worked last is
remembered for each type of upload, and also as the first guess for a type that has not been seen yet.
"""

from __future__ import annotations

from collections.abc import Sequence

from config.file_rules import extension_of
from storage.media import Kind
from storage.queue import MediaHost

_SAME_AS_UPLOAD = ""


def likeliest_first(host: MediaHost, kind: Kind, upload_extension: str, urls: Sequence[str]) -> list[str]:
    if not (known := host.address_forms.get(f"{kind} {upload_extension}") or host.address_forms.get(kind)):
        return list(urls)
    return sorted(urls, key=lambda url: [a != b for a, b in zip(_form(url, upload_extension), known, strict=True)])


def remember(host: MediaHost, kind: Kind, upload_extension: str, url: str) -> None:
    host.address_forms[f"{kind} {upload_extension}"] = host.address_forms[kind] = _form(url, upload_extension)


def _form(url: str, upload_extension: str) -> list[str]:
    extension = extension_of(url)
    return [_SAME_AS_UPLOAD if extension == upload_extension else extension, url.rpartition("/")[0]]
