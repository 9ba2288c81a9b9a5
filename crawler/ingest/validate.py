"""Checks a thread record from outside, and fills in what its writer may leave out."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import orjson
from pydantic import ValidationError

from chancore import (
    RECORD_VERSION,
    ChanURI,
    MessageId,
    Move,
    PostRecord,
    Reference,
    Stop,
    Supplier,
    TagURI,
    ThreadRecord,
)
from chancore.limits import MAX_TIME
from chancore.posts import separate_keys
from chancore.suppliers import is_board_name
from crawler.ingest.record_schema import POST, THREAD

_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")


def validate_record(data: object) -> ThreadRecord:
    """A complete record whose names agree with each other. ValueError names the first fault."""
    record = _shaped(data)
    uri = parse_uri(record["uri"])
    _check_route(record, uri)
    for supplier_id, entry in record["registry"].items():
        if supplier_of(entry).id != supplier_id:
            raise ValueError(f"the registry's entry under {supplier_id!r} is that of another supplier")
    if "tag" in record:
        TagURI.parse(record["tag"])
    if record["merged_into"] and ChanURI.parse(record["merged_into"]).suppliers[0] != uri.suppliers[0]:
        raise ValueError("merged_into: a thread can only be merged into one on the same site")
    for index, post in enumerate(record["posts"]):
        try:
            _complete_post(post, uri)
        except ValueError as error:
            raise ValueError(f"posts[{index}]: {error}") from None
    if record["registry"].get(uri.suppliers[0], {}).get("engine") == "vichan":
        _separate_files(record)
    if len({post["message_id"] for post in record["posts"]}) < len(record["posts"]):
        raise ValueError("two of its posts have the same message id")
    record["message_id"] = record["message_id"] or next((post["message_id"] for post in record["posts"]), None)
    for message_id in filter(None, (record["message_id"], *(post["message_id"] for post in record["moved_posts"]))):
        if not (id := parse_id(message_id)).sub_number and id.supplier != uri.suppliers[0]:
            raise ValueError(f"the message id {message_id!r} is another site's")
    return record


def bare_post(thread: ChanURI, id: MessageId, **fields: object) -> PostRecord:
    """A post that has nothing but its names and these fields."""
    post: PostRecord = POST.validate_python({"uri": f"{thread}#{id.number}", "message_id": str(id), **fields})
    _complete_post(post, thread)
    return post


def supplier_of(entry: dict[str, Any]) -> Supplier:
    return _supplier(orjson.dumps(entry))


@lru_cache(maxsize=256)
def _supplier(entry: bytes) -> Supplier:
    return Supplier.from_dict(orjson.loads(entry))


@lru_cache(maxsize=2048)
def parse_uri(text: str) -> ChanURI:
    """A record repeats its URI with every post, and is read again when its batch is stored."""
    return ChanURI.parse(text)


def thread_part(post_uri: str) -> ChanURI:
    return parse_uri(post_uri.partition("#")[0])


def _shaped(data: object) -> ThreadRecord:
    if not isinstance(data, dict):
        raise ValueError(f"expected a thread record, which is a JSON object, not {data!r:.40}")
    if data.get("version", RECORD_VERSION) not in (RECORD_VERSION, str(RECORD_VERSION)):
        raise ValueError(
            f"the record has version {data['version']!r:.20}, and this chanvault reads {RECORD_VERSION}: upgrade it"
        )
    try:
        written = orjson.dumps([[[[data]]]])  # what is stored must still fit into a page of the feed
    except orjson.JSONEncodeError as error:
        raise ValueError(f"the record cannot be stored: {error}") from None
    if b"\\u0000" in written:
        [[[[data]]]] = orjson.loads(_NUL.sub(rb"\1\\ufffd", written))
    try:
        record: ThreadRecord = THREAD.validate_python(data)
    except ValidationError:
        record = _shaped_without_nulls(data)
    return record


def _shaped_without_nulls(data: Any) -> ThreadRecord:
    """Tools that pass records through a table write null for every field that one of them lacks."""

    def pruned(value: Any) -> Any:
        if isinstance(value, list):
            return [pruned(item) for item in value]
        if isinstance(value, dict):
            return {key: item if key == "extra" else pruned(item) for key, item in value.items() if item is not None}
        return value

    try:
        record: ThreadRecord = THREAD.validate_python(pruned(data))
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])[1:]
        if fault["type"] == "missing":
            raise ValueError(f"{place} is missing") from None
        raise ValueError(f"{place} is {fault['input']!r:.60}: {fault['msg'][0].lower()}{fault['msg'][1:]}") from None
    return record


def _separate_files(record: ThreadRecord) -> None:
    """Version 1.0 wrote the hash that vichan states for a whole post as the MD5 of each of its files."""
    for post in record["posts"]:
        stated = [file["md5"] if file["key"] in (None, file["md5"]) else None for file in post["files"]]
        for file, key in zip(post["files"], separate_keys(stated) or (), strict=False):
            file["key"], file["md5"] = key, file["md5"] if file["removed"] else None


@lru_cache(maxsize=256)
def _check_board(name: str) -> None:
    if not is_board_name(name):
        raise ValueError(f"{name!r} is no board name")


@lru_cache(maxsize=8192)
def parse_id(text: str) -> MessageId:
    """A post's is read again when its batch is stored."""
    id = MessageId.parse(text)
    _check_board(id.board)
    if id.time > MAX_TIME:
        raise ValueError(f"the time in {text!r} is past the year 2106")
    return id


