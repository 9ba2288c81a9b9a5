"""The title of a thread."""

from __future__ import annotations

from collections.abc import Iterator

from chancore import Registry
from chancore.markup_pieces import read_pieces
from chancore.markup_styles import Style
from publish.pages.comments import engine_of
from storage.read import ThreadSummary

TITLE_LENGTH = 80


def title_of(summary: ThreadSummary, registry: Registry) -> str:
    """Return the thread's subject, or else the first words of its opening post."""
    if subject := (summary.subject or "").split():
        return " ".join(subject)
    text = summary.text or ""
    if summary.html and ("spoiler" in summary.html or "<s>" in summary.html):  # parsing every post is slow
        text = "".join(_without_spoilers(summary.html, engine_of(summary.suppliers, registry)))
    words = " ".join(text[: 4 * TITLE_LENGTH].split())
    if len(words) > TITLE_LENGTH:
        return words[:TITLE_LENGTH].rsplit(" ", 1)[0] + "…"
    return words or f"Thread {summary.number}"


def _without_spoilers(html: str, engine: str) -> Iterator[str]:
    """Yield the text with each spoiler replaced by "[spoiler]", since a title cannot hide one."""
    depth = 0
    for piece in read_pieces(html, engine):
        if not depth and piece.typed:
            yield "[spoiler]" if piece.style is Style.SPOILER else piece.text
        if piece.style is Style.SPOILER:
            depth += 1 if piece.kind == "open" else -1
