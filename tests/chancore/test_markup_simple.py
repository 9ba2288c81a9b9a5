"""The shortcut for simple comments must give exactly what the parser gives."""

import random

import pytest

from chancore.markup import _parsed_html
from chancore.markup_simple import simple_comments

USUAL = [
    "tea", " ", "日本", "'", '"', "7", "0", ",1", "/g/", "&gt;", "&lt;", "&amp;", "&quot;", "&#039;", "&#39;", "&#x27;",
    "<br>", "<br/>", "<br />", "<wbr>", "&gt;&gt;12", '<span class="quote">&gt;so</span>', "gt;", "#039;", "\t", "\xa0",
    '<a href="#p12" class="quotelink">&gt;&gt;12</a>', '<span class="deadlink">&gt;&gt;9</span>',
    '<a href="/g/thread/5#p12" class="quotelink">&gt;&gt;13</a>', '<span class="greenText">&gt;&gt;4<br></span>',
    """<a onclick="highlightReply('8', event);" href="/a/res/1.html#8">&gt;&gt;8</a>""",
    "<s>", "</s>", "<s>&gt;&gt;3 x</s>", '<span class="quote">&gt;<s>x</s></span>', "&gt;&gt;", "&gt;&gt;&gt;/g/1",
    '<pre class="prettyprint">a</pre>', '<pre class="prettyprint">a &gt;&gt; &#039;<br>&gt;1</pre>',
    '<pre class="prettyprint">&gt;<wbr>&gt;1</pre>', '<pre class="prettyprint">&gt;&gt;<wbr>1</pre>',
    '<pre class="prettyprint">a &gt;&gt;1<br> &amp;lt;<wbr><br></pre>', '<pre class="prettyprint"><br></pre>',
]  # fmt: skip
ODD = [
    '<pre class="prettyprint">', "</pre>", "#", "/", "<br >",
    "<", ">", "&", "\n", "\r", "\0", "\x0c", "\x85", "\ufeff", "\ud800", "&nbsp;", "9" * 19, '<span class="quote">',
    "</span>", "</a>", '<a href="#p12">', '<a href="#p1_2">&gt;&gt;1,2</a>', "<script>", " <small>(OP)</small>", "src=",
    '<a href="javascript:x#p1">&gt;&gt;1</a>', '<a class="spoiler" href="#1">&gt;&gt;1</a>', "<b<wbr>r>", "&g<wbr>t;",
]  # fmt: skip


def link(board, number):
    return f"{board}/{number}" if int(number) != 9 else None


@pytest.mark.parametrize("engine", ["yotsuba", "vichan", "unknown"])
def test_it_agrees_with_the_parser(engine):
    chance = random.Random(engine)
    comments = ["".join(chance.choices(USUAL * 6 + ODD, k=chance.randint(1, 7))) for _ in range(4000)]
    written = zip(comments, simple_comments(comments, engine, link), strict=True)
    taken = [(html, simple) for html, simple in written if simple is not None]
    for html, simple in taken:
        assert simple == _parsed_html(html, engine, lambda quote: link(*quote)), html
    assert len(taken) > 1000


def test_an_address_that_looks_like_a_quote_is_left_alone():
    comments = ["&gt;&gt;1", '<a href="#p1">&gt;&gt;1</a>']
    written = simple_comments(comments, "yotsuba", lambda *_: "?q=&gt;&gt;2")
    assert written == ['<a class="quote" href="?q=&gt;&gt;2">&gt;&gt;1</a>'] * 2
