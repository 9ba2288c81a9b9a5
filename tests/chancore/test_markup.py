import pytest

from chancore import Quote
from chancore.asagi_markup import asagi_to_html, html_to_asagi
from chancore.markup import exif_of, read_comment, safe_html
from chancore.markup_limits import MAX_COMMENT_CHARS, MAX_NESTING, MAX_TAGS
from tests.spiders.support import check_markup

REL = 'rel="nofollow noreferrer noopener"'
EXIF = (
    'Dawn<br><br><span class="abbr">[EXIF: click <a href="javascript:void(0)">here</a>]</span><br>'
    '<table class="exif" id="exif1"><tr><td>Make</td><td>Acme</td></tr><tr><td>ISO</td><td>100</td></tr></table>'
)


@pytest.mark.parametrize(
    ("engine", "html", "text"),
    [
        ("yotsuba", '<span class="quote">&gt;it&#039;s</span><br><s>long<wbr>word</s>', ">it's\nlongword"),
        ("yotsuba", "Rules:<br>\r\n<br>\r\nnone", "Rules:\n\nnone"),
        ("yotsuba", 'a<pre class="prettyprint">if x:<br>    &amp;lt;</pre>b', "a\nif x:\n    &lt;\nb"),
        ("yotsuba", EXIF, "Dawn"),
        ("yotsuba", "Cat<br><br><small><b>Oekaki Post</b> (Time: 5m, Replay: <a href='x'>View</a>)</small>", "Cat"),
        ("yotsuba", 'Is <pre class="prettyprint">len(x)</pre> slow?', "Is len(x) slow?"),
        ("yotsuba", "see <pre>a<br>b</pre> and<br><pre>c<br>d</pre><br>e", "see a\nb and\nc\nd\ne"),
        ("lynxchan", "call <code>f()</code>, then<code>g</code>", "call f(), theng"),
        ("lynxchan", 'tea? <img class="emote" src="/.static/tea%20cup.png?v=2">', "tea? :tea cup:"),
        ("vichan", '<img src="/static/smilies/1.gif" alt=":-)"> hi', ":-) hi"),
        ("yotsuba", 'Rules <img src="//s.example/rules.png"><iframe src="https://v.example/1">x</iframe>', "Rules"),
        ("yotsuba", "<script>alert(1)</script>&lt;b&gt; &amp;amp;", "<b> &amp;"),
        ("vichan", "<pre class='code lang-'>a &amp;lt; b &amp;amp;&amp;amp;&#10;&#9;c</pre><br/>d", "a < b &&\n\tc\nd"),
        ("vichan", "<pre><code>a &lt; b &amp;lt;</code></pre>", "a < b &lt;"),
        ("vichan", '<p class="body-line ltr">a</p><p class="body-line empty"></p><p class="body-line">b</p>', "a\n\nb"),
        ("lynxchan", "a\n\nb &apos;c&apos; d&#95;e", "a\n\nb 'c' d_e"),
        ("lynxchan", "a\r<br>\r<br>b", "a\n\nb"),
        ("jschan", 'a\r\n<img src="/file/dice.png"><span class="dice">(2d6) = 8</span>', "a\n(2d6) = 8"),
        ("other", "<h1>Title</h1><p>one</p><div><p>two</p></div>three", "Title\none\ntwo\nthree"),
        ("other", "half \ud83d a pair, a \0 and <b>unclosed", "half \ufffd a pair, a \ufffd and unclosed"),
        ("other", "", ""),
    ],
)
def test_text(engine, html, text):
    assert read_comment(html, engine).text == text


@pytest.mark.parametrize("around", ["{}", "{}<br>yes", "see {} there", "a\r\n{}\r\nb"])
@pytest.mark.parametrize(
    ("engine", "live", "dead"),
    [
        ("yotsuba", '<a href="#p2" class="quotelink">&gt;&gt;2</a>', '<span class="deadlink">&gt;&gt;2</span>'),
        ("vichan", '<a onclick="f(\'2\')" href="/a/res/1.html#2">&gt;&gt;2</a>', "&gt;&gt;2"),
        ("vichan", '<a href="/b/res/1.html#2">&gt;&gt;&gt;/b/2</a>', '<span class="quote">&gt;&gt;&gt;/b/2</span>'),
        (
            "jschan",
            '<a class="quote" href="/a/thread/2.html#2">&gt;&gt;2</a> <small>(OP)</small> ',
            '<span class="invalid-quote">&gt;&gt;2</span>',
        ),
    ],
)
def test_a_link_going_dead_changes_neither_text_nor_numbers(engine, live, dead, around):
    before, after = (read_comment(around.format(link), engine) for link in (live, dead))
    assert before.text == after.text
    assert [quote.number for quote in before.quotes] == [quote.number for quote in after.quotes] == [2]


