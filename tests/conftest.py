"""What holds for every test: the same examples on every run, and no way out of this machine."""

import gc
import ipaddress
import os
import socket
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, settings

from storage.database import DATABASE, Archive
from tests.support.blank import blank_database, lay_blank_archive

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


@pytest.fixture(autouse=True, scope="session")
def quick_archives():
    """In this process, a new archive is a copy of one blank archive, and no write waits for the disk."""
    write = Archive.write.__func__
    blank_database()  # made by the real code

    def write_quickly(cls, config, create=True):
        if is_new := create and not (config.path / DATABASE).exists():
            lay_blank_archive(config.path)
        archive = write(cls, config, create)
        archive.run("PRAGMA synchronous = OFF")
        if is_new:  # a backup knows its archive by the time of its creation
            archive.run("UPDATE _sqlite_migrations SET applied_at = ?", str(datetime.now(UTC)))
        return archive

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Archive, "write", classmethod(write_quickly))
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


def pytest_collection_finish():
    """The libraries that the tests import make every garbage collection slow, unless their objects are set aside."""
    gc.freeze()
    gc.set_threshold(20_000)
