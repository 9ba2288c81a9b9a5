"""Takedowns as an operator makes them: `hide`, `unhide`, lists, dry runs, and what mirrors do."""

import base64
import json

import pytest

from chancore import Quote
from storage.maintenance.consistency import RULES
from tests.crawler.mirrors.support import T0, md5, message_id, picture, post, sha256

CAT = md5(picture("cat"))


@pytest.fixture(autouse=True)
def posts(a):
    a.see(
        post(1, "opening words"), post(2, "clandestine words", "cat"), post(3, ">>2 really?", quotes=(Quote(None, 2),))
    )
    a.see(post(10, "other words", "cat"))
    yield
    with a.open() as archive:
        assert [rule.description for rule in RULES if archive.column(rule.query)] == []


def ok(site, *arguments, status=0, input=None):
    result = site.run(*map(str, arguments), input=input)
    assert result.exit_code == status, result.output
    return result


def shown(site):
    """The numbers of the posts that are shown, with a star for each file."""
    posts = [post for record in site.threads().values() for post in record["posts"] if not post.get("removed")]
    posts.sort(key=lambda post: post["number"])
    return " ".join(
        f"{post['number']}{'*' * sum(file['stored'] and not file['removed'] for file in post['files'])}"
        for post in posts
    )


@pytest.mark.parametrize(
    ("arguments", "left"),
    [(["lain/a/2"], "1 3 10*"), (["lain/a/1"], "10*"), ([CAT], "1 2 3 10"), (["lain/a"], ""),
     (["lain/a/2", "--with-files"], "1 3 10")],
)  # fmt: skip
def test_hiding_reaches_mirrors_and_is_undone_whole(a, b, c, arguments, left):
    def pulled():
        assert [b.pull()[1], c.pull()[1]] == [[], []]
        return [shown(each) for each in (a, b, c)]

    for mirror in (b, c):
        mirror.peers[0]["media"] = "full"
        mirror.configure()
    before = a.threads()
    for _ in range(2):
        assert pulled() == ["1 2* 3 10*"] * 3
        ok(a, "hide", *arguments)
        assert pulled() == [left] * 3
        assert b.holds("clandestine") == ("2" in left)
        ok(a, "unhide", arguments[0])
        assert a.threads() == before


def test_a_mirror_s_own_removal_outlasts_a_restoration(a, b):
    b.pull()
    b.remove(message_id(3))
    for command in ("hide", "unhide"):
        ok(a, command, "lain/a/2")
        b.pull()
    assert shown(b).replace("*", "") == "1 2 10"


def test_capture_goes_on_and_a_move_does_not_end_the_hiding(a):
    source = a.see(post(20, "moving"), post(21, "along"), board="b")
    copy = [post(30, "moving", time=T0 + 20), post(31, "along", time=T0 + 21)]
    destination = a.see(*copy)
    ok(a, "hide", "lain/a/30")
    a.see(*copy, post(32))
    a.join(source, destination)
    assert shown(a) == "1 2* 3 10*"
    ok(a, "unhide", "lain/a/30")
    assert shown(a) == "1 2* 3 10* 30 31 32"
    ok(a, "hide", "lain/a")
    assert shown(a) == ""
    ok(a, "unhide", "lain/a")
    assert shown(a) == "1 2* 3 10* 30 31 32"


def test_each_hiding_is_undone_by_itself_and_all_are_listed(a):
    ok(a, "hide", "lain/a/2", "--reason", "DMCA 17")
    ok(a, "hide", "lain/a/1")
    assert "Already" in ok(a, "hide", "lain/a/1").stderr
    assert "still withheld" in ok(a, "unhide", "lain/a/3", status=1).stderr
    ok(a, "resolve", "lain/a/1", status=3)
    ok(a, "unhide", "lain/a/1")
    assert shown(a) == "1 3 10*"
    ok(a, "remove", "lain/a/2", "--yes")
    ok(a, "unhide", "lain/a/2", status=3)
    entries = map(json.loads, ok(a, "removals", "--json").stdout.splitlines())
    assert [(each["action"], each["kind"], each["reason"]) for each in entries][:4] == [
        ("hidden", "post", "DMCA 17"), ("hidden", "thread", None), ("restored", "thread", None),
        ("removed", "post", None),
    ]  # fmt: skip


@pytest.mark.parametrize("command", ["hide", "remove"])
def test_a_dry_run_changes_nothing_and_says_what_stays_public(a, command, tmp_path):
    ok(a, "export", "-f", "html", "-o", tmp_path / "site")
    said = ok(a, command, "lain/a/2", "--dry-run").stderr
    assert all(part in said for part in ("chan:lain/a/10#10", "chan:lain/a/1#3", str(tmp_path / "site")))
    assert "a/10#10" not in ok(a, command, "lain/a/2", "--dry-run", "--with-files").stderr
    assert (shown(a), ok(a, "removals").stdout) == ("1 2* 3 10*", "")


