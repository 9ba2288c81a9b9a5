"""Asks about one tag: its own domain first, and mirrors only when that has no answer."""

from __future__ import annotations

import re
import threading
from typing import Any, NamedTuple
from urllib.parse import unquote

from chancore import MessageId, TagURI
from config import Config
from crawler.http.messages import Response
from crawler.ingest.validate import validate_record
from crawler.mirrors.client import Client, PeerError, Unavailable, json_object

WEBFINGER_BYTES = 256 * 1024
FOUND, GONE = 200, 410

_URL_CHARACTERS = re.compile(r"[A-Za-z0-9._~:/?#@!$&'()*+,;=%-]{1,4000}")


class TagAnswer(NamedTuple):
    """What one archive says about a tag."""

    url: str  # where the answer was read
    canonical_url: str
    data: dict[str, Any]
    removed: bool = False


def ask_webfinger(client: Client, tag: TagURI) -> Response:
    """WebFinger is optional, so a failure of it alone is taken for its absence."""
    query = {"resource": str(tag), "rel": "canonical"}
    try:
        return client.get(f"{client.root}/.well-known/webfinger", query, "application/jrd+json", WEBFINGER_BYTES)
    except Unavailable:
        raise
    except PeerError:
        return Response(client.base, 404, b"")


def confirmed_url(answer: Response, tag: TagURI) -> str | None:
    """The canonical URL in a WebFinger answer. It must be on the tag's host, and fit to stand in a header."""
    links = json_object(answer).get("links") if answer.status == FOUND else None
    for link in links if isinstance(links, list) else ():
        href = link.get("href") if isinstance(link, dict) and link.get("rel") == "canonical" else None
        if isinstance(href, str) and _URL_CHARACTERS.fullmatch(href.strip()) and tag.is_canonical(href):
            return href.strip()
    return None


def ask_origin(
    config: Config, tag: TagURI, accept: str = "application/json", unattended: threading.Event | None = None
) -> TagAnswer:
    """Ask the tag's own domain. Raises PeerError if it gives neither the resource nor a tombstone.

    An archive that has changed its domain forwards to another host. That is followed for a person who asks, but
    not by the daemon, which passes its stop signal as `unattended`.
    """

    def forwards_the_tag(url: str) -> bool:
        return not unattended and url.startswith("https://") and unquote(str(tag)) in unquote(unquote(url))

    if "@" in tag.domain:
        raise PeerError(f"{tag.domain} is an e-mail address, so the tag has no canonical URL")
    domain = tag.domain.lower()
    base = next((mirror.url for mirror in config.mirrors if mirror.domain == domain), f"https://{domain}")
    with Client(config, base, unattended, forwards_the_tag) as client:
        answer = ask_webfinger(client, tag)
        confirmed = confirmed_url(answer, tag)
        url = confirmed or tag.canonical_url
        if answer.status != GONE or json_object(answer).get("subject") != str(tag):
            path = _without_fragment(url.split("/", 3)[3])
            answer = client.get(f"{client.root if confirmed else ''}/{path}", accept=accept)
    if answer.status not in (FOUND, GONE):
        raise PeerError(f"{url} answers {answer.status}")
    data = json_object(answer)
    if answer.status == FOUND and not confirmed and "tag" not in data and _is_archive_tag(tag):
        raise PeerError(f"{url} gives no record of the tag, so its domain may have lapsed")
    return TagAnswer(answer.url, url, data, removed=answer.status == GONE)


def ask_mirrors(config: Config, tag: TagURI) -> TagAnswer | None:
    """The first configured mirror that has a copy of the tag, or a tombstone for it."""
    for mirror in config.mirrors:
        if mirror.domain == tag.domain.lower():
            continue
        try:
            with Client(config, mirror.url) as client:
                answer = client.get(f"/r/{_without_fragment(str(tag))}")
        except PeerError:
            continue
        data = json_object(answer)
        if answer.status == GONE or (answer.status == FOUND and data):
            return TagAnswer(answer.url, tag.canonical_url, data, removed=answer.status == GONE)
    return None


def checked_record(answer: TagAnswer, tag: TagURI) -> dict[str, Any]:
    """The answer's data, if it is a record of this tag; otherwise only the tag's names. Its URLs are not used."""
    names = {"tag": str(tag), "canonical_url": answer.canonical_url}
    if answer.removed:
        return {**names, "removed": True}
    if "uri" not in answer.data:
        return {**answer.data, **names} if answer.data.get("tag") == str(tag) and "post" not in answer.data else names
    try:
        thread = validate_record(answer.data)
    except ValueError:
        return names
    post = next((post for post in thread["posts"] if post.get("tag") == str(tag)), None)
    if "tag" not in thread or not (post or thread["tag"] == str(tag)):
        return names
    canonical_url = answer.canonical_url.replace(str(tag), thread["tag"])
    return {**thread, "canonical_url": canonical_url, **({"post": post} if post else {})}


def _is_archive_tag(tag: TagURI) -> bool:
    """Whether an archive issued the tag, and so should give a record. Another publisher may have only a page."""
    try:
        MessageId.parse(tag.name)
    except ValueError:
        return False
    return tag.kind in ("thread", "post")


def _without_fragment(path: str) -> str:
    return path.partition("#")[0]
