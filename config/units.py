"""Durations and sizes as people write them."""

from __future__ import annotations

import re

from config.errors import ConfigError

_NUMBER = r"[0-9]{1,18}(?:\.[0-9]+)?"
_SECONDS = {
    name: seconds
    for names, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86_400),
        ("w week weeks", 604_800),
    )
    for name in names.split()
}
_TERM = re.compile(rf"({_NUMBER})\s*({'|'.join(_SECONDS)})(?![a-z])\s*")
_SIZE = re.compile(rf"({_NUMBER})\s*(?:([kmgt])(?:i?b)?|b|bytes?)?")
_LONGEST = 100 * 365 * 86_400


def parse_duration(value: object) -> float:
    """Seconds, from "90s", "6h", "1h30m", "2 days" or a bare number of seconds."""
    text = str(value).strip().lower()
    if re.fullmatch(_NUMBER, text):
        text += "s"
    if not text or _TERM.sub("", text):
        raise ConfigError(f'{value!r} is not a duration: write it like "90s", "15m", "1h30m", "2d" or "1w"')
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in _TERM.findall(text))
    if not 0 < seconds <= _LONGEST:
        raise ConfigError(f"a duration must be above 0 and at most 100 years, and {value!r} is not")
    return seconds


def parse_size(value: object) -> int:
    """Bytes, from "500MB", "1.5 GiB" or a bare number of bytes. Every unit is a power of 1,024."""
    if not (match := _SIZE.fullmatch(str(value).strip().lower())):
        raise ConfigError(f'{value!r} is not a size: write it like "500MB" or "1.5GB"')
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))
