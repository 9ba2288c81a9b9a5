"""The manual's nginx config, in front of a real server."""

import os
import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest
import uvicorn

from config import ServeSettings
from publish.server.app import create_app
from tests.docs.manual import blocks
from tests.publish import exhibit
from tests.publish.exhibit import message_id


@contextmanager
def serving(config):
    server = uvicorn.Server(uvicorn.Config(create_app(config), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def proxying(port, folder):
    if not (nginx := shutil.which("nginx")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (site,) = (block.text for block in blocks() if block.language == "nginx")
    site = site.replace("127.0.0.1:8000", f"127.0.0.1:{port}").replace("listen 80;", f"listen {address};")
    paths = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {paths} {site} }}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", folder / "error.log"]) as process:
        try:
            while not (folder / "nginx.pid").exists():
                assert process.poll() is None, (folder / "error.log").read_text()
                time.sleep(0.02)
            yield f"http://{address}"
        finally:
            process.terminate()


def test_nginx_passes_the_site_on_and_limits_searches(tmp_path):
    with exhibit.build(tmp_path / "archive") as archive:
        config = replace(archive.config, serve=ServeSettings(base_path="/archive"))
    tag = f"tag:{config.authority}:post/{message_id(2)}"
    with serving(config) as port, proxying(port, tmp_path) as url, httpx.Client(base_url=url, timeout=60) as client:
        home = client.get("/archive", follow_redirects=True)
        odd_board = re.search(r'"(/archive/boards/lain/%2541[^"]*)"', home.text)[1]
        for path in (odd_board, "/archive/assets/site.css", f"/r/{tag}", f"/.well-known/webfinger?resource={tag}"):
            assert client.get(path).status_code == 200, path
        assert f"Sitemap: {url}/archive/sitemap.xml" in client.get("/robots.txt").text
        assert home.headers["content-encoding"] == "gzip"
        assert client.get("/archive/", headers={"If-None-Match": home.headers["etag"]}).status_code == 304
        statuses = [client.get("/archive/search.json").status_code for _ in range(30)]
        assert statuses[:10] == [200] * 10 and 429 in statuses
        assert client.get("/archive/").status_code == 200
