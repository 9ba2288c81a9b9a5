import base64
import random

import pytest

from storage.media import is_blocked
from storage.takedowns import erase, scrub, scrub_warning
from tests.crawler.mirrors.support import JSON, JSON_LD, T0, md5, message_id, picture, post, sha256, tag

CAT = picture("cat")


def test_a_post_leaves_no_bytes_behind_even_beside_an_open_writer(a):
    a.see(post(1))
    with a.open() as daemon:
        daemon.value("SELECT count(*) FROM posts")
        a.see(post(1), post(2, "zzdraft", file="zzpicture", name="zzname", extra={"email": "zzmail"}), post(3))
        a.see(post(1), post(2, "zzfinal", file="zzpicture", name="zzname"), post(3))
        a.remove("chan:lain/a/1#2")
    assert [word for word in ("draft", "final", "zzpicture", "zzname", "zzmail") if a.holds(word)] == []
    assert a.texts() == {"chan:lain/a/1": ["words of post 1", None, "words of post 3"]}


def test_the_log_is_emptied_while_another_connection_keeps_it(a):
    with a.open() as daemon:
        daemon.value("SELECT count(*) FROM posts")
        a.see(post(1, "forbidden"))
        log = a.config.path / "archive.db-wal"
        assert b"forbidden" in log.read_bytes()
        a.remove("chan:lain/a/1")
        assert b"forbidden" not in log.read_bytes()


def test_no_stale_copy_survives_among_many_edited_posts(a):
    chance = random.Random(1)
    for _ in range(3):
        for first in range(100, 700, 100):
            words = [f"mark{first}x " + "padding " * chance.randrange(60) for _ in range(60)]
            a.see(*(post(first + index, text) for index, text in enumerate(words)))
    for first in (200, 400, 500):
        a.remove(f"chan:lain/a/{first}")
    assert [first for first in range(100, 700, 100) if a.holds(f"mark{first}x")] == [100, 300, 600]


def test_a_thread_stays_removed_and_answers_410(a):
    shown = post(1, "forbidden", file="cat", subject="heading"), post(2)
    a.see(*shown)
    a.remove("https://lain.example/a/res/1.html")
    a.see(*shown, post(3, "forbidden"))
    record = a.threads()["chan:lain/a/1"]
    assert (record["state"], record["posts"], a.blobs()) == ("removed", [], set())
    assert not a.holds("forbidden") and not a.holds("heading")
    for name in (tag("thread", message_id(1)), tag("post", message_id(2)), tag("file", sha256(CAT))):
        assert {a.web.get(f"/r/{name}", headers=accept).status_code for accept in ({}, JSON, JSON_LD)} == {410}
        assert a.run("resolve", name).exit_code == 3
    assert a.run("resolve", "chan:lain/a/1#2").exit_code == 3
    assert "Already removed" in a.run("remove", "chan:lain/a/1").stderr


def test_removing_an_opening_post_takes_the_subject_and_leaves_the_replies(a):
    a.see(post(1, subject="heading"), post(2))
    a.remove(message_id(1))
    a.see(post(1, subject="heading"), post(2))
    assert a.texts() == {"chan:lain/a/1": [None, "words of post 2"]}
    assert not a.holds("heading")


def test_a_shared_file_stays_until_its_last_post_goes(a):
    a.see(post(1, file="cat"), post(2, file="cat"))
    a.remove("chan:lain/a/1#2")
    assert len(a.blobs()) == 2
    a.remove("chan:lain/a/1#1")
    assert a.blobs() == set()


