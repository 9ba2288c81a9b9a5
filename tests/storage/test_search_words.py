from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.search.highlighting import highlighted_pieces
from storage.search.parsing import parse_query
from storage.search.words import (
    GHOST,
    RULE,
    field_words,
    fold,
    located_words,
    name_words,
    poster_id_word,
    trip_word,
    words,
)

AWKWARD = st.text(st.sampled_from("aC+#é\u0301か\u3099ｶﾞ\u1112\u1161㍿ß\xad🤣 \n.") | st.characters(codec="utf-8"))


def test_the_rule_never_changes_under_its_number():
    """If this fails, existing indexes can no longer forget their posts: raise RULE, here and in search.sql."""
    sample = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x21000, 3)])) + " C++ c# ｶﾞ"
    output = fold(sample) + name_words("Zoë Smith") + trip_word("!Ab")
    assert (RULE, sha256(output.encode()).hexdigest()[:16]) == (2, "fd2befed8c425b09")
    marks = [field_words(field, ["a"]) for field in ("subject", "filename", "capcode", "country")]
    assert [*marks, GHOST, poster_id_word("Ab")] == ["¡ja", "¡fa", "¡ka", "¡ca", "¡g", "¡i4162"]


@given(AWKWARD)
def test_highlighting_sees_the_words_that_were_indexed(text):
    assert tuple(word.folded for word in located_words(text)) == words(text)


@given(AWKWARD)
def test_highlighting_keeps_the_text_whole(text):
    assert "".join(piece for piece, _ in highlighted_pieces(text, terms("a c++ ガ 株 s*"))) == text


def terms(query):
    return parse_query(query).terms


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("fox", "A [Fox], foxes, a [fox]"),
        ("fox*", "[Foxes] outfox"),
        ('"brown fox" -dog', "brown dog, [brown\nfox]"),
        ("cafe", "[Café] [cafe\u0301] [ＣＡＦＥ]"),
        ("東京", "京都の東、[東京]です"),
        ("ガン", "カン[ｶﾞﾝ]ダム"),
        ("c++", "C or [C++]."),
        ('"a b" "b c"', "[a b c] d"),
        ("b", "<[b]>"),
    ],
)
def test_highlights(query, marked):
    pieces = highlighted_pieces(marked.replace("[", "").replace("]", ""), terms(query))
    assert "".join(f"[{piece}]" if matches else piece for piece, matches in pieces) == marked
