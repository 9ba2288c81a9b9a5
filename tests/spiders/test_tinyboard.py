"""The fixtures are a real vichan's pages. The other themes' markup is written here after their templates."""

import json
import re
from urllib.parse import unquote

import pytest

from chancore import File
from chancore.post_marks import marks_of
from spiders.base import BadResponse
from tests.spiders.support import SITE, spider, web_page

THREAD, INDEX, CATALOG = (web_page(f"{name}.html") for name in ("thread", "index", "catalog"))
REPLY_COUNT = 9
TIME = '<time datetime="2023-11-14T22:13:20Z">14 Nov</time>'
reader = spider("tinyboard")


def page(body):
    return f"<html><body>{body}</body></html>"


def opener(files="", intro=TIME, body="hi", by=reader):
    post = f'<div class="post op"><p class="intro">{intro}</p><div class="body">{body}</div></div>'
    return by.read_thread("a", 1, page(f'<div id="thread_1">{files}{post}</div>')).opener


def compared(post):
    files = [
        file.deleted or (unquote(file.name), file.width, file.height, file.urls, file.thumb_urls[:1], file.spoiler)
        for file in post.files
    ]
    said = post.subject, post.text, post.quotes, marks_of(post.extra).embed, post.extra.get("email")
    return post.number, post.time, post.name, post.trip, post.capcode, said, files


def test_a_page_gives_the_same_posts_as_its_json():
    ours = reader.read_thread("a", 1, THREAD)
    theirs = spider("vichan").read_thread("a", 1, json.loads(web_page("thread.json")))
    assert list(map(compared, ours.posts)) == list(map(compared, theirs.posts))
    assert (ours.whole, len(ours.replies), ours.cyclic, ours.locked) == (True, REPLY_COUNT, True, False)
    assert {(file.key, file.md5, file.size) for post in ours.posts for file in post.files} == {(None, None, None)}
    # The ban's message was typed as "USER WAS <BANNED>", and vichan sends it as HTML.
    assert [notice.strip() for post in ours.posts for notice in marks_of(post.extra).notices] == ["USER WAS"]


def test_an_index_page_previews_all_but_a_shortened_comment_and_what_precedes_it():
    first = reader.read_index("a", 1, INDEX)
    assert (len(first.entries), first.has_next, first.catalog_url) == (6, True, f"{SITE}/a/catalog.html")
    assert not reader.read_index("a", 2, INDEX).has_next
    sticky, entry = first.entries[0].snapshot(), next(entry for entry in first.entries if entry.number == 1)
    assert (sticky.sticky, sticky.locked, sticky.whole) == (True, True, True)
    whole = reader.read_thread("a", 1, THREAD)
    assert (entry.reply_count, entry.cyclic) == (REPLY_COUNT, True)
    assert entry.snapshot().posts == (whole.opener, *whole.replies[-4:])


def test_a_preview_is_not_believed_whole_if_the_theme_never_says_what_it_omits():
    silent = re.sub(r'<span class="omitted">.*?</span>', "", INDEX)
    entries = reader.read_index("a", 1, silent).entries
    assert [entry.number for entry in entries if not entry.snapshot()] == [10, 1]


def test_the_catalog_puts_a_sticky_thread_first():
    entries = reader.read_catalog("a", CATALOG)
    entry = next(entry for entry in entries if entry.number == 1)
    assert (len(entries), entries[0].number, entry.reply_count, entry.snapshot()) == (8, 10, REPLY_COUNT, None)
    assert entry.subject.startswith("Tea & <biscuits>") and entry.text.startswith("One of everything\n>greentext")


@pytest.mark.parametrize(
    "card",
    [
        '<div class="thread"><a href="/a/res/7.html"><img></a><span class="replies"><strong>1,204 replies</strong><br>'
        "some <strong>words</strong></span></div>",
        '<a href="/a/res/7.html"><div class="thread"><div class="replies"><span class="reply-count">1204 replies</span>'
        "<br>  some words </div></div></a>",
        '<div class="mix" data-id="7" data-reply="1204"><div class="thread"><div class="replies">'
        "<strong>R: 1204 / I: 3 / P: 1</strong>some words</div></div></div>",
    ],
    ids=["Tinyboard", "a site's own", "infinity"],
)
def test_other_catalogs(card):
    [entry] = reader.read_catalog("a", page(card))
    assert (entry.number, entry.reply_count, entry.text) == (7, 1204, "some words")
    assert reader.read_catalog("a", page(card.replace("204", "205")))[0].signature != entry.signature
    assert reader.read_catalog("a", page(card.replace("P: 1", "P: 2")))[0].signature == entry.signature


def test_only_an_empty_board_reads_as_empty():
    assert reader.read_catalog("c", web_page("empty-catalog.html")) == []
    assert reader.read_index("c", 1, web_page("empty-index.html")).entries == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        page('<form><input name="username"><input type="password" name="password"></form>'),
        page('<h1>Checking your browser</h1><div class="threads"></div>'),
        page('<form name="postcontrols"><input name="board" value="a"><div id="app"></div></form>'),
        page('<div id="Grid"></div><a href="/a/res/1.html">a thread</a>'),
        *(whole[: len(whole) * part // 4] for whole in (THREAD, INDEX, CATALOG) for part in (1, 3)),
        THREAD.replace("<head>", "<head><script>'</body>'</script>").partition('<div class="post reply"')[0],
        *(re.sub(r'\b(class|id)="', r'\1="new-', whole) for whole in (THREAD, INDEX, CATALOG)),
        INDEX.replace('class="body"', 'class="comment"'),
    ],
    ids=range(16),
)
def test_a_strange_or_cut_off_page_is_refused(text):
    for read, *arguments in ((reader.read_catalog,), (reader.read_index, 1), (reader.read_thread, 1)):
        with pytest.raises(BadResponse):
            read("a", *arguments, text)


