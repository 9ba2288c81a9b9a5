"""The world that the manual's examples speak of, with a simulated site on loopback standing in for 4chan."""

import shutil
from datetime import UTC, datetime

import pytest

from chanvault.demo import Site, YotsubaApi
from chanvault.demo.server import Server
from chanvault.demo.virtual import VirtualCrawl
from config import load, parse_target
from storage.database import Archive
from tests.chanvault.demo.answers import answers_of

JANUARY = datetime(2026, 1, 15, tzinfo=UTC).timestamp()
CONFIG = """
[archive]
min_free_space = "10 MB"

[suppliers.4chan]
url = "{url}"
api_url = "{url}"
media_url = "{url}"
requests_per_second = 50
media_requests_per_second = 50

[[watch]]
boards = ["4chan/po"]
"""


@pytest.fixture(scope="module")
def server():
    with Server(YotsubaApi(Site("po", "g"))) as server:
        yield server


@pytest.fixture(scope="module")
def first_folder(server, tmp_path_factory):
    """Its archive holds /g/, and nothing yet of /po/."""
    site, folder = server.api.site, tmp_path_factory.mktemp("manual")
    doomed = site.start("g", JANUARY, "東京の秋葉原", pictures=[1])
    site.boards["po"].last_number = site.boards["g"].last_number = 122
    site.start("po", JANUARY, "Paper cranes", pictures=[2])
    desktops = site.start("g", JANUARY, "Desktop thread", pictures=[3])
    site.boards["g"].last_number = 455
    site.reply(desktops, JANUARY, "My mechanical keyboard")

    (folder / "chanvault.toml").write_text(CONFIG.format(url=server.url))
    config = load(folder / "chanvault.toml")
    with Archive.write(config) as archive:
        crawl, board = (
            VirtualCrawl(archive, answers_of(server.api), JANUARY + 60),
            parse_target("4chan/g", config.registry),
        )
        crawl.scrape([board])
        site.delete_thread(doomed, crawl.now + 30)
        crawl.now += 60
        crawl.scrape([board])
    shutil.copytree(folder / "archive", folder / "old")
    (folder / "blocked.txt").write_text(f"{'0' * 32}  a.png\n")
    return folder


@pytest.fixture
def folder(first_folder, server, tmp_path, monkeypatch):
    """The current folder. Should a child process ask for a real site, its proxy is the simulated one, which refuses."""
    monkeypatch.chdir(shutil.copytree(first_folder, tmp_path / "here"))
    for name, value in {"http_proxy": server.url, "https_proxy": server.url, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    return tmp_path / "here"
