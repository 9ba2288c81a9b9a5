"""Each rule about what is stored holds alike for capture, fail-over, every import and mirrors."""

import pytest

from crawler.ingest.files import IncomingFile
from storage.federation import withdraw
from storage.media import media_store
from storage.write import get_file, posts_of_thread
from tests.crawler.ingest.entrances import ENTRANCES, Target, Upload
from tests.crawler.mirrors.support import md5, sha256
from tests.crawler.world import PAGE, START

CAT, DOG = Upload("catpicture"), Upload("dogpicture")

every_entrance = pytest.mark.parametrize("entrance", ENTRANCES)


@pytest.fixture
def target(tmp_path):
    target = Target(tmp_path)
    yield target
    target.close()


def block(target, hash):
    assert target.run("remove", hash, "--yes").exit_code == 0


@every_entrance
@pytest.mark.parametrize(
    "hash", [md5(CAT.full), sha256(CAT.full), md5(CAT.thumb), sha256(CAT.thumb)],
    ids=["md5", "sha256", "thumb md5", "thumb sha256"],
)  # fmt: skip
def test_a_blocked_hash_of_a_file_or_its_thumbnail_erases_the_whole_attachment(target, entrance, hash):
    block(target, hash)
    assert not target.take(entrance, CAT)
    [file] = target.reply()["files"]
    assert (file["removed"], file["name"], file["thumb_sha256"], file["md5"]) == (True, None, None, CAT.md5)
    assert target.reply()["text"] == "a reply" and target.blobs() == set()
    assert not target.holds(CAT.name)


@every_entrance
def test_a_file_whose_stated_hash_is_blocked_is_never_written_or_requested(target, entrance):
    block(target, CAT.md5)
    target.archive.state.unscrubbed_pages.set(True)  # a scrub would reset it
    target.take(entrance, CAT)
    assert target.archive.state.unscrubbed_pages.get() and not target.archive.state.unscrubbed.get()
    assert target.world.asked(CAT.stem) == [] and not target.holds(CAT.name)


@every_entrance
def test_a_removed_post_stays_removed(target, entrance):
    target.take("capture", CAT)
    assert target.run("remove", "chan:sim/a/1#2", "--yes").exit_code == 0
    target.take(entrance, CAT)
    replies = [post for record in target.world.records() for post in record["posts"][1:]]
    assert [post.get("removed") for post in replies] == [True] * (2 if entrance == "mirror" else 1)
    assert target.blobs() == set() and not target.holds("a reply")


@every_entrance
def test_a_file_that_is_banned_on_another_post_is_not_stored(target, entrance):
    target.take("asagi", Upload(CAT.name, banned=True), number=7)
    assert not target.take(entrance, CAT)
    assert target.reply()["files"][0]["md5"] == CAT.md5 and target.blobs() == set()
    assert not target.take(entrance, DOG, number=3)
    assert target.blobs() == {DOG.full, DOG.thumb}


@pytest.mark.parametrize("entrance", ["failover", "jsonl", "asagi", "mirror"])  # the others can't state a ban
def test_a_held_post_takes_its_deletion_and_the_ban_of_its_file(target, entrance):
    target.take(entrance, CAT)
    assert (target.reply()["deleted"], target.reply()["files"][0]["banned"]) == (False, False)
    target.take(entrance, Upload(CAT.name, banned=True), deleted=True)
    assert (target.reply()["deleted"], target.reply()["files"][0]["banned"]) == (True, True)


@pytest.mark.parametrize("entrance", ["failover", "asagi"])
def test_a_copy_that_may_be_older_than_our_own_capture_can_ban_but_not_delete(target, entrance):
    target.take("capture", CAT)
    target.take(entrance, Upload(CAT.name, banned=True), deleted=True)
    assert (target.reply()["deleted"], target.reply()["files"][0]["banned"]) == (False, True)


