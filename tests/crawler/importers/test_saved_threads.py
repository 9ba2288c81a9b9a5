import base64
import hashlib
import json
import os

import pytest

from tests.spiders.support import fixture
from tests.support.dumps import lay
from tests.support.holdings import JPEG, PNG, T, Vault

FILE = {"tim": 1234, "ext": ".png", "filename": "cat", "md5": base64.b64encode(hashlib.md5(PNG).digest()).decode()}
THREAD = {"posts": [{"no": 5, "resto": 0, "time": T, "com": "hi", **FILE}, {"no": 6, "resto": 5, "time": T + 1}]}
OTHER_ENGINES = {
    "lynxchan": {"threadId": 5, "boardUri": "x", "creation": "2023-11-14T22:13:20Z", "markdown": "hi", "posts": []},
    "jschan": {"postId": 5, "board": "x", "u": T * 1000, "message": "hi", "replies": []},
    "foolfuuka": {"5": {"op": {"num": "5", "timestamp": T, "comment": "hi", "board": {"shortname": "x"}}}},
    "makaba": {"Board": "x", "threads": [{"posts": [{"num": 5, "parent": "0", "timestamp": T, "comment": "hi"}]}]},
}


@pytest.mark.parametrize(
    ("thread", "full", "thumb", "uri"),
    [
        ("4chan/g/5/5.json", "4chan/g/5/images/1234.png", "4chan/g/5/thumbs/1234s.jpg", "chan:4chan/g/5"),
        ("a.4cdn.org/g/thread/5.json", "i.4cdn.org/g/1234.png", "i.4cdn.org/g/1234s.jpg", "chan:4chan/g/5"),
        (
            "127.0.0.1:9/λ/res/5.json", "127.0.0.1:9/λ/src/1234.png", "127.0.0.1:9/λ/thumb/1234.png",
            f"chan:lain/%CEBB;/5?ts={T}",
        ),
    ],
)  # fmt: skip
def test_a_folder_names_its_site_and_board_and_gives_its_files(vault, tmp_path, thread, full, thumb, uri):
    root = lay(tmp_path / "saved", {thread: THREAD, full: PNG, thumb: JPEG, "4chan/g/catalog.json": []})
    vault.run("import", root)
    [record] = vault.records()
    [file] = record["posts"][0]["files"]
    assert (record["uri"], len(record["posts"]), file["type"], file["thumb_type"]) == (
        uri,
        2,
        "image/png",
        "image/jpeg",
    )
    changes = vault.changes()
    assert "added 0 posts and 0 files" in vault.run("import", root).stderr
    assert vault.changes() == changes


@pytest.mark.parametrize("engine", OTHER_ENGINES)
def test_every_engine_is_read(tmp_path, engine):
    vault = Vault(tmp_path, f'[suppliers.site]\nengine = "{engine}"\nurl = "http://127.0.0.1:11"')
    vault.run("import", lay(tmp_path, {"t.json": OTHER_ENGINES[engine]}) / "t.json", "--supplier", "site")
    assert {id: post["text"] for id, post in vault.posts().items()} == {f"site/x/5.{T}": "hi"}


def test_makabas_threads_and_tails_are_taken_for_2chs(vault, tmp_path):
    thread = fixture("makaba", "thread")
    tail = {"result": 1, "posts": [thread["threads"][0]["posts"].pop()]}
    saved = {"1.json": thread, "after.json": tail, "catalog.json": fixture("makaba", "catalog")}
    vault.run("import", lay(tmp_path / "saved", saved | {"17000000000010.png": PNG}))
    [record] = vault.records()
    assert record["uri"].startswith("chan:2ch.su/a/1") and record["posts"][0]["files"][0]["stored"]
    assert [post["deleted"] for post in record["posts"]] == [False] * 3


def test_gallery_dls_files_of_2ch(vault, tmp_path):
    post = fixture("makaba", "thread")["threads"][0]["posts"][0] | {"num": 4, "parent": 1}
    [file], added = post.pop("files"), {"category": "2ch", "subcategory": "thread", "thread": "1", "extension": "png"}
    post["post_name"] = post.pop("name")
    vault.run("import", lay(tmp_path / "saved", {"7.png": PNG, "7.png.json": file | post | added | {"tim": "7"}}))
    [stored] = vault.posts().values()
    assert (stored["message_id"], stored["name"]) == (f"2ch.su/a/4.{T}", "Аноним")
    assert (stored["files"][0]["name"], stored["files"][0]["stored"]) == ("чай.png", True)


