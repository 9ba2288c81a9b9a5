"""`check` against sites that exist only as a table of responses. There is a case for each thing that it can report."""

import asyncio
import base64
import hashlib
import json
import re
import tomllib
from email.utils import formatdate
from itertools import pairwise
from urllib.parse import urlsplit

import pytest

from chanvault.demo.pictures import picture
from chanvault.operations.check import read_target
from config import load
from crawler.check import Client, Recorder, Step, Verdict, check_target
from crawler.http.messages import Response, too_large
from spiders.registry import spider_for
from tests.crawler.world import PAGE, START, failure, reply
from tests.spiders.support import ENGINES, fixture, web_page

SITE, ATTIC, CDN = "https://tea.example", "https://attic.example", "https://cdn.example"
FULL, THUMB = picture(1, (300, 200)), picture(1, (30, 20))
FILE = {"tim": "77", "ext": ".png", "w": 300, "h": 200, "md5": base64.b64encode(hashlib.md5(FULL).digest()).decode()}
OPENER = {"no": 1, "time": START - 99, "locked": 0, "replies": 1, **FILE}
REPLY = {"no": 2, "resto": 1, "time": START - 9, "com": "hello"}
CATALOG, THREAD = [{"page": 0, "threads": [OPENER]}], {"posts": [OPENER, REPLY]}
ENTRY = f'[suppliers.tea]\nengine = "vichan"\nurl = "{SITE}"\nthumb_ext = "png"\n'
WITH_ATTIC = f'{ENTRY}[suppliers.attic]\nengine = "foolfuuka"\nurl = "{ATTIC}"\narchives = {{ tea = ["a"] }}\n'
ATTIC_LIST = f"{ATTIC}/_/api/chan/archives/"
GONE, CHALLENGE = reply(404), reply(403, PAGE, cf_mitigated="challenge")


def links(*urls):
    return reply(200, PAGE + "".join(f'<a href="{url}">link</a>' for url in urls).encode())


def robots(*lines):
    return reply(200, "\n".join(["User-agent: *", *lines]).encode())


class Trial:
    """A sound vichan site, changed by `pages`. A key is a URL, or a path on the site."""

    def __init__(self, folder):
        self.folder, self.now, self.requests = folder, START, []
        self.pages = {
            "/boards.json": reply(200, [{"uri": "a"}]),
            "/a/catalog.json": reply(200, CATALOG, etag="v1"),
            "/a/res/1.json": reply(200, THREAD),
            "/a/src/77.png": reply(200, FULL),
            "/a/thumb/77.png": reply(200, THUMB),
            "If-None-Match": reply(304),
        }

    async def fetch(self, url, headers, max_size):
        self.requests.append((self.now, url))
        key = next(iter(headers), url.removeprefix(SITE))
        response = self.pages.get(key, GONE)(url)
        if len(response.body) > max_size:
            return too_large(url, max_size)
        headers = {"date": formatdate(self.now, usegmt=True), **response.headers}
        return Response(url, response.status, response.body, headers, response.error)

    async def sleep(self, seconds):
        self.now += seconds

    def check(self, pages=(), target="tea/a", settings=ENTRY, recorder=None):
        self.pages |= pages
        (self.folder / "chanvault.toml").write_text(settings)
        config = load(self.folder / "chanvault.toml")
        client = Client(self.fetch, recorder, lambda: self.now, self.sleep)
        return asyncio.run(check_target(client, config, read_target(target, config.registry)))


@pytest.fixture
def trial(tmp_path):
    return Trial(tmp_path)


def said(report, verdict):
    return [str(finding).split(maxsplit=1)[1] for finding in report.findings() if finding.verdict is verdict]


