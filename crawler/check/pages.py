"""Checks of the pages that capture reads: robots.txt, the list of boards, a catalog and a thread."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from chancore import Registry, Snapshot
from crawler.check.client import Answer
from crawler.check.engine import find_engine
from crawler.check.report import Step, Verdict
from crawler.check.site import CheckedSite
from crawler.http.messages import parse_date
from spiders.base import BadResponse, Entries, Entry, Settings
from spiders.parsing import segment

THREADS_TRIED = 3  # to find one that is still there and has a file
CLOCK_SLACK = 60  # seconds
_REPORT_IT = "if the site is sound, report it with what `check --save` keeps"
_NOT_HELD = "the site says that it has no such thread"
_NO_FOLDER = "if the thread is there, check engine and, on vichan, thread_dir"
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


async def check_robots(site: CheckedSite) -> bool:
    """Return whether the site may be asked for anything more."""
    known = await site.client.rules(site.supplier, site.supplier.api_url)
    if not known:
        site.report.add(Step.ROBOTS, Verdict.OK, "not read, since the site's API rules govern instead")
    elif known.answer.problem:
        site.fail(Step.ROBOTS, known.answer)
    elif known.rules.delay > 1 / site.supplier.requests_per_second:
        site.report.add(Step.ROBOTS, Verdict.NOTE, f"it slows capture to one request in {known.rules.delay:g} s")
    return not (known and known.answer.problem)


async def check_board_list(site: CheckedSite, board: str | None) -> list[str] | None:
    """Return the boards that the site lists, or None if it has no list. With no `board`, the whole site is wanted."""
    spider, supplier = site.spider, site.supplier
    is_needed = board is None and not supplier.boards and not any(supplier.archives.values())
    verdict, remedy = Verdict.FAIL if is_needed else Verdict.NOTE, f"`{supplier.id}/*` takes what is set in boards"
    if not (url := spider.boards_url()):
        site.report.add(Step.BOARDS, verdict, f"{supplier.engine} has none; {remedy}")
        return None
    answer, page = await site.read(url, partial(spider.read_boards, url))
    if page is None:
        site.fail(Step.BOARDS, answer, remedy, verdict)
        return None
    names = [listed.name for listed in page.items]
    if not names:
        site.report.add(Step.BOARDS, verdict, f"it is empty ({answer.describe()}); {remedy}")
    else:
        site.report.add(Step.BOARDS, Verdict.OK, f"{len(names)} listed" + (" on its first page" if page.more else ""))
    return names


def check_owner(site: CheckedSite, registry: Registry, board: str, listed: list[str] | None) -> None:
    """A third-party archive lists the boards that it copies, and not its own."""
    supplier = site.supplier
    if not supplier.archives or board in supplier.own_boards:
        return
    if listed is not None and board not in listed and not supplier.origin_of(board):
        advice = site.advice({"own_boards": [*supplier.own_boards, board]})
        site.report.add(Step.BOARDS, Verdict.FAIL, f"/{board}/ is not among the boards that it copies; {advice}")
        return
    try:
        registry.check_owner(supplier, board)
    except ValueError as error:
        site.report.add(Step.BOARDS, Verdict.FAIL, str(error))


async def check_catalog(site: CheckedSite, board: str) -> tuple[Answer, list[Entry] | None]:
    answer, entries = await _read_catalog(site, board)
    if answer.is_missing and (settings := await _other_engine(site, board)):
        site.adopt(Step.ENGINE, answer.describe(), settings)
        answer, entries = await _read_catalog(site, board)
    elif entries is not None and (other := await _if_json_is_left_over(site, board, answer, entries)):
        site.adopt(Step.ENGINE, f"{answer.response.url} lacks posts that the board's page shows", other)
        answer, entries = await _read_catalog(site, board)
    if entries is None:
        closed = "; if they are right, the board is closed to us" if site.spider.traits.closes_boards else ""
        site.fail(Step.CATALOG, answer, f"check the board's name, and url or api_url{closed}")
    elif isinstance(entries, Entries) and entries.unreadable:
        text = f"{entries.unreadable} of its threads have no number ({answer.describe()}); {_REPORT_IT}"
        site.report.add(Step.CATALOG, Verdict.FAIL, text)
    elif not entries:
        site.report.add(Step.CATALOG, Verdict.NOTE, f"/{board}/ is empty, so check a board that has threads")
    else:
        is_index = answer.response.url == site.spider.index_url(board, 1)
        where = f"the first index page of /{board}/" if is_index else f"/{board}/"
        site.report.add(Step.CATALOG, Verdict.OK, f"{len(entries)} listed on {where}")
    return answer, entries


async def _read_catalog(site: CheckedSite, board: str) -> tuple[Answer, list[Entry] | None]:
    """Where the catalog is optional and not at its usual address, the first index page stands in, as in capture."""
    spider = site.spider
    answer, entries = await site.read(spider.catalog_url(board), partial(spider.read_catalog, board))
    if answer.is_missing and (url := spider.index_url(board, 1)):
        answer, page = await site.read(url, partial(spider.read_index, board, 1))
        return answer, page.entries if page else None
    return answer, entries


async def _if_json_is_left_over(site: CheckedSite, board: str, answer: Answer, entries: list[Entry]) -> Settings | None:
    """When a vichan site switches its JSON off, the files stay in place and are never written again."""
    settings, written = {"engine": "tinyboard"}, answer.response.modified(answer.at)
    other = site.with_settings(settings) if site.supplier.engine == "vichan" and written else None
    if not (other and written and (url := other.spider.index_url(board, 1))):
        return None
    front, page = await other.read(url, partial(other.spider.read_index, board, 1))
    counts = {entry.number: entry.reply_count for entry in entries}
    if not page or (front.response.modified(front.at) or 0) <= written:
        return None
    if all(entry.reply_count <= counts.get(entry.number, -1) for entry in page.entries):
        return None
    again = await site.client.page_again(site.supplier, answer.response.url, {}, wants_json=True)
    return settings if again.response.body == answer.response.body else None  # or else a post came meanwhile


async def _other_engine(site: CheckedSite, board: str) -> Settings | None:
    probe, _ = await find_engine(site.client, site.supplier, f"{site.supplier.api_url}/{segment(board)}/")
    if not probe:
        return None
    settings = {"engine": probe.engine} | ({"root_board": board} if probe.is_one_board else {})
    return {key: value for key, value in settings.items() if value != getattr(site.supplier, key)} or None


async def check_thread(site: CheckedSite, board: str, named: int | None, entries: list[Entry]) -> Snapshot | None:
    """Read the named thread, or a listed one. If it has no file, go on to others, for the checks of files."""
    listed = [entry.number for entry in sorted(entries, key=_promise, reverse=True)]
    numbers = list(dict.fromkeys([named, *listed] if named else listed))[:THREADS_TRIED]
    missing: dict[int, Answer] = {}
    chosen = None
    for number in numbers:
        url = next((entry.url for entry in entries if entry.number == number), None)
        answer, snapshot = await _read_thread(site, board, number, url)
        if not snapshot and answer.is_missing and not chosen and (number in listed or not listed):
            snapshot = await _find_thread(site, board, number, answer)
        if snapshot:
            chosen = snapshot
            if snapshot.unreadable or any(file.urls for post in snapshot.posts for file in post.files):
                break
        elif answer.is_missing and (answer.response.status != 200 or answer.problem == _NOT_HELD):
            missing[number] = answer  # a listed one may have ended just now
        else:
            site.fail(Step.THREAD, answer, f"check engine; {_REPORT_IT}")
            return chosen
    if named in missing:
        site.fail(Step.THREAD, missing[named], "it is gone, so only fail-over can bring it" if chosen else _NO_FOLDER)
    elif missing and not chosen:
        site.fail(Step.THREAD, next(iter(missing.values())), _NO_FOLDER)
    if chosen and chosen.unreadable:
        text = f"{chosen.unreadable} of the posts of /{board}/{chosen.number} can't be read (HTTP 200); {_REPORT_IT}"
        site.report.add(Step.THREAD, Verdict.FAIL, text)
    elif chosen and not site.report.has(Step.THREAD):
        site.report.add(Step.THREAD, Verdict.OK, f"{len(chosen.posts)} read in /{board}/{chosen.number}")
    return chosen


def _promise(entry: Entry) -> tuple[bool, bool]:
    """A thread with a file is the best to try. A sticky one is often older than the site's present layout."""
    preview = entry.snapshot()
    has_file = bool(preview and any(file.urls for post in preview.posts for file in post.files))
    return has_file, not (preview and preview.sticky)


