"""Resources as JSON-LD. The context is inline, so that reading a document needs no network."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from chancore import PostRecord, TagURI
from storage.federation import Resource, Resources, related_threads
from storage.read import Found

Node = dict[str, Any]

_PREFIXES = {
    "dcterms": "http://purl.org/dc/terms/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "sioc": "http://rdfs.org/sioc/ns#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "as": "https://www.w3.org/ns/activitystreams#",
}
_LINKS = (
    "owl:sameAs", "dcterms:hasFormat", "dcterms:isFormatOf", "dcterms:isPartOf", "dcterms:subject",
    "skos:closeMatch", "skos:exactMatch", "sioc:has_container", "sioc:has_parent", "sioc:reply_of",
    "sioc:attachment", "rdfs:seeAlso",
)  # fmt: skip
CONTEXT = {
    **_PREFIXES,
    **{term: {"@type": "@id"} for term in _LINKS},
    "dcterms:created": {"@type": "http://www.w3.org/2001/XMLSchema#dateTime"},
}


def document(resources: Resources, resource: Resource) -> Node:
    node = {
        "@context": CONTEXT,
        "@id": str(resource.tag),
        **({"@type": "as:Tombstone"} if resource.removed else _description(resources, resource)),
        "owl:sameAs": resources.canonical_url(resource.tag),
        "rdfs:comment": None if resource.removed else resource.warning,
    }
    return _without_empty_values(node)


def _without_empty_values(node: Node) -> Node:
    return {key: value for key, value in node.items() if value not in (None, [])}


def _description(resources: Resources, resource: Resource) -> Node:
    record, tag = resources.record(resource), resource.tag
    if found := resource.found:
        thread = _thread(record, tag.authority)
        if not found.post_id:
            return thread | _crossposts(resources, found.thread_id, "thread")
        opens = record["post"]["message_id"] == record["message_id"]
        return (
            _post(record["post"], tag.authority)
            | {"sioc:has_container": record["tag"]}
            | (_crossposts(resources, found.thread_id, "post") if opens else {})
        )
    if resource.board:
        return {"@type": "sioc:Forum", "dcterms:identifier": tag.name, "dcterms:title": record["title"]}
    if tag.kind == "file":
        return {
            "@type": "as:Document",
            "dcterms:identifier": f"sha256:{tag.name}",
            "dcterms:format": record.get("type"),
            "dcterms:extent": record.get("size"),
            "dcterms:isPartOf": record["posts"],
            "dcterms:description": "More posts have this file than are listed." if record["more_posts"] else None,
        }
    return {
        "@type": "skos:Concept",
        "skos:prefLabel": tag.name,
        "rdfs:seeAlso": record["threads"],
        **{
            f"skos:{relation}": [match["tag"] for match in record["matches"] if match["relation"] == relation]
            for relation in ("closeMatch", "exactMatch")
        },
    }


def _mint(authority: str, kind: str, name: str) -> str:
    return str(TagURI.mint(authority, kind, name))


def _time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _thread(record: Node, authority: str) -> Node:
    return {
        "@type": "sioc:Thread",
        "dcterms:identifier": record["uri"],
        "dcterms:title": record["subject"],
        "dcterms:created": _time(record["ts"]),
        "dcterms:subject": []
        if "mirrored_from" in record
        else [_mint(authority, "label", x) for x in record["labels"]],
        "sioc:has_parent": _mint(authority, "board", f"{record['suppliers'][0]}/{record['boards'][-1]}"),
        "sioc:container_of": [_post(post, authority) for post in record["posts"]],
    }


def _post(post: PostRecord, authority: str) -> Node:
    if post.get("removed"):
        return {"@id": post["tag"], "@type": "as:Tombstone"}
    hashes = [file["sha256"] for file in post["files"] if not file["removed"]]
    return _without_empty_values(
        {
            "@id": post["tag"],
            "@type": "sioc:Post",
            "dcterms:identifier": [post["uri"], post["message_id"]],
            "dcterms:title": post["subject"],
            "dcterms:creator": " ".join(filter(None, (post["name"], post["trip"]))) or None,
            "dcterms:created": _time(post["time"]),
            "sioc:content": post["text"],
            "sioc:reply_of": [_mint(authority, "post", quoted) for quoted in post["quotes"]],
            "sioc:attachment": [_mint(authority, "file", sha256) for sha256 in hashes if sha256],
        }
    )


def _crossposts(resources: Resources, thread_id: int, kind: str) -> Node:
    """Link to crossposts in both directions, since neither thread is the original of the other."""
    others = (resources.at(Found(id)) for id in related_threads(resources.reader, thread_id))
    names = [_mint(other.tag.authority, kind, other.tag.name) for other in others if other and not other.removed]
    return {"dcterms:hasFormat": names, "dcterms:isFormatOf": names}
