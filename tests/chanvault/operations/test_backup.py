import shutil

import pytest

from config import load
from storage import lock
from storage.database import Archive
from storage.maintenance import back_up
from storage.takedowns import erase_thread, scrub
from storage.write import touch_thread
from tests.chanvault.operations.support import Vault, files_in, path_of, picture


@pytest.fixture
def target(tmp_path):
    return tmp_path / "backups" / "night?ly #1"


def numbers_in(vault, folder):
    """The opening posts that a backup holds, once it has passed `verify`."""
    result = vault.cli("--archive", folder, "verify")
    assert (result.exit_code, result.stdout) == (0, "")
    with Archive.read(load(vault.file, folder)) as copy:
        return copy.column("SELECT number FROM posts WHERE text LIKE 'marmalade%' ORDER BY 1")


def test_a_backup_is_a_whole_archive_with_no_daemon_of_its_own(filled, target):
    with filled.daemon("a"):
        assert filled.cli("backup", target).exit_code == 0
    assert numbers_in(filled, target) == [10, 20]
    assert files_in(target / "media") == files_in(filled.media)
    assert "daemon   stopped\n" in filled.cli("--archive", target, "status").stdout


def test_only_new_and_cut_files_are_copied_again(filled, target):
    filled.cli("backup", target)
    filled.add_thread(30)
    (target / "media" / path_of(picture(10))).write_bytes(b"cut")
    assert "6 files" in (said := filled.cli("backup", target).stderr) and "(3 new" in said
    assert numbers_in(filled, target) == [10, 20, 30]


def test_what_was_removed_leaves_the_backup(filled, target):
    filled.cli("backup", target)
    erase_thread(filled.archive, 1, 6000)
    scrub(filled.archive)
    assert "2 dropped" in filled.cli("backup", target).stderr
    assert files_in(target / "media") == {path_of(picture(20)), path_of(picture(-20))}
    assert b"marmalade10" not in (target / "archive.db").read_bytes()


def test_a_file_that_the_archive_lost_stays_in_the_backup_and_can_be_brought_back(filled, target):
    filled.cli("backup", target)
    (filled.media / path_of(picture(10))).write_bytes(b"rot")
    filled.cli("verify", "--repair")
    filled.cli("backup", target)
    shutil.copytree(target / "media", filled.media, dirs_exist_ok=True)
    filled.cli("verify", "--repair")
    assert filled.archive.value("SELECT count(*) FROM blobs") == 4


def test_damage_is_reported_and_not_copied(filled, target):
    (filled.media / path_of(picture(10))).write_bytes(b"rot")
    result = filled.cli("backup", target)
    assert result.exit_code == 1 and path_of(picture(10)) in result.stderr
    assert files_in(target / "media") == files_in(filled.media) - {path_of(picture(10))}


def back_up_while(vault, target, meanwhile):
    pending = [meanwhile]
    with Archive.read(vault.archive.config) as reader:
        return back_up(reader, target, lambda *_: pending and pending.pop()())


def test_commits_during_a_backup_are_left_for_the_next(filled, target, monkeypatch):
    monkeypatch.setattr("storage.maintenance.backup._PAGES_PER_STEP", 1)
    back_up_while(filled, target, lambda: filled.add_thread(30))
    assert numbers_in(filled, target) == [10, 20]


def test_a_removal_during_a_backup_is_honoured(filled, target):
    assert not back_up_while(filled, target, lambda: erase_thread(filled.archive, 1, 6000)).lacking
    assert numbers_in(filled, target) == [20]


@pytest.mark.parametrize("first", [True, False])
def test_an_interrupted_backup_spoils_nothing(filled, target, first):
    def interrupt():
        raise KeyboardInterrupt

    if not first:
        filled.cli("backup", target)
    filled.add_thread(30)
    with pytest.raises(KeyboardInterrupt):
        back_up_while(filled, target, interrupt)
    assert not (target / "archive.db").exists() if first else numbers_in(filled, target) == [10, 20]
    assert filled.cli("backup", target).exit_code == 0
    assert numbers_in(filled, target) == [10, 20, 30]


def test_a_ruined_backup_is_replaced(filled, target):
    filled.cli("backup", target)
    (target / "archive.db").write_bytes(b"rot" * 999)
    assert filled.cli("backup", target).exit_code == 0
    assert numbers_in(filled, target) == [10, 20]


def test_folders_that_hold_anything_else_are_refused(filled, tmp_path):
    other = Vault(tmp_path / "other")
    other.cli("backup", tmp_path / "theirs")
    other.archive.close()
    (tmp_path / "link").symlink_to(filled.folder)
    filled.cli("backup", tmp_path / "restored")
    with Archive.write(load(filled.file, tmp_path / "restored")) as restored:
        touch_thread(restored, 1)
    before = files_in(tmp_path)
    for folder, said in {
        filled.folder: "the archive itself",
        filled.media / "inside": "the archive itself",
        tmp_path / "link": "the archive itself",
        filled.file: "is a file",
        tmp_path: "not a backup",
        other.folder: "not a backup",
        tmp_path / "theirs": "another archive",
        tmp_path / "restored": "has been changed",
    }.items():
        result = filled.cli("backup", folder)
        assert result.exit_code == 1 and said in result.stderr, folder
    assert files_in(tmp_path) == before


def test_a_backup_that_is_being_crawled_is_refused(filled, target):
    filled.cli("backup", target)
    with lock.crawling(target, "chanvault run"):
        result = filled.cli("backup", target)
    assert result.exit_code == 1 and "chanvault run" in result.stderr


def test_a_new_disk_counts_as_empty(filled, target):
    (target / "lost+found").mkdir(parents=True)
    assert filled.cli("backup", target).exit_code == 0
