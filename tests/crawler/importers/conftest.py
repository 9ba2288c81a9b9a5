import pytest

from tests.support.holdings import Vault, fill


@pytest.fixture(scope="session")
def origin(tmp_path_factory):
    """Shared, so never to be changed."""
    return fill(Vault(tmp_path_factory.mktemp("origin")))


@pytest.fixture
def records(origin):
    return origin.records()


@pytest.fixture
def vault(tmp_path):
    return Vault(tmp_path / "vault")
