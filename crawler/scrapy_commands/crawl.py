"""`scrapy crawl SPIDER -a target=…`: one pass like `chanvault scrape`, which also yields each thread as an item."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path

from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.log import configure_logging, get_scrapy_root_handler

from chancore import ChanURI
from chancore.printable import printable
from config import Config, ConfigError, Target, load, parse_target
from crawler.http.session import Session
from crawler.scrape import scrape
from spiders.base import EngineSpider
from spiders.registry import all_spiders, spider_for
from storage.errors import ArchiveError, DatabaseError

log = logging.getLogger(__name__)

ARGUMENTS = ("target", "config", "archive", "full")


class Command(crawl.Command):
    requires_crawler_process = False

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        given: dict[str, str] = opts.spargs
        if len(args) != 1 or not given.get("target", "").strip():
            raise UsageError("name one spider and a target, as in: scrapy crawl yotsuba -a target=4chan/po")
        assert self.settings is not None
        spider = _find_spider(self.settings, args[0])
        session = Session(spider, self.settings, given)
        errors = _ErrorFlag()
        _set_up_logging(session.crawler.settings)
        logging.root.addHandler(errors)
        if spider.__module__.startswith("spiders.") and (unknown := sorted(given.keys() - ARGUMENTS)):
            log.warning("-a %s is ignored: this spider takes %s", unknown[0], ", ".join(ARGUMENTS))
        try:
            config = load(*(Path(given[key]) if key in given else None for key in ("config", "archive")))
            targets = [parse_target(text, config.registry) for text in given["target"].split()]
            _check_engine(spider, config, targets)
            full = given.get("full", "").lower() in ("1", "true", "yes")
            self.exitcode = scrape(config, targets, full, session=session) or int(errors.seen)
        except ConfigError as error:
            raise UsageError(str(error), print_help=False) from error
        except (ArchiveError, DatabaseError, OSError) as error:
            log.error("%s", error)
            self.exitcode = 1


def _find_spider(settings: Settings, name: str) -> type[EngineSpider]:
    loader = get_spider_loader(settings)
    spiders = {each: spider for each in loader.list() if issubclass(spider := loader.load(each), EngineSpider)}
    spiders = {spider.name: spider for spider in all_spiders()} | spiders
    if name not in spiders:
        raise UsageError(f"{name!r} is none of chanvault's spiders: {', '.join(sorted(spiders))}", print_help=False)
    return spiders[name]


def _check_engine(spider: type[EngineSpider], config: Config, targets: list[Target]) -> None:
    for target in targets:
        supplier = config.registry.get(target.suppliers[-1] if isinstance(target, ChanURI) else target.supplier)
        if supplier and supplier.readable and not issubclass(spider, type(spider_for(supplier))):
            raise ConfigError(f"{supplier.id} runs {supplier.engine}: use `scrapy crawl {supplier.engine}`")


class _ErrorFlag(logging.Handler):
    """Notes that an error was logged. Scrapy reports a failed callback, pipeline or feed in no other way."""

    seen = False

    def emit(self, record: logging.LogRecord) -> None:
        self.seen |= record.levelno >= logging.ERROR and not record.name.startswith("scrapy.core.downloader")


def _set_up_logging(settings: Settings) -> None:
    """Scrapy's own log, so that LOG_LEVEL, LOG_FILE and the like apply. Our messages may quote a site."""

    def escape(record: logging.LogRecord) -> bool:
        if record.name.startswith(("crawler.", "storage.")):
            record.msg, record.args = printable(record.getMessage()), None
        return True

    configure_logging(settings)
    if handler := get_scrapy_root_handler():
        handler.addFilter(escape)
