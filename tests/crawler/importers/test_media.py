import errno
import shutil
from pathlib import Path

import pytest

from crawler.importers import batches, reading
from storage.media import Folder
from tests.support import holdings
from tests.support.dumps import database, lay, packed_md5, row
from tests.support.holdings import JPEG, PNG, T, picture, post

OTHER = PNG + b"other"


def upload(num, thread, data, name):
    return row(num, T, thread, media_hash=packed_md5(data), media_orig=f"{T}{name}.png", preview_orig=f"{T}{name}s.jpg")


@pytest.fixture
def dump(tmp_path):
    """Two threads share a file. One file is damaged, one missing and one banned, and a row is bad."""
    rows = [upload(100, 100, PNG, 1), upload(200, 200, PNG, 1), upload(201, 200, OTHER, 2), upload(202, 200, b"a", 3)]
    rows += [upload(203, 200, PNG + b"banned", 4), row(204, "soon", 200)]
    files = {f"{T}1.png": PNG, f"{T}2.png": PNG + b"damaged", f"{T}4.png": PNG + b"banned"}
    lay(tmp_path / "old/g/image/1700/00", files)
    lay(tmp_path / "old/g/thumb/1700/00", {f"{T}1s.jpg": JPEG})
    return database(tmp_path / "a.db", g=rows, g_images=[{"media_hash": rows[4]["media_hash"], "banned": 1}])


def left(tmp_path):
    return sorted(path.name.removeprefix(str(T)) for path in tmp_path.glob("old/g/*/*/*/*"))


def test_the_summary_reconciles_and_a_dry_run_gives_the_same(vault, dump, tmp_path):
    vault.see("g", post(100, 0, "ours", files=(picture(),)), site="4chan")
    before, arguments = (
        vault.records(),
        ("import", dump, "--media", tmp_path / "old", "--missing", tmp_path / "list.csv"),
    )
    tried = vault.run(*arguments, "--dry-run", "--move", status=1).stderr
    assert (vault.records(), list(vault.folder.glob("media/*")), len(left(tmp_path))) == (before, [], 4)
    said = vault.run(*arguments, status=1).stderr
    assert tried == said + "This was a dry run: nothing was changed.\n"
    assert "Rows: 6 read = 4 added + 1 already held + 1 refused\n" in said
    assert (
        "Files: 5 expected = 2 found + 0 already held + 1 missing + 1 refused + 1 banned, blocked or deleted\n" in said
    )
    assert "Thumbnails: 5 expected = 2 found + 0 already held + 2 missing + 1 banned" in said
    assert f"4chan/g/202,full,{tmp_path}/old/g/image/1700/00/{T}3.png" in (tmp_path / "list.csv").read_text()
    assert "Files: 5 expected = 0 found + 2 already held" in vault.run(*arguments, status=1).stderr


def test_a_dry_run_makes_no_archive_and_rows_that_are_not_taken_are_counted(vault, dump):
    shutil.rmtree(vault.folder)
    said = vault.run("import", dump, "4chan/g/100", "--dry-run", status=1).stderr
    assert "6 read = 1 added + 0 already held + 1 refused + 4 not selected" in said
    assert "Files: 1 expected, and not looked for" in said
    assert not vault.folder.exists()


def test_a_media_folder_with_none_of_the_files_is_a_failure(vault, tmp_path):
    path = database(tmp_path / "a.db", g=[upload(100, 100, PNG, 1), upload(101, 100, OTHER, 2)])
    assert "none of the files was found" in vault.run("import", path, "--media", tmp_path, status=1).stderr
    lay(tmp_path / "old/g", {f"image/1700/00/{T}1.png": PNG})
    for _ in range(2):
        assert f"{T}2.png (the file of 4chan/g/101)" in vault.run("import", path, "--media", tmp_path / "old/g").stderr


