"""Lists of hashes to block: a plain list, the output of `md5sum` or `sha256sum`, or a CSV file."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterator

from chancore.values import looks_like_hex_hash, read_hash
from chanvault.errors import BadUsage

_DELIMITER_BEFORE_QUOTE = re.compile(r'([,;\t]) *"')
_WORD_BREAK = re.compile(r"""[\s;"'\ufeff]|,(?![0-9-]+:file/)""")  # not at the comma in a file's tag
_HASH_COLUMN = re.compile(r"md5|sha|hash|checksum|digest", re.IGNORECASE)
# What a damaged hash may look like: a prefix with anything after it, a run of hex digits, or base64.
_PART_OF_HASH = re.compile(r"(?i:md5|sha-?256):\S|:file/|[0-9a-fA-F]{7}|[A-Za-z0-9+/]{20}|[\w+/-]{8}==")
_NEAR_HASH_LENGTHS = (*range(28, 37), *range(60, 69))
_UNPADDED_LENGTH = 22


def hashes_in(data: bytes) -> list[str]:
    """One bad row refuses the whole list, since it may be a typo."""
    found: list[str] = []
    titles: list[tuple[int, str]] = []  # rows above the first hash that no heading has followed yet
    for number, row in _rows(data.decode(json.detect_encoding(data), "replace")):
        if hashes := _hashes_in_row(row):
            if titles:
                raise _refusal(*titles[0])
            found += hashes
        elif found or _PART_OF_HASH.search(row):
            raise _refusal(number, row)
        else:
            titles = [] if _HASH_COLUMN.search(row) else [*titles, (number, row)]
    if not found:
        raise _refusal(*titles[0]) if titles else BadUsage("the list has no hashes")
    return found


def _refusal(number: int, row: str) -> BadUsage:
    return BadUsage(f"line {number} of the list has no sound MD5 or SHA-256 hash: {row[:80]!r}; nothing was blocked")


def _rows(text: str) -> Iterator[tuple[int, str]]:
    """Each row that holds anything, with the number of its first line. A quoted cell may span lines."""
    lines = ["" if line.lstrip(" \t\ufeff").startswith("#") else line for line in re.split(r"\r*\n|\r", text)]
    delimiter = match[1] if (match := _DELIMITER_BEFORE_QUOTE.search("\n".join(lines))) else ","
    reader, number = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if any(_WORD_BREAK.split(row := delimiter.join(cells))):
                yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise BadUsage(f"line {number} of the list is not CSV ({error}); nothing was blocked") from None


def _hashes_in_row(row: str) -> list[str]:
    """None at all if the row has a hash with a few digits too many or too few."""
    words = {word: read_hash(word) for word in _WORD_BREAK.split(row)}
    if any(
        not digest and len(word) in _NEAR_HASH_LENGTHS and looks_like_hex_hash(word) for word, digest in words.items()
    ):
        return []
    hashes = {word: digest for word, digest in words.items() if digest}
    # Base64 without its padding looks like a file's name, so it counts only where the row has no other hash.
    return [digest for word, digest in hashes.items() if len(word) > _UNPADDED_LENGTH] or list(hashes.values())
