"""Posts that version 1.0 read differently are still the same posts."""

from dataclasses import replace
from importlib.resources import files

import pytest

from chancore import File
from tests.support.holdings import PNG, Vault, post, write_records

SHARED = "ab" * 16
AS_RELEASED = post(1, 0, "two pictures", files=(File(SHARED, "a.png", md5=SHARED), File(SHARED, "b.png", md5=SHARED)))
AS_TODAY = replace(AS_RELEASED, files=(File(f"{SHARED}-0", "a.png"), File(f"{SHARED}-1", "b.png")))


def held_files(vault):
    [held] = vault.posts().values()
    return [(file["key"], file["md5"], file["deleted"]) for file in held["files"]]


def upgrade(vault):
    script = files("storage").joinpath("schema", "format_2", "separate_files.sql").read_text("utf-8")
    with vault.open() as archive, archive.transaction():
        archive.run(script)


def test_another_text_of_the_same_html_is_no_edit(tmp_path):
    vault, today = Vault(tmp_path), post(1, 0, "Dawn")
    vault.see("a", replace(today, text="Dawn\n\nMake\tAcme"))
    vault.see("a", today)
    [held] = vault.posts().values()
    assert (held["text"], held["revisions"]) == ("Dawn", [])


def test_the_upgrade_separates_files_that_shared_their_posts_hash(tmp_path):
    vault = Vault(tmp_path)
    vault.see("a", AS_RELEASED)
    upgrade(vault)
    vault.see("a", AS_TODAY)
    assert held_files(vault) == [(f"{SHARED}-0", None, False), (f"{SHARED}-1", None, False)]


@pytest.mark.parametrize(
    ("site", "second"), [("4chan", File(SHARED, md5=SHARED)), ("lain", File("cd" * 16, md5="cd" * 16))]
)
def test_the_upgrade_leaves_true_hashes_alone(tmp_path, site, second):
    vault = Vault(tmp_path)
    vault.see("a", replace(AS_RELEASED, files=(AS_RELEASED.files[0], second)), site=site)
    upgrade(vault)
    assert held_files(vault) == [(SHARED, SHARED, False), (second.md5, second.md5, False)]


def test_an_import_separates_them_too(tmp_path):
    old, new = Vault(tmp_path / "old"), Vault(tmp_path / "new")
    old.see("a", AS_RELEASED)
    new.run("import", write_records(tmp_path / "old.jsonl", old.records()))
    assert held_files(new) == [(f"{SHARED}-0", None, False), (f"{SHARED}-1", None, False)]


def test_a_takedown_of_one_spares_the_other(tmp_path):
    vault = Vault(tmp_path)
    [id] = vault.see("a", AS_TODAY).post_ids
    vault.keep(id, PNG)
    vault.keep(id, PNG + b"other", index=1)
    [held] = vault.posts().values()
    vault.run("remove", "--yes", held["files"][0]["sha256"])
    [held] = vault.posts().values()
    assert [(file["removed"], file["stored"]) for file in held["files"]] == [(True, False), (False, True)]
