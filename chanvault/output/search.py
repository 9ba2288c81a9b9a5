"""A post that a search found, formatted for a terminal. click drops the colours where there is none."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

import click

from chancore import PostRecord
from chancore.printable import printable
from storage.search import Term, highlighted_pieces

INDENT = "    "


def describe_hit(post: PostRecord, terms: Sequence[Term]) -> str:
    poster = " ".join(filter(None, (post["name"], post["trip"])))
    heading = [
        click.style(post["uri"], fg="cyan"),
        f"{datetime.fromtimestamp(post['time'], UTC):%Y-%m-%d %H:%M} UTC",
        poster and click.style(printable(poster), fg="green"),
        post["deleted"] and click.style("[deleted]", fg="red"),
    ]
    files = (f"{INDENT}[file: {printable(file['name'])}]" for file in post["files"] if file["name"])
    said = (_highlighted(text, terms) for text in (post["subject"], post["text"]) if text)
    return "\n".join(["  ".join(part for part in heading if part), *files, *said, ""])


def _highlighted(text: str, terms: Sequence[Term]) -> str:
    pieces = []
    for piece, matches in highlighted_pieces(text.replace("\r\n", "\n").expandtabs(4), terms):
        safe = f"\n{INDENT}".join(map(printable, piece.split("\n")))
        pieces.append(click.style(safe, fg="yellow", bold=True) if matches else safe)
    return INDENT + "".join(pieces)