def _check_route(record: ThreadRecord, uri: ChanURI) -> None:
    for board in uri.boards:
        _check_board(board)
    boards, ids = list(uri.boards), [hop.number for hop in uri.hops]
    suppliers = record["suppliers"] or list(uri.suppliers)
    if (record["boards"] or boards, record["ids"] or ids, suppliers[0]) != (boards, ids, uri.suppliers[0]):
        raise ValueError(f"its suppliers, boards and ids are not those of its URI, {uri}")
    if uri.ts not in (None, record["ts"]):
        raise ValueError(f"its ts is not that of its URI, {uri}")
    moves = record["moves"] or [
        Move(board=board, id=number, ts=None, evidence=None, noticed_at=None) for board, number in uri.hops[1:]
    ]
    if [(move["board"], move["id"]) for move in moves] != list(uri.hops[1:]):
        raise ValueError(f"its moves are not those of its URI, {uri}")
    record["suppliers"], record["boards"], record["ids"], record["moves"] = suppliers, boards, ids, moves


def _reference(quoted: MessageId) -> Reference:
    reference = Reference(board=quoted.board, number=quoted.number, message_id=str(quoted))
    if quoted.sub_number:
        reference["sub_number"] = quoted.sub_number
    return reference


def _complete_post(post: PostRecord, thread: ChanURI) -> None:
    id, uri = parse_id(post["message_id"]), thread_part(post["uri"])
    place, origin = uri.hops[-1], thread.suppliers[0]
    suppliers = post["suppliers"] = post["suppliers"] or list(uri.suppliers)
    if place not in thread.hops or suppliers[0] != origin:
        raise ValueError(f"{post['uri']} is not in the thread {thread}")
    if id.supplier != (suppliers[1] if id.sub_number and len(suppliers) > 1 else origin):
        raise ValueError(f"the message id {post['message_id']!r} is another site's")
    if post.setdefault("time", id.time) != id.time:
        raise ValueError(f"its time is not that of its message id, {post['message_id']!r}")
    if "number" not in post:
        post["number"] = ChanURI.parse(post["uri"]).post or id.number
    post["message_id"] = str(id)
    if "references" not in post:
        post["references"] = [_reference(MessageId.parse(quote)) for quote in post["quotes"]]
    if stops := post.get("stops"):
        for stop in stops:
            _check_board(stop["board"])
    elif (id.board, id.number) != (place.board, post["number"]):
        first = [hop for hop in uri.hops[:-1] if hop.board == id.board][:1]
        post["stops"] = [
            Stop(board=hop.board, thread=hop.number, number=number, time=id.time)
            for hop, number in (*((hop, id.number) for hop in first), (place, post["number"]))
        ]