def test_a_loose_file_asks_for_what_its_path_does_not_say(vault, tmp_path):
    file = lay(tmp_path, {"Downloads/5.json": json.dumps(THREAD).encode("utf-16")}) / "Downloads/5.json"
    assert "--supplier" in vault.run("import", file, status=1).stderr
    assert "--board" in vault.run("import", file, "--supplier", "4chan", status=1).stderr
    vault.run("import", file, "--supplier", "4chan", "--board", "g")
    assert vault.records()[0]["uri"] == "chan:4chan/g/5"


def test_a_broken_thread_or_file_costs_only_itself(vault, tmp_path):
    files = {
        "4chan/g/4/4.json": b'{"posts": [{"no": 4, "ti',
        "4chan/g/5/5.json": THREAD,
        "4chan/g/5/images/1234.png": JPEG,
    }
    said = vault.run("import", lay(tmp_path / "saved", files), status=1).stderr
    assert "4.json: the JSON is cut off" in said
    assert "1234.png: the file is damaged" in said
    assert [file["stored"] for post in vault.posts().values() for file in post["files"]] == [False]


def test_json_that_is_no_thread_is_passed_over_and_a_thread_that_cannot_be_read_is_reported(vault, tmp_path):
    others = {"1.json": {"threads": [THREAD]}, "catalog.json": [{"threadId": 9}], "notes.json": b"{oops", "a.json": [1]}
    root = lay(tmp_path / "4chan/g", others)
    assert "holds nothing to import" in vault.run("import", root, status=1).stderr
    assert "Passed over: 4 " in vault.run("import", lay(root, {"thread/5.json": THREAD})).stderr
    broken = {"6/thread.json": b"<html>", "tea.json": b'{"posts": [{"no', "cake.json": {"posts": [{}]}}
    said = vault.run("import", lay(root, broken), status=1).stderr
    assert [name for name in broken if f"{name}: " in said] == list(broken)


@pytest.mark.parametrize("join", [lambda lines: "\n".join(lines), lambda lines: f"[{','.join(lines)}]"])
def test_a_file_may_hold_many_threads(vault, tmp_path, join):
    lines = [json.dumps({"posts": [{"no": number, "now": "x", "time": T}]}) for number in (5, 6)]
    vault.run("import", lay(tmp_path, {"po.ndjson": join(lines).encode()}) / "po.ndjson")
    assert [record["uri"] for record in vault.records()] == ["chan:4chan/po/5", "chan:4chan/po/6"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_thread_past_the_limit_names_it(vault, tmp_path, monkeypatch, indent):
    monkeypatch.setattr("crawler.importers.streams.HEAD", 50)
    monkeypatch.setattr("crawler.importers.json_values.MAX_RECORD", 100)
    text = json.dumps({"posts": [{"no": 5, "time": T, "com": "a" * 600_000}]}, indent=indent)
    assert "is longer than" in vault.run("import", lay(tmp_path, {"5.json": text.encode()}) / "5.json", status=1).stderr


def test_a_board_that_may_be_an_archives_own_is_not_taken_for_the_origins(vault, tmp_path):
    saved = lay(tmp_path / "saved", {"5.json": OTHER_ENGINES["foolfuuka"]})
    result = vault.run("import", saved, "--supplier", "desu", "--board", "meta", status=1)
    assert "`own_boards`" in result.stderr and vault.records() == []


def test_a_folder_that_cannot_be_listed_is_reported(vault, tmp_path, monkeypatch):
    (closed := tmp_path / "saved/lain/closed").mkdir(parents=True)
    (closed.parent / "1.json").write_text('{"posts": [{"no": 1, "time": 1700000000, "board": "a"}]}')
    list_folder = os.scandir

    def refuse(path):
        if path == str(closed):
            raise PermissionError(13, "Permission denied", path)
        return list_folder(path)

    monkeypatch.setattr(os, "scandir", refuse)  # since the tests may run as root
    assert f"Skipped {closed}: Permission denied" in vault.run("import", tmp_path / "saved", status=1).stderr
    assert len(vault.posts()) == 1
