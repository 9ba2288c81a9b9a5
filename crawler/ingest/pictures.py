"""What the bytes of a picture say about it. Pillow is imported late, since most files are proven by their hash."""

from __future__ import annotations

import warnings
from contextlib import suppress

from storage.media import Content, as_stream


def dimensions(content: Content, decode: bool = False) -> tuple[int, int] | None:
    """Return None if the bytes are no picture. With `decode`, also if any part of it is cut or damaged."""
    from PIL import Image

    # Pillow's decoders raise errors of many kinds, and each means the same here.
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        picture = Image.open(as_stream(content), formats=("JPEG", "PNG", "GIF", "WEBP", "BMP"))
        size = picture.size
        if decode:
            picture.draft(None, (1, 1))  # a JPEG is then read whole, at an eighth of its width
            picture.load()
        return size
    return None
