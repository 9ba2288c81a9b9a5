"""Words an alert's events as one message, in which a post's text can do nothing but be read."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from chancore import ChanURI, PostRecord
from publish.pages import Links
from storage.database import Archive
from storage.queue import AlertEvent
from storage.read import ThreadLists

LONGEST_TEXT, LONGEST_TEXT_IN_DIGEST = 4000, 500  # characters

# Chat services read markup even in what is sent as plain text, and no one escape suits them all.
_LOOKALIKES = str.maketrans("*_`~|[]<>#\\", "∗ˍˋ∼∣［］‹›＃∖")
_KEPT_CONTROLS = "\n\t\u200c\u200d"  # the last two are part of some scripts and emoji


class Entry(NamedTuple):
    heading: str
    text: str = ""  # may come from a post
    link: str = ""


class Message(NamedTuple):
    title: str  # never from a post, since services put it in a header
    entries: Sequence[Entry]

    def body(self, reads_markup: bool) -> str:
        parts = ((heading, _inert(text, reads_markup), link) for heading, text, link in self.entries)
        return "\n\n".join("\n".join(filter(None, lines)) for lines in parts)


def _inert(text: str, reads_markup: bool) -> str:
    shown = "".join(c for c in text if c in _KEPT_CONTROLS or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    shown = re.sub(r"(@|<(?=[!#]))(?=\S)", "\\1\u200b", shown)  # a mention, such as @everyone or Slack's <!channel>
    return shown.translate(_LOOKALIKES) if reads_markup else shown


def compose(archive: Archive, alert: str, events: Sequence[AlertEvent]) -> Message | None:
    """Posts are read only now, so that one taken down since it matched is left out. None if nothing is left."""
    lists, entries = ThreadLists(archive), []
    longest = LONGEST_TEXT if len(events) == 1 else LONGEST_TEXT_IN_DIGEST
    for event in events:
        if event.text:
            entries.append(Entry("", event.text))
        elif event.post_id and (post := lists.reader.post(event.post_id)) and not post.get("removed"):
            entries.append(Entry(post["uri"], _text_of(post, longest), _link_to(post, lists)))
    count = f" ({len(entries):,})" if len(entries) > 1 else ""
    return Message(f"chanvault: {alert}{count}", entries) if entries else None


def _text_of(post: PostRecord, longest: int) -> str:
    names = [f"File: {file['name']}" for file in post["files"] if file["name"]]
    text = "\n".join(filter(None, [post["subject"], post["text"], *names]))
    return text if len(text) <= longest else f"{text[:longest]}…"


def _link_to(post: PostRecord, lists: ThreadLists) -> str:
    """Our own page of the post if the archive is public, and otherwise the site's."""
    if links := Links.public(lists):
        return links.message("msg", post["message_id"])
    uri = ChanURI.parse(post["uri"])
    site = lists.archive.registry.get(uri.suppliers[0])
    return (site.thread_url(*uri.hops[-1], uri.post) if site else None) or ""
