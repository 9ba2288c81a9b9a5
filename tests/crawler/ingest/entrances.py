"""Delivers one described thread to an archive through any of the six ways in which posts and files arrive."""

import base64
import json
import threading
from dataclasses import dataclass
from itertools import count

from click.testing import CliRunner
from starlette.testclient import TestClient

from chancore import File, Post, Snapshot
from chanvault.cli import main
from crawler.ingest import snapshot as ingest
from crawler.ingest.files import IncomingFile, held_files
from crawler.mirrors.pull import pull
from publish.server.app import create_app
from storage.media import media_store
from storage.takedowns import scrub
from storage.write import set_fate
from tests.crawler.importers.test_asagi import database, row, save
from tests.crawler.mirrors.support import Relay, md5, picture
from tests.crawler.world import HOME, START, World, reply
from tests.support.blank import lay_blank_archive

ENTRANCES = ("capture", "failover", "jsonl", "asagi", "saved", "mirror")
THIRD_PARTY = "http://127.0.0.1:2"
SETTINGS = f"""volatile_ids = false
[suppliers.third]
engine = "foolfuuka"
url = "{THIRD_PARTY}"
archives = {{ sim = ["a"] }}
[archive]
min_free_space = 0
"""


@dataclass
class Upload:
    """A file of the thread's reply. `sent` is what the source gives in place of its true bytes."""

    name: str
    sent: bytes | None = None
    banned: bool = False
    deleted: bool = False
    keyless: bool = False

    def __post_init__(self):
        self.full, self.thumb = picture(self.name), picture(f"small {self.name}")
        self.md5 = None if self.keyless else md5(self.full)
        self.packed = self.md5 and base64.b64encode(bytes.fromhex(self.md5)).decode()
        self.sent = self.full if self.sent is None else self.sent
        self.stem = f"{START}{ord(self.name[0])}"


def world_in(folder, more=""):
    lay_blank_archive(folder / "archive")
    return World(folder, "vichan", watched="", more=SETTINGS + more)


