"""Small archives with one of everything, and the commands that move them in and out."""

import hashlib
import json
from dataclasses import replace
from html import escape

from click.testing import CliRunner

from chancore import File, Post, Quote, Snapshot
from chanvault.cli import main
from config import load
from crawler.ingest import moves
from crawler.ingest import snapshot as ingest
from crawler.ingest.files import IncomingFile
from storage.database import Archive
from storage.media import media_store
from storage.rows import load_thread
from storage.takedowns import erase_post, erase_thread
from storage.write import files_of_posts, label_thread, remember_supplier
from tests.support.blank import lay_blank_archive

T = 1_700_000_000
PNG = b"\x89PNG\r\n\x1a\n" + b"picture" * 9
JPEG = b"\xff\xd8\xff\xe0" + b"thumbnail" * 5
SETTINGS = """
[archive]
path = "archive"
{more}
[suppliers.lain]
engine = "vichan"
url = "http://127.0.0.1:9"
[suppliers.desu]
engine = "foolfuuka"
url = "http://127.0.0.1:10"
archives = {{ 4chan = ["g"] }}
"""


def md5(data):
    return hashlib.md5(data).hexdigest()


def post(number, seconds, text, quotes=(), **fields):
    html = escape(text).replace("\n", "<br>")
    return Post(number, T + seconds, html, text, quotes=tuple(Quote(None, n) for n in quotes), **fields)


def picture(name="cat.png", data=PNG):
    return File(md5(data), name, len(data), md5(data), 500, 250, urls=("http://127.0.0.1:9/a/src/1.png",))


class Vault:
    def __init__(self, folder, more=""):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.settings = folder / "archive", folder / "chanvault.toml"
        self.settings.write_text(SETTINGS.format(more=more))
        self.clock = T + 10_000
        lay_blank_archive(self.folder)

    def open(self):
        return Archive.write(load(self.settings, None))

    def run(self, *arguments, status=0):
        result = CliRunner().invoke(
            main, ["--config", str(self.settings), *map(str, arguments)], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def records(self, *arguments):
        return [json.loads(line) for line in self.run("export", *arguments).stdout.splitlines()]

    def posts(self):
        return {post["message_id"]: post for record in self.records() for post in record["posts"]}

    def changes(self):
        with self.open() as archive:
            return archive.column("SELECT change FROM threads ORDER BY id")

    def see(self, board, opener, *replies, site="lain", archives="", **flags):
        """Store a thread as the crawler would."""
        self.clock += 10
        with self.open() as archive, archive.transaction():
            snapshot = Snapshot(board, opener.number, opener, replies, **flags)
            return ingest.store(archive, archive.config.registry[site], snapshot, self.clock, archives, not archives)

    def join(self, source, destination):
        with self.open() as archive, archive.transaction():
            ends = (load_thread(archive, stored.thread_id) for stored in (source, destination))
            moves.join(archive, *ends, "redirect", self.clock)

    def keep(self, post_id, data=PNG, kind="full", index=0):
        with self.open() as archive:
            file = files_of_posts(archive, [post_id])[post_id][index]
            assert IncomingFile(archive, media_store(archive), file, kind, data).keep(self.clock)


OPENER = post(3, 0, "hello\u2028world", subject="Cats", name="Lain", trip="!abc", files=(picture(),), extra={"a": [1]})
REPLY = post(4, 60, ">>3\nfirst", quotes=[3])
MOVED = (replace(OPENER, number=7), post(8, 60, ">>7\nfirst", quotes=[7]), post(9, 200, ">>8 later", quotes=[8]))


def fill(vault):
    vault.see("a", OPENER, post(4, 60, ">>3\ndraft", quotes=[3]), post(5, 90, "doomed"), post(6, 95, "stays"))
    before = vault.see("a", OPENER, REPLY, post(6, 95, "stays"))
    vault.keep(before.post_ids[0])
    vault.keep(before.post_ids[0], JPEG, "thumb")
    vault.join(before, vault.see("b", *MOVED))

    merged, strayed = post(20, 300, "merge me", subject="Twin", stable_id="m"), post(31, 410, "stray", stable_id="s")
    vault.see("a", merged)
    vault.see("a", post(30, 400, "loses one"), strayed)
    vault.see("c", post(1, 250, "takes them in"), replace(merged, number=2), replace(strayed, number=3))

    ghost = post(101, 600, "boo >>100", quotes=[100], sub_number=1)
    vault.see("g", post(100, 500, "from 4chan"), post(101, 510, "secret"), site="4chan", archived=True)
    haunted = vault.see(
        "g", post(100, 500, "from 4chan"), post(101, 510, "secret"), ghost, site="4chan", archives="desu"
    )
    doomed = vault.see("a", post(40, 700, "taken down"), post(41, 710, "with it"))
    vault.see("a", post(3, 90_000, "the numbers were reset"))
    with vault.open() as archive:
        remember_supplier(archive, archive.config.registry["desu"])
        label_thread(archive, before.thread_id, ["pets"])
        erase_post(archive, haunted.post_ids[1], vault.clock)
        erase_thread(archive, doomed.thread_id, vault.clock)
    return vault


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
