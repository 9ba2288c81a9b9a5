"""What only a real connection can do wrong."""

import os
import resource
import ssl
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
import trustme

from chanvault.demo import Response, YotsubaApi
from chanvault.demo.daemon import Daemon, held_posts, held_threads, watch, write_config
from chanvault.demo.server import Delivery, Server
from config import load
from crawler.http.lane import ATTEMPTS
from storage.database import Archive
from tests.support.watching import holds_board

MEGABYTE = 1024**2
MEMORY_CAP = 1024 * MEGABYTE


def complaints(result):
    return [line for line in result.stderr.splitlines() if "127.0.0.1" in line]


def test_an_unreachable_site_gives_one_clear_line(tmp_path, site, chanvault):
    with Server(YotsubaApi(site)) as closed:
        config_file = write_config(tmp_path, closed)
    result = chanvault(config_file, "scrape", "demo/a", "demo/b")
    assert result.returncode == 1
    [line] = complaints(result)
    assert "refused" in line.lower()
    assert "Traceback" not in result.stderr


def test_a_certificate_is_refused_unless_its_issuer_is_trusted(tmp_path, site, chanvault):
    issuer, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(tls)
    issuer.cert_pem.write_to_path(tmp_path / "issuer.pem")
    (tmp_path / "certifi.py").write_text(f"def where(): return {str(tmp_path / 'issuer.pem')!r}")
    trusting = os.environ | {"SSL_CERT_FILE": str(tmp_path / "issuer.pem")}
    trusting_by_certifi = os.environ | {"PYTHONPATH": str(tmp_path)}
    with Server(YotsubaApi(site), tls=tls) as server:
        config_file = write_config(tmp_path, server)
        refused = chanvault(config_file, "--archive", tmp_path / "other", "scrape", "demo/a")
        assert refused.returncode == 1
        [line] = complaints(refused)
        assert "certificate" in line
        assert not server.visits()

        assert chanvault(config_file, "scrape", "demo/a", env=trusting).returncode == 0
        assert chanvault(config_file, "scrape", "demo/b", env=trusting_by_certifi).returncode == 0
        assert holds_board(config_file, site, "a") and holds_board(config_file, site, "b")


def test_a_dropped_connection_is_not_retried_behind_the_crawlers_back(tmp_path, server, chanvault):
    server.override = lambda path, honest: Delivery(honest, dropped=True) if "/thread/" in path else None
    result = chanvault(write_config(tmp_path, server), "scrape", "demo/a")
    assert "connection was lost" in result.stderr
    assert len(server.visits("/thread/")) == ATTEMPTS


def gzip_bomb(size):
    """A flushed block stands alone, so one can be repeated without compressing it all."""
    packer, spaces = zlib.compressobj(wbits=31), b" " * MEGABYTE
    first, repeated = (packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + repeated * (size // MEGABYTE)


def media_errors(config_file):
    with Archive.read(load(config_file, None)) as archive:
        return archive.value("SELECT group_concat(error) FROM media_jobs") or ""


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_endless_bombed_and_cut_bodies_cost_only_their_own_item(tmp_path, site, server):
    spaces = Delivery(Response(200, {"Content-Type": "application/json"}, b" " * MEGABYTE), endless=True)
    bomb = Response(200, {"Content-Type": "application/json", "Content-Encoding": "gzip"}, gzip_bomb(2 * MEMORY_CAP))
    picture = site.boards["a"].threads[1].opener.files[0].tim
    faults = {
        "/a/catalog.json": lambda _: spaces,
        "/b/catalog.json": lambda _: bomb,
        "/a/thread/1.json": lambda honest: Delivery(honest, cut_at=len(honest.body) // 2),
        f"/a/{picture}.png": lambda honest: Delivery(replace(honest, body=honest.body * 400), endless=True),
    }

    def each_once(path, honest):
        return faults.pop(path)(honest) if path in faults else None

    server.override = each_once
    config_file = write_config(tmp_path, server, watch("a", "b", media="full"))
    with Daemon(config_file) as daemon:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        daemon.wait_for(lambda: all(holds_board(config_file, site, board) for board in "ab"))
        daemon.wait_for(lambda: "larger than" in media_errors(config_file))
        assert daemon.stop() == 0
    assert not faults
    assert "Traceback" not in daemon.log
    assert "MemoryError" not in daemon.log
    assert {thread["state"] for thread in held_threads(config_file)} == {"live"}
    assert not any(post["deleted"] for post in held_posts(config_file).values())
    assert all(file.stat().st_size < MEGABYTE for file in (tmp_path / "archive/media").rglob("*"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_large_file_goes_to_disk_and_not_through_memory(tmp_path, site, server):
    picture, size = site.boards["a"].threads[1].opener.files[0].tim, 64 * MEGABYTE

    def padded(path, honest):
        if "?" in path:  # the request for the original, since this copy has another MD5
            return Response(404)
        return replace(honest, body=honest.body.ljust(size, b"x")) if path == f"/a/{picture}.png" else None

    server.override = padded
    with Daemon(write_config(tmp_path, server, watch("a", media="full"))) as daemon:
        daemon.wait_for(lambda: any(file.stat().st_size == size for file in tmp_path.glob("archive/media/*/*/*")))
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    peak, now = (int(status.partition(name)[2].split()[0]) * 1024 for name in ("VmHWM:", "VmRSS:"))
    assert peak - now < size / 4
