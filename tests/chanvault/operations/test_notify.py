import os
import socket
import time
import uuid

import pytest

from crawler import systemd as notify


@pytest.fixture(params=["file", "abstract"])
def systemd(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path can't be long
    name = "notify" if request.param == "file" else f"@chanvault-test-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name.replace("@", "\0"))
        listener.settimeout(5)
        monkeypatch.setenv("NOTIFY_SOCKET", name)
        yield listener


def test_each_state_is_one_datagram(systemd):
    notify.ready()
    notify.watchdog()
    notify.status("two\nREADY=1")
    notify.stopping()
    assert [systemd.recv(99) for _ in range(4)] == [b"READY=1", b"WATCHDOG=1", b"STATUS=two READY=1", b"STOPPING=1"]


def test_a_reload_carries_the_monotonic_clock(systemd):
    before = time.monotonic_ns() // 1000
    notify.reloading()
    state, clock = systemd.recv(99).decode().split("\n")
    assert state == "RELOADING=1"
    assert before <= int(clock.removeprefix("MONOTONIC_USEC=")) <= time.monotonic_ns() // 1000


def test_without_systemd_nothing_is_said(caplog):
    notify.ready()
    assert not caplog.records


def test_a_lost_socket_is_only_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "gone"))
    notify.ready()
    assert "cannot notify systemd" in caplog.text


@pytest.mark.parametrize(
    ("limit", "watched", "interval"),
    [("30000000", None, 15), ("1000", "us", 0.0005), ("1000", "another", None), ("0", None, None), ("x", None, None)],
)
def test_the_watchdog_is_fed_at_half_its_limit(monkeypatch, limit, watched, interval):
    monkeypatch.setenv("WATCHDOG_USEC", limit)
    if watched:
        monkeypatch.setenv("WATCHDOG_PID", str(os.getpid() + (watched != "us")))
    assert notify.watchdog_interval() == interval