def test_a_sound_site_gets_a_line_for_each_step_from_a_few_spaced_requests(trial):
    report = trial.check({ATTIC_LIST: reply(200, {"archives": {"1": {"shortname": "a"}}})}, settings=WITH_ATTIC)
    assert [(finding.step, finding.verdict) for finding in report.findings()] == [(step, Verdict.OK) for step in Step]
    assert len(trial.requests) == 9 and report.entry is None
    for_pages = [time for time, url in trial.requests if url.startswith(SITE) and not url.endswith(".png")]
    assert min(later - earlier for earlier, later in pairwise(for_pages)) >= 1
    assert [path.name for path in trial.folder.iterdir()] == ["chanvault.toml"]


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_is_checked_through_its_spider(trial, engine):
    settings = f'[suppliers.tea]\nengine = "{engine}"\nurl = "{SITE}"\nmedia_hosts = ["cdn.example"]'
    trial.check(settings=settings)
    spider = spider_for(load(trial.folder / "chanvault.toml").registry["tea"])
    files = [file for post in spider.read_thread("a", 1, fixture(engine, "thread")).posts for file in post.files]
    pages = {url: reply(200, FULL) for file in files for url in (*file.urls, *file.thumb_urls)}
    pages[spider.catalog_url("a")] = reply(200, fixture(engine, "catalog"))
    pages[spider.thread_url("a", 1)] = reply(200, fixture(engine, "thread"))
    trial.pages = {url.removeprefix(SITE): page for url, page in pages.items()}
    report = trial.check(target="tea/a/1", settings=settings)
    assert said(report, Verdict.FAIL) == []
    assert {Step.THREAD, Step.THUMBNAIL, Step.FILE}.isdisjoint(
        finding.step for finding in report.findings() if finding.verdict is Verdict.SKIP
    )


def thread_with(**fields):
    return {"/a/res/1.json": reply(200, {"posts": [{"no": 1, "time": START} | fields]})}


IN_THREAD_FOLDER = {"/a/res/1.json": GONE, "/a/thread/1.json": reply(200, THREAD)}
IN_OWN_FOLDERS = {
    "/a/res/1.json": GONE,
    "/a/src/77.png": GONE,
    "/a/thumb/77.png": GONE,
    "/a/": links("/a/catalog.html", "/a/topic/1.html#2"),
    "/a/topic/1.json": reply(200, THREAD),
    "/a/topic/1.html": links("/a/full/77.png", "/a/full/77.png", "/a/small/77.jpg"),
    "/a/full/77.png": reply(200, FULL),
    "/a/small/77.jpg": reply(200, THUMB),
}
ON_CDN = {
    "/a/src/77.png": GONE,
    "/a/thumb/77.png": GONE,
    "/a/res/1.html": links(f"{CDN}/x/a/src/77.png", f"{CDN}/x/a/thumb/77.png"),
}
LISTED_ON_CDN = thread_with(files=[{"file_path": f"{CDN}/77.png"}])
AS_YOTSUBA = {
    "/a/catalog.json": reply(200, [{"page": 1, "threads": [REPLY | {"no": 1}]}]),
    "/a/res/1.json": GONE,
    "/a/thread/1.json": reply(200, {"posts": [REPLY | {"no": 1}]}),
}
AS_JSCHAN = {
    "/a/catalog.json": reply(200, fixture("jschan", "catalog")),
    "/a/thread/1.json": reply(200, fixture("jschan", "thread") | {"files": [], "replies": []}),
}