@pytest.mark.parametrize(
    ("html", "quotes"),
    [
        ("&gt;&gt;3 &gt;&gt;1 &gt;&gt;3 &gt;&gt;&gt;/b/3", [(None, 3), (None, 1), ("b", 3)]),
        ('<a href="#p5">&gt;&gt;5</a><a href="1#p6">&gt;&gt;6</a>', [(None, 5), (None, 6)]),
        ('<a href="/old/res/1.html#7">&gt;&gt;9</a> &gt;&gt;8', [("old", 7), (None, 8)]),
        ('<a href="//boards.example/g/thread/4">&gt;&gt;4</a>', [("g", 4)]),
        ('<a href="/chan/%CE%BB/res/1-slug.html#q2">&gt;&gt;2</a>', [("λ", 2)]),
        ("&gt;&gt;&gt;/日本/1 &gt;&gt;&gt;/a$b/2", [("日本", 1), ("a$b", 2)]),
        ("&gt;&gt;12<wbr>34", [(None, 1234)]),
        (f"&gt;&gt;{2**63 - 1} &gt;&gt;{2**63} &gt;&gt;{'9' * 5000} &gt;&gt;٣ &gt;&gt;0", [(None, 2**63 - 1)]),
        ("&gt;&gt;&gt;/b/ &gt;&gt;&gt;/g/3d", []),
        ('<a href="https://else.example/a/res/1.html#2">https://else.example/a/res/1.html#2</a>', []),
        ('<pre>x &gt;&gt;1</pre><span class="code"><a href="/a/thread/1.html#2">&gt;&gt;2</a></span>', [("a", 2)]),
        ("<pre><code>&gt;&gt;1</code>&gt;&gt;2</pre>&gt;&gt;3", [(None, 3)]),
    ],
)
def test_quotes(html, quotes):
    assert read_comment(html, "vichan").quotes == tuple(Quote(*quote) for quote in quotes)
    check_markup(html, "vichan")


@pytest.mark.parametrize(
    ("engine", "html", "safe"),
    [
        ("yotsuba", '<span class="quote">&gt;a</span><br>b', '<span class="greentext">&gt;a</span><br>b'),
        ("lynxchan", '<span class="greenText">&gt;a</span>\nb', '<span class="greentext">&gt;a</span><br>b'),
        ("jschan", '<span class="pinktext">&lt;a</span>\r\nb', '<span class="pinktext">&lt;a</span><br>b'),
        ("yotsuba", "<s>a</s>", '<span class="spoiler">a</span>'),
        ("lynxchan", "<s>a</s><strong>b</strong><em>c</em>", "<s>a</s><b>b</b><i>c</i>"),
        ("lynxchan", '<span class="redText">a</span>', '<span class="heading">a</span>'),
        ("lynxchan", '<span class="aa">a</span>', '<span class="sjis">a</span>'),
        ("yotsuba", '<strong style="color: red;">(BANNED)</strong>', '<span class="ban">(BANNED)</span>'),
        (
            "jschan",
            '<span class="code"><span class="hljs-x">a</span>\r\n&lt;</span>',
            "<pre><code>a\n&lt;</code></pre>",
        ),
        ("lynxchan", 'try\n<div class="hljs">a:\n  b\n</div>', "try<br><pre><code>a:\n  b\n</code></pre>"),
        ("yotsuba", "Is <pre>len(x)</pre> slow?", "Is <code>len(x)</code> slow?"),
        ("yotsuba", "Try<br><pre>len(x)</pre><br>now", "Try<br><pre><code>len(x)</code></pre><br>now"),
        ("yotsuba", '<span class="mu-s">a</span><span class="mu-r">b</span>', '<b>a</b><span class="red">b</span>'),
        ("vichan", 'H<sub>2</sub>O<span class="s">x</span><tt>y</tt>', "H<sub>2</sub>O<s>x</s><code>y</code>"),
        ("other", '<img src="/a/map.png"><img src=x alt="&lt;b&gt;">', "[map.png][&lt;b&gt;]"),
        ("other", '<img src="//x.example/a.png">', f'<a href="https://x.example/a.png" {REL}>[a.png]</a>'),
        (
            "other",
            "<iframe src='//x.example/1'></iframe>",
            f'<a href="https://x.example/1" {REL}>https://x.example/1</a>',
        ),
        ("other", '<iframe src="javascript:alert(1)"></iframe><embed src="data:,x">', ""),
        ("vichan", "<pre>&amp;lt;script&amp;gt;</pre>", "<pre><code>&lt;script&gt;</code></pre>"),
        ("other", '<a href="//x.example/?a&amp;b">x</a>', f'<a href="https://x.example/?a&amp;b" {REL}>x</a>'),
        ("other", "<a href='http://x.example/\"on'>x</a>", f'<a href="http://x.example/&quot;on" {REL}>x</a>'),
        ("other", '<a href="javascript:alert(1)">a</a><a href="/b/">b</a><a href="data:,c">c</a>', "abc"),
        ("other", '<img src=x onerror=f()><iframe src=x>no</iframe><b id=x onclick=f() style="top:0">a', "<b>a</b>"),
    ],
)
def test_safe_html_has_one_vocabulary(engine, html, safe):
    assert safe_html(html, engine) == safe


