"""Writes a first config file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from chancore import Registry
from chanvault.errors import BadUsage, Failure
from config import UnknownSupplier, UnregisteredSite, parse_target
from config.example import example


def write_config(file: Path, targets: Sequence[str], archive_folder: Path | None) -> None:
    """Never replaces a file. The targets become its watch, and must be on built-in sites."""
    try:
        watched = list(dict.fromkeys(parse_target(text, Registry.builtin()) for text in targets))
    except (UnknownSupplier, UnregisteredSite) as error:
        advice = "run `chanvault init` with no target, and add the entry that `chanvault check BOARD-URL` prints"
        raise BadUsage(f"{error}\nFor a site that is not built in, {advice}.") from None
    text = example(watched, archive_folder)
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8") as output:
            output.write(text)
    except FileExistsError:
        raise Failure(f"{file} already exists and was left as it is; to write another, give --config FILE") from None
