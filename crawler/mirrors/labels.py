"""Finds out whether another archive returns the match that we declared between two labels."""

from __future__ import annotations

import logging
import threading
import time
from typing import Any

from chancore import TagURI
from crawler.mirrors.client import PeerError
from crawler.mirrors.lookup import ask_origin
from storage.database import Archive
from storage.federation import Labels, Relation

SKOS = "http://www.w3.org/2004/02/skos/core#"

log = logging.getLogger(__name__)


def check_match(archive: Archive, label: str, theirs: TagURI, unattended: threading.Event | None = None) -> Relation:
    """Ask the other label's own domain, never a mirror. The match is exact if that label names ours in return."""
    if not archive.authority:
        return "closeMatch"  # a label without a tag cannot be named in return
    try:
        answer = ask_origin(archive.config, theirs, "application/ld+json", unattended)
        returned = not answer.removed and str(TagURI.mint(archive.authority, "label", label)) in _matched(answer.data)
    except PeerError as error:
        log.warning("the match of %r with %s is unconfirmed: %s", label, theirs, error)
        returned = False
    Labels(archive).set_match_confirmed(label, str(theirs), time.time() if returned else None)
    return "exactMatch" if returned else "closeMatch"


def _matched(document: dict[str, Any]) -> list[object]:
    """The objects of a compact JSON-LD document's matches, however it spells the property and its values."""
    keys = [prefix + relation for prefix in ("", "skos:", SKOS) for relation in ("closeMatch", "exactMatch")]
    values = [document[key] for key in keys if key in document]
    objects = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item.get("@id") if isinstance(item, dict) else item for item in objects]
