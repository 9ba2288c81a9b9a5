"""Takedowns that are interrupted, or run beside other work."""

import threading
import time

import pytest

from chanvault.operations import remove
from storage.database import Archive
from storage.takedowns import scrub


def holds(folder, word):
    return any(word.encode() in file.read_bytes() for file in folder.glob("archive.db*"))


def kill_at(vault, monkeypatch, step):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(remove, step, killed)
        assert vault.cli("remove", "chan:lain/a/10#10", "--yes").exit_code


@pytest.mark.parametrize("step", ["apply_removal", "scrub"])
def test_a_killed_takedown_is_reported_until_the_next_one_finishes_it(filled, monkeypatch, step):
    kill_at(filled, monkeypatch, step)
    assert "takedown" in filled.cli("status", "--check").stdout
    assert "takedown" in filled.cli("search", "reply").stderr
    assert filled.cli("remove", "--vacuum").exit_code == 0
    assert not holds(filled.folder, "marmalade10") and holds(filled.folder, "marmalade20")
    assert "takedown" not in filled.cli("status", "--check").output


def test_a_backup_takes_no_bytes_of_a_killed_takedown(filled, monkeypatch, tmp_path):
    kill_at(filled, monkeypatch, "scrub")
    assert filled.cli("backup", tmp_path / "copy").exit_code == 0
    assert holds(filled.folder, "marmalade10") and not holds(tmp_path / "copy", "marmalade10")


def test_another_process_at_its_checkpoint_is_not_taken_for_a_reader(filled):
    filled.archive.state.unscrubbed_log.set(1)
    with Archive.write(filled.archive.config) as writer, Archive.write(filled.archive.config) as other:
        writer.run("BEGIN IMMEDIATE")  # keeps the other's checkpoint waiting, with the checkpoint lock held
        threads = [threading.Thread(target=other.empty_log, args=[5]), threading.Timer(0.4, writer.connection.commit)]
        for thread in threads:
            thread.start()
        time.sleep(0.1)
        is_scrubbed = scrub(filled.archive)
        for thread in threads:
            thread.join()
    assert is_scrubbed
