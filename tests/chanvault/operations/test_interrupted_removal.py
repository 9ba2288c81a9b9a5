"""Takedowns that are interrupted, or run beside other work."""

import pytest

from chanvault.operations import remove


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