async def _read_thread(
    site: CheckedSite, board: str, number: int, url: str | None = None
) -> tuple[Answer, Snapshot | None]:
    spider = site.spider
    url = url or spider.thread_url(board, number)
    answer, snapshot = await site.read(url, partial(spider.read_thread, board, number))
    if answer.is_missing and (url := spider.archived_thread_url(board, number)):
        found, data = await site.read(url, lambda data: data)
        with suppress(BadResponse):
            if not found.problem and (archived := spider.read_archived_thread(board, number, found.response.url, data)):
                return found, archived
    return answer if snapshot or answer.problem else answer._replace(problem=_NOT_HELD), snapshot


async def _find_thread(site: CheckedSite, board: str, number: int, failed: Answer) -> Snapshot | None:
    """Look for a thread that is not at its usual address: by another engine, or in a folder that the board links to."""
    if failed.problem == _NOT_HELD:
        return None
    other_engine = await _other_engine(site, board)
    links = await site.links_on(site.supplier.board_url(board))
    for settings in [*filter(None, [other_engine]), *site.spider.thread_settings(board, links)]:
        if (other := site.with_settings(settings)) and (snapshot := (await _read_thread(other, board, number))[1]):
            site.adopt(Step.ENGINE if settings is other_engine else Step.THREAD, failed.describe(), settings)
            return snapshot
    return None


