"""A simulated site and an archive that crawls it, in virtual time."""

import json
from urllib.parse import urlsplit

from chancore import ChanURI
from chanvault.demo import Board, Site, YotsubaApi, marker_in
from chanvault.demo.virtual import VirtualCrawl
from config import load, parse_target
from crawler.http.messages import Response
from storage.database import Archive
from storage.read import Selection, lookup, selected_records
from storage.read.records import Reader
from tests.support.makaba import MakabaApi
from tests.support.tinyboard import TinyboardApi, TinyboardIndexApi
from tests.support.tinyib import TinyibApi
from tests.support.vichan import VichanApi

START = 1_700_000_000
HOME = "http://127.0.0.1:1"
APIS = {
    "yotsuba": YotsubaApi,
    "vichan": VichanApi,
    "makaba": MakabaApi,
    "tinyboard": TinyboardApi,
    "tinyboard with no catalog": TinyboardIndexApi,
    "tinyib": TinyibApi,
}
PAGE = b"<!DOCTYPE html><title>One moment</title>"


def reply(status=200, body=b"", **headers):
    """An override. Header names are spelt with underscores; a body that isn't bytes is sent as JSON."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return lambda url: Response(url, status, data, {name.replace("_", "-"): value for name, value in headers.items()})


def failure(error="the connection was refused"):
    return lambda url: Response(url, 0, error=error)


class World:
    def __init__(self, folder, engine="yotsuba", boards="ab", watched=None, watch='media = "none"', more="", **board):
        if engine.startswith(("vichan", "tiny")):
            board["archive_size"] = 0
        self.site = Site(*(Board(name, **board) for name in boards))
        self.api = APIS[engine](self.site)
        self.overrides = {}  # by a part of the URL
        self.before_answer = lambda now: None
        self.headers = {}  # the last that were sent, by URL
        self.settings = folder / "chanvault.toml"
        self.engine, self.watched = engine.split()[0], boards if watched is None else watched
        self.archive = Archive.write(self.configure(watch, more))
        self.archive.run("PRAGMA synchronous = OFF")
        self.crawl = VirtualCrawl(self.archive, self._answer, START)

    def configure(self, watch, more=""):
        targets = json.dumps([f"sim/{name}" for name in self.watched])
        watches = f"[[watch]]\nboards = {targets}\n{watch}" if self.watched else ""
        self.settings.write_text(f'[suppliers.sim]\nengine = "{self.engine}"\nurl = "{HOME}"\n{more}\n{watches}\n')
        return load(self.settings, None)

    def _answer(self, url, headers, now):
        self.before_answer(now)
        self.headers[url] = headers
        for part, override in self.overrides.items():
            if part in url and (response := override(url)):
                return response
        if not url.startswith(f"{HOME}/"):
            return Response(url, 404)
        return self.truth(url, headers, now)

    def truth(self, url, headers=None, now=None):
        answer = self.api.answer(urlsplit(url).path, headers or {}, now or self.crawl.now)
        return Response(url, answer.status, answer.body, {name.lower(): v for name, v in answer.headers.items()})

    def freeze(self, path, **headers):
        """An override that keeps serving the page as it is now."""
        page = self.truth(HOME + path)
        return reply(page.status, page.body, **{"last_modified": page.headers["last-modified"], **headers})

    def tick(self, seconds=40):
        self.crawl.now += seconds
        return self.crawl.now

    def start(self, board="a", text="an opening post", **options):
        return self.site.start(board, self.tick(), text, **options)

    def reply(self, thread, text="a reply", **options):
        return self.site.reply(thread, self.tick(), text, **options)

    def scrape(self, *targets, full=False, **options):
        self.tick()
        parsed = [parse_target(target, self.archive.config.registry) for target in targets]
        return self.crawl.scrape(parsed, full, **options)

    def run(self, seconds):
        self.crawl.run(seconds)

    def asked(self, part=""):
        return [request for request in self.crawl.requests if part in request.url]

    def records(self):
        return list(selected_records(self.archive, Selection()))

    def uris(self):
        return sorted(record["uri"].partition("?")[0] for record in self.records())

    def copies(self):
        """Each stored post with its thread, by marker."""
        found = {}
        for record in self.records():
            for post in record["posts"]:
                found.setdefault(marker_in(post["text"] or ""), []).append((post, record))
        found.pop(None, None)
        return found

    def post(self, post):
        [(stored, _)] = self.copies()[post.marker]
        return stored

    def thread(self, thread):
        [(_, record)] = self.copies()[thread.opener.marker]
        return record

    def resolve(self, uri):
        """The thread's URI and the post's message id."""
        found, reader = lookup.find_uri(self.archive, ChanURI.parse(uri)), Reader(self.archive)
        post = found and reader.post_names(found.post_id)
        return found and (reader.thread(found.thread_id)["uri"], post and post.message_id)
