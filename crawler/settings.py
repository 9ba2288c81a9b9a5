"""The settings of the `scrapy` command. A project of your own can start from `from crawler.settings import *`."""

from crawler.http.defaults import *  # noqa: F403

BOT_NAME = "chanvault"
SPIDER_MODULES = ["spiders"]
COMMANDS_MODULE = "crawler.scrapy_commands"
LOG_LEVEL = "INFO"  # DEBUG prints every item
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {"csv": "crawler.feeds.CsvExporter"}

# `crawl` enforces these; the lines here are for Scrapy's other commands, such as `fetch` and `shell`.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