class Target:
    """An archive that takes threads of an opening post and one reply, numbered one higher."""

    def __init__(self, folder):
        self.folder, self.world, self.serial = folder, world_in(folder / "ours"), count()
        self.archive, self.peer, self.relay = self.world.archive, None, None

    def close(self):
        for opened in filter(None, (self.archive, self.peer and self.peer.archive, self.relay)):
            opened.close()

    def run(self, *arguments, world=None):
        arguments = ["--config", (world or self.world).settings, *arguments]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    def reply(self, number=1):
        [post] = [p for record in self.world.records() for p in record["posts"] if p["number"] == number + 1]
        return post

    def blobs(self):
        return {file.read_bytes() for file in self.archive.folder.glob("media/*/*/*")}

    def holds(self, word):
        return any(word.encode() in file.read_bytes() for file in self.archive.folder.glob("archive.db*"))

    def take(self, entrance, *uploads, number=1, deleted=False):
        """Return whether the source was reported as faulty. `deleted` says that the reply has been deleted."""
        self.world.overrides = {}
        self.source = self.folder / f"source{next(self.serial)}"
        faults = getattr(self, f"_{entrance}")(number, uploads, deleted)
        if entrance in ("capture", "failover"):
            scrub(self.archive)  # as a scrape does when it ends, outside virtual time
        return bool(faults)

    def _vichan_json(self, number, uploads, deleted):
        files = [
            {"tim": up.stem, "ext": "deleted" if up.deleted else ".gif", "filename": up.name, "md5": up.packed}
            for up in uploads
        ]
        answer = {"no": number + 1, "resto": number, "time": START + 1, "com": "a reply", "extra_files": files[1:]}
        opener = {"no": number, "resto": 0, "time": START, "com": f"thread {number}"}
        return {"posts": [opener] if deleted else [opener, answer | files[0]]}

    def _serve_files(self, host, uploads):
        for up in uploads:
            self.world.overrides[f"{host}/a/src/{up.stem}"] = reply(200, up.sent)
            self.world.overrides[f"{host}/a/thumb/{up.stem}"] = reply(200, up.thumb)

    def _capture(self, number, uploads, deleted):
        page = self._vichan_json(number, uploads, deleted)
        self.world.overrides[f"/a/res/{number}.json"] = reply(200, page, last_modified="Wed, 15 Nov 2023 00:00:00 GMT")
        self._serve_files(HOME, uploads)
        return self.world.scrape(f"chan:sim/a/{number}", full=True)

    def _failover(self, number, uploads, deleted):
        [up] = uploads
        media = {
            "media_hash": up.packed, "media_filename": f"{up.name}.gif", "banned": str(int(up.banned)),
            "media_link": f"{THIRD_PARTY}/a/src/{up.stem}.gif", "thumb_link": f"{THIRD_PARTY}/a/thumb/{up.stem}.gif",
        }  # fmt: skip
        opener = {"num": str(number), "thread_num": str(number), "timestamp": START, "comment": f"thread {number}"}
        answer = opener | {"num": str(number + 1), "timestamp": START + 1, "comment": "a reply", "media": media}
        thread = {"op": opener, "posts": {str(number + 1): answer | {"deleted": str(int(deleted))}}}
        self.world.overrides[f"{THIRD_PARTY}/_/api/chan/thread"] = reply(200, {str(number): thread})
        self._serve_files(THIRD_PARTY, uploads)
        return self.world.scrape(f"chan:sim/a/{number}", full=True)

    def _saved(self, number, uploads, deleted):
        save(self.source / f"sim/a/res/{number}.json", json.dumps(self._vichan_json(number, uploads, deleted)).encode())
        for up in uploads:
            save(self.source / f"sim/a/src/{up.stem}.gif", up.sent)
            save(self.source / f"sim/a/thumb/{up.stem}.gif", up.thumb)
        return self.run("import", self.source).exit_code

    def _asagi(self, number, uploads, deleted):
        [up] = uploads
        names = {"media_orig": f"{up.stem}.gif", "preview_orig": f"{up.stem}s.gif", "media_filename": f"{up.name}.gif"}
        for kind, name, data in (("image", names["media_orig"], up.sent), ("thumb", names["preview_orig"], up.thumb)):
            save(self.source / "a" / kind / name[:4] / name[4:6] / name, data)
        answer = row(number + 1, START + 1, number, comment="a reply", deleted=int(deleted), media_id=1, **names)
        posts = [row(number, START, number, comment=f"thread {number}"), answer | {"media_hash": up.packed}]
        images = [{"media_id": 1, "media_hash": up.packed, "banned": int(up.banned)}]
        file = database(self.source / "asagi.db", a=posts, a_images=images)
        return self.run("import", file, "--supplier", "sim", "--clock", "utc").exit_code

    def fill_peer(self, number, uploads, deleted):
        """The other chanvault stores whatever is sent, so that only ours can refuse it."""
        self.peer = self.peer or world_in(
            self.folder / "peer", 'domain = "peer.example"\nfounded = 2026-01-01\noffer = ["sim/a"]'
        )
        archive, now = self.peer.archive, self.world.tick()
        files = tuple(
            File(up.md5, f"{up.name}.gif", md5=up.md5, deleted=up.deleted, banned=up.banned) for up in uploads
        )
        answer = Post(number + 1, START + 1, "a reply", "a reply", files=files)
        with archive.transaction():
            snapshot = Snapshot("a", number, Post(number, START, text=f"thread {number}"), (answer,))
            stored = ingest.store(archive, archive.config.registry["sim"], snapshot, now)
            if deleted:
                set_fate(archive, stored.post_ids[1], "deleted", now)
            for _, index, held in held_files(archive, {stored.post_ids[1]: [up.md5 for up in uploads]}):
                for kind, data in (("full", uploads[index].sent), ("thumb", uploads[index].thumb)):
                    if not held.blob(kind):
                        IncomingFile(archive, media_store(archive), held, kind, data).keep(now)

    def _jsonl(self, *thread):
        self.fill_peer(*thread)
        file = self.source.with_suffix(".jsonl")
        assert self.run("export", "--output", file, world=self.peer).exit_code == 0
        return self.run("import", file, "--media", self.peer.archive.folder).exit_code

    def _mirror(self, *thread):
        self.fill_peer(*thread)
        if not self.relay:
            web = TestClient(create_app(self.peer.archive.config))
            self.relay = Relay(lambda path, headers: web.get(path, headers=headers))
        mirror = f'[[mirror]]\nurl = "{self.relay.url}"\ndomain = "peer.example"\nmedia = "full"'
        config = self.world.configure("", SETTINGS + mirror)
        return pull(config, config.mirrors[0], threading.Event()).errors
