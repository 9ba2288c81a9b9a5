"""Bytes to JSON values that can be stored. One bad character must not lose a whole catalog."""

from __future__ import annotations

import json
import math
from typing import Any

import orjson

from chancore.markup_limits import scrub

MAX_JSON_DEPTH = 32
_TOO_DEEP = f"the JSON is nested too deep (over {MAX_JSON_DEPTH} levels)"
_LONGEST_TOKEN = len("\\u0000")  # an error this near the end means that the rest is missing


class BadResponse(ValueError):
    """The body is not what this engine serves here. It says nothing about any thread."""


def decode_json(body: bytes) -> Any:
    """Invalid UTF-8, lone surrogates and NULs become U+FFFD; NaN and infinities None; ints past 64 bits floats."""
    text = body.decode("utf-8-sig", "replace").strip()
    try:
        data, clean = orjson.loads(text), "\\u0000" not in text
    except orjson.JSONDecodeError:
        data, clean = _parse_flawed(text), False
    _check_depth(data)
    return data if clean else _scrubbed(data)


def _parse_flawed(text: str) -> Any:
    """Accept what the fast, strict parser refuses but sites do send, or say what the body is instead."""
    if not text:
        raise BadResponse("the body is empty")
    if text.startswith("<"):
        raise BadResponse("the body is an HTML page, not JSON")
    try:
        return json.loads(text, strict=False, parse_int=_integer, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise BadResponse(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        rest = text[error.pos :]
        at_end = error.msg != "Extra data" and len(rest) <= _LONGEST_TOKEN and not rest.endswith(("}", "]"))
        if text[0] in "[{" and (at_end or error.msg.startswith("Unterminated")):
            raise BadResponse(f"the JSON is cut off after {len(text):,} characters") from None
        raise BadResponse(f"the body is not JSON ({error.msg} at character {error.pos})") from None


def _integer(digits: str) -> float | None:
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**64 else _finite(digits)


def _finite(digits: str) -> float | None:
    return number if math.isfinite(number := float(digits)) else None


def _check_depth(data: Any) -> None:
    containers = {dict, list}
    level = [data] if type(data) in containers else []
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in containers
        ]
        if not level:
            return
    raise BadResponse(_TOO_DEEP)


def _scrubbed(value: Any) -> Any:
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, list):
        return [_scrubbed(item) for item in value]
    if isinstance(value, dict):
        return {scrub(key): _scrubbed(item) for key, item in value.items()}
    return value
