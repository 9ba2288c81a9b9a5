"""A spelling that one entrance takes, every entrance takes."""

import base64
import json
from datetime import date
from urllib.parse import quote

import pytest

from chancore import encode_message_id
from chancore.values import parse_hash, parse_label, parse_time, read_hash
from chanvault.operations.targets import read_target
from config import ConfigError, UnregisteredSite, load, parse_target
from storage.queue import target_text
from tests.crawler.mirrors.support import T0, Site, md5, message_id, picture, post, sha256, tag

THREAD, OTHER = "chan:lain/a/1", "chan:lain/b/5"
POST_TAG, THREAD_TAG = tag("post", message_id(2)), tag("thread", message_id(1))
MD5, SHA256 = md5(picture("cat")), sha256(picture("cat"))
BASE64 = base64.b64encode(bytes.fromhex(MD5)).decode()


def fill(site):
    site.see(post(1), post(2, file="cat"))
    site.see(post(5, time=T0 + 40 * 86400), board="b")
    return site


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    """Tests leave it as it is."""
    return fill(Site(tmp_path_factory.mktemp("held"), "a.example"))


@pytest.fixture
def empty(tmp_path):
    return Site(tmp_path / "empty", "b.example")


def lines(result, key="uri"):
    return [json.loads(line)[key] for line in result.stdout.splitlines()]


def imported(source, into, *arguments):
    file = into.folder / "all.jsonl"
    file.write_text(source.run("export").stdout)
    assert into.run("import", str(file), *arguments).exit_code == 0
    return sorted(lines(into.run("export")))


def finger(site, name):
    return site.web.get(f"/.well-known/webfinger?resource={quote(name, safe='')}")


def boxed(site, name):
    return site.web.get("/search", params={"q": name}, follow_redirects=True)


POST_NAMES = [
    "chan:lain/a/1#2",
    " <CHAN:lain-desu/a/1?ts=5#2> ",
    "lain/a/1#p2",
    "https://lain.example/a/res/1.html#2",
    "lain.example/a/res/1.html#2",
    message_id(2),
    f"<{message_id(2)}>",
    POST_TAG,
    f"https://mirror.example/sub/r/{quote(POST_TAG)}",
    ">>2",
    "lain/a/2",
    "https://web.archive.org/web/2024/https://lain.example/a/res/1.html#2",
]
THREAD_NAMES = [THREAD, "lain/a/1", "<https://lain.example/a/res/1.html>", THREAD_TAG, "/a/1"]


@pytest.mark.parametrize("name", POST_NAMES + THREAD_NAMES)
def test_a_name_means_the_same_at_every_entrance(held, empty, name):
    is_post = name in POST_NAMES
    record = json.loads(held.run("resolve", name, "--json").stdout)
    assert (record["uri"], record.get("post", {}).get("number")) == (THREAD, 2 if is_post else None)
    assert lines(held.run("export", name)) == [THREAD]
    assert imported(held, empty, name) == [THREAD]
    assert target_text(read_target(held.config, name)).replace("-desu", "").partition("?")[0] == THREAD
    assert held.run("prune", name, "--before", "2030", "--dry-run").exit_code == (2 if is_post else 0)
    assert (f"the post {THREAD}#2" if is_post else f"the thread {THREAD}") in held.run("remove", name, input="n").stderr
    held.run("label", "add", "kept", name)
    assert held.run("label", "list", "kept").stdout.split() == [THREAD]
    held.run("label", "remove", "kept", name)
    assert held.run("label", "list").stdout == ""
    assert finger(held, name).json()["subject"] == (POST_TAG if is_post else THREAD_TAG)
    page = boxed(held, name)
    assert (page.status_code, page.url.path != "/search", "words of post 2" in page.text) == (200, True, True)


