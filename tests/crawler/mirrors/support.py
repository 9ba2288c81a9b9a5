"""Small archives that can be filled, served and pulled."""

import hashlib
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import orjson
from click.testing import CliRunner
from starlette.testclient import TestClient

from chancore import File, Post, Snapshot
from chanvault.cli import main
from config import load
from crawler.ingest import moves
from crawler.ingest import snapshot as ingest
from crawler.ingest.files import IncomingFile, held_files
from crawler.mirrors.pull import pull
from publish.server.app import create_app
from storage.database import Archive
from storage.media import media_store
from storage.read import Selection, selected_records
from storage.rows import load_thread
from tests.support.blank import lay_blank_archive

T0 = 1_700_000_000
NOW = T0 + 100_000
JSON = {"Accept": "application/json"}
JSON_LD = {"Accept": "application/ld+json"}


def picture(name):
    return b"GIF89a" + name.encode() * 20


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def md5(data):
    return hashlib.md5(data).hexdigest()


def post(number, text=None, file=None, time=None, **fields):
    """`file` is the name of a picture."""
    text = f"words of post {number}" if text is None else text
    attached = (File(md5(picture(file)), f"{file}.gif", md5=md5(picture(file))),) if file else ()
    return Post(number, time or T0 + number, text, text, files=attached, **fields)


def tag(kind, name, domain="a.example"):
    return f"tag:{domain},2026-01-01:{kind}/{name}"


def message_id(number, board="a"):
    return f"lain/{board}/{number}.{T0 + number}"


class Relay(ThreadingHTTPServer):
    """A loopback server whose answers come from `answer(path, headers) -> httpx.Response`."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.paths = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        if (response := self.server.answer(self.path, {"Accept": self.headers["Accept"]})) is None:
            return
        self.send_response(response.status_code)
        for name in ("Content-Type", "Location", "Retry-After"):
            if name in response.headers:
                self.send_header(name, response.headers[name])
        self.end_headers()
        self.wfile.write(response.content)

    def log_message(self, *_):
        pass


class Site:
    """An archive with its config file. `tamper(path, response)` may change what its `url` answers."""

    def __init__(self, folder, domain, offer=("lain/a",), **settings):
        self.folder, self.domain = folder, domain
        self.settings = {"offer": list(offer), "min_free_space": 0, **settings}
        self.peers, self.tamper, self.relay = [], lambda path, response: response, None
        self.cleanup = ExitStack()
        lay_blank_archive(folder / "archive")
        self.configure()
        Archive.write(self.config).close()

    def configure(self, **settings):
        self.settings |= settings
        lines = ["[archive]", *_toml(self.settings)]
        if self.domain:
            lines += [f'domain = "{self.domain}"', "founded = 2026-01-01"]
        lines += ["[suppliers.lain]", 'engine = "vichan"', 'url = "https://lain.example"', "volatile_ids = false"]
        for peer in self.peers:
            lines += ["[[mirror]]", *_toml(peer)]
        self.file = self.folder / "chanvault.toml"
        self.file.write_text("\n".join(lines))
        self.config = load(self.file)
        self.web = TestClient(create_app(self.config), follow_redirects=False)

    def follow(self, other, **settings):
        self.peers.append({"domain": other.domain} | settings | {"url": settings.get("url") or other.url})
        self.configure()
        return self

    @property
    def url(self):
        if not self.relay:
            self.relay = Relay(lambda path, headers: self.tamper(path, self.web.get(path, headers=headers)))
            self.cleanup.callback(self.relay.close)
        return self.relay.url

    def go_down(self):
        self.cleanup.close()

    def rewrite_feed(self, change):
        def tamper(path, response):
            if not path.startswith("/mirror/feed") or response.is_error:
                return response
            page = response.json()
            change(page)
            return httpx.Response(200, json=page)

        self.tamper = tamper

    def open(self):
        return Archive.write(self.config)

    def see(self, *posts, board="a"):
        """Capture a thread, with the files and thumbnails of its posts."""
        with self.open() as archive, archive.transaction():
            snapshot = Snapshot(board, posts[0].number, posts[0], posts[1:])
            stored = ingest.store(archive, self.config.registry["lain"], snapshot, NOW, sure=True)
            shown = {id: post.files for id, post in zip(stored.post_ids, posts, strict=True) if id}
            keys = {id: [file.key for file in files] for id, files in shown.items()}
            for id, index, held in held_files(archive, keys):
                name = shown[id][index].name.removesuffix(".gif")
                for kind, data in (("full", picture(name)), ("thumb", picture(f"small {name}"))):
                    if not held.blob(kind):
                        IncomingFile(archive, media_store(archive), held, kind, data).keep(NOW)
            return stored.thread_id

    def join(self, source, destination):
        with self.open() as archive, archive.transaction():
            moves.join(archive, load_thread(archive, source), load_thread(archive, destination), "redirect", NOW)

    def pull(self):
        results = [pull(self.config, mirror, threading.Event()) for mirror in self.config.mirrors]
        return sum(result.threads for result in results), [error for result in results for error in result.errors]

    def run(self, *arguments, input=None):
        return CliRunner().invoke(main, ["--config", str(self.file), *arguments], input, catch_exceptions=False)

    def remove(self, name):
        result = self.run("remove", name, "--yes")
        assert result.exit_code == 0, result.output

    def threads(self):
        with self.open() as archive:
            return {record["uri"]: record for record in selected_records(archive, Selection())}

    def texts(self):
        return {uri: [post["text"] for post in record["posts"]] for uri, record in self.threads().items()}

    def blobs(self):
        return {file.stem for file in self.config.path.glob("media/*/*/*")}

    def holds(self, word):
        """Whether the word is anywhere in the bytes of the archive's folder."""
        return any(word.encode() in file.read_bytes() for file in self.config.path.rglob("*") if file.is_file())


def _toml(settings):
    return [f"{key} = {orjson.dumps(value).decode()}" for key, value in settings.items()]
