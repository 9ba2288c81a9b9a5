from dataclasses import replace
from urllib.parse import quote

import pytest
from rdflib import DCTERMS, OWL, RDFS, SKOS, Graph, Literal, URIRef
from rdflib.plugins.parsers.jsonld import to_rdf

from chancore import TagURI
from storage.federation import labels
from tests.crawler.mirrors.support import JSON_LD, message_id, picture, post, sha256, tag

THREAD = tag("thread", message_id(1))
TAGS = [
    THREAD,
    tag("post", message_id(2)),
    tag("board", "lain/a"),
    tag("file", sha256(picture("cat"))),
    tag("label", "%3Cblink%3Ecaf%C3%A9%3F%23%2520.json"),
]


def graph(site, name):
    response = site.web.get(f"/r/{name}", headers=JSON_LD)
    assert response.headers["content-type"] == "application/ld+json"
    parsed = Graph()
    to_rdf(response.json(), parsed)  # what `Graph.parse` calls, less its detour through a deprecated class
    return parsed


def objects(site, name, predicate):
    return {str(node) for node in graph(site, name).objects(URIRef(name), predicate)}


def finger(site, *query, **options):
    return site.web.get("/.well-known/webfinger", params=query, **options)


def test_each_kind_of_tag_is_served_by_the_origin_and_its_mirror(a, b):
    a.see(post(1, file="cat"), post(2))
    a.run("label", "add", "<blink>café?#%20.json", "chan:lain/a/1")
    b.pull()
    for name in TAGS:
        canonical = f"https://a.example/r/{name}"
        for one in (a, b):
            page = one.web.get(f"/r/{name}")
            assert page.headers["link"] == f'<{canonical}>; rel="canonical"'
            assert f'<link rel="canonical" href="{canonical}">' in page.text and "<blink>" not in page.text
            assert ("not the original" in page.text) == bool(objects(one, name, RDFS.comment)) == (one is b)
            assert objects(one, name, OWL.sameAs) == {canonical}
            assert finger(one, ("resource", name)).json()["links"][0] == {"rel": "canonical", "href": canonical}


def test_text_stays_text_in_json_ld(a):
    a.see(post(1, '@id "quoted" <blink>', subject="tag:x"))
    assert {Literal('@id "quoted" <blink>'), Literal("tag:x")} <= set(graph(a, THREAD).objects())


@pytest.mark.parametrize(
    ("accept", "type"),
    [
        ("*/*", "text/html"),
        ("text/html, application/ld+json;q=0.9", "text/html"),
        ("application/ld+json, application/json;q=0.9, */*;q=0.1", "application/ld+json"),
        ("application/ld+json;q=0", "text/html"),
        ("application/json", "application/json"),
    ],
)
def test_the_accept_header_chooses(a, accept, type):
    a.see(post(1))
    assert a.web.get(f"/r/{THREAD}", headers={"Accept": accept}).headers["content-type"].startswith(type)


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("nonsense", 400),
        ("tag:a.example,2026-13:x", 400),
        (tag("post", "x"), 404),
        (tag("work", "1"), 404),
        (tag("file", "%00"), 404),
        (tag("thread", message_id(1), "b.example"), 404),
        (THREAD.replace("2026-01-01", "2026"), 404),
        (THREAD.replace(":", "%3A").replace(",", "%2C").replace("/", "%2F"), 200),
    ],
)
def test_status_of_a_tags_url(a, name, status):
    a.see(post(1))
    response = a.web.get(f"/r/{name}")
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (status, "*")


def test_another_spelling_of_a_tag_is_never_passed_off_as_ours(a):
    a.see(post(1))
    a.run("label", "add", "why?", "chan:lain/a/1")
    for spelled, issued in [
        (tag("board", "lain/a", "A.example"), tag("board", "lain/a")),
        (tag("label", "%77hy%3f"), tag("label", "why%3F")),
    ]:
        assert a.web.get(f"/r/{spelled}?format=json").headers["location"] == f"/r/{issued}?format=json"
        assert finger(a, ("resource", spelled)).json()["subject"] == issued


def test_a_post_that_merely_vanished_is_no_tombstone(a):
    a.see(post(1), post(2), post(3))
    a.see(post(1), post(3))
    assert "words of post 2" in a.web.get("/r/" + tag("post", message_id(2))).text


@pytest.mark.parametrize(
    ("resources", "status"),
    [
        ([THREAD], 200),
        ([f"https://a.example/r/{THREAD}"], 200),
        (["chan:lain/a/1"], 200),
        ([], 400),
        ([THREAD, THREAD], 400),
        (["no uri"], 400),
        (["tag:broken"], 400),
        ([f"https://a.example/r/{quote(THREAD)}"], 200),
        (["https://a.example/blog/tag:cats"], 404),
        (["acct:me@a.example"], 404),
        (["chan:lain/a/1#9"], 404),
        ([tag("post", message_id(2))], 410),
    ],
)
def test_webfinger_status_and_cors(a, resources, status):
    a.see(post(1), post(2))
    a.remove("chan:lain/a/1#2")
    response = finger(a, *(("resource", resource) for resource in resources))
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (status, "*")