# The responses that differ from a sound site's, and what each line of failure must hold.
FAILURES = {
    "untrusted certificate": (
        {"/robots.txt": failure("its TLS certificate is not trusted")},
        ["TLS: its TLS certificate is not trusted", "SSL_CERT_FILE"],
    ),
    "no TLS at the port": (
        {"/robots.txt": failure("the TLS handshake failed")},
        ["TLS: the TLS handshake", "check url"],
    ),
    "unreachable": ({"/robots.txt": failure()}, ["robots.txt: the connection was refused", "check url"]),
    "robots.txt down": ({"/robots.txt": reply(503)}, ["robots.txt: HTTP 503", "try again later"]),
    "robots.txt too slow": ({"/robots.txt": robots("Crawl-delay: 600")}, ["robots.txt: HTTP 200", "600 s"]),
    "catalog forbidden": ({"/robots.txt": robots("Disallow: /a/")}, ["robots.txt: ", "forbids it", "catalog.json"]),
    "threads forbidden": ({"/robots.txt": robots("Disallow: /a/res/")}, ["robots.txt: ", "forbids it", "res/1.json"]),
    "files forbidden": ({"/robots.txt": robots("Disallow: /a/src/")}, ["robots.txt: ", "forbids it", "src/77.png"]),
    "another engine's catalog": (AS_JSCHAN, ["engine: HTTP 200", 'set engine = "jschan" under [suppliers.tea]']),
    "another engine's threads": (AS_YOTSUBA, ["engine: HTTP 404", 'set engine = "yotsuba"']),
    "no such board": ({"/a/catalog.json": GONE}, ["catalog: HTTP 404", "board's name", "api_url"]),
    "catalog is a web page": ({"/a/catalog.json": reply(200, PAGE)}, ["catalog: HTTP 200", "a web page"]),
    "catalog cut off": ({"/a/catalog.json": reply(200, b'[{"page":')}, ["catalog: HTTP 200", "cut off"]),
    "challenge": ({"/a/catalog.json": CHALLENGE}, ["catalog: HTTP 403", "challenge", "never works around", "contact"]),
    "blocked": ({"/a/catalog.json": reply(403)}, ["catalog: HTTP 403 (blocked)", "contact"]),
    "too fast": ({"/a/catalog.json": reply(429)}, ["catalog: HTTP 429", "lower requests_per_second"]),
    "odd status": ({"/a/catalog.json": reply(400)}, ["catalog: HTTP 400", "check engine and url"]),
    "moved": ({"/a/catalog.json": reply(301, location=f"{CDN}/a/")}, ["catalog: HTTP 301", CDN, "change url"]),
    "entry without a number": (
        {"/a/catalog.json": reply(200, [{"page": 0, "threads": [OPENER, {}]}])},
        ["catalog: 1 of its threads", "HTTP 200", "--save"],
    ),
    "threads in another folder": (IN_THREAD_FOLDER, ["thread: HTTP 404", 'set thread_dir = "thread"']),
    "threads nowhere": ({"/a/res/1.json": GONE}, ["thread: HTTP 404", "thread_dir"]),
    "thread down": ({"/a/res/1.json": reply(500)}, ["thread: HTTP 500", "try again later"]),
    "thread of another shape": ({"/a/res/1.json": reply(200, {})}, ["thread: HTTP 200", "not a thread", "engine"]),
    "unreadable post": (
        {"/a/res/1.json": reply(200, {"posts": [OPENER, {"com": "no number"}]})},
        ["thread: 1 of the posts", "HTTP 200"],
    ),
    "conditional request refused": ({"If-None-Match": reply(412)}, ["conditional request: HTTP 412"]),
    "thumbnail nowhere": ({"/a/thumb/77.png": GONE}, ["thumbnail: HTTP 404", "thumb_dir and thumb_ext"]),
    "thumbnail of another type": (
        {"/a/thumb/77.png": GONE, "/a/thumb/77.webp": reply(200, THUMB)}
        | {"/a/res/1.html": links("/a/src/77.png", "/a/thumb/77.webp")},
        ["thumbnail: HTTP 404", 'set thumb_ext = "webp"'],
    ),
    "file nowhere": ({"/a/src/77.png": GONE}, ["full file: HTTP 404", "media_url", "file_dir"]),
    "file in another folder": (
        {"/a/src/77.png": GONE, "/a/res/1.html": links("/a/img/77.png"), "/a/img/77.png": reply(200, FULL)},
        ["full file: HTTP 404", 'set file_dir = "img"'],
    ),
    "file is a web page": ({"/a/src/77.png": reply(200, PAGE)}, ["full file: HTTP 200", "a web page", "media_url"]),
    "file is zeros": ({"/a/src/77.png": reply(200, bytes(99))}, ["full file: HTTP 200", "all zeros"]),
    "files too fast": ({"/a/src/77.png": reply(429)}, ["full file: HTTP 429", "lower media_requests_per_second"]),
    "file redirected": (
        {"/a/src/77.png": reply(302, location=f"{CDN}/77.png")},
        ["full file: HTTP 302", 'set media_hosts = ["cdn.example"]'],
    ),
    "file on an unlisted host": (LISTED_ON_CDN, ["full file: ", "not listed", 'set media_hosts = ["cdn.example"]']),
    "file on no valid host": (thread_with(files=[{"file_path": "https://a b/77.png"}]), ["full file: ", "can't name"]),
    "files on the page's host": (ON_CDN, ["thumbnail: HTTP 404", f'set media_url = "{CDN}/x"']),
}