async def check_conditional(site: CheckedSite, catalog: Answer) -> None:
    """The catalog is asked for again, and not a thread, since sites set a least interval for those."""
    before = catalog.response.headers
    headers = {asking: before[name] for name, asking in _VALIDATORS.items() if name in before}
    costly = "so every poll downloads the whole page"
    if not headers:
        site.report.add(Step.CONDITIONAL, Verdict.NOTE, f"the site sends no ETag or Last-Modified, {costly}")
        return
    answer = await site.client.page_again(site.supplier, catalog.response.url, headers, site.spider.reads_json)
    if answer.problem:
        site.fail(Step.CONDITIONAL, answer, _REPORT_IT)
    elif answer.response.status == 304:
        site.report.add(Step.CONDITIONAL, Verdict.OK, "HTTP 304 for an unchanged catalog")
    elif answer.response.body != catalog.response.body:
        site.report.add(Step.CONDITIONAL, Verdict.OK, "HTTP 200, since the catalog changed meanwhile")
    else:
        site.report.add(Step.CONDITIONAL, Verdict.NOTE, f"HTTP 200 for an unchanged catalog, {costly}")


def check_clock(site: CheckedSite, answer: Answer, snapshot: Snapshot | None) -> None:
    """No post is lost by a wrong clock, but times of posting and of deletion won't agree."""
    date = parse_date(answer.response.headers.get("date"))
    newest = max((post.time for post in snapshot.posts), default=0) if snapshot else 0
    if date and abs(date - answer.at) > CLOCK_SLACK:
        how = f"{abs(date - answer.at):,.0f} s {'ahead of' if date > answer.at else 'behind'}"
        site.report.add(Step.CLOCK, Verdict.NOTE, f"the site's is {how} this machine's; see that ours is right")
    elif (ahead := newest - site.client.clock()) > CLOCK_SLACK:
        site.report.add(Step.CLOCK, Verdict.NOTE, f"a post is dated {ahead:,.0f} s ahead; the site may use local time")
    elif not date:
        site.report.add(Step.CLOCK, Verdict.NOTE, "the site sends no Date header")
    else:
        site.report.add(Step.CLOCK, Verdict.OK, f"within {CLOCK_SLACK} s of this machine's")
