"""A user's Scrapy project: its settings, a spider and some components."""

import asyncio
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import scrapy
from scrapy.exceptions import DropItem

from crawler.settings import *  # noqa: F403
from spiders.yotsuba import YotsubaSpider

SPIDER_MODULES = ["spiders", __name__]
ITEM_PIPELINES = {f"{__name__}.Pipeline": 100}


class PostSpider(YotsubaSpider):
    name = "posts"

    def parse_thread(self, record):
        if record["uri"].startswith("chan:demo/b/"):
            raise KeyError("a mistake in the callback")
        yield scrapy.Request(f"{self.home}/unplanned")
        for post in record["posts"]:
            yield {"number": post["number"], "text": "=1+1", "files": post["files"][:0]}


class Pipeline:
    """Slow, drops what DROP names, and notes how many posts another connection sees in the item's thread."""

    def __init__(self, crawler):
        self.crawler, self.settings = crawler, crawler.settings
        crawler.signals.connect(self.save_stats, scrapy.signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_item(self, item):
        if "uri" in item:
            with closing(sqlite3.connect(f"{self.settings['FOLDER']}/archive/archive.db")) as database:
                query = "SELECT post_count FROM thread_view WHERE uri = ?"
                [item["committed"]] = database.execute(query, [item["uri"]]).fetchone()
            if item["uri"].partition("?")[0] == self.settings["DROP"]:
                raise DropItem("unwanted")
        await asyncio.sleep(self.settings.getfloat("PIPELINE_SECONDS", 0.05))
        return item

    def save_stats(self):
        with Path(self.settings["FOLDER"], "stats.json").open("w") as file:
            json.dump(self.crawler.stats.get_stats(), file, default=str)


class RetryAtOnce:
    def process_response(self, request, response):
        return request.copy() if response.status == 429 else response