def test_the_exif_table_is_kept_without_its_toggle():
    assert safe_html(EXIF, "yotsuba") == (
        'Dawn<br><br><br><table class="exif"><tr><td>Make</td><td>Acme</td></tr>'
        "<tr><td>ISO</td><td>100</td></tr></table>"
    )


def test_the_exif_table_is_data_and_no_part_of_asagis_comment():
    assert exif_of(EXIF, "yotsuba") == {"Make": "Acme", "ISO": "100"}
    assert html_to_asagi(EXIF, "yotsuba") == "Dawn"


def test_only_the_caller_decides_which_quotes_are_links():
    html = '<a href="#p1" class="quotelink">&gt;&gt;1</a> <span class="deadlink">&gt;&gt;2</span>'
    assert safe_html(html, "yotsuba", {Quote(None, 2): 'a"b#2'}.get) == (
        '<span class="quote dead">&gt;&gt;1</span> <a class="quote" href="a&quot;b#2">&gt;&gt;2</a>'
    )


@pytest.mark.parametrize(
    "tangle",
    [
        "<b>" * (MAX_NESTING + 1),
        "<div></i>" * 2000,
        "<b><!--</b>-->" * 2000,
        '<b title="</b>">' * 2000,
        "<b></b>" * MAX_TAGS,
        "<b " + " ".join(f"a{n}" for n in range(20_000)) + ">",
        f'<p><b class="{"c" * 3000}"></p>' + "<p>x</p>" * 4000,
        f'<a href="https://x.example/{"a" * 3000}">' + "<b>x</b>" * 4000,
    ],
    ids=[
        "deep",
        "false ends",
        "ends in comments",
        "ends in attributes",
        "many tags",
        "many attributes",
        "reopened",
        "long link",
    ],
)
def test_past_a_limit_the_words_and_quotes_survive_without_markup(tangle):
    html = f"<u>first</u><br>{tangle}&gt;&gt;7"
    comment = read_comment(html, "yotsuba")
    assert comment.text.startswith("first\n") and comment.quotes == (Quote(None, 7),)
    assert safe_html(html, "yotsuba").startswith("first<br>")
    check_markup(html, "yotsuba")


def test_a_long_orderly_comment_keeps_its_markup():
    assert safe_html("<b>a</b><br>" * 1000, "yotsuba").count("<b>") == 1000


def test_an_endless_comment_is_cut():
    assert read_comment("a" * 2 * MAX_COMMENT_CHARS, "yotsuba").text == "a" * MAX_COMMENT_CHARS


@pytest.mark.parametrize(
    ("comment", "html"),
    [
        (">>1\n>a", '<a href="#p1" class="quotelink">&gt;&gt;1</a><br><span class="quote">&gt;a</span>'),
        (">>>/b/2", '<span class="deadlink">&gt;&gt;&gt;/b/2</span>'),
        ("[spoiler]<a>\n&[/spoiler]", "<s>&lt;a&gt;<br>&amp;</s>"),
        ("[code]>a[b:lit]\n>>1[/code] b", '<pre class="prettyprint">&gt;a[b]<br>&gt;&gt;1</pre> b'),
        ("[banned]out[/banned]", '<strong style="color: red;">out</strong>'),
        ('[fortune color="#0f0"][b]luck[/b][/fortune]', '<span class="fortune" style="color:#0f0"><b>luck</b></span>'),
        ("[shiftjis]( o_o )[/shiftjis] [math]x[/math]", '<span class="sjis">( o_o )</span> [math]x[/math]'),
        ("[qstcolor=red]Stop[/qstcolor] [qstcolor:lit=red]", '<span class="mu-r">Stop</span> [qstcolor=red]'),
        ("[sub]a[/sub][sup]b[/sup][o]c[/o]", '<sub>a</sub><sup>b</sup><span class="overline">c</span>'),
        ("a[code]b\nc[/code]d", 'a<pre class="prettyprint">b<br>c</pre>d'),
        ("[spoiler:lit]typed[/spoiler:lit]", "[spoiler]typed[/spoiler]"),
    ],
)
def test_asagi_both_ways(comment, html):
    assert asagi_to_html(comment) == html
    assert html_to_asagi(html, "yotsuba") == comment


@pytest.mark.parametrize(
    ("comment", "html"),
    [
        ("[b]never closed", "[b]never closed"),
        ("[code]open [b]a[/b]", "[code]open <b>a</b>"),
        ("[code]a[i][/i][/code]", '<pre class="prettyprint">a[i][/i]</pre>'),
        ("[b][i]a[/b][/i]", "<b>[i]a</b>[/i]"),
        ("left over[/spoiler]", "left over"),
        ('[fortune color="x;top:0"]a[/fortune]', "[fortune color=&quot;x;top:0&quot;]a[/fortune]"),
        (">a [spoiler]b[/spoiler]", '<span class="quote">&gt;a </span><s>b</s>'),
    ],
)
def test_asagi_tags_out_of_order(comment, html):
    assert asagi_to_html(comment) == html


def test_a_carriage_return_inside_a_tag_does_not_hide_it_from_the_limits():
    assert safe_html("<\rb>" * (MAX_NESTING + 1) + "a", "yotsuba") == "a"
