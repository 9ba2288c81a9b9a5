import pytest

from tests.chanvault.operations.support import Vault


@pytest.fixture
def vault(tmp_path):
    vault = Vault(tmp_path / "home")
    yield vault
    vault.archive.close()


@pytest.fixture
def filled(vault):
    vault.add_thread(10)
    vault.add_thread(20)
    return vault
