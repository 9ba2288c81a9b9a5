"""The daemon as a process: signals, the lock, schedules and its supervisor."""

import signal
import socket
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from chanvault.demo.daemon import PATIENCE, Daemon, held_posts, watch, write_config
from chanvault.demo.server import Delivery
from tests.support.watching import holds_board, post_on


def test_it_follows_a_board_and_sigterm_ends_it_even_in_mid_request(tmp_path, site, server):
    config_file = write_config(tmp_path, server)
    with Daemon(config_file, "demo/a") as daemon:
        daemon.wait_for(lambda: holds_board(config_file, site, "a"))
        late = post_on(server, "a")
        daemon.wait_for(lambda: late.marker in held_posts(config_file))
        with server.lock:
            server.override, answered = (lambda _, honest: Delivery(honest, delay=600)), server.answered
        daemon.wait_for(lambda: server.answered > answered)
        assert daemon.stop() == 0
    assert "Traceback" not in daemon.log
    assert not server.visits("/b/")
    assert all(visit.headers["User-Agent"].startswith("chanvault/") for visit in server.visits())
    assert any("If-Modified-Since" in visit.headers for visit in server.visits("catalog"))


def test_a_second_crawler_is_refused_and_scrape_hands_its_target_over(tmp_path, site, server, chanvault):
    config_file = write_config(tmp_path, server, watch("a"))
    with Daemon(config_file) as daemon:
        daemon.wait_for(lambda: holds_board(config_file, site, "a"))
        second = chanvault(config_file, "run")
        assert second.returncode == 1
        assert f"process {daemon.process.pid}" in second.stderr

        assert not server.visits("/b/")
        handed = chanvault(config_file, "scrape", "demo/b")
        assert handed.returncode == 0
        assert f"process {daemon.process.pid}" in handed.stderr
        daemon.wait_for(lambda: holds_board(config_file, site, "b"))


def test_a_watch_with_every_is_looked_at_again_and_a_distant_cron_waits(tmp_path, site, server):
    watches = watch("a") + 'every = "1s"\n' + watch("b") + 'cron = "0 0 29 2 *"\n'
    config_file = write_config(tmp_path, server, watches)
    with Daemon(config_file) as daemon:
        daemon.wait_for(lambda: holds_board(config_file, site, "a"))
        late = post_on(server, "a")
        daemon.wait_for(lambda: late.marker in held_posts(config_file))
    assert not server.visits("/b/")


def test_sighup_takes_a_good_config_and_keeps_the_old_one_for_a_bad(tmp_path, site, server):
    config_file = write_config(tmp_path, server, watch("a"))
    readable = tmp_path / "readable.toml"
    readable.write_text(config_file.read_text())
    with Daemon(config_file) as daemon:
        daemon.wait_for(lambda: holds_board(readable, site, "a"))

        write_config(tmp_path, server, watch("b", media="hologram"))
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for(lambda: "hologram" in daemon.log)
        late = post_on(server, "a")
        daemon.wait_for(lambda: late.marker in held_posts(readable))
        assert not server.visits("/b/")

        write_config(tmp_path, server, watch("b"))
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for(lambda: holds_board(readable, site, "b"))
        assert daemon.stop() == 0
    assert "Traceback" not in daemon.log


@pytest.fixture
def supervisor():
    """Not under tmp_path, which can be too long for a socket's address."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(Path(folder, "notify")))
        listener.settimeout(PATIENCE)
        yield listener


def test_it_speaks_the_notify_protocol(tmp_path, server, supervisor):
    def next_change():
        """The next message that is neither a sign of life nor a status line."""
        while (message := supervisor.recv(4096).decode()).startswith(("WATCHDOG=", "STATUS=")):
            pass
        return message

    environment = {"NOTIFY_SOCKET": supervisor.getsockname(), "WATCHDOG_USEC": "1000000"}
    with Daemon(write_config(tmp_path, server, watch("a")), environment=environment) as daemon:
        assert next_change() == "READY=1"
        for _ in range(2):
            daemon.wait_for(lambda: supervisor.recv(4096) == b"WATCHDOG=1")
        daemon.process.send_signal(signal.SIGHUP)
        assert next_change().startswith("RELOADING=1\nMONOTONIC_USEC=")
        assert next_change() == "READY=1"
        daemon.process.terminate()
        assert next_change() == "STOPPING=1"
        assert daemon.process.wait(PATIENCE) == 0


def test_sigterm_ends_it_while_another_program_holds_the_database(tmp_path, site, server):
    config_file = write_config(tmp_path, server, watch("a"))
    with Daemon(config_file) as daemon:
        daemon.wait_for(lambda: holds_board(config_file, site, "a"))
        with closing(sqlite3.connect(tmp_path / "archive" / "archive.db", timeout=PATIENCE)) as other:
            other.execute("BEGIN IMMEDIATE")
            time.sleep(1)  # the daemon's next write now waits for the lock
            assert daemon.stop() == 0
