"""The commented config that `chanvault init` writes."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from chancore.names import BoardTarget, Target


def example(targets: Sequence[Target] = (), folder: Path | None = None) -> str:
    """The example's text, ending in a watch of `targets` if there are any."""
    text = Path(__file__).with_name("example.toml").read_text(encoding="utf-8")
    if folder:
        text = text.replace('path = "archive"', f"path = {_toml(str(folder))}")
    if targets:
        text += "\n[[watch]]\n"
    for key, boards in (("boards", True), ("threads", False)):
        if names := [str(target) for target in targets if isinstance(target, BoardTarget) == boards]:
            text += f"{key} = {_toml(names)}\n"
    return text


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)  # strings and their arrays are written alike in both