def test_another_thread_is_refused():
    with pytest.raises(BadResponse, match="asked for thread 2"):
        reader.read_thread("a", 2, THREAD)


@pytest.mark.parametrize(
    "replies",
    [
        f'<article id="p2">{TIME}</article></div>',
        "<section>Anonymous said something</section></div>",
        "</div><table><tr><td>Anonymous 14 Nov 22:13 No.2</td></tr></table>",
        '</div></form><ol><li><a href="#q2">2</a></li></ol>',
        f'<div id="reply_2"><p class="intro">{TIME}</p><div class="comment">hi</div></div></div>',
        '<div id="reply_2"><p class="intro">yesterday</p><div class="body">hi</div></div></div>',
    ],
)
def test_a_reply_in_an_unknown_form_is_unreadable_and_not_absent(replies):
    start = f'<form><div id="thread_1"><div class="post op"><p class="intro">{TIME}</p><div class="body"></div></div>'
    assert reader.read_thread("a", 1, page(f"{start}</div></form><ins id='728'></ins><footer>{TIME}</footer>")).whole
    assert reader.read_thread("a", 1, page(start + replies)).unreadable == 1


@pytest.mark.parametrize(
    "stray", ["<div>", "</div></div></div>", "<table><tr><td>", '<time></time><b class="name">x</b>']
)
def test_staff_html_in_one_comment_costs_no_other_post(stray):
    sound = reader.read_thread("a", 1, THREAD)
    found = reader.read_thread("a", 1, THREAD.replace("first file", f"first file{stray}"))
    assert [post for post in found.posts if post.number != 4] == [post for post in sound.posts if post.number != 4]
    assert (found.replies[2].name, len(found.replies)) == ("Anonymous", REPLY_COUNT)


def test_a_page_of_the_last_replies_is_not_whole():
    tail = THREAD.replace('<div class="post reply"', '<span class="omitted">50 posts</span><div class="post reply"', 1)
    assert reader.read_thread("a", 1, tail).reply_count == 50 + REPLY_COUNT


LINK, THUMB = (
    '<a href="/a/src/9.jpg">9.jpg</a>',
    '<a href="/a/src/9.jpg"><img class="post-image" src="/a/thumb/9.png"></a>',
)


@pytest.mark.parametrize(
    "info",
    [
        f'{LINK} <span>(5.1 KB, 30x20, 3:2, <span class="postfilename">1x1 (2 KB).JPG</span>)</span>',
        f'{LINK} <span>(5.1 KB, 30x20, <span class="postfilename" title="1x1 (2 KB).jpg">1x….jpg</span>)</span>',
        f'<a href="javascript:;">hide</a>{LINK} (5.1 KB, 30x20, 1x1 (2 KB).jpg)',
        f'{LINK} (5.1 KB, 30x20, <span class="postfilename">1x1 (2 KB).jpg</span>)'
        '<a href="http://imgops.example/http://site.example/a/src/9.jpg">io</a>',
        '<a href="/a/src/9.jpg" title="1x1 (2 KB).jpg (5.1 KB, 30x20)">1x1 (…</a>',
    ],
)
def test_each_theme_s_line_of_file_details(info):
    [file] = opener(f'<p class="fileinfo">File: {info}</p>{THUMB}').files
    urls = {"urls": (f"{SITE}/a/src/9.jpg",), "thumb_urls": (f"{SITE}/a/thumb/9.png",)}
    assert file == File(name="1x1 (2 KB).jpg", width=30, height=20, extra={"rounded_size": "5.1 KB"}, **urls)


def test_a_file_with_no_line_of_details_is_not_lost():
    [file] = opener(f"<figure>{THUMB.replace('post-image', 'picture')}</figure>").files
    assert (file.name, file.deleted, file.thumb_urls) == ("9.jpg", False, (f"{SITE}/a/thumb/9.png",))


def test_a_configured_address_of_files_is_tried_first():
    [file] = opener(THUMB, by=spider("tinyboard", media_url="https://cdn.example")).files
    assert file.urls == ("https://cdn.example/a/src/9.jpg", f"{SITE}/a/src/9.jpg")


@pytest.mark.parametrize(
    ("intro", "poster_id", "country", "flag"),
    [
        (f'<label><span class="name">ID: me</span>{TIME}</label> ID: 3fa9c <a>No.</a>', "3fa9c", None, None),
        (f'<img class="flag flag-se" alt="Sweden">{TIME}<span class="poster_id">3f</span>', "3f", "SE", "Sweden"),
        (f'<img class="flag" src="/static/flags/tea.png" alt="Tea">{TIME}', None, None, "Tea"),
    ],
)
def test_poster_ids_and_flags(intro, poster_id, country, flag):
    post = opener(intro=intro)
    assert (post.poster_id, post.country, marks_of(post.extra).flag) == (poster_id, country, flag)


@pytest.mark.parametrize("written", ["2023-11-14T22:13:20Z", "2023-11-14T22:13:200", "2023-11-14T23:13:20+01:00"])
def test_times(written):
    assert opener(intro=f'<time datetime="{written}"></time>').time == 1_700_000_000


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('to <a href="/cdn-cgi/l/email-protection" class="__cf_email__" data-cfemail="016041632f62">x</a>', "to a@b.c"),
        ("\n\t\t  indented by the template\n\t", "indented by the template"),
        ('a\x0b<span class="public_warning">(WARNED)</span>', "a"),
        ('<p class="body-line ltr">one</p><p class="body-line empty"></p><p class="body-line">two</p>', "one\n\ntwo"),
    ],
)
def test_what_a_template_or_a_cdn_adds_is_no_part_of_the_text(body, text):
    assert opener(body=body).text == text
