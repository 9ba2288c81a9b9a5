"""Fuzz our parsers with atheris: `python -m benchmarks.fuzz TARGET -max_total_time=60`.

Any further arguments are libFuzzer's. An input that fails is saved as `crash-…`: pass that file to run it again.
"""

from __future__ import annotations

import json
import re
import sys
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import atheris

with atheris.instrument_imports(include=["chancore", "spiders"]):
    import orjson

    from chancore import ChanURI, MessageId, Registry, TagURI, decode_message_id, encode_message_id
    from chancore.asagi_markup import asagi_to_html, html_to_asagi
    from spiders import detect
    from spiders.base import BadResponse, EngineSpider
    from spiders.decode import decode_json
    from tests.spiders.support import ENGINES, check_markup, check_readers, fixture, slots, spider, web_page

# Random bytes seldom spell a tag or a URI, so half of all byte values stand for a word instead.
MARKUP_WORDS = (
    *(f"<{end}{tag}>" for end in ("", "/") for tag in ("a", "b", "s", "p", "div", "pre", "code", "span")),
    *(f"<{end}{tag}>" for end in ("", "/") for tag in ("table", "tr", "td", "svg", "math", "title")),
    *(f'<span class="{name}">' for name in ("quote", "abbr", "code", "mono", "fortune", "spoiler")),
    *(f"[{end}{tag}]" for end in ("", "/") for tag in ("spoiler", "code", "b", "fortune", "banned", "code:lit")),
    *('<a href="', '">', "https://x.example", "javascript:", "/a/res/1.html#", "/%00/thread/", "#p", "//", "<br>"),
    *("&gt;&gt;", ">>", ">>>/b/", "&amp;", "&#0;", "&#13;", "&#xd800;", "\ud800", "<!--", "-->", "<script>", "9" * 18),
    *('<p class="body-line">', "</a> <small>(OP)</small> ", '<b style="color:red">', "<wbr>", "\r\n", "猫", "٣"),
)
URI_WORDS = (
    *("chan:", "chan:4chan/g/1", "chan:a-b/c-d/3-7", "?ts=", "&", "#", "%CEBB;", "%2D;", "%", ";", "9" * 18, "٣", "λ"),
    *("tag:a.example,2026-12-25:", "https://a.example/r/", "https://boards.4chan.org/g/thread/1", "http://", "[::1]"),
    *("https://desuarchive.org/", "/res/", "/thread/", ".html", "{2f}", "{", "}", "@", "xn--", "\ud800", "2026-12"),
)
PAGE_WORDS = (
    *(f'<div class="{name}">' for name in ("post op", "body", "omitted", "fileinfo", "public_ban", "mix", "replies")),
    *(
        '<div id="reply_3">',
        '<div id="thread_1">',
        '<img class="flag">',
        '<time datetime="',
        "</html>",
        "/src/",
        ".png",
    ),
    *('<a data-cfemail="0000">/cdn-cgi/</a>', "&#11;", "&#xffff;"),
)
JSON_WORDS = ('"\\ud800"', '"\\u0000"', '{"a":', "[[[[[[[[", "]]]]]]]]", "NaN", "1e999", "9" * 19, "\ufeff", "null")
ODD_VALUES = (None, True, 0, 1, -1, 2**32, 2**63, 1.5, 1e300, "", "0", "1", "deleted", "//[", [], {}, [None], [{}])
OTHER_KEYS = (
    *("tail_id", "tail_size", "sticky_cap", "capcode", "files", "extra_files", "file_path", "thumb_path", "ext", "u"),
    *("fpath", "board", "error", "status", "data", "boards", "archives", "threads", "pages", "pageCount", "maxPage"),
    *("type", "description", "actions", "postLinks", "date", "flagCode", "country", "num"),
    *("result", "posts", "post", "code", "page", "thread", "parent", "number", "icon", "name", "path", "is_board"),
)
MORE_SEEDS = {
    "makaba": (
        {"result": 1, "posts": fixture("makaba", "thread")["threads"][0]["posts"][1:]},
        {"result": 0, "error": {"code": -3, "message": "no thread"}},
        {"page": 1, "pages": [0, 1], "threads": [{"thread": 1}]},
    )
}