@pytest.mark.parametrize("command", [["hide"], ["remove", "--yes"]])
@pytest.mark.parametrize(
    "name",
    [
        base64.urlsafe_b64encode(bytes.fromhex(CAT)).decode().rstrip("="),
        f"https://a.example/media/{(digest := sha256(picture('cat')))[:2]}/{digest[2:4]}/{digest}.gif",
    ],
)
def test_a_file_s_name_takes_the_file_from_every_post_and_leaves_the_posts(a, command, name):
    ok(a, *command, name)
    assert shown(a) == "1 2 3 10"


def test_a_hash_may_start_with_a_hyphen(a):
    ok(a, "hide", "-yAAAAAAAAAAAAAAAAAAAA", "--reason", "known")
    assert "fb2000" in ok(a, "removals").stdout


def test_a_list_erases_no_thread_unless_told_to_and_a_bad_line_costs_only_itself(a):
    said = ok(a, "remove", "-i", "-", "--yes", input="lain/a/1\nlain/a/999\n", status=1).stderr
    assert shown(a) == "2* 3 10*" and "line 2" in said and "--whole-threads" in said
    ok(a, "remove", "-i", "-", "--yes", "--whole-threads", "--with-files", input="lain/a/1\n")
    assert (shown(a), a.blobs()) == ("10", set())


def test_an_export_can_keep_what_is_hidden_and_an_import_hides_it_again(a, site, tmp_path):
    for name in ("lain/a/3", "lain/a/10", CAT):
        ok(a, "hide", name)
    ok(a, "export", "-q", "words", "-f", "dataset", "-o", tmp_path / "set")
    assert json.loads((tmp_path / "set/datapackage.json").read_text())["chanvault"]["posts_left_out"]["hidden"] == 1
    rows = ok(a, "export", "--include-hidden", "-f", "csv").stdout.splitlines()
    assert [row.rpartition(",")[2] for row in rows] == ["hidden", "FALSE", "TRUE", "TRUE", "TRUE"]
    ok(a, "export", "--include-hidden", "-f", "html", "-o", tmp_path / "site", status=2)
    ok(a, "export", "--include-hidden", "-o", tmp_path / "all.jsonl")
    ok(heir := site("a"), "import", str(tmp_path / "all.jsonl"))
    assert shown(heir) == "1 2"
    for name in ("lain/a/3", "lain/a/10", CAT):
        assert "shown again" in ok(heir, "unhide", name).stderr
    assert shown(heir) == "1 2 3 10"


def test_a_query_labels_threads_and_has_a_chart_and_a_csv(a):
    a.see(post(20, "clandestine again", time=T0 + 7200))
    ok(a, "label", "add-found", "found", "clandestine")
    assert len(ok(a, "label", "list", "found").stdout.split("chan:")) == 3
    assert a.web.get("/search?q=clandestine").text.count(": 1 post</title>") == 2
    assert (
        a.web.get("/search.csv?q=clandestine").content == ok(a, "export", "-q", "clandestine", "-f", "csv").stdout_bytes
    )


def test_a_thread_s_number_brings_back_its_opening_post(a):
    ok(a, "hide", message_id(1))
    assert shown(a) == "2* 3 10*"
    ok(a, "unhide", "lain/a/1")
    assert shown(a) == "1 2* 3 10*"


@pytest.mark.parametrize("format", ["files", "html"])
def test_a_folder_that_is_kept_up_to_date_loses_what_is_hidden_and_gets_it_back(a, format, tmp_path):
    def exported():
        ok(a, "export", "-f", format, "-o", tmp_path / "out")
        data = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("[!.]*") if path.is_file())
        return b"clandestine words" in data, picture("cat") in data

    assert exported() == (True, True)
    for name, left in (("lain/a", (False, False)), (CAT, (True, False))):
        ok(a, "hide", name)
        assert exported() == left
        ok(a, "unhide", name)
        assert exported() == (True, True)


def test_a_backup_keeps_what_is_hidden_still_hidden(a, tmp_path):
    ok(a, "hide", "lain/a/2", "--with-files")
    ok(a, "backup", tmp_path / "copy")
    assert "clandestine" not in ok(a, "--archive", tmp_path / "copy", "export").stdout
    ok(a, "--archive", tmp_path / "copy", "unhide", "lain/a/2")
    assert "clandestine" in ok(a, "--archive", tmp_path / "copy", "export").stdout
    assert list((tmp_path / "copy").rglob(f"{sha256(picture('cat'))}.gif"))
