"""What to call a thread."""

from __future__ import annotations

from collections.abc import Iterator

from chancore import Registry
from chancore.markup_pieces import Style, read_pieces
from publish.pages.comments import engine_of
from storage.read.lists import Card

TITLE_LENGTH = 80


def title_of(card: Card, registry: Registry) -> str:
    """Its subject, else how its opening post begins."""
    if subject := (card.subject or "").split():
        return " ".join(subject)
    text = card.text or ""
    if card.html and ("spoiler" in card.html or "<s>" in card.html):  # few do, and a month lists thousands
        text = "".join(_unspoiled(card.html, engine_of(card.suppliers, registry)))
    words = " ".join(text[: 4 * TITLE_LENGTH].split())
    if len(words) > TITLE_LENGTH:
        return words[:TITLE_LENGTH].rsplit(" ", 1)[0] + "…"
    return words or f"Thread {card.number}"


def _unspoiled(html: str, engine: str) -> Iterator[str]:
    """A title has no way to hide words until they are asked for."""
    depth = 0
    for piece in read_pieces(html, engine):
        if not depth:
            yield "[spoiler]" if piece.style is Style.SPOILER else piece.text
        if piece.style is Style.SPOILER:
            depth += 1 if piece.kind == "open" else -1
