"""Real processes against a simulated site on loopback."""

import subprocess
import time

import pytest

from chanvault.demo import Site, YotsubaApi
from chanvault.demo.daemon import CHANVAULT, PATIENCE
from chanvault.demo.server import Server


@pytest.fixture
def site():
    """Boards /a/ and /b/, each with one thread, number 1, that is too long for the catalog to show."""
    site, now = Site("a", "b"), time.time() - 60
    for seed, board in enumerate(site.boards):
        thread = site.start(board, now, "Hello", pictures=[seed])
        for _ in range(8):
            site.reply(thread, now, "Hello again")
    return site


@pytest.fixture
def server(site):
    with Server(YotsubaApi(site)) as server:
        yield server


@pytest.fixture
def chanvault():
    def run(config_file, *arguments, **options):
        command = [*CHANVAULT, "--config", config_file, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)

    return run
