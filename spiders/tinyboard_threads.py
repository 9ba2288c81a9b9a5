"""The threads on a Tinyboard page: a thread's own, or an index page.

A missing post reads as a deleted one. So whatever looks like a post and can't be read as one is counted as unreadable.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from chancore import Post, Snapshot, Supplier
from spiders.base import BadResponse
from spiders.fields import as_number
from spiders.notices import vichan_notice
from spiders.parsing import MAX_POSTS_PER_THREAD
from spiders.tinyboard_page import Classes, Element, classes_of, detach, first_integer, linked_thread, text_of
from spiders.tinyboard_posts import ShownPost, read_post

_ID = re.compile(r"(thread|reply)_([1-9][0-9]{0,17})")
_REPLY_TAG = re.compile(r"""<\w+ [^<>]{0,200}?\bid=["']?reply_([0-9]{1,18})\b""")
_POST_ID = re.compile(r"(?:reply|post|delete|pc?|r)?[-_]?([0-9]{1,18})")
_POST_ANCHOR = re.compile(r"#[pq]?([0-9]{1,18})$")
_ADVERTISEMENTS = ("ins", "iframe", "script")  # whose ids are often numbers too
_POST_HEADING = re.compile(r"No\.\s*[0-9]|[0-9]{2}:[0-9]{2}")


@dataclass
class ThreadElements:
    number: int
    container: Element
    replies: list[tuple[int, Element]] = field(default_factory=list)


@dataclass
class ShownThread:
    board: str
    number: int
    opener: ShownPost | None
    replies: list[ShownPost]
    omitted: int | None  # the replies that the page says it leaves out; None if it does not say
    unreadable: int
    page: str | None  # the name of its page, as its own links give it

    def snapshot(self, replies: Iterable[Post], reply_count: int | None, unreadable: int = 0) -> Snapshot:
        opener = self.opener.post if self.opener and not self.opener.is_shortened else None
        states, replies = opener.extra if opener else {}, tuple(replies)
        return Snapshot(
            self.board,
            self.number,
            opener,
            replies,
            reply_count=reply_count,
            unreadable=unreadable,
            locked=bool(states.get("locked")),
            sticky=bool(states.get("sticky")),
            cyclic=bool(states.get("cyclical")),
            notice=vichan_notice(self.board, replies),
        )


def split_threads(root: Element) -> list[ThreadElements]:
    """Take the replies out of the tree. They go by their order, since a stray tag in one post can nest all the rest."""
    threads: list[ThreadElements] = []
    for element in root.xpath("//*[starts-with(@id, 'thread_') or starts-with(@id, 'reply_')]"):
        if not (found := _ID.fullmatch(element.get("id"))):
            continue
        if found[1] == "thread":
            threads.append(ThreadElements(int(found[2]), element))
        elif threads:
            threads[-1].replies.append((int(found[2]), element))
    for thread in threads:
        if len(thread.replies) >= MAX_POSTS_PER_THREAD:
            raise BadResponse(f"the thread has more than {MAX_POSTS_PER_THREAD:,} posts")
        for _, reply in reversed(thread.replies):
            detach(reply)
    return threads


def read_thread(supplier: Supplier, board: str, thread: ThreadElements, source: str | None = None) -> ShownThread:
    """`source` is the page's text, if the page is the thread's own, so that all the rest of it is searched too."""
    container, number = thread.container, thread.number
    opening = next((each for each in Classes(container).all("op") if each is not container), None)
    links = () if opening is None else (linked_thread(link, board) for link in Classes(opening).all("post_no"))
    page = next((link[1] for link in links if link and link[0] == number), None)
    notes = container.xpath(".//*[contains(@class, 'omitted')][not(ancestor::*[@class = 'body'])]")
    omitted = (first_integer(text_of(notes[0])) or 1) if notes else None
    for note in notes:
        detach(note)
    opener = None
    if opening is not None:
        before = _before(opening, container)
        opener = read_post(supplier, board, number, opening, before)
        for element in (*before, opening):
            detach(element)
    shown = {each: reply for each, reply in reversed(thread.replies) if each != number}  # the first of each number
    replies = [read_post(supplier, board, each, reply) for each, reply in reversed(shown.items())]
    unreadable = (opener is None) + replies.count(None) + _count_strays(thread, set(shown), source)
    return ShownThread(board, number, opener, [reply for reply in replies if reply], omitted, unreadable, page)


def _before(opening: Element, container: Element) -> list[Element]:
    """The opening post's files come before its own element."""
    found: list[Element] = []
    while opening is not container:
        found += opening.itersiblings("*", preceding=True)
        opening = opening.getparent()
    return found[::-1]


def _count_strays(thread: ThreadElements, known: set[int], source: str | None) -> int:
    """How many posts the page seems to show in some other form, once the known ones are taken out of it."""
    container = thread.container
    beyond = container.xpath("following::*[not(ancestor-or-self::footer)]") if source else []
    rest = [each for each in (*container.iterdescendants("*"), *beyond) if each.tag not in _ADVERTISEMENTS]
    marks = [_POST_ID.fullmatch(each.get("id", "")) or _POST_ANCHOR.search(each.get("href", "")) for each in rest]
    # The parser gives up on a tree that is too deep, so the text is searched as well.
    written = [*(mark[1] for mark in marks if mark), *_REPLY_TAG.findall(source or "")]
    numbers = {number for number in map(as_number, written) if number and number > thread.number} - known
    count = max(len(numbers), sum(each.tag == "time" or "intro" in classes_of(each) for each in rest) > 0)
    if count or known:
        return count
    beside = container.itersiblings("*") if source else ()
    has_words = re.search(r"\w", "".join(container.xpath(".//text()[not(parent::script or parent::style)]")))
    return int(bool(has_words) or any(each.tag != "footer" and _POST_HEADING.search(text_of(each)) for each in beside))
