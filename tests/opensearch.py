"""A real OpenSearch on loopback, from PATH or $OPENSEARCH. One server serves a whole test run."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from config import SearchSettings
from tests.seaweed import free_ports

NOBODY = 65534  # OpenSearch refuses to run as root


class OpenSearch:
    def __init__(self, program, folder):
        self.program, self.folder, self.process = program, folder, None
        port, transport_port = free_ports(2)
        self.url = f"http://127.0.0.1:{port}"
        self.web = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        # It writes beside its own files, so it gets a home of its own.
        installed = program.resolve().parents[1]
        for name in ("lib", "modules", "agent", "bin"):
            (folder / name).symlink_to(installed / name)
        for name in ("config", "logs", "plugins", "data", "tmp"):
            (folder / name).mkdir()
        for name in ("jvm.options", "log4j2.properties"):
            shutil.copy(installed / "config" / name, folder / "config")
        settings = {
            "network.host": "127.0.0.1", "http.port": port, "transport.port": transport_port,
            "discovery.type": "single-node", "cluster.routing.allocation.disk.threshold_enabled": "false",
        }  # fmt: skip
        (folder / "config/opensearch.yml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))

    def start(self):
        env = {
            "PATH": os.defpath,
            "JAVA_HOME": os.environ.get("JAVA_HOME") or str(self.program.parents[1] / "lib/jvm"),
            "OPENSEARCH_HOME": str(self.folder),
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
            "OPENSEARCH_JAVA_OPTS": "-Xms384m -Xmx384m -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch",
        }
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        for path in (self.folder, *self.folder.iterdir()) if user else ():
            os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
        log = self.folder / "output.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                [self.program], cwd=self.folder, env=env, stdout=output, stderr=output, start_new_session=True, **user
            )
        deadline = time.monotonic() + 240
        while not self._is_ready():
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.25)

    def stop(self):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def holds(self, word):
        """Whether the word is anywhere in the bytes of its data."""
        return any(word.encode() in file.read_bytes() for file in (self.folder / "data").rglob("*") if file.is_file())

    def _is_ready(self):
        try:
            return self.web.get(
                "/_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards=true"
            ).is_success
        except httpx.TransportError:
            return False


def settings_for(request):
    """For a fixture that has "OpenSearch" among its parameters."""
    if request.param != "OpenSearch":
        return SearchSettings()
    return SearchSettings((request.getfixturevalue("opensearch").url,), shards=2)


@contextmanager
def running():
    if not (program := shutil.which(os.environ.get("OPENSEARCH", "opensearch"))):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("OpenSearch is not installed: put `opensearch` on PATH, or name it in $OPENSEARCH")
    with tempfile.TemporaryDirectory(prefix="opensearch-") as folder:  # pytest's own folders are closed to other users
        server = OpenSearch(Path(program), Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()
