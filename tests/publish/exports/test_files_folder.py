"""A `files` export that keeps up with its archive."""

import os
import zipfile
from dataclasses import replace

import pytest

from publish.exports.files import MANIFEST
from publish.exports.folder import ExportFolder
from storage.exports.folder_list import LIST_FILE
from storage.read import Reader
from tests.support.holdings import JPEG, PNG, T, Vault, md5, picture, post

A, B, C = (PNG + letter for letter in (b"a", b"b", b"c"))
OPENER = post(1, 0, "hello", subject="Cats", files=(picture("cat.png", A),))
REPLY = post(2, 10, "another", files=(picture("cat.png", B),))
FOLDER = "lain/a/1 Cats"


class Album(Vault):
    def __init__(self, folder):
        super().__init__(folder / "vault")
        self.out = folder / "out"

    def export(self, *arguments, status=0):
        self.run("export", "-f", "files", "-o", self.out, *arguments, status=status)
        found = (path for path in self.out.rglob("*") if path.is_file() and path.name != MANIFEST)
        return {path.relative_to(self.out).as_posix(): path.read_bytes() for path in found}

    def pictures(self, *arguments):
        return {path: data for path, data in self.export(*arguments).items() if not path.endswith(".txt")}


@pytest.fixture
def album(tmp_path):
    album = Album(tmp_path)
    album.stored = album.see("a", OPENER, REPLY)
    album.first, album.second = album.stored.post_ids
    return album


def test_a_name_stays_whatever_comes_or_goes_beside_it(album):
    album.keep(album.second, B)
    assert album.pictures() == {f"{FOLDER}/cat.png": B}
    album.keep(album.first, A)
    album.see("a", replace(OPENER, subject="Renamed"), REPLY)
    assert album.pictures() == {f"{FOLDER}/cat.png": B, f"{FOLDER}/cat (2).png": A}
    album.run("remove", md5(B), "--yes")
    assert album.pictures() == {f"{FOLDER}/cat (2).png": A}


def test_a_full_file_replaces_its_thumbnail(album):
    album.keep(album.first, JPEG, "thumb")
    assert album.pictures() == {f"{FOLDER}/thumbnails/cat.jpg": JPEG}
    album.keep(album.first, A)
    assert album.pictures() == {f"{FOLDER}/cat.png": A}
    assert b"File: cat.png\n" in album.export()[f"{FOLDER}/thread.txt"]
    assert not (album.out / FOLDER / "thumbnails").exists()


def test_the_summary_counts_new_files_and_explains_thumbnails(album):
    def summary():
        return album.run("export", "-f", "files", "-o", album.out).stderr

    album.keep(album.first, JPEG, "thumb")
    album.keep(album.second, B)
    assert "and 2 new files to" in (said := summary()) and "only a thumbnail for 1 of those files" in said
    album.keep(album.first, A)
    assert "and 1 new file to" in (said := summary()) and "--media full" not in said
    assert "and 0 new files to" in summary()


def test_what_the_user_deleted_edited_or_added_is_left_so(album):
    album.keep(album.first, A)
    album.keep(album.second, B)
    album.export()
    (album.out / FOLDER / "cat.png").unlink()
    mine = {f"{FOLDER}/{name}": b"mine" for name in ("cat (2).png", "thread.txt", "dog.png")}
    for path, data in mine.items():
        (album.out / path).write_bytes(data)
    album.keep(album.see("a", OPENER, REPLY, post(3, 20, "x", files=(picture("dog.png", C),))).post_ids[2], C)
    album.run("remove", md5(B), "--yes")
    assert album.export() == mine | {f"{FOLDER}/dog (2).png": C}


def test_another_selection_removes_nothing_but_what_was_taken_down(album):
    album.keep(album.first, A)
    album.keep(album.second, B)
    album.see("b", post(5, 0, "dogs"))
    before = album.export("lain/a")
    assert before.items() < album.export("lain/b").items()
    album.run("remove", "lain/a/1#2", "--yes")
    after = album.export("lain/b")
    assert (
        B not in after.values() and after[f"{FOLDER}/cat.png"] == A and b"another" not in after[f"{FOLDER}/thread.txt"]
    )
    album.run("remove", "lain/a/1", "--yes")
    assert list(album.export("lain/b")) == ["lain/b/5 dogs/thread.txt"] and not (album.out / "lain/a").exists()
    assert b"Cats" not in (album.out / MANIFEST).read_bytes()


def test_the_subject_of_a_removed_opening_post_leaves_the_paths(album):
    album.keep(album.second, B)
    album.export()
    album.run("remove", "lain/a/1#1", "--yes")
    found = album.export()
    assert found.keys() == {"lain/a/1/cat.png", "lain/a/1/thread.txt"} and b"Cats" not in found["lain/a/1/thread.txt"]


def test_a_moved_thread_keeps_its_folder_and_gets_no_second_copy(album):
    album.keep(album.first, A)
    album.export()
    moved = album.see("b", replace(OPENER, number=7), replace(REPLY, number=8))
    album.join(album.stored, moved)
    album.keep(album.second, B)
    assert album.pictures() == {f"{FOLDER}/cat.png": A, f"{FOLDER}/cat (2).png": B}


