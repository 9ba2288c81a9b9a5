"""The text under which a post is indexed. Pure, so that an import works most of it out in its reading process."""

from __future__ import annotations

from functools import lru_cache

from storage.search.words import (
    GHOST,
    OPENER,
    board_word,
    field_words,
    fold,
    name_words,
    poster_id_word,
    trip_word,
    words,
)

PostWords = tuple[str, str, str, str]  # of its subject, its poster, its other fields and its text


def post_words(
    name: str | None, trip: str | None, capcode: str | None, poster_id: str | None, country: str | None,
    subject: str | None, text: str | None, sub_number: int, file_names: str | None,
) -> PostWords:  # fmt: skip
    """Return the words that are the same wherever the post stands."""
    poster = name_words(name) if name else ""
    if trip:
        poster += f" {trip_word(trip)}"
    fields = (
        field_words("subject", words(subject)) if subject else "",
        _common_words("capcode", capcode) if capcode else "",
        _common_words("country", country) if country else "",
        field_words("filename", words(file_names)) if file_names else "",
        GHOST if sub_number else "",
        poster_id_word(poster_id) if poster_id else "",
    )
    return fold(subject) if subject else "", poster, " ".join(fields), fold(text) if text else ""


@lru_cache(maxsize=1024)
def _common_words(field: str, value: str) -> str:
    return field_words(field, words(value))


def entry_text(post: PostWords, first_board_id: int, board_id: int, opens: bool, has_all_fields: bool) -> str:
    subject, poster, fields, text = post
    place = board_word(board_id)
    if board_id != first_board_id:
        place += f" {board_word(first_board_id)}"
    if opens:
        place += f" {OPENER}"
    # The filter words go between subject and text, so that no phrase runs from one into the other.
    return f"{subject} {place} {poster} {fields if has_all_fields else ''} {text}"
