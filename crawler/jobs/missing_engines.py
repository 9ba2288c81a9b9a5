"""Targets on a site whose engine is a plug-in that is gone or has failed to load."""

from __future__ import annotations

from collections.abc import Iterable

from chancore import ChanURI, Registry
from chancore.plugins import all_engines, why_missing
from config import Target, Watch
from crawler.jobs.context import Crawl
from storage.losses import Cause, Ledger


def engine_problem(registry: Registry, target: Target) -> str | None:
    """Why the engine of the target's site is missing, if it is."""
    supplier = registry.get(target.suppliers[-1] if isinstance(target, ChanURI) else target.supplier)
    return why_missing(supplier.engine) if supplier else None


def report_missing_engines(crawl: Crawl, watches: Iterable[Watch], now: float) -> None:
    """Log each plug-in that fails to load, and put in the ledger the targets that the crawl leaves out."""
    all_engines()
    ledger = Ledger(crawl.archive)
    if crawl.scope.all_named:
        ledger.clear_causes(Cause.ENGINE_MISSING)
    for target in (target for watch in watches for target in watch.targets):
        if problem := engine_problem(crawl.archive.config.registry, target):
            ledger.report(Cause.ENGINE_MISSING, str(target), f"the watch of {target}", now, problem)