@pytest.mark.parametrize("case", FAILURES)
def test_a_failure_names_its_cause_and_its_remedy(trial, case):
    pages, parts = FAILURES[case]
    report = trial.check(pages)
    [line] = said(report, Verdict.FAIL)
    assert report.failed and line.startswith(parts[0]) and all(part in line for part in parts), line
    assert {urlsplit(url).netloc for _, url in trial.requests} == {"tea.example"}


def test_a_file_past_the_size_limit(trial):
    [line] = said(trial.check(settings=f"[archive]\nmax_file_size = 100\n{ENTRY}"), Verdict.FAIL)
    assert line.startswith("full file: ") and "raise max_file_size" in line


def test_a_page_past_the_size_limit(trial):
    [line] = said(trial.check({"/a/catalog.json": reply(200, bytes(2**25 + 1))}), Verdict.FAIL)
    assert line.startswith("catalog: ") and "no setting raises" in line


def test_a_named_thread_that_is_gone_fails_and_another_is_tried(trial):
    report = trial.check(target="tea/a/9")
    [line] = said(report, Verdict.FAIL)
    assert "HTTP 404" in line and "only fail-over" in line
    assert any(line.startswith("full file") for line in said(report, Verdict.OK))


@pytest.mark.parametrize("target", ["tea/*", "tea", f"{SITE}/"])
@pytest.mark.parametrize("answer", [GONE, reply(200, [])])
def test_a_whole_site_needs_a_list_of_boards(trial, target, answer):
    assert not trial.check(target=target).failed
    [line] = said(trial.check({"/boards.json": answer}, target), Verdict.FAIL)
    assert line.startswith("board list: ") and "HTTP " in line and "set in boards" in line
    assert not trial.check(target=target, settings=f'{ENTRY}boards = ["a"]').failed


@pytest.mark.parametrize(
    ("answer", "advice"),
    [(reply(200, {"archives": {"1": {"shortname": "a"}}}), 'set own_boards = ["meta"]'), (GONE, "`own_boards`")],
)
def test_an_archives_own_board(trial, answer, advice):
    pages = {ATTIC_LIST: answer, f"{ATTIC}/_/api/chan/index/?board=meta&page=1&order=by_post": reply(200, [])}
    [line] = said(trial.check(pages, "attic/meta", WITH_ATTIC), Verdict.FAIL)
    assert advice in line


