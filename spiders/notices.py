"""Finds replies that say "this thread was moved"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from chancore import Notice, Post
from chancore.markup_pieces import QUOTE
from spiders.fields import as_number

RECENT_REPLIES = 5
MAX_NOTICE_CHARS = 120

_YOTSUBA_SENTENCE = re.compile(r"This thread was moved to >>>/([^\s/<>]{1,64})/([0-9]*)")
_VICHAN_LINK = re.compile(r"/([0-9]+)[^/#\"]{0,200}#[0-9]")
_YOTSUBA_STAFF = frozenset({"mod", "admin", "admin_highlight", "manager", "developer", "founder"})


def yotsuba_notice(replies: Sequence[Post]) -> Notice | None:
    """The newest notice among the last replies; one by staff first, so that a poster's imitation can't hide it."""
    notices = [
        Notice(post.number, found[1], as_number(found[2]), (post.capcode or "").lower() in _YOTSUBA_STAFF)
        for post in reversed(replies[-RECENT_REPLIES:])
        if (found := _YOTSUBA_SENTENCE.search(post.text or ""))
    ]
    return max(notices, key=lambda notice: notice.by_staff, default=None)


def vichan_notice(own_board: str, replies: Sequence[Post]) -> Notice | None:
    """The wording is each site's own, so go by the form: a short last reply with one link, to a thread elsewhere."""
    if not replies or len(text := replies[-1].text or "") > MAX_NOTICE_CHARS:
        return None
    last, links = replies[-1], QUOTE.findall(text)
    if len(links) != 1 or not last.quotes:
        return None
    board, number = links[0]
    linked_thread = _VICHAN_LINK.search(last.html or "")  # there is no link to a thread that is gone
    if board in ("", own_board) or (linked_thread and linked_thread[1] != number):
        return None
    return Notice(last.number, board, as_number(number), last.capcode is not None)
