"""Keeps the body of a large file on disk while it arrives.

Scrapy collects every body in memory and has no setting against it, so `install` gives its reader another buffer.
"""

from __future__ import annotations

import tempfile
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from scrapy.core.downloader.handlers import http11

IN_MEMORY = 2 * 1024**2  # bytes


class Spool(BytesIO):
    """Holds the start of a body. All of a longer one goes to `file`, which has no name and leaves no trace."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self.file: IO[bytes] | None = None

    def write(self, data: Any, /) -> int:
        if not self.file and self.tell() + len(data) > IN_MEMORY:
            self.file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115  # it lives as long as the response
            self.file.write(self.getvalue())
        return self.file.write(data) if self.file else super().write(data)


class _SpoolingReader(http11._ResponseReader):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        response, spool = self._txresponse, self._request.meta.get("spool")
        # An encoded body must pass through the middleware that unpacks it.
        if spool and response.code == 200 and not response.headers.hasHeader(b"content-encoding"):
            self._bodybuf = spool


def install() -> None:
    http11._ResponseReader = _SpoolingReader  # type: ignore[misc, assignment]