def test_a_linked_file_takes_no_space(vault, dump, tmp_path):
    vault.run("import", dump, "--media", tmp_path / "old", "--link", status=1)
    [stored] = vault.folder.glob("media/*/*/*.png")
    assert stored.samefile(tmp_path / f"old/g/image/1700/00/{T}1.png")
    vault.run("verify")


@pytest.fixture(params=["one disk", "two disks"])
def disks(request, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr("os.sync", lambda: None)
    if request.param == "two disks":
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    return request.param


def test_a_move_serves_every_post_that_shares_a_file_and_leaves_what_is_refused(
    vault, dump, tmp_path, disks, monkeypatch
):
    monkeypatch.setattr(reading, "BATCH_THREADS", 1)
    assert "2 source files removed" in vault.run("import", dump, "--media", tmp_path / "old", "--move", status=1).stderr
    assert left(tmp_path) == ["2.png", "4.png"]
    assert [record["posts"][0]["files"][0]["thumb_type"] for record in vault.records()] == ["image/jpeg"] * 2
    vault.run("verify")


@pytest.mark.parametrize("disks", ["two disks"], indirect=True)
def test_a_link_is_never_silently_a_copy_and_a_bad_copy_keeps_its_source(vault, dump, tmp_path, disks, monkeypatch):
    assert "cannot link" in vault.run("import", dump, "--media", tmp_path / "old", "--link", status=1).stderr
    put = Folder.put
    monkeypatch.setattr(Folder, "put", lambda self, path, data: put(self, path, data[:-1]))
    assert "copy is damaged" in vault.run("import", dump, "--media", tmp_path / "old", "--move", status=1).stderr
    assert len(left(tmp_path)) == 4


def test_an_interrupted_move_removes_nothing_and_the_next_finishes_it(vault, dump, tmp_path, disks, monkeypatch):
    def store(self, batch):
        if self.tally.threads:
            raise KeyboardInterrupt
        return real(self, batch)

    real, arguments = batches.Import._store, ("import", dump, "--media", tmp_path / "old", "--move")
    with monkeypatch.context() as patch:
        patch.setattr(reading, "BATCH_THREADS", 1)
        patch.setattr(batches.Import, "_store", store)
        vault.run(*arguments, status=1)
    assert len(left(tmp_path)) == 4
    vault.run(*arguments, status=1)
    assert left(tmp_path) == ["2.png", "4.png"]


def test_an_archives_own_files_are_never_moved_away(origin, vault, tmp_path, disks):
    origin.run("export", "--output", tmp_path / "all.jsonl")
    vault.run("import", tmp_path / "all.jsonl", "--media", origin.folder)
    assert "own copy" in vault.run("import", tmp_path / "all.jsonl", "--media", vault.folder, "--move", status=1).stderr
    vault.run("verify")


def test_fuukas_files_lie_by_thread(vault, tmp_path):
    lay(tmp_path, {f"g/img/0012/34/{T}1.png": PNG, f"g/thumb/0012/34/{T}1s.jpg": JPEG})
    assert "2 files" in vault.run("import", database(tmp_path / "a.db", g=[upload(1234567, 1234567, PNG, 1)])).stderr


def test_a_later_dump_gets_the_files_that_an_earlier_one_moved_in(vault, dump, tmp_path, disks):
    vault.run("import", dump, "--media", tmp_path / "old", "--move", status=1)
    later = database(tmp_path / "later.db", g=[upload(300, 300, PNG, 1)])
    assert (
        "Files: 1 expected = 0 found + 1 already held" in vault.run("import", later, "--media", tmp_path / "old").stderr
    )
    assert vault.records()[-1]["posts"][0]["files"][0]["stored"]


def test_a_file_that_its_archive_had_pruned_is_not_missing(vault, tmp_path):
    source = holdings.Vault(tmp_path / "source")
    source.keep(source.see("a", holdings.OPENER).post_ids[0])
    source.run("prune", "--before", "2030", "--yes")
    source.run("export", "-o", exported := tmp_path / "all.jsonl")
    assert "missing" not in vault.run("import", exported, "--media", source.folder / "media").stderr.lower()