def spelled(data: bytes, words: tuple[str, ...]) -> str:
    return "".join(chr(byte) if byte < 128 else words[(byte - 128) % len(words)] for byte in data)


def fuzz_markup(data: bytes) -> None:
    text, engine = spelled(data, MARKUP_WORDS), ENGINES[len(data) % len(ENGINES)]
    check_markup(text, engine)
    check_markup(asagi_to_html(text), "foolfuuka")
    html_to_asagi(text, engine).encode()


def fuzz_json(data: bytes) -> None:
    for body in (data, spelled(data, JSON_WORDS).encode()):
        with suppress(BadResponse):
            orjson.dumps(decode_json(body))


def fuzz_uris(data: bytes) -> None:
    text = spelled(data, URI_WORDS)
    assert not data or decode_message_id(encode_message_id(data)) == data
    for parse in (ChanURI.parse, TagURI.parse, TagURI.from_url, MessageId.parse, Registry.builtin().uri_for):
        try:
            parsed = parse(text)
        except ValueError:
            continue
        assert type(parsed).parse(str(parsed)) == parsed
    with suppress(ValueError):
        decode_message_id(text)
    for probe in detect.probes(text)[:1]:
        tomllib.loads(detect.config_entry(probe))


def fuzz_engine(reader: EngineSpider, seeds: list[str], data: bytes) -> None:
    """Damage a true response in a few places, since random JSON would never get past the first check of its shape."""
    choices = atheris.FuzzedDataProvider(data)
    root = [json.loads(choices.PickValueInList(seeds))]
    for _ in range(choices.ConsumeIntInRange(1, 6)):
        parent, key = choices.PickValueInList(slots(root))
        if isinstance(parent, dict) and choices.ConsumeBool():
            parent.pop(key)
            key = choices.PickValueInList(list(OTHER_KEYS))
        if choices.ConsumeBool():
            parent[key] = json.loads(json.dumps(choices.PickValueInList(list(ODD_VALUES))))
        else:
            parent[key] = spelled(choices.ConsumeBytes(choices.ConsumeIntInRange(0, 24)), MARKUP_WORDS + URI_WORDS)
    decoded = decode_json(json.dumps(root[0]).encode())
    check_readers(reader, decoded)
    for probe in detect.probes("https://site.example/a/"):
        probe.sign.is_json and probe.sign.matches(decoded)


def fuzz_pages(reader: EngineSpider, seeds: list[list[str]], data: bytes) -> None:
    """Likewise for a web page, which is given as its tags, attributes and runs of text."""
    choices = atheris.FuzzedDataProvider(data)
    pieces = choices.PickValueInList(seeds).copy()
    for _ in range(choices.ConsumeIntInRange(1, 6)):
        start, other = (choices.ConsumeIntInRange(0, len(pieces) - 1) for _ in range(2))
        if choices.ConsumeBool():
            new = pieces[other : other + choices.ConsumeIntInRange(0, 12)]
        else:
            new = [
                spelled(choices.ConsumeBytes(choices.ConsumeIntInRange(0, 24)), MARKUP_WORDS + URI_WORDS + PAGE_WORDS)
            ]
        pieces[start : start + choices.ConsumeIntInRange(0, 3)] = new
    check_readers(reader, reader.decode("".join(pieces).encode(errors="surrogatepass")))


def main() -> None:
    targets: dict[str, Callable[[bytes], None]] = {"markup": fuzz_markup, "json": fuzz_json, "uris": fuzz_uris}
    for engine in ENGINES:
        seeds = [json.dumps(fixture(engine, kind)) for kind in ("catalog", "thread")]
        seeds += map(json.dumps, MORE_SEEDS.get(engine, ()))
        targets[engine] = partial(fuzz_engine, spider(engine), seeds)
    pages = [re.split(r'(?=<)|(?<=[>"])', web_page(f"{name}.html")) for name in ("thread", "index", "catalog")]
    targets["tinyboard"] = partial(fuzz_pages, spider("tinyboard"), pages)
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(f"{__doc__}\nTargets: {', '.join(targets)}")
    target = targets[sys.argv[1]]
    atheris.Setup(
        [sys.argv[0], "-timeout=5", "-len_control=0", "-max_len=300", *sys.argv[2:]], lambda data: target(data)
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
