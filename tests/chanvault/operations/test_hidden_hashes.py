"""A file that is hidden before it is held is hidden under both its hashes once it arrives."""

import hashlib

import pytest

from chancore import File
from tests.support.holdings import PNG, Vault, md5, post

SHA256 = hashlib.sha256(PNG).hexdigest()


@pytest.mark.parametrize("hash", [md5(PNG), SHA256])
def test_a_file_is_hidden_even_on_a_site_that_states_no_hash(tmp_path, hash):
    vault = Vault(tmp_path)
    vault.run("hide", hash)
    stored = vault.see("a", post(1, 0, "hello", files=(File("/a/src/1.png", "cat.png", len(PNG)),)))
    vault.keep(stored.post_ids[0])
    assert "cat.png" not in vault.run("export").stdout
    vault.run("unhide", hash)
    assert "cat.png" in vault.run("export").stdout
