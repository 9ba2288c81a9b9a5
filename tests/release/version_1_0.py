"""Runs the real chanvault 1.0, and has it write an archive. RELEASE_1_0 names its program, which .ci/run installs."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from html import unescape
from urllib.parse import urldefrag, urljoin

import httpx

from chanvault.demo import Site, YotsubaApi
from chanvault.demo.daemon import CHANVAULT, PATIENCE
from chanvault.demo.server import Server

COMMIT = "46c5e4d39e4ba958bf7bbc3ad65f4aac143233d5"
OLD, NEW = (os.environ.get("RELEASE_1_0"),), CHANVAULT
CONFIG = """\
[archive]
domain = "{domain}"
founded = 2023-11-14
offer = ["tea/*"]
min_free_space = {min_free_space}

[suppliers.tea]
engine = "yotsuba"
url = "{url}"
volatile_ids = true
requests_per_second = 200
media_requests_per_second = 200
min_thread_interval = 0.01
"""
WATCH = '[[watch]]\nboards = ["tea/a", "tea/b"]\nmedia = "full"\n'


class Installation:
    """A config and its archive, on which either version can be run."""

    def __init__(self, folder, server, domain):
        self.folder, self.server, self.domain = folder, server, domain
        self.file = folder / "chanvault.toml"
        folder.mkdir(exist_ok=True)
        self.configure()

    def configure(self, tables=WATCH, min_free_space=0):
        head = CONFIG.format(domain=self.domain, url=self.server.url, min_free_space=min_free_space)
        self.file.write_text(head + tables, encoding="utf-8")

    def copy(self, folder):
        return Installation(shutil.copytree(self.folder, folder), self.server, self.domain)

    @contextmanager
    def start(self, program, *arguments):
        # The proxy, which refuses, keeps a question to a tag's domain from leaving this machine.
        environment = os.environ | {"PYTHONPATH": "", "https_proxy": self.server.url, "no_proxy": "127.0.0.1"}
        command, pipe = [*program, "--config", self.file, *arguments], subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=environment) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, program, *arguments, status=0):
        """Return stdout, or stderr if the command is meant to fail."""
        with self.start(program, *arguments) as process:
            output, errors = process.communicate(timeout=PATIENCE)
        assert process.returncode == status, errors
        return errors if status else output

    def records(self, program):
        return {record["uri"]: record for record in map(json.loads, self.run(program, "export").splitlines())}

    @contextmanager
    def serving(self, program):
        with self.start(program, "serve", "--port", "0") as process:
            url = process.stdout.readline().rstrip("/\n")
            assert url, process.stderr.read()
            yield url

    def mirror(self, program, peer, url, status=0):
        self.configure(f'[[mirror]]\nurl = "{url}"\ndomain = "{peer.domain}"\nmedia = "full"\n')
        printed = self.run(program, "scrape", status=status)
        self.configure()
        return printed


def linked_addresses(url):
    """Return the status of every address that can be reached from a site's home page, but for refined searches."""
    statuses, waiting = {}, {"/", "/search?q=cranes", "/search.json?q=cranes", "/metrics", "/mirror/feed"}
    with httpx.Client(base_url=url) as web:
        while waiting:
            response = web.get(path := waiting.pop())
            statuses[path] = response.status_code
            if "html" in response.headers.get("content-type", "") and not path.startswith("/search"):
                links = re.findall(r'(?:href|src)="([^"]+)"', response.text)
                found = (urldefrag(urljoin(url + path, unescape(link))).url for link in links)
                waiting |= {each.removeprefix(url) for each in found if each.startswith(f"{url}/")} - statuses.keys()
    return statuses


def write_archive(home, peer):
    """Have 1.0 capture a move, an edit and a deletion, take things down, label, mirror, and leave files queued."""
    site, now = home.server.api.site, time.time()
    cranes = site.start("a", now - 600, "Folded 612 cranes", subject="Cranes", pictures=[1])
    advert = site.reply(cranes, now - 590, "Buy my paper")
    typo = site.reply(cranes, now - 580, "Mine took 1,000 sheep", quotes=[advert], name="Zoë")
    unlawful = site.reply(cranes, now - 570, "Someone is doxxed here", pictures=[2])
    pictured = site.reply(cranes, now - 560, "東京の折り紙", pictures=[3])
    scones = site.start("a", now - 550, "Jam first?", subject="Scones", pictures=[4])
    site.reply(scones, now - 540, "Wrong board", quotes=[scones.opener])
    spite = site.start("b", now - 530, "Everyone is doxxed here")
    home.run(OLD, "scrape")

    site.delete_reply(advert, now - 500)
    site.edit(typo, now - 490, typo.text.replace("sheep", "sheets"))
    site.move(scones, "b", now - 480, notice=True)
    home.run(OLD, "scrape", "--full")
    home.run(OLD, "label", "add", "折り紙 club", f"tea/a/{cranes.number}")
    found = json.loads(home.run(OLD, "resolve", "--json", f"tea/a/{cranes.number}#{pictured.number}"))
    for name in (f"tea/a/1#{unlawful.number}", f"tea/b/{spite.number}", found["post"]["files"][0]["sha256"]):
        home.run(OLD, "remove", "--yes", name, "--reason", "a complaint")

    peer.run(OLD, "scrape")
    peer.run(OLD, "label", "add", "birds", "tea/a/1")
    with peer.serving(OLD) as url:
        home.mirror(OLD, peer, url)

    site.reply(cranes, now - 470, "Its picture waits", pictures=[5])
    home.configure(min_free_space=2 * shutil.disk_usage(home.folder).free)  # files pause, and posts go on
    with home.start(OLD, "scrape") as process:
        process.communicate(timeout=PATIENCE)
    home.configure()


@contextmanager
def written_by_1_0(folder):
    """Yield the archive's installation, while the site that it captured is still up."""
    other = Site("a", "b", keep_truth=False)
    other.start("a", time.time() - 900, "Cranes on another archive", pictures=[9])
    with Server(YotsubaApi(Site("a", "b", keep_truth=False))) as server, Server(YotsubaApi(other)) as other_server:
        home = Installation(folder / "home", server, "archive.example")
        write_archive(home, Installation(folder / "peer", other_server, "peer.example"))
        yield home
