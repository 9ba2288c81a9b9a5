import json
import tomllib

import pytest

from spiders.detect import config_entry, probes, recognises
from tests.spiders.support import SITE, fixture

CATALOG = f"{SITE}/a/catalog.json"


@pytest.mark.parametrize(
    ("url", "first"),
    [
        (f"{SITE}/a/res/1.html#2", ("vichan", SITE, CATALOG)),
        (f"{SITE}/a/thread/1.html", ("jschan", SITE, CATALOG)),
        (" Site.Example/a/thread/1/slug#p2\n", ("yotsuba", SITE, CATALOG)),
        *(
            (f"{SITE}/a{page}", ("yotsuba", SITE, CATALOG))
            for page in ("", "/", "/2.html", "/catalog", "/x.php", "/res/1-slug.html")
        ),
        (f"{SITE}/chan/λ/index.html", ("yotsuba", f"{SITE}/chan", f"{SITE}/chan/%CE%BB/catalog.json")),
        (f"{SITE}/index.html", ("yotsuba", SITE, f"{SITE}/boards.json")),
    ],
)
def test_the_likeliest_probe_is_first(url, first):
    assert probes(url)[0][:3] == first


@pytest.mark.parametrize("url", ["", "ftp://site.example/a/", "https://[/a/", "https://site.example:port/"])
def test_what_is_no_web_address_has_no_probes(url):
    assert probes(url) == []


@pytest.mark.parametrize(
    ("engine", "path", "data"),
    [
        *((e, "/a/catalog.json", fixture(e, "catalog")) for e in ("yotsuba", "vichan", "lynxchan", "jschan", "makaba")),
        ("vichan", "/a/catalog.json", [{"page": 0}]),
        ("tinyib", "/a/catalog.json", fixture("tinyib", "catalog")),
        ("tinyib", "/a/catalog.json", {"threads": []}),
        ("vichan", "/boards.json", [{"uri": "a"}]),
        ("yotsuba", "/boards.json", {"boards": [{"board": "a"}]}),
        ("jschan", "/boards.json", {"boards": [], "page": 1, "maxPage": 1}),
        ("lynxchan", "/boards.js?json=1&page=1", {"status": "ok", "data": {"pageCount": 1, "boards": []}}),
        ("foolfuuka", "/_/api/chan/archives/", {"archives": {}}),
        ("makaba", "/api/mobile/v2/boards", [{"id": "a", "bump_limit": 500}]),
        (None, "/a/catalog.json", []),
        (None, "/boards.json", "text"),
    ],
)
def test_only_the_right_engine_recognises_an_answer(engine, path, data):
    body = json.dumps(data).encode()
    asked = [probe for probe in probes(f"{SITE}/a/") if probe.url_to_fetch == SITE + path]
    assert asked and [probe.engine for probe in asked if recognises(probe, body)] == ([engine] if engine else [])


def test_the_config_entry():
    entry = tomllib.loads(config_entry(probes('www.my-chan.example/"x"/a/res/1.html')[0]))
    site = {"engine": "vichan", "url": "https://www.my-chan.example/%22x%22"}
    assert entry == {"suppliers": {"my..chan.example": site}}