def test_both_ends_of_a_move_that_was_noticed_late_lose_their_thumbnails_and_obey_a_takedown(album):
    moved = album.see("b", replace(OPENER, number=7), replace(REPLY, number=8))
    for first, second in (album.stored.post_ids, moved.post_ids):
        album.keep(first, JPEG, "thumb")
        album.keep(second, B)
    assert len(album.pictures()) == 4
    album.join(album.stored, moved)
    album.keep(album.first, A)
    assert album.pictures() == {f"{FOLDER}/cat.png": B, f"{FOLDER}/cat (2).png": A, "lain/b/7 Cats/cat.png": B}
    album.run("remove", "lain/b/7#8", "--yes")
    assert album.pictures() == {f"{FOLDER}/cat (2).png": A}
    assert not any(b"another" in data for data in album.export().values())


def test_an_update_reads_only_the_threads_that_changed(album, monkeypatch):
    other = album.see("b", post(5, 0, "dogs"))
    album.export()
    read, thread = [], Reader.thread
    monkeypatch.setattr(Reader, "thread", lambda self, id: read.append(id) or thread(self, id))
    album.see("b", post(5, 0, "dogs"), post(6, 1, "woof"))
    assert b"woof" in album.export()["lain/b/5 dogs/thread.txt"] and set(read) == {other.thread_id}


@pytest.mark.parametrize("written", [0, 1, 2])
def test_a_killed_export_is_finished_by_the_next(album, monkeypatch, written):
    album.keep(album.first, A)
    album.keep(album.second, B)
    allowed, put = iter(range(written)), ExportFolder._put_in_place
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(ExportFolder, "close", lambda self: self.manifest._db.close())
        patch.setattr(ExportFolder, "_put_in_place", lambda self, path: (next(allowed), put(self, path)))
        album.export()
    assert album.export().keys() == {f"{FOLDER}/{name}" for name in ("cat.png", "cat (2).png", "thread.txt")}


def test_only_link_shares_the_archives_file(album):
    album.keep(album.first, A)
    album.export()
    copy, blob = album.out / FOLDER / "cat.png", next(album.folder.glob("media/*/*/*.png"))
    assert not copy.samefile(blob) and copy.stat().st_mtime == T
    album.keep(album.second, B)
    album.export("--link")
    linked = (album.out / FOLDER / "cat (2).png").stat()
    assert linked.st_nlink == 2 and not linked.st_mode & 0o222


@pytest.mark.parametrize(
    ("template", "paths"),
    [
        ("{board}/{date} {post}_{name}.{ext}", {"a/2023-11-14 1_cat.png"}),
        ("{subject}/{thread}/{date:%Y/%m}/{site_name}", {"Cats/1/2023/11/1.png", "Cats/1/thread.txt"}),
        ("{hash:.0}x", {"x.png"}),
    ],
)
def test_a_template_gives_the_paths_and_is_remembered(album, template, paths):
    album.export("--name", template)
    album.keep(album.first, A)
    assert album.export().keys() == paths


@pytest.mark.parametrize(
    ("template", "advice"),
    [
        ("{nmae}", "name"), ("../{name}", "below the output"), ("/{name}", "below the output"),
        ("{name.__class__}", "not a field"), ("{name", "not a template"), ("{thread}", "the same name"),
        ("{post:s}", "bad format"),
    ],
)  # fmt: skip
def test_a_bad_template_is_explained(album, template, advice):
    assert advice in album.run("export", "-o", album.out, "--name", template, status=2).stderr


def test_a_zip_holds_what_the_folder_would(album, tmp_path):
    album.keep(album.first, A)
    album.keep(album.second, JPEG, "thumb")
    (left := tmp_path / ".cats.zip.99999999.part").touch()
    album.run("export", "-f", "files", "-o", tmp_path / "cats.zip")
    with zipfile.ZipFile(tmp_path / "cats.zip") as zipped:
        assert {name.removeprefix("cats/"): zipped.read(name) for name in zipped.namelist()} == album.export()
    assert not left.exists()


def test_hiding_reaches_the_folder_and_unhiding_brings_the_files_back(album):
    album.keep(album.first, A)
    before = album.export()
    album.run("hide", "lain/a/1")
    assert album.export() == {}
    album.run("unhide", "lain/a/1")
    assert album.export() == before


def test_pruning_leaves_the_folder_alone_and_names_it(album):
    album.keep(album.first, A)
    album.keep(album.first, JPEG, "thumb")
    before = album.export()
    assert f"{album.out} still holds 1 of them" in album.run("prune", "--before", "2030", "--yes").stderr
    assert album.export() == before


def test_a_takedown_clears_a_subject_from_paths_that_an_earlier_template_made(album):
    album.keep(album.second, B)
    album.export()
    album.export("--name", "{thread}/{post}")
    album.run("hide", "lain/a/1#1")
    assert album.pictures() == {"1/2.png": B}


def test_an_export_that_cannot_be_noted_for_takedowns_says_so(album, caplog):
    (album.folder / LIST_FILE).mkdir()
    album.export()
    assert f"will not name {album.out}" in caplog.text


def test_a_line_that_was_cut_short_costs_no_later_export_its_note(album):
    (album.folder / LIST_FILE).write_text('"/cut/sho')
    album.export()
    assert str(album.out) in album.run("hide", "lain/a/1").stderr


def test_what_a_killed_export_with_the_same_process_id_left_is_cleared(album):
    (left := album.out.with_name(f".out.{os.getpid()}.part")).mkdir()
    album.run("export", "-f", "asagi", "-o", album.out)
    assert not left.exists()
