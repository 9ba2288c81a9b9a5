"""A small archive with its config, filled through the crawler's own ingest."""

import time

from click.testing import CliRunner

from chancore import File, Post, Snapshot
from chanvault.cli import main
from config import load
from crawler.ingest import snapshot as ingest
from crawler.ingest.files import IncomingFile
from storage import lock
from storage.database import Archive
from storage.lock import DAEMON
from storage.media import measure, media_store
from storage.write import ensure_board, get_file

SITE = "http://127.0.0.1:9"
CONFIG = f"""
[suppliers.lain]
engine = "vichan"
url = "{SITE}"
"""


def picture(seed):
    return b"\x89PNG\r\n\x1a\n" + f"picture {seed} ".encode() * 20


def path_of(data):
    return measure(data).path


class Vault:
    def __init__(self, folder, settings=""):
        folder.mkdir(exist_ok=True)
        self.file = folder / "chanvault.toml"
        self.archive = None
        self.configure(settings)
        self.folder = self.archive.folder
        self.media = self.folder / "media"

    def configure(self, settings):
        if self.archive:
            self.archive.close()
        self.file.write_text(settings + CONFIG)
        self.archive = Archive.write(load(self.file))

    def cli(self, *arguments):
        return CliRunner().invoke(main, ["--config", str(self.file), *map(str, arguments)], catch_exceptions=False)

    def board(self, name="a"):
        return ensure_board(self.archive, "lain", name).id

    def store(self, posts, seen, board="a"):
        snapshot = Snapshot(board, posts[0].number, posts[0], tuple(posts[1:]))
        with self.archive.transaction():
            return ingest.store(self.archive, self.archive.config.registry["lain"], snapshot, seen)

    def add_thread(self, number):
        """Two posts; the first has the file `picture(number)` and the thumbnail `picture(-number)`."""
        file = File(f"key{number}", urls=(f"{SITE}/a/src/{number}.png",), thumb_urls=(f"{SITE}/a/thumb/{number}.png",))
        words = f"marmalade{number}"
        opener = Post(number, 1000 + number, words, words, files=(file,))
        stored = self.store([opener, Post(number + 1, 1001 + number, "reply", "reply")], 5000)
        file_id = self.archive.value("SELECT id FROM files WHERE post_id = ?", stored.post_ids[0])
        store = media_store(self.archive)
        with self.archive.transaction():
            for kind, data in (("full", picture(number)), ("thumb", picture(-number))):
                IncomingFile(self.archive, store, get_file(self.archive, file_id), kind, data).keep(5000)
        return stored.thread_id

    def daemon(self, *watched, silent_for=0):
        """What a running daemon leaves to be seen, for the length of a `with`."""
        self.archive.state.heartbeat.set(time.time() - silent_for)
        self.archive.state.watched_boards.set([self.board(name) for name in watched])
        return lock.crawling(self.folder, DAEMON)


def files_in(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}
