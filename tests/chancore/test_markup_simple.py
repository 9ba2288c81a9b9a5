"""The shortcut for simple comments must give exactly what the parser gives."""

import random

import pytest

from chancore.markup import _parsed_html
from chancore.markup_simple import simple_html

USUAL = [
    "tea", " ", "日本", "'", '"', "7", "0", ",1", "/g/", "&gt;", "&lt;", "&amp;", "&quot;", "&#039;", "&#39;", "&#x27;",
    "<br>", "<br/>", "<br />", "<wbr>", "&gt;&gt;12", '<span class="quote">&gt;so</span>', "gt;", "#039;", "\t", "\xa0",
    '<a href="#p12" class="quotelink">&gt;&gt;12</a>', '<span class="deadlink">&gt;&gt;9</span>',
    '<a href="/g/thread/5#p12" class="quotelink">&gt;&gt;13</a>', '<span class="greenText">&gt;&gt;4<br></span>',
    """<a onclick="highlightReply('8', event);" href="/a/res/1.html#8">&gt;&gt;8</a>""",
]  # fmt: skip
ODD = [
    "<", ">", "&", "\n", "\r", "\0", "\x0c", "\x85", "\ufeff", "\ud800", "&nbsp;", "9" * 19, '<span class="quote">',
    "</span>", "</a>", '<a href="#p12">', '<a href="#p1_2">&gt;&gt;1,2</a>', "<script>", " <small>(OP)</small>", "src=",
    '<a href="javascript:x#p1">&gt;&gt;1</a>', '<a class="spoiler" href="#1">&gt;&gt;1</a>', "<b<wbr>r>", "&g<wbr>t;",
]  # fmt: skip


def write_quote(quote, text):
    return f"[{quote.board} {quote.number} {quote.sub_number} {text}]"


@pytest.mark.parametrize("engine", ["yotsuba", "vichan"])
def test_it_agrees_with_the_parser(engine):
    chance, taken = random.Random(engine), 0
    for _ in range(4000):
        html = "".join(chance.choices(USUAL * 6 + ODD, k=chance.randint(1, 7)))
        if (simple := simple_html(html, write_quote)) is not None:
            taken += 1
            assert simple == _parsed_html(html, engine, write_quote), html
    assert taken > 2000
