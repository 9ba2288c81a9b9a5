"""Dates, file hashes and labels, as people type them. Bad input raises a ValueError that says what to write."""

from __future__ import annotations

import base64
import re
import unicodedata
from datetime import UTC, datetime

LONGEST_LABEL = 100

_UNIX_SECONDS = re.compile(r"[0-9]{9,11}")
_DATE = re.compile(r"([0-9]{4})(?:[-/]([0-9]{1,2})(?:[-/]([0-9]{1,2})([^0-9].*)?)?)?")
_HASH_PREFIX = re.compile(r"^(?:md5:|sha-?256:|(?:.*/)?tag:[^:]+:file/)", re.IGNORECASE)
_HEX = re.compile(r"[0-9a-fA-F]{16,}")
_BASE64_MD5 = re.compile(r"([A-Za-z0-9+/_-]{22})(?:==)?")
_FROM_URL_SAFE = str.maketrans("-_", "+/")


def parse_date(text: str) -> datetime:
    """A moment in UTC, unless it names another zone. A day, a month or a year stands for its first second."""
    written = text.strip()
    if _UNIX_SECONDS.fullmatch(written):
        return datetime.fromtimestamp(int(written), UTC)
    if match := _DATE.fullmatch(written):
        year, month, day, time = match.groups()
        written = f"{year}-{month or 1:0>2}-{day or 1:0>2}{time or ''}"
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        raise ValueError(
            f"{text!r} is not a date: write 2026-01-31, 2026-01, 2026, 2026-01-31T18:30 or Unix seconds"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def parse_time(text: str) -> int:
    """The Unix time of a date that `parse_date` takes."""
    return int(parse_date(text).timestamp())


def read_hash(text: str) -> str | None:
    """An MD5 or a SHA-256 in lower-case hex, or None if `text` is neither. A file's tag stands for its SHA-256."""
    written = _HASH_PREFIX.sub("", text.strip().removeprefix("<").removesuffix(">"))
    if _HEX.fullmatch(written):
        return written.lower() if len(written) in (32, 64) else None
    # The last character of a real one holds only two bits, which tells it from most words of that length.
    return md5_from_base64(written) if written.rstrip("=").endswith(tuple("AQgw")) else None


def parse_hash(text: str) -> str:
    """As `read_hash`, but raises if `text` is no hash."""
    if digest := read_hash(text):
        return digest
    if looks_like_hex_hash(text):
        digits = len(_HASH_PREFIX.sub("", text.strip()))
        raise ValueError(f"an MD5 has 32 hex digits and a SHA-256 has 64, but this has {digits}")
    raise ValueError(f"{text!r} is not a hash: give an MD5 in hex or base64, or a SHA-256 in hex")


def looks_like_hex_hash(text: str) -> bool:
    """Whether `text` is a long run of hex digits, even if some were lost in copying."""
    return bool(_HEX.fullmatch(_HASH_PREFIX.sub("", text.strip())))


def md5_from_base64(text: str) -> str | None:
    """The hex of an MD5 in either base64 alphabet, with or without padding. None if `text` is not one."""
    match = _BASE64_MD5.fullmatch(text)
    return base64.b64decode(f"{match[1]}==".translate(_FROM_URL_SAFE)).hex() if match else None


def parse_label(text: str) -> str:
    """A label as it is stored: with single spaces and composed accents."""
    label = composed(" ".join(text.split()))
    if not 0 < len(label) <= LONGEST_LABEL or not label.isprintable() or {".", ".."} & set(label.split("/")):
        raise ValueError(f"a label is 1 to {LONGEST_LABEL} printable characters, and no path such as '..'")
    return label


def composed(text: str) -> str:
    """Accents as sites send them. Text pasted on a Mac may have them as separate characters."""
    return unicodedata.normalize("NFC", text)
