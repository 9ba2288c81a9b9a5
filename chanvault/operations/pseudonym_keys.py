"""The secret key of a pseudonymised export."""

from __future__ import annotations

import codecs
import os
import secrets
from pathlib import Path

from chanvault.errors import BadUsage

SHORTEST_KEY = 16  # bytes


def check_key_outside(file: Path | None, output: Path | None) -> None:
    if file and output and file.resolve().is_relative_to(output.resolve()):
        raise BadUsage(f"the key is secret, so {file} must not be part of the export")


def pseudonym_key(file: Path | None, output: Path | None) -> tuple[bytes, bool]:
    """Return the key, and whether its file had to be made. Without a file, the key is new and is kept nowhere."""
    fresh = secrets.token_hex(32).encode()
    if file is None:
        return fresh, False
    check_key_outside(file, output)
    if not file.exists():
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as new:
            new.write(fresh + b"\n")
        return fresh, True
    key = file.read_bytes().removeprefix(codecs.BOM_UTF8).strip()
    if len(key) < SHORTEST_KEY:
        raise BadUsage(
            f"the key in {file} is shorter than {SHORTEST_KEY} characters, so it could be guessed: "
            "name a file that does not exist, and a key is made for you"
        )
    return key, False
