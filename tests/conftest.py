"""What holds for every test: the same examples on every run, and no way out of this machine."""

import gc
import ipaddress
import os
import socket

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("thorough", max_examples=5000, deadline=None)  # pytest --hypothesis-profile thorough
settings.load_profile("repeatable")

SURROUNDINGS = ("CHANVAULT_", "AWS_", "NOTIFY_SOCKET", "WATCHDOG_", "JOURNAL_STREAM", "FORCE_COLOR")


def is_local(host):
    name = host.decode() if isinstance(host, bytes) else host
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name in (None, "", "localhost")


@pytest.fixture(autouse=True, scope="session")
def sealed_off():
    """Hide the developer's proxies, credentials and service manager, and resolve no name but this machine's."""
    look_up = socket.getaddrinfo

    def look_up_locally(host, *args, **kwargs):
        if not is_local(host):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", look_up_locally)
        for name in list(os.environ):
            if name.startswith(SURROUNDINGS) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        yield


def pytest_collection_finish():
    """The libraries that the tests import make every garbage collection slow, unless their objects are set aside."""
    gc.freeze()
    gc.set_threshold(20_000)
