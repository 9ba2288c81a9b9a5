import json
import os

import pytest

from storage.media import is_stored, measure
from storage.takedowns import erase_thread
from tests.chanvault.operations.support import SITE, files_in, path_of, picture


def assert_repaired(vault, said):
    before = vault.archive.value("PRAGMA data_version"), files_in(vault.media)
    found = vault.cli("verify")
    assert found.exit_code == 1 and said in found.stdout and "--repair" in found.stderr
    assert (vault.archive.value("PRAGMA data_version"), files_in(vault.media)) == before
    assert vault.cli("verify", "--repair").exit_code == 0
    after = vault.cli("verify")
    assert (after.exit_code, after.stdout) == (0, "")


def test_a_sound_archive_passes_even_after_a_removal(filled):
    erase_thread(filled.archive, filled.add_thread(30), 6000)
    result = filled.cli("verify")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "4 files: all is sound" in result.stderr


@pytest.mark.parametrize(("seed", "kind", "url"), [(10, "full", "src/10.png"), (-10, "thumb", "thumb/10.png")])
@pytest.mark.parametrize("damage", ["missing", "damaged"])
def test_a_bad_file_is_forgotten_and_queued(filled, damage, seed, kind, url):
    file = filled.media / path_of(picture(seed))
    file.unlink() if damage == "missing" else file.write_bytes(picture(seed)[:-1] + b"!")
    assert_repaired(filled, f"{file.name} is {damage}")
    ((queued, supplier, urls),) = filled.archive.all("SELECT kind, supplier, urls FROM media_jobs")
    assert (queued, supplier, json.loads(urls)) == (kind, "lain", [f"{SITE}/a/{url}"])
    assert not is_stored(filled.archive, measure(picture(seed)).sha256) and not file.exists()


def test_a_mirrored_file_is_asked_of_its_peer(filled):
    filled.archive.run("UPDATE threads SET mirrored_from = 'peer.example'")
    (filled.media / path_of(picture(10))).unlink()
    assert_repaired(filled, "is missing")
    assert filled.archive.column("SELECT domain FROM peer_files") == ["peer.example"]
    assert not filled.archive.all("SELECT * FROM media_jobs")


def test_a_repair_made_with_the_disk_unmounted_can_be_undone(filled):
    away = filled.media.rename(filled.folder / "away")
    filled.cli("verify", "--repair")
    away.rename(filled.media)
    assert_repaired(filled, "is sound and belongs to a post")
    assert filled.archive.value("SELECT count(*) FROM blobs") == 4
    assert not filled.archive.all("SELECT * FROM media_jobs")


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ("INSERT INTO search (search) VALUES ('delete-all')", "search index"),
        ("UPDATE threads SET post_count = 9 WHERE id = 2", "wrong post count or opening post: 1 (id 2)"),
        ("UPDATE threads SET opener_id = 99", "wrong post count or opening post: 2"),
        ("DELETE FROM activity", "wrong hourly totals"),
        ("INSERT INTO activity (board_id, hour, posts, lowest_number) VALUES (1, 77, 1, 1)", "wrong hourly totals"),
        ("UPDATE activity SET unshown = 1", "wrong hourly totals"),
        ("DELETE FROM thread_starts", "wrong totals of threads"),
    ],
)
def test_derived_data_is_rebuilt(filled, damage, said):
    filled.archive.run(damage)
    assert_repaired(filled, said)


@pytest.mark.parametrize(
    ("damage", "said"),
    [("UPDATE posts SET hop_id = 99 WHERE id = 2", "hop_id leads nowhere"), ("DELETE FROM posts", "rows of files")],
)
def test_lost_rows_cannot_be_repaired(filled, damage, said):
    filled.archive.run("PRAGMA foreign_keys = OFF")
    filled.archive.run(damage)
    result = filled.cli("verify", "--repair")
    assert result.exit_code == 1 and said in result.stdout and "backup" in result.stderr


def test_a_corrupt_database_is_reported_and_left_alone(filled):
    page = filled.archive.value("SELECT rootpage FROM sqlite_schema WHERE name = 'posts'")
    size = filled.archive.value("PRAGMA page_size")
    filled.archive.close()
    with (filled.folder / "archive.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    result = filled.cli("verify", "--repair")
    assert result.exit_code == 1 and "the database is corrupt" in result.stdout
    assert len(files_in(filled.media)) == 4


def test_what_a_crash_leaves_is_no_fault(filled):
    stray = filled.media / path_of(picture("stray"))
    stray.parent.mkdir(parents=True)
    for file in (stray, filled.media / "old.part", filled.media / "new.part"):
        file.write_bytes(picture("stray"))
    os.utime(filled.media / "old.part", (0, 0))
    result = filled.cli("verify")
    assert result.exit_code == 0 and "old.part" in result.stdout and "not in use: 1" in result.stdout
    filled.cli("verify", "--repair")
    assert [file.name for file in filled.media.glob("*.part")] == ["new.part"] and stray.exists()

    filled.archive.run("INSERT INTO blocked_hashes VALUES (?, NULL, 0)", stray.stem)
    assert_repaired(filled, "removed by the operator")
    assert not stray.exists()
