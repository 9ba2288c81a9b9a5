"""The newest posts that match a search, as an Atom feed."""

from __future__ import annotations

import re
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from publish.pages.periods import to_datetime
from publish.pages.posts import number_of
from publish.pages.site import Pages
from storage.search import Hit

CONTENT_TYPE = "application/atom+xml"

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def search_feed(pages: Pages, query: str, hits: list[Hit]) -> bytes:
    """The links of `pages` must be absolute. Posts go out as plain text, which a feed reader never runs."""
    name, address = pages.archive.config.serve.name, pages.links.route("search.atom", q=query)
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, "id", address)
    _add(feed, "title", f"{query} · {name}")
    SubElement(feed, "link", rel="self", type=CONTENT_TYPE, href=address)
    SubElement(feed, "link", rel="alternate", type="text/html", href=pages.links.route("search", q=query))
    _add(SubElement(feed, "author"), "name", name)
    _add(feed, "updated", to_datetime(max((hit.time for hit in hits), default=0)).isoformat())
    summaries = {summary.id: summary for summary in pages.lists.summaries([hit.thread_id for hit in hits])}
    for hit in hits:
        if not (post := pages.reader.post(hit.post_id)) or not (summary := summaries.get(hit.thread_id)):
            continue
        entry, posted = SubElement(feed, "entry"), to_datetime(post["time"]).isoformat()
        # A message id stays the same after a move, and in a mirrored copy.
        _add(entry, "id", uuid5(NAMESPACE_URL, post["message_id"]).urn)
        _add(entry, "title", f"/{summary.board.name}/ No. {number_of(post)}: {post['subject'] or pages.title(summary)}")
        SubElement(entry, "link", href=pages.links.thread(summary, at=post["message_id"]))
        _add(entry, "published", posted)
        _add(entry, "updated", posted)
        _add(SubElement(entry, "author"), "name", " ".join(filter(None, (post["name"], post["trip"]))) or "Anonymous")
        files = (f"[file: {file['name']}]" for file in post["files"] if file["name"] and not file["spoiler"])
        _add(entry, "content", "\n".join([*files, post["text"] or ""]))
    document: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return document


def _add(parent: Element, tag: str, text: str) -> None:
    SubElement(parent, tag).text = _NOT_IN_XML.sub("\ufffd", text)