def test_it_says_what_will_go_and_asks(a):
    a.see(post(1, file="cat", subject="heading\x1b[2J"), post(2))
    for answer in ("n\n", ""):
        refused = a.run("remove", "chan:lain/a/1", input=answer)
        assert (refused.exit_code, len(a.blobs())) == (1, 2)
    assert "chan:lain/a/1  heading" in refused.stderr and "\x1b" not in refused.stderr
    assert "2 posts, 1 attachment, 2 stored files" in refused.stderr
    assert (a.run("remove", "chan:lain/a/1", input="y\n").exit_code, a.blobs()) == (0, set())


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["chan:lain/a/1#9"], 1), (["chan:lain/a/9"], 1), (["lain/a"], 2), (["ab" * 20], 2), (["chan:"], 2), ([], 2)],
)
def test_a_name_that_is_wrong_removes_nothing(a, arguments, status):
    a.see(post(1))
    assert a.run("remove", *arguments, "--yes").exit_code == status
    assert a.texts() == {"chan:lain/a/1": ["words of post 1"]}


@pytest.mark.parametrize(
    "name",
    [sha256(CAT), md5(CAT).upper(), base64.b64encode(bytes.fromhex(md5(CAT))).decode(), tag("file", sha256(CAT))],
)
def test_a_hash_takes_the_file_from_every_post_and_blocks_it(a, name):
    a.see(post(1, file="cat"), post(2, file="cat"))
    a.remove(name)
    a.see(post(1, file="cat"), post(2, file="cat"))
    files = [file for post in a.threads()["chan:lain/a/1"]["posts"] for file in post["files"]]
    assert [(file["removed"], file["stored"], file["name"]) for file in files] == [(True, False, None)] * 2
    assert a.blobs() == set() and not a.holds("cat.gif")
    with a.open() as archive:
        assert is_blocked(archive, md5(CAT)) and is_blocked(archive, sha256(CAT))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_of_hashes_blocks_files_before_they_are_fetched(a, b, tmp_path, encoding):
    listed = tmp_path / "hashes.csv"
    listed.write_bytes(f'md5,note\r\n# a comment\r\n\r\n"{md5(CAT)}",cat\r\n{"0" * 64}  *x.gif\r\n'.encode(encoding))
    assert "block 2 hashes" in b.run("remove", "--hashes", str(listed), "--yes").stderr
    a.see(post(1, file="cat"))
    b.pull()
    assert [path for path in a.relay.paths if "files" in path] == []


def test_a_list_with_a_bad_line_blocks_nothing(a):
    result = a.run("remove", "--hashes", "-", "--yes", input=f"{md5(CAT)}\n{md5(CAT)[1:]}\n")
    assert (result.exit_code, "line 2" in result.stderr) == (2, True)
    with a.open() as archive:
        assert not is_blocked(archive, md5(CAT))


def test_a_moved_copy_of_a_removed_post_is_removed(a):
    source = a.see(post(1, "hello"), post(2, "forbidden"))
    a.remove("chan:lain/a/1#2")
    a.join(source, a.see(post(7, "hello", time=T0 + 1), post(8, "forbidden", time=T0 + 2), board="b"))
    with a.open() as archive:
        scrub(archive)
    assert a.texts() == {"chan:lain/a-b/1-7": ["hello", None]}
    assert not a.holds("forbidden")


@pytest.mark.parametrize("name", ["chan:lain/a/1", "chan:lain/a/1#2"])
@pytest.mark.parametrize("already_mirrored", [True, False])
def test_no_mirror_brings_back_what_the_operator_removed(a, b, name, already_mirrored):
    for one in (a, b):
        one.see(post(1), post(2, "forbidden", file="cat"))
    if already_mirrored:
        b.pull()
    b.remove(name)
    a.see(post(1), post(2, "forbidden", file="cat"), post(3))
    assert b.pull()[1] == []
    assert not b.holds("forbidden") and b.blobs() == set()


@pytest.mark.parametrize("name", ["chan:lain/a/1", "chan:lain/a/1#2"])
def test_no_import_brings_it_back(a, tmp_path, name):
    a.see(post(1), post(2, "forbidden"))
    earlier = str(tmp_path / "earlier.jsonl")
    a.run("export", "--format", "jsonl", "--output", earlier)
    a.remove(name)
    assert a.run("import", earlier).exit_code == 0
    assert not a.holds("forbidden")


