"""Digests, by which a post is recognised after a move and an edit is noticed."""

from __future__ import annotations

import re
from hashlib import blake2b
from operator import itemgetter

from chancore import Post, PostRecord

_QUOTED_NUMBER = re.compile(r"(>>(?:>/[^/\s]+/)?)\d+")


def post_digest(post: Post) -> int | None:
    return text_digest(post.subject, post.typed or post.text)


def text_digest(subject: str | None, text: str | None) -> int | None:
    """Return 64 bits for what a post says. Moves renumber quotes and engines respace text, so neither counts."""
    if not text and not subject:
        return None
    words = _QUOTED_NUMBER.sub(itemgetter(1), text or "")  # quicker than a template
    said = f"{subject or ''}\0{''.join(words.split())}".encode(errors="replace")
    return int.from_bytes(blake2b(said, digest_size=8).digest(), signed=True)


def digest_of(post: PostRecord) -> int | None:
    """A record carries its digest where that was made from typed text, which the record lacks."""
    if carried := post.get("digest"):
        return int.from_bytes(bytes.fromhex(carried), signed=True)
    return text_digest(post["subject"], post["text"])
