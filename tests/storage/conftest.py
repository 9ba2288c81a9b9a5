import pytest

from storage.search.opensearch import matcher
from tests.opensearch import running


@pytest.fixture(scope="session")
def opensearch():
    with running() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(matcher, "PATIENCE", 60)  # a busy machine must not send a test to SQLite
        patch.setattr(matcher, "PAUSE_AFTER_FAILURE", 0)
        yield server