def test_webfinger_reads_a_plus_sign_as_itself_and_lets_any_site_see_a_failure(a):
    assert a.web.get("/.well-known/webfinger?resource=acct:me+you@a.example").status_code == 404
    (a.config.path / "archive.db").unlink()
    response = finger(a, ("resource", THREAD))
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (503, "*")


@pytest.mark.parametrize("rels", [["canonical"], ["self", "canonical"], []])
def test_webfinger_filters_links_by_rel(a, rels):
    a.see(post(1))
    response = finger(a, ("resource", THREAD), ("rel", "unknown"), *(("rel", rel) for rel in rels))
    assert (response.headers["content-type"], response.json()["subject"]) == ("application/jrd+json", THREAD)
    assert {link["rel"] for link in response.json()["links"]} == set(rels)


def test_an_archive_that_moved_keeps_its_tags_and_forwards(a, b):
    a.see(post(1))
    a.configure(moved_to="new.example")
    old = a.web.get(f"https://a.example/r/{THREAD}?format=json")
    assert (old.status_code, old.headers["location"]) == (301, f"https://new.example/r/{THREAD}?format=json")
    assert a.web.get(old.headers["location"]).json()["tag"] == THREAD
    forwarded = finger(a, ("resource", THREAD), ("rel", "self"), headers={"Host": "a.example"})
    assert (forwarded.status_code, forwarded.headers["access-control-allow-origin"]) == (307, "*")
    assert a.web.get(forwarded.headers["location"]).json()["links"][0]["href"] == f"https://new.example/r/{THREAD}"
    assert a.web.get("https://a.example/mirror/feed").json()["moved_to"] == "new.example"
    assert b.pull() == (1, [])


def test_a_changed_domain_is_refused_with_the_way_to_move(a):
    a.domain = "new.example"
    a.configure()
    result = a.run("resolve", "chan:lain/a/1")
    assert (result.exit_code, "moved_to" in result.stderr) == (2, True)


def test_an_archive_without_a_domain_mints_and_offers_nothing(site):
    plain = site("")
    plain.see(post(1))
    assert "tag" not in plain.run("resolve", "chan:lain/a/1").stdout
    assert finger(plain, ("resource", "chan:lain/a/1")).status_code == 404
    assert plain.web.get("/mirror/feed").json()["threads"] == []


def test_crossposts_link_to_each_other(a):
    for number, board, text, file in [
        (1, "a", "look", "cat"),
        (2, "b", "look", "cat"),
        (3, "a", "other words", "cat"),
        (4, "c", "look", "dog"),
        (5, "d", "look", None),
        (6, "a", "", "owl"),
        (7, "b", "", "owl"),
        (8, "a", "", "owl"),
    ]:
        a.see(post(number, text, file), board=board)
    names = {number: tag("thread", message_id(number, board)) for number, board in enumerate("abacdaba", 1)}
    for number, others in {1: [2], 2: [1], 3: [], 4: [], 5: [], 6: [7], 7: [6, 8]}.items():
        for relation in (DCTERMS.hasFormat, DCTERMS.isFormatOf):
            assert objects(a, names[number], relation) == {names[other] for other in others}
    a.remove("chan:lain/b/2")
    assert objects(a, THREAD, DCTERMS.hasFormat) == set()


def test_two_archives_captures_of_one_thread_link_to_each_other(a, b):
    for one in (a, b):
        one.see(post(1))
    a.follow(b).pull()
    b.pull()
    theirs = str(replace(TagURI.parse(THREAD), domain="b.example"))
    assert (objects(a, THREAD, DCTERMS.hasFormat), objects(b, theirs, DCTERMS.isFormatOf)) == ({theirs}, {THREAD})


def test_a_match_is_exact_only_while_both_declare_it(a, b, monkeypatch):
    ours, theirs = tag("label", "cats"), tag("label", "katzen", "b.example")
    a.follow(b)
    for one, label in ((a, "cats"), (b, "katzen")):
        one.see(post(1))
        one.run("label", "add", label, "chan:lain/a/1")

    def relations():
        return objects(a, ours, SKOS.closeMatch), objects(a, ours, SKOS.exactMatch)

    assert a.run("label", "match", "cats", theirs).stdout == f"closeMatch {theirs}\n"
    assert relations() == ({theirs}, set())
    assert b.run("label", "match", "katzen", f"https://a.example/r/{ours}").stdout == f"exactMatch {ours}\n"
    a.pull()
    assert relations() == (set(), {theirs})
    with monkeypatch.context() as patch:
        patch.setattr(labels, "AGREEMENT_SECONDS", 0)
        assert relations() == ({theirs}, set())
    b.run("label", "unmatch", "katzen", ours)
    assert a.run("label", "check").stdout == f"cats\tcloseMatch {theirs}\n"
    assert relations() == ({theirs}, set())
