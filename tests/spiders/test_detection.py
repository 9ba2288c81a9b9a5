import tomllib

import pytest

from spiders.detect import Probe, config_entry, probes, recognises
from tests.spiders.support import SITE, fixture

CATALOG = f"{SITE}/a/catalog.json"


@pytest.mark.parametrize(
    ("url", "first"),
    [
        (f"{SITE}/a/res/1-slug.html#2", Probe("vichan", SITE, CATALOG)),
        (f"{SITE}/a/thread/1.html", Probe("jschan", SITE, CATALOG)),
        (" Site.Example/a/thread/1/slug#p2\n", Probe("yotsuba", SITE, CATALOG)),
        (f"{SITE}/a/thread/1/#2", Probe("foolfuuka", SITE, f"{SITE}/_/api/chan/archives/")),
        *((f"{SITE}/a{page}", Probe("vichan", SITE, CATALOG)) for page in ("", "/", "/2.html", "/catalog", "/x.php")),
        (f"{SITE}/chan/λ/index.html", Probe("vichan", f"{SITE}/chan", f"{SITE}/chan/%CE%BB/catalog.json")),
        (f"{SITE}/index.html", Probe("jschan", SITE, f"{SITE}/boards.json")),
    ],
)
def test_the_likeliest_probe_is_first(url, first):
    assert probes(url)[0] == first
    assert len({probe.url_to_fetch for probe in probes(url)}) <= 4


@pytest.mark.parametrize("url", ["", "ftp://site.example/a/", "https://[/a/", "https://site.example:port/"])
def test_what_is_no_web_address_has_no_probes(url):
    assert probes(url) == []


@pytest.mark.parametrize(
    ("engine", "path", "data"),
    [
        *((e, "/a/catalog.json", fixture(e, "catalog")) for e in ("yotsuba", "vichan", "lynxchan", "jschan")),
        ("vichan", "/a/catalog.json", [{"page": 0}]),
        ("vichan", "/boards.json", [{"uri": "a"}]),
        ("yotsuba", "/boards.json", {"boards": [{"board": "a"}]}),
        ("jschan", "/boards.json", {"boards": [], "page": 1, "maxPage": 1}),
        ("lynxchan", "/boards.js?json=1&page=1", {"status": "ok", "data": {"pageCount": 1, "boards": []}}),
        ("foolfuuka", "/_/api/chan/archives/", {"archives": {}}),
        (None, "/a/catalog.json", []),
        (None, "/boards.json", "text"),
    ],
)
def test_only_the_right_engine_recognises_an_answer(engine, path, data):
    asked = [probe for probe in probes(f"{SITE}/a/") if probe.url_to_fetch == SITE + path]
    assert asked and [probe.engine for probe in asked if recognises(probe, data)] == ([engine] if engine else [])


def test_the_config_entry():
    entry = tomllib.loads(config_entry(probes('www.my-chan.example/"x"/a/res/1.html')[0]))
    site = {"engine": "vichan", "url": "https://www.my-chan.example/%22x%22"}
    assert entry == {"suppliers": {"my..chan.example": site}}
