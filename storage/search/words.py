"""The rule that turns text into the words of the search index, for posts and queries alike.

Deleting a post from the index takes exactly the words that were inserted, so the rule uses Unicode 3.2, which
Python keeps frozen. Any change to its output needs a new `RULE`. An index keeps its rule until it is rebuilt.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple
from unicodedata import ucd_3_2_0 as unicode

RULE = 2
FIRST_RULE = 1  # it lacks the words for subjects, file names, poster ids, capcodes, countries and ghost posts

# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han and Hangul: with no spaces to go by, each character is a word.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff]")
# Accents, soft hyphens, Hebrew and Arabic vowel points, joiners and variation selectors.
_IGNORED = re.compile("[\u0300-\u036f\xad\u05b0-\u05bd\u064b-\u0652\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]")
_STROKED = str.maketrans({"æ": "ae", "đ": "d", "ı": "i", "ł": "l", "ø": "o", "œ": "oe"})
_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_SECOND_HALF = "[\u3099\u309a\uff9e\uff9f\u1160-\u11ff]"  # of a voiced kana or a Hangul syllable
_IN_HALVES = re.compile(f".{_SECOND_HALF}+")
_HAS_HALVES = re.compile(_SECOND_HALF).search  # far quicker to rule out
_SUFFIXES = re.compile(r"(?<=[A-Za-z])(?:\+\+|#(?![A-Za-z0-9]))")  # C++ and C# are not C
_SUFFIX_WORDS = {"++": " ¡plus ", "#": " ¡sharp "}
_WORD = re.compile("[0-9a-z\x80-\U0010ffff]+")
_PIECE = re.compile(f"(?P<suffix>{_SUFFIXES.pattern})|[A-Za-z0-9]+|.{_SECOND_HALF}*", re.DOTALL)

# No text folds to a word that starts with "¡", so posts can't forge these.
OPENER, GHOST = "¡op", "¡g"
_FIELD_MARKS = {"name": "¡n", "subject": "¡j", "filename": "¡f", "capcode": "¡k", "country": "¡c"}


class LocatedWord(NamedTuple):
    """A folded word, and the part of the original text that it stands for."""

    folded: str
    start: int
    end: int


class _Foldings(dict[int, str]):
    """A table for `str.translate` that works out each character when first asked."""

    def __missing__(self, code: int) -> str:
        folded = self[code] = "".join(map(_fold_character, unicode.normalize("NFKC", chr(code))))
        return folded


def _fold_character(character: str) -> str:
    category = unicode.category(character)
    if character.isascii():
        return character
    if _IGNORED.match(character):
        return ""
    if category in ("So", "Cn", "Co"):  # symbols, emoji, and whatever else is newer than the tables
        return f" {character} "
    if category[0] not in "LNM":
        return " "
    if _UNSPACED.match(character):
        return f" {character} "
    return _IGNORED.sub("", unicode.normalize("NFD", character)).casefold().translate(_STROKED)


_FOLDINGS = _Foldings()


def fold(text: str) -> str:
    """Normalise text for the index. ASCII case and punctuation are left to FTS5's tokenizer."""
    if not text.isascii():
        if _HAS_HALVES(text):
            text = _IN_HALVES.sub(lambda halves: unicode.normalize("NFKC", halves[0]), text)
        text = text.translate(_FOLDINGS)
    if "++" in text or "#" in text:
        text = _SUFFIXES.sub(lambda suffix: _SUFFIX_WORDS[suffix[0]], text)
    return text


def split(folded: str) -> tuple[str, ...]:
    """Split folded text into words, as FTS5's tokenizer does."""
    return tuple(_WORD.findall(folded.translate(_ASCII_LOWER)))


def words(text: str) -> tuple[str, ...]:
    return split(fold(text))


def has_phrase(text: str, phrase: str, prefix: bool) -> bool:
    """Whether the text has these folded words in a row, as the index would tell. Single spaces part the words."""
    if text.isascii() and phrase.partition(" ")[0] not in text.lower() and "¡" not in phrase:  # far quicker
        return False
    return f" {phrase}{'' if prefix else ' '}" in f" {' '.join(words(text))} "


def located_words(text: str) -> Iterator[LocatedWord]:
    """Yield the same words as `words`, each with its span in `text`."""
    pieces: list[str] = []
    places: list[tuple[int, int]] = []
    for piece in _PIECE.finditer(text):
        folded = _SUFFIX_WORDS[piece[0]] if piece["suffix"] else fold(piece[0])
        pieces.append(folded)
        places += [piece.span()] * len(folded)
    places.append((len(text), len(text)))
    for word in _WORD.finditer("".join(pieces).translate(_ASCII_LOWER)):
        yield LocatedWord(word[0], places[word.start()][0], max(places[word.end() - 1][1], places[word.end()][0]))


def board_word(board_id: int) -> str:
    return f"¡b{board_id}"


def field_words(field: str, folded: Iterable[str]) -> str:
    """Mark the words of a field other than the text, so that only a search of that field finds them."""
    return " ".join(_FIELD_MARKS[field] + word for word in folded)


@lru_cache(maxsize=1024)
def name_words(name: str) -> str:
    return field_words("name", words(name))


def poster_id_word(poster_id: str) -> str:
    """Ids keep their case and punctuation."""
    return f"¡i{poster_id.encode(errors='replace').hex()}"


def trip_word(trip: str) -> str:
    """Tripcodes keep their case and punctuation, but people leave out the leading marks."""
    return f"¡t{trip.strip().lstrip('!#◆').encode(errors='replace').hex()}"
