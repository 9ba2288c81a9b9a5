"""The names of threads and posts, as people type and paste them."""

from __future__ import annotations

import re

from chancore import ChanURI, MessageId, Registry, TagURI
from chanvault.context import BAD_USAGE, Context, Failure
from config import BoardTarget, ConfigError, Target, parse_target
from storage.database import DATABASE, Archive

Name = ChanURI | MessageId | TagURI

_CARRIES_TAG = re.compile(r"https?://.*/tag(:|%3A)", re.IGNORECASE)
_MESSAGE_ID = re.compile(r"[a-z0-9.]+/[^/]+/[0-9_]+\.[0-9]+")


def parse_name(text: str, configured: Registry, held: Registry) -> Name:
    """A chan URI, a message id, a tag, or the URL of a thread or a tag. A malformed one is bad usage."""
    text = text.strip().removeprefix("<").removesuffix(">")
    try:
        if text.lower().startswith("tag:"):
            return TagURI.parse(text)
        if _CARRIES_TAG.match(text):
            return TagURI.from_url(text)
        if _MESSAGE_ID.fullmatch(text):
            return MessageId.parse(text)
        target = _target(text, configured, held)
    except ValueError as error:
        raise Failure(str(error), BAD_USAGE) from None
    if isinstance(target, BoardTarget):
        raise Failure(f"{target} is a board: name a thread or a post, as in chan:4chan/g/123#456", BAD_USAGE)
    return target


def _target(text: str, configured: Registry, held: Registry) -> Target:
    """The config's sites come first: an entry from an import or a peer may claim their hosts."""
    try:
        return parse_target(text, configured, to_fetch=False)
    except ConfigError:
        return parse_target(text, held, to_fetch=False)


def read_if_any(context: Context) -> Archive | None:
    return context.read() if (context.config.path / DATABASE).is_file() else None
