import subprocess
import sys
from pathlib import Path

from chanvault.demo.daemon import PATIENCE, write_config
from tests.support.watching import holds_board

PROJECT = Path(__file__).parents[2]


def scrapy(*arguments):
    command = [sys.executable, "-m", "scrapy", *arguments]
    return subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, timeout=PATIENCE)


def test_list_shows_each_engine():
    assert scrapy("list").stdout.split() == ["foolfuuka", "jschan", "lynxchan", "vichan", "yotsuba"]


def test_crawl_does_what_scrape_does(tmp_path, site, server):
    config_file = write_config(tmp_path, server)
    result = scrapy("crawl", "yotsuba", "-a", "target=demo/a", "-a", f"config={config_file}")
    assert result.returncode == 0, result.stderr
    assert holds_board(config_file, site, "a")
    assert not server.visits("/b/")