@pytest.mark.parametrize("name", ["lain/b", "<lain/b>", "https://lain.example/b/catalog.html", tag("board", "lain/b")])
def test_a_board_means_the_same_at_every_entrance(held, empty, name):
    assert lines(held.run("export", name)) == imported(held, empty, name) == [OTHER]
    assert lines(held.run("search", "--json", "--board", name), "number") == [5]
    assert finger(held, name).json()["subject"] == tag("board", "lain/b")
    page = boxed(held, name).text
    assert "words of post 5" in page and "words of post 1" not in page


@pytest.mark.parametrize("name", ["chan:lain/a", "tag:broken", "lain/a/1.99999999999999"])
def test_a_malformed_name_is_refused_at_every_entrance(held, name):
    for command in (["resolve"], ["export"], ["import", str(held.file)], ["remove", "--yes"], ["label", "add", "x"]):
        assert held.run(*command, name).exit_code == 2, command
    assert finger(held, name).status_code == held.web.get("/resolve", params={"uri": name}).status_code == 400


def test_a_target_to_fetch_must_say_where_from(held):
    assert str(parse_target("<lain/a/1>", held.config.registry)) == THREAD
    for name in (message_id(2), POST_TAG):
        with pytest.raises(ConfigError, match="where to fetch from"):
            parse_target(name, held.config.registry)


@pytest.mark.parametrize("name", [MD5, f"https://a.example/media/{MD5[:2]}/{MD5}.gif", "No. 2", ">>>/a/2"])
def test_a_file_or_a_number_stands_for_its_thread_when_fetching_and_importing(held, empty, name):
    with pytest.raises(ConfigError, match="is not in the archive"):
        read_target(empty.config, name)
    assert str(read_target(held.config, name)) == THREAD
    assert imported(held, empty, name) == [THREAD]
    assert f"Watching {THREAD}" in empty.run("watch", "add", name).stderr


@pytest.mark.parametrize(
    "name", [THREAD_TAG, f"https://a.example/2023-11/thread/{encode_message_id(message_id(1))}.html"]
)
def test_a_thread_that_is_not_held_can_be_fetched_by_its_tag_or_its_page(empty, name):
    assert str(read_target(empty.config, name)) == THREAD


def test_a_target_that_only_looks_like_a_number_keeps_its_own_reading(held):
    with pytest.raises(UnregisteredSite):  # although the archive holds lain/a/1
        read_target(held.config, "http://127.0.0.1:9/a/res/1.html")
    with pytest.raises(ConfigError, match='did you mean "4chan/g/123"'):
        read_target(held.config, "/g/123")
    assert str(read_target(held.config, "gone/3", to_fetch=False)) == "gone/3"


def test_a_number_that_fits_two_threads_or_none_is_refused(empty, tmp_path):
    source = fill(Site(tmp_path / "source", "a.example"))
    source.see(post(2, time=T0 + 500), board="c")
    with pytest.raises(ConfigError, match="more than one"):
        read_target(source.config, ">>2")
    (file := tmp_path / "all.jsonl").write_text(source.run("export").stdout)
    result = empty.run("import", str(file), ">>2", ">>99", ">>5")
    assert (result.exit_code, lines(empty.run("export"))) == (1, [OTHER])
    assert "name one of chan:lain/a/1, chan:lain/c/2" in result.stderr and "no thread here has it" in result.stderr


@pytest.mark.parametrize(
    "day", ["2023-12-01", "2023/12/01", "2023/12/1", "2023-12", "20231201", "2023/12/01 00:00", "1701388800"]
)
def test_a_date_means_the_same_at_every_entrance(held, empty, day):
    assert parse_time(day) == 1_701_388_800
    assert lines(held.run("export", "--since", day)) == imported(held, empty, "--since", day) == [OTHER]
    assert lines(held.run("export", "--until", day)) == [THREAD]
    assert lines(held.run("search", "--json", "--since", day), "number") == [5]
    assert [p["number"] for p in held.web.get("/search.json", params={"q": f'until:"{day}"'}).json()["posts"]] == [2, 1]
    empty.file.write_text(f'[archive]\ndomain = "b.example"\nfounded = "{day}"')
    assert load(empty.file).founded == date(2023, 12, 1)