@pytest.mark.parametrize("name", ["chan:lain/a/1", "chan:lain/a/1#2"])
def test_no_scrape_brings_back_a_mirrored_copy_that_the_operator_removed(a, b, name):
    a.see(post(1), post(2, "forbidden"))
    b.pull()
    b.remove(name)
    b.see(post(1), post(2, "forbidden"))
    assert "forbidden" not in str(b.texts())


@pytest.mark.parametrize("offer", [["lain/a"], []])
@pytest.mark.parametrize("name", ["chan:lain/a/1", "chan:lain/a/1#2", md5(picture("forbidden"))])
def test_a_takedown_reaches_the_chain_even_after_the_offer_has_ended(a, b, c, name, offer):
    a.see(post(1), post(2, file="forbidden"))
    assert (b.pull(), c.pull(), c.holds("forbidden")) == ((1, []), (1, []), True)
    a.configure(offer=offer)
    a.remove(name)
    for one in (b, c):
        assert one.pull()[1] == []
        assert not one.holds("forbidden")
        assert one.web.get("/r/" + tag("file", sha256(picture("forbidden")))).status_code == 410


def test_a_takedown_reaches_both_halves_of_a_thread_that_was_joined_since(a, b):
    a.configure(offer=["lain/*"])
    halves = a.see(post(1, "forbidden")), a.see(post(7, "forbidden", time=T0 + 1), post(8, "forbidden"), board="b")
    b.pull()
    a.join(*halves)
    a.remove("chan:lain/b/7")
    assert b.pull()[1] == []
    assert {record["state"] for record in b.threads().values()} == {"removed"}
    assert not b.holds("forbidden")


def test_a_follower_too_large_to_rebuild_says_what_is_left_to_do(a, b, monkeypatch, caplog):
    a.see(post(1), post(2), post(3))
    b.pull()
    a.remove("chan:lain/a/1#2")
    b.pull()
    a.remove("chan:lain/a/1#3")
    monkeypatch.setattr(erase, "REBUILD_BYTES", 0)
    for _ in range(2):
        b.pull()
    assert caplog.text.count("chanvault remove --vacuum") == 1
    assert "remove --vacuum" in b.run("status", "--check").stdout
    b.run("remove", "--vacuum")
    assert "remove --vacuum" not in b.run("status", "--check").stdout


def test_a_large_archives_index_is_rewritten_later(a, monkeypatch):
    a.see(post(1), post(2, "zqxjkvwpyf"))
    monkeypatch.setattr(erase, "REBUILD_BYTES", 0)
    a.remove("chan:lain/a/1#2")
    assert (a.run("search", "zqxjkvwpyf").stdout, a.holds("qxjkvwpyf")) == ("", True)
    with a.open() as daemon:
        assert "the search index keeps" in scrub_warning(daemon)
        erase.scrub_index(daemon)
        assert scrub(daemon) and "search index" not in scrub_warning(daemon)
    assert not a.holds("qxjkvwpyf")


def test_a_reader_that_holds_the_log_is_reported_and_costs_no_second_rebuild(a, monkeypatch):
    a.see(post(1), post(2, "forbidden"))
    monkeypatch.setattr(erase, "LOG_WAIT", 0)
    with a.open() as daemon:
        with a.open() as reader, reader.snapshot():
            reader.value("SELECT count(*) FROM posts")
            assert a.run("remove", "chan:lain/a/1#2", "--yes").exit_code == 1
            assert "a reader keeps" in a.run("status", "--check").stdout
            statements = []
            daemon.connection.set_trace_callback(statements.append)
            assert not scrub(daemon) and "VACUUM" not in statements
        assert scrub(daemon) and not scrub_warning(daemon) and not a.holds("forbidden")
