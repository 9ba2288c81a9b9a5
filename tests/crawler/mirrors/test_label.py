import orjson
import pytest

from tests.crawler.mirrors.support import post, tag


def test_labels_are_added_listed_exported_and_removed(a):
    for number in (1, 2, 3):
        a.see(post(number))
    a.run("label", "add", " my  cats ", "chan:lain/a/1", "https://lain.example/a/res/2.html")
    assert a.run("label", "list").stdout == f"my cats\t2\t{tag('label', 'my%20cats')}\n"
    assert len(a.run("export", "--format", "jsonl", "--label", "my cats").stdout.splitlines()) == 2
    a.run("label", "remove", "my cats", "chan:lain/a/1")
    assert a.run("label", "list", "my cats").stdout == "chan:lain/a/2\n"
    assert orjson.loads(a.run("label", "list", "--json").stdout)["threads"] == ["chan:lain/a/2"]
    a.run("label", "remove", "my cats", "--all")
    assert (a.run("label", "list").stdout, len(a.threads())) == ("", 3)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["add", "dogs", "chan:lain/a/1", "chan:lain/a/9"], 1),
        (["add", "", "chan:lain/a/1"], 2),
        (["add", "\x1b[2J", "chan:lain/a/1"], 2),
        (["add", "..", "chan:lain/a/1"], 2),
        (["remove", "cats"], 2),
        (["list", "cast"], 1),
        (["match", "cats", "not a tag"], 2),
        (["match", "cats", tag("label", "cats")], 2),
        (["unmatch", "cats", tag("label", "cats", "b.example")], 1),
    ],
)
def test_a_mistake_changes_nothing(a, arguments, status):
    a.see(post(1))
    a.run("label", "add", "cats", "chan:lain/a/1")
    before = a.run("label", "list").stdout
    assert a.run("label", *arguments).exit_code == status
    assert a.run("label", "list").stdout == before


def test_a_peers_labels_are_passed_on_but_never_become_ours(a, b, c):
    a.see(post(1))
    a.run("label", "add", "cats", "chan:lain/a/1")
    b.pull()
    b.run("label", "add", "mine", "chan:lain/a/1")
    c.pull()
    assert c.run("label", "list").stdout == ""
    assert [c.web.get("/r/" + tag("label", name)).status_code for name in ("cats", "mine")] == [200, 404]