@pytest.mark.parametrize("day", ["yesterday", "01/02/2023", "2023-02-30", "2023-13", "0000", "123"])
def test_a_bad_date_is_refused_at_every_entrance(held, empty, day):
    empty.file.write_text(f'[archive]\ndomain = "b.example"\nfounded = "{day}"')
    results = [held.run(*command, "--since", day) for command in (["export"], ["import", "-"], ["search"])]
    assert all("is not a date" in result.stderr and result.exit_code for result in [*results, empty.run("status")])


@pytest.mark.parametrize(
    "spelling",
    [
        MD5.upper(), f"md5:{MD5}", BASE64, BASE64.rstrip("="), BASE64.replace("+", "-").replace("/", "_"),
        SHA256, f"SHA-256:{SHA256}", tag("file", SHA256), f"<https://a.example/r/{tag('file', SHA256)}>",
    ],
)  # fmt: skip
def test_a_hash_means_the_same_at_every_entrance(held, spelling):
    assert parse_hash(spelling) in (MD5, SHA256)
    assert lines(held.run("search", "--json", "--hash", spelling), "number") == [2]
    assert len(held.web.get("/search.json", params={"q": f"hash:{spelling}"}).json()["posts"]) == 1
    assert "1 attachment" in held.run("remove", spelling, input="n").stderr
    (listed := held.folder / "hashes.txt").write_text(f"{spelling}\n")
    assert "1 attachment" in held.run("remove", "--hashes", str(listed), input="n").stderr


def test_a_hash_that_lost_digits_is_never_read_as_base64(held):
    assert read_hash("0" * 21 + "A") is None
    for command in (["search", "--hash"], ["remove"]):
        assert "but this has 31" in held.run(*command, MD5[1:]).stderr


def test_a_file_name_beside_a_hash_is_not_blocked_as_base64(held):
    (listed := held.folder / "hashes.txt").write_text(f"{'0' * 32}  a_name_of_22_chars_png\n")
    assert "block 1 hash." in held.run("remove", "--hashes", str(listed), input="n").stderr


def with_labels(held, into, labels):
    record = json.loads(held.run("export", THREAD).stdout) | {"labels": labels}
    (file := into.folder / "labelled.jsonl").write_text(json.dumps(record))
    return into.run("import", str(file))


def test_a_label_means_the_same_at_every_entrance(held, empty):
    typed, stored = " cafe\u0301\t art ", "caf\u00e9 art"
    assert parse_label(typed) == stored
    with_labels(held, empty, [typed])
    empty.run("label", "add", typed, THREAD)
    assert lines(empty.run("export", "--label", typed), "labels") == [[stored]]
    assert empty.run("label", "remove", typed, "--all").exit_code == 0
    empty.file.write_text(f'[[watch]]\nboards = ["4chan/g"]\nlabel = {json.dumps(typed)}')
    assert load(empty.file).watches[0].label == stored


@pytest.mark.parametrize("label", ["../up", "x" * 101, "bell\a", " "])
def test_a_bad_label_is_refused_at_every_entrance(held, empty, label):
    result = with_labels(held, empty, [label, "good"])
    assert (result.exit_code, "a label is 1 to 100" in result.stderr) == (1, True)
    assert lines(empty.run("export"), "labels") == [["good"]]
    for command in (["label", "add", label, THREAD], ["label", "remove", label, THREAD], ["export", "--label", label]):
        assert empty.run(*command).exit_code == 2
    empty.file.write_text(f'[[watch]]\nboards = ["4chan/g"]\nlabel = {json.dumps(label)}')
    assert "a label is 1 to 100" in empty.run("status").stderr


def test_a_bad_label_that_is_already_held_can_be_used_and_removed(empty):
    thread_id = empty.see(post(1))
    with empty.open() as archive:
        archive.run("INSERT INTO thread_labels VALUES ('../up', ?)", thread_id)
    assert lines(empty.run("export", "--label", "../up")) == [THREAD]
    assert empty.run("label", "remove", "../up", THREAD).exit_code == 0
    assert lines(empty.run("export"), "labels") == [[]]