NOTES = {
    "slower pace": ({"/robots.txt": robots("Crawl-delay: 5")}, "robots.txt: it slows capture to one request in 5 s"),
    "no list of boards": ({"/boards.json": GONE}, "board list: HTTP 404"),
    "empty board": ({"/a/catalog.json": reply(200, [{"page": 0}])}, "catalog: /a/ is empty"),
    "no validator": ({"/a/catalog.json": reply(200, CATALOG)}, "conditional request: the site sends no ETag"),
    "validator ignored": ({"If-None-Match": reply(200, CATALOG)}, "conditional request: HTTP 200 for an unchanged"),
    "altered file": ({"/a/src/77.png": reply(200, THUMB)}, f"full file: {SITE}/a/src/77.png has another hash"),
    "clock": ({"/a/catalog.json": reply(200, CATALOG, date=formatdate(START + 3600))}, "clock: the site's is 3,59"),
    "local time": (thread_with(time=START + 7200), "clock: a post is dated 7,19"),
    "no date": ({"/a/catalog.json": reply(200, CATALOG, date="")}, "clock: the site sends no Date"),
    "closed archive": ({ATTIC_LIST: CHALLENGE}, "fail-over: attic can't be used: HTTP 403"),
    "none left": ({ATTIC_LIST: CHALLENGE}, "fail-over: no third-party archive that is open to us is left"),
    "archive's robots.txt": (
        {f"{ATTIC}/robots.txt": robots("Disallow: /")},
        "fail-over: attic can't be used: the site's",
    ),
    "board dropped": ({ATTIC_LIST: reply(200, {"archives": []})}, "fail-over: attic answers, but does not list /a/"),
}


@pytest.mark.parametrize("case", NOTES)
def test_what_loses_nothing_is_a_note(trial, case):
    pages, start = NOTES[case]
    report = trial.check(pages, settings=WITH_ATTIC)
    assert not report.failed
    assert any(line.startswith(start) for line in said(report, Verdict.NOTE)), report.lines()


def test_plain_http_and_no_failover_are_notes(trial):
    trial.pages = {f"http://tea.example{path}": page for path, page in trial.pages.items()} | trial.pages
    report = trial.check(settings=ENTRY.replace("https", "http"))
    assert not report.failed
    assert [line.partition(":")[0] for line in said(report, Verdict.NOTE)] == ["TLS", "fail-over"]


def test_a_thread_that_ended_just_now_is_no_failure(trial):
    ended = OPENER | {"no": 5}
    assert not trial.check({"/a/catalog.json": reply(200, [{"page": 0, "threads": [ended, OPENER]}])}).failed


def test_the_pace_of_robots_txt_is_kept(trial):
    trial.check({"/robots.txt": robots("Crawl-delay: 5")})
    times = [time for time, url in trial.requests if url.endswith(".json")]
    assert min(later - earlier for earlier, later in pairwise(times)) >= 5


@pytest.mark.parametrize("refusal", [CHALLENGE, reply(429), reply(503, retry_after="60")])
def test_a_host_that_turns_us_away_is_asked_nothing_more(trial, refusal):
    assert trial.check({"/boards.json": refusal}).failed
    assert [url.removeprefix(SITE) for _, url in trial.requests] == ["/robots.txt", "/boards.json"]


def test_api_rules_govern_instead_of_robots_txt(trial):
    assert not trial.check({"/robots.txt": robots("Disallow: /")}, settings=f"{ENTRY}api_rules = true").failed


@pytest.mark.parametrize(
    ("pages", "page", "found"),
    [
        ({}, "/a/", {}),
        ({"/boards.json": GONE}, "/a/res/1.html#2", {"boards": ["a"]}),
        (IN_THREAD_FOLDER, "/a/thread/1.html", {"thread_dir": "thread"}),
        (
            IN_OWN_FOLDERS,
            "/a/index.html",
            {"thread_dir": "topic", "thumb_dir": "small", "thumb_ext": "jpg", "file_dir": "full"},
        ),
        (LISTED_ON_CDN, "/a/", {"media_hosts": ["cdn.example"]}),
        (ON_CDN, "/a/", {"media_url": f"{CDN}/x"}),
    ],
)
def test_an_unknown_site_gets_an_entry_that_works(trial, pages, page, found):
    report = trial.check(pages, SITE + page, settings="")
    assert not report.failed
    assert tomllib.loads(report.entry) == {"suppliers": {"tea.example": {"engine": "vichan", "url": SITE, **found}}}
    assert not any(url.startswith(CDN) for _, url in trial.requests)
    on_cdn = {f"{CDN}{path}": reply(200, FULL) for path in ("/77.png", "/x/a/src/77.png", "/x/a/thumb/77.png")}
    assert not trial.check(on_cdn, SITE + page, settings=report.entry).failed


