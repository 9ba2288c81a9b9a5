"""The course of a check, from a target to its report."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from chancore import ChanURI, Registry, Supplier
from chancore.hosts import base_url, split_url
from config import Config, Target
from crawler.check import pages
from crawler.check.client import Client, Recorder
from crawler.check.engine import find_engine
from crawler.check.files import FileCheck
from crawler.check.report import Report, Step, Verdict
from crawler.check.site import CheckedSite
from crawler.http.client import Network
from crawler.http.messages import Response
from crawler.http.session import Session
from crawler.jobs.missing_engines import engine_problem
from spiders import detect

T = TypeVar("T")

Checkable = Target | str  # a string is the URL of a site that is not in the registry


def check_targets(
    config: Config, targets: Sequence[Checkable], recorder: Recorder | None, on_report: Callable[[Report], None]
) -> None:
    async def check_each(client: Client) -> None:
        for target in targets:
            on_report(await check_target(client, config, target))

    _with_client(config, recorder, check_each)


def describe_site(url: str, config: Config) -> str | None:
    """What to add to the config so that this URL can be archived, if its site can be recognised."""
    found, _ = _with_client(config, None, lambda client: find_engine(client, _provisional(url), url))
    if not found:
        return None
    return (
        f"{found.site_url} is not a known site, but it runs {found.engine}. `chanvault check` with the same URL also "
        f"finds its folders and hosts. Add this to {config.file or 'chanvault.toml'}:\n\n{detect.config_entry(found)}"
    )


def _with_client(config: Config, recorder: Recorder | None, work: Callable[[Client], Awaitable[T]]) -> T:
    results: list[T] = []

    async def main(network: Network) -> int:
        async def fetch(url: str, headers: dict[str, str], max_size: int) -> Response:
            return (await network.get(url, headers, max_size))[0]

        network.contact = config.contact
        results.append(await work(Client(fetch, recorder)))
        return 0

    Session.without_items().run(main)
    if not results:  # Twisted takes Ctrl-C as a request to stop its reactor
        raise KeyboardInterrupt
    return results[0]


async def check_target(client: Client, config: Config, target: Checkable) -> Report:
    if isinstance(target, str):
        return await _check_unregistered(client, config, target)
    report, registry = Report(str(target)), config.registry
    if problem := engine_problem(registry, target):
        report.add(Step.ENGINE, Verdict.FAIL, problem)
    elif isinstance(target, ChanURI):
        known = [registry[id] for id in target.suppliers if id in registry]
        supplier = next((each for each in reversed(known) if each.readable), known[0])
        board, number = target.hops[-1]
        site = CheckedSite(client, report, supplier, is_registered=True)
        if supplier.readable:
            await _check_site(site, config, board, number)
        else:
            report.add(Step.THREAD, Verdict.NOTE, f"{supplier.id} can't be read, so only fail-over can bring it")
            await _check_failover(site, registry, board)
    else:
        await _check_site(CheckedSite(client, report, registry[target.supplier], True), config, target.board, None)
    return report


def _provisional(url: str) -> Supplier:
    """An entry for a site whose engine is not known yet. It sets the host and the pace of the probes."""
    parts = split_url(url)
    root = base_url(f"{parts.scheme}://{parts.netloc}")
    return Supplier(detect.id_for(root), "", "vichan", root)


async def _check_unregistered(client: Client, config: Config, url: str) -> Report:
    report = Report(url)
    site = CheckedSite(client, report, _provisional(url), is_registered=False)
    known = await client.rules(site.supplier, url)
    probe, answer = await find_engine(client, site.supplier, url)
    if not probe:
        if answer:
            step = Step.ROBOTS if known and known.answer.problem else Step.ENGINE
            site.fail(
                step, answer, "no engine that chanvault reads answers here, so give the URL of a board or a thread"
            )
        _note_transport(site)
        return report
    board, number = detect.place_at_root(url) if probe.is_one_board else detect.place_in(url, probe.engine)
    root_board = board if probe.is_one_board else None
    site.supplier = Supplier(site.supplier.id, "", probe.engine, probe.site_url, root_board=root_board)
    await _check_site(site, config, board, number)
    report.entry = detect.config_entry(probe, site.found_settings)
    return report


async def _check_site(site: CheckedSite, config: Config, board: str | None, number: int | None) -> None:
    if await pages.check_robots(site):
        listed = await pages.check_board_list(site, board)
        held = (name for names in site.supplier.archives.values() for name in names)
        board = board or next(iter([*site.supplier.boards, *(listed or ()), *held]), None)
        if board:
            pages.check_owner(site, config.registry, board, listed)
            await _check_board(site, config, board, number)
            if not listed and not site.is_registered:
                site.found_settings["boards"] = [board]
    _note_transport(site)
    if board:
        await _check_failover(site, config.registry, board)


async def _check_board(site: CheckedSite, config: Config, board: str, number: int | None) -> None:
    report = site.report
    catalog, entries = await pages.check_catalog(site, board)
    if entries is None and not (number and catalog.is_missing):
        return
    snapshot = await pages.check_thread(site, board, number, entries or [])
    if entries is not None:
        await pages.check_conditional(site, catalog)
    if snapshot:
        await FileCheck(site, snapshot, config.max_file_size).run()
    pages.check_clock(site, catalog, snapshot)
    if not report.has(Step.ENGINE) and (snapshot or entries is not None):
        report.add(Step.ENGINE, Verdict.OK, site.supplier.engine)


def _note_transport(site: CheckedSite) -> None:
    """TLS and robots.txt bear on every request, so they are sound if none has failed by them."""
    report, supplier = site.report, site.supplier
    if not site.client.has_reached(supplier.api_url):
        return
    if not report.has(Step.ROBOTS):
        report.add(Step.ROBOTS, Verdict.OK, "it forbids nothing that was tried")
    if report.has(Step.TLS):
        return
    if plain := [url for url in (supplier.api_url, supplier.media_url) if url.startswith("http:")]:
        report.add(Step.TLS, Verdict.NOTE, f"{plain[0]} is plain HTTP, which anyone on the way can read or change")
    else:
        report.add(Step.TLS, Verdict.OK, "the site's certificate is trusted")


async def _check_failover(site: CheckedSite, registry: Registry, board: str) -> None:
    """Ask each third-party archive of the board for its list of boards, which shows whether it is open to us."""
    report, any_open = site.report, False
    origin = site.supplier.origin_of(board) or site.supplier.id
    holders = [each for each in registry.archives_for(origin, board) if each.id != site.supplier.id]
    for holder in holders:
        other = CheckedSite(site.client, report, holder, is_registered=True)
        url = other.spider.boards_url() or other.spider.catalog_url(board)
        read = partial(other.spider.read_boards, url) if other.spider.boards_url() else lambda data: None
        answer, page = await other.read(url, read)
        if answer.problem:
            report.add(Step.FAILOVER, Verdict.NOTE, f"{holder.id} can't be used: {answer.describe()}")
        elif page and not page.more and board not in (listed.name for listed in page.items):
            report.add(Step.FAILOVER, Verdict.NOTE, f"{holder.id} answers, but does not list /{board}/")
        else:
            any_open = True
            files = "with full files" if board in holder.file_boards.get(origin, ()) else "with thumbnails only"
            report.add(Step.FAILOVER, Verdict.OK, f"{holder.id} is open to us, {files}")
    if not any_open:
        none = "no third-party archive that is open to us is left" if holders else "no third-party archive can be read"
        report.add(Step.FAILOVER, Verdict.NOTE, f"{none} for /{board}/, so what the site deletes unseen is lost")
