"""A first day with chanvault: a list of URLs, a folder of pictures and an alert, with a SIGKILL in the middle."""

import json
import signal
import subprocess
import threading
import time

from chanvault.demo.daemon import CHANVAULT, PATIENCE, Daemon, held_posts, write_config
from chanvault.demo.pictures import picture
from chanvault.demo.server import Delivery
from tests.support.hook import SECRET, Hook

SETTINGS = """
[[export]]
format = "files"
output = "pictures"
every = "1s"

[[alert]]
query = "thinkpad"
notify = ["{url}"]
"""


def test_a_list_of_threads_becomes_pictures_and_an_alert(tmp_path, site, server, chanvault):
    def post(thread, text, seed):
        with server.lock:
            return site.reply(thread, time.time(), text, pictures=[seed])

    def in_folder(post):
        files = tmp_path.glob(f"pictures/demo/{post.thread.board.name}/1 Hello*/hills {post.files[0].picture}.png")
        return [file.read_bytes() for file in files] == [picture(post.files[0].picture)]

    kept, dropped = (site.boards[board].listed()[0] for board in "ab")
    urls = [f"{server.url}/{board}/thread/1" for board in "ab"]
    (tmp_path / "threads.txt").write_text(f"# mine\n{urls[0]}#p3\n\n{urls[1]}\n")
    with Hook() as hook:
        config_file = write_config(tmp_path, server, SETTINGS.format(url=hook.url))
        assert chanvault(config_file, "watch", "add", "-i", tmp_path / "threads.txt").returncode == 0
        with Daemon(config_file) as daemon:
            daemon.wait_for(lambda: in_folder(kept.opener) and in_folder(dropped.opener))
            assert chanvault(config_file, "watch", "drop", urls[1]).returncode == 0
            hook.status, requests_before = 503, len(server.visits("/b/"))
            unwanted, wanted = post(dropped, "a dropped thinkpad", 7), post(kept, "my thinkpad", 8)
            daemon.wait_for(lambda: "HTTP 503" in daemon.log)
            daemon.kill()
        hook.status, meanwhile = 200, post(kept, "while it was down", 9)
        with Daemon(config_file) as daemon:
            daemon.wait_for(lambda: hook.messages and in_folder(wanted) and in_folder(meanwhile))
            assert daemon.stop() == 0

    assert len(hook.messages) == 1 and hook.count(wanted.marker) == 1 and hook.count(urls[0]) == 1
    assert unwanted.marker not in held_posts(config_file) and len(server.visits("/b/")) == requests_before
    assert in_folder(dropped.opener) and len(list(tmp_path.glob("pictures/**/*.png"))) == 4
    row = json.loads(chanvault(config_file, "watch", "list", "--json").stdout)
    assert (row["target"], row["posts"], row["files"]) == ("chan:demo/a/1", 11, 3)
    assert "Traceback" not in daemon.log and SECRET not in daemon.log


def test_an_interrupted_scrape_starts_no_export(tmp_path, server):
    asked = threading.Event()
    server.override = lambda path, honest: asked.set() or Delivery(honest, delay=PATIENCE)
    settings = '[[watch]]\nboards = ["demo/a"]\n[[export]]\nformat = "jsonl"\noutput = "all.jsonl"\nevery = "1h"\n'
    command = [*CHANVAULT, "--config", write_config(tmp_path, server, settings), "scrape"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert asked.wait(PATIENCE)
        process.send_signal(signal.SIGINT)
        log = process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, list(tmp_path.glob("*all.jsonl*"))) == (1, []), log