@pytest.mark.parametrize(
    ("pages", "start"),
    [
        ({}, "engine: HTTP 404"),
        ({"/a/catalog.json": CHALLENGE}, "engine: HTTP 403"),
        ({"/robots.txt": failure()}, "robots.txt: the connection was refused"),
        ({"/robots.txt": robots("Disallow: /")}, "robots.txt: the site's robots.txt forbids it"),
    ],
)
def test_an_unknown_site_that_is_not_recognised(trial, pages, start):
    trial.pages = {}
    report = trial.check(pages, f"{SITE}/a/", settings="")
    [line] = said(report, Verdict.FAIL)
    assert line.startswith(start) and report.entry is None


def test_the_responses_are_saved_without_cookies(trial):
    folder = trial.folder / "saved"
    trial.check({"/a/res/1.json": reply(200, THREAD, set_cookie="secret")}, recorder=Recorder(folder))
    assert len(list(folder.iterdir())) == 2 * len(trial.requests)
    assert (folder / "04.headers").read_text().splitlines()[:2] == [f"{SITE}/a/res/1.json", "HTTP 200"]
    assert "secret" not in (folder / "04.headers").read_text()
    assert json.loads((folder / "04.body").read_bytes()) == THREAD


def without_json(*missing):
    """The pages of a vichan whose JSON is off."""
    pages = {f"/a/{name}.html": reply(200, web_page(f"{name}.html").encode()) for name in ("index", "catalog")}
    pages["/a/res/1.html"] = reply(200, web_page("thread.html").encode())
    pages |= {path: reply(200, FULL) for path in re.findall(r'"(/a/(?:src|thumb)/[^"]+)', web_page("thread.html"))}
    return {path: page for path, page in pages.items() if path not in missing}


@pytest.mark.parametrize("missing", ["nothing", "/a/catalog.html"])
def test_vichan_with_its_json_off_is_recognised(trial, missing):
    trial.pages = without_json(missing)
    report = trial.check(target=f"{SITE}/a/res/1.html", settings="")
    assert said(report, Verdict.FAIL) == [] and 'engine = "tinyboard"' in report.entry
    [failure] = said(trial.check(target="tea/a/1"), Verdict.FAIL)
    assert 'set engine = "tinyboard" under [suppliers.tea]' in failure


@pytest.mark.parametrize("page", ["/", "/index.html", "/res/1.html"])
def test_a_tinyib_at_the_root_of_its_site_is_recognised(trial, page):
    thread = fixture("tinyib", "thread")
    trial.pages = {"/catalog.json": reply(200, fixture("tinyib", "catalog")), "/res/1.json": reply(200, thread)}
    for post in thread["posts"]:
        trial.pages |= {f"/src/{post['file']}": reply(200, FULL), f"/thumb/{post['thumb']}": reply(200, THUMB)}
    report = trial.check(target=SITE + page, settings="")
    assert said(report, Verdict.FAIL) == [] and f'url = "{SITE}"\nroot_board = "b"' in report.entry
    [failure] = said(trial.check(settings=f'[suppliers.tea]\nengine = "tinyib"\nurl = "{SITE}"'), Verdict.FAIL)
    assert 'set root_board = "a"' in failure


@pytest.mark.parametrize("page_is_newer_by", [0, 50])
def test_json_that_was_left_in_place_when_it_was_switched_off_is_noticed(trial, page_is_newer_by):
    index = reply(200, web_page("index.html").encode(), last_modified=formatdate(START - 99 + page_is_newer_by))
    catalog = reply(200, CATALOG, last_modified=formatdate(START - 99))
    report = trial.check(
        without_json() | {"/a/index.html": index, "/a/catalog.json": catalog, "If-Modified-Since": reply(304)},
        "tea/a/1",
    )
    assert ['set engine = "tinyboard"' in line for line in said(report, Verdict.FAIL)] == [True] * bool(
        page_is_newer_by
    )
