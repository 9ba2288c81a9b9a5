"""`scrapy crawl ENGINE -a target=… [-a config=FILE] [-a archive=DIR] [-a full=1]` is `chanvault scrape`."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path

from scrapy.commands import crawl
from scrapy.exceptions import UsageError

from chancore import ChanURI
from config import ConfigError, load, parse_target
from crawler.logs import set_up_logging
from crawler.scrape import scrape
from storage.errors import ArchiveError


class Command(crawl.Command):
    requires_crawler_process = False

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        given: dict[str, str] = opts.spargs
        if len(args) != 1 or "target" not in given:
            raise UsageError("name one spider and a target, as in: scrapy crawl yotsuba -a target=4chan/po")
        set_up_logging()
        try:
            config = load(*(Path(given[key]) if key in given else None for key in ("config", "archive")))
            targets = [parse_target(text, config.registry) for text in given["target"].split()]
            for target in targets:
                supplier = config.registry.get(target.suppliers[-1] if isinstance(target, ChanURI) else target.supplier)
                if supplier and supplier.engine != args[0]:
                    raise ConfigError(f"{supplier.id} runs {supplier.engine}: use `scrapy crawl {supplier.engine}`")
            self.exitcode = scrape(config, targets, full=given.get("full", "").lower() in ("1", "true", "yes"))
        except ConfigError as error:
            raise UsageError(str(error), print_help=False) from error
        except ArchiveError as error:
            logging.getLogger(__name__).error("%s", error)
            self.exitcode = 1
