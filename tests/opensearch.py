"""A real OpenSearch on loopback, from PATH or $OPENSEARCH. One server serves a whole test run."""

import os
import shutil
import signal
import ssl
import subprocess
import tempfile
import threading
import time
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
import trustme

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

    def searches_of(self, index):
        return self.web.get(f"/{index}/_stats/search").json()["_all"]["total"]["search"]["query_total"]

    def _is_ready(self):
        try:
            return self.web.get(
                "/_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards=true"
            ).is_success
        except httpx.TransportError:
            return False


class Gateway(ThreadingHTTPServer):
    """TLS and a login in front of a server, since conda-forge's OpenSearch lacks the plug-in that does both.

    `answer` takes a method, a path, a body and its type, and returns an httpx.Response.
    """

    def __init__(self, answer, login, ca_file):
        super().__init__(("127.0.0.1", 0), _GatewayHandler)
        issuer, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        issuer.issue_cert("127.0.0.1").configure_cert(tls)
        issuer.cert_pem.write_to_path(ca_file)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer, self.authorization = answer, f"Basic {b64encode(login.encode()).decode()}"
        self.url = f"https://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _GatewayHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        response = httpx.Response(401, text="Unauthorized")
        if self.headers["Authorization"] == self.server.authorization:
            response = self.server.answer(self.command, self.path, body, self.headers["Content-Type"])
        self.send_response(response.status_code)
        self.send_header("Content-Type", response.headers["Content-Type"])
        self.send_header("Content-Length", str(len(response.content)))
        self.end_headers()
        self.wfile.write(response.content)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass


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