@pytest.mark.parametrize("entrance", ["capture", "jsonl", "saved", "mirror"])  # the others have one file to a post
def test_a_deleted_file_without_a_key_is_the_held_one_that_is_not_shown(target, entrance):
    target.take(entrance, CAT, DOG)
    if entrance == "jsonl":
        target.peer.archive.run("DELETE FROM files")  # so that its record has them as the board shows them
    target.take(entrance, DOG, Upload("unknown", deleted=True, keyless=True))
    assert [(file["md5"], file["deleted"]) for file in target.reply()["files"]] == [(CAT.md5, True), (DOG.md5, False)]


@every_entrance
@pytest.mark.parametrize("sent", [PAGE, b"\0" * 99], ids=["page", "zeros"])
def test_what_is_not_the_file_is_refused_and_reported(target, entrance, sent):
    assert target.take(entrance, Upload(CAT.name, sent))
    assert target.blobs() == {CAT.thumb} and not target.reply()["files"][0]["stored"]


@pytest.mark.parametrize("entrance", ["jsonl", "mirror"])  # the others state no SHA-256
def test_a_wrong_sha256_is_refused_even_where_the_md5_agrees(target, entrance):
    recompressed = Upload(CAT.name, b"GIF89a" + b"x" * (len(CAT.full) - 6))
    target.fill_peer(1, [recompressed], False)
    next(target.peer.archive.folder.glob(f"media/*/*/{sha256(recompressed.sent)}.*")).write_bytes(CAT.full)
    assert target.take(entrance, recompressed)
    assert target.blobs() == {CAT.thumb}


@pytest.mark.parametrize("entrance", ["capture", "jsonl", "asagi", "saved", "mirror"])
def test_a_removed_thread_takes_no_new_reply(target, entrance):
    target.take("capture", CAT, deleted=True)
    assert target.run("remove", "chan:sim/a/1", "--yes").exit_code == 0
    target.take(entrance, CAT)
    assert target.blobs() == set() and not target.holds("a reply")
    assert [post.number for post in posts_of_thread(target.archive, 1)] == [1]


@pytest.mark.parametrize("before", [(), (Upload("unknown", deleted=True, keyless=True),)], ids=["none", "keyless"])
def test_a_blocked_file_that_a_held_post_gains_later_is_erased(target, before):
    block(target, CAT.md5)
    target.take("capture", DOG, *before)
    target.take("capture", DOG, CAT)
    assert [(file["md5"], file["removed"]) for file in target.reply()["files"]] == [(DOG.md5, False), (CAT.md5, True)]
    assert not target.holds(CAT.name)  # a record hides a blocked file even if it was not erased


@pytest.mark.parametrize("id_is_reused", [False, True])
def test_a_file_that_is_removed_on_its_way_leaves_no_bytes(target, id_is_reused):
    target.take("saved", Upload(CAT.name, PAGE))
    archive = target.archive
    incoming = IncomingFile(archive, media_store(archive), get_file(archive, 1), "full", CAT.full)
    incoming.write()
    assert target.run("remove", "chan:sim/a/1#2", "--yes").exit_code == 0
    if id_is_reused:
        target.take("saved", DOG, number=3)
        assert get_file(archive, 1).md5 == DOG.md5
    assert not incoming.keep(START)
    assert target.blobs() == ({DOG.full, DOG.thumb} if id_is_reused else set())


@pytest.mark.parametrize("name", [CAT.md5, "chan:sim/a/1#2"], ids=["file", "post"])
def test_a_tombstone_in_an_imported_record_erases_nothing_of_ours(target, name):
    target.take("capture", CAT)
    target.fill_peer(1, [CAT], False)
    assert target.run("remove", name, "--yes", world=target.peer).exit_code == 0
    target.take("jsonl", CAT)
    assert target.blobs() == {CAT.full, CAT.thumb}


def test_an_imported_copy_loses_what_its_authority_has_withdrawn(target, tmp_path):
    target.take("mirror", CAT)
    assert target.run("export", "--output", tmp_path / "copy.jsonl").exit_code == 0
    other = Target(tmp_path / "other")
    withdraw(other.archive, f"tag:peer.example,2026-01-01:post/{target.reply()['message_id']}")
    assert other.run("import", tmp_path / "copy.jsonl").exit_code == 0
    assert other.holds("thread 1") and not other.holds("a reply")
    other.close()
