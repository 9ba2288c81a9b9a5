"""Scrapy's settings. The lanes pace, retry and redirect for themselves, so all that would do so behind them is off."""

BOT_NAME = "chanvault"
SPIDER_MODULES = ["spiders"]
COMMANDS_MODULE = "crawler.scrapy_commands"
TWISTED_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"

EXTENSIONS_BASE: dict[str, int] = {}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": 350,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
    "crawler.http.client.Undecoded": 600,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
}
DOWNLOAD_HANDLERS = dict.fromkeys(("data", "file", "ftp", "s3"))

TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
ROBOTSTXT_OBEY = False  # crawler.http.robots does, and reads it again each day
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_DELAY = 0
DOWNLOAD_WARNSIZE = 0
DNSCACHE_ENABLED = False  # it never expires, and we run for years
CONCURRENT_REQUESTS = 256
CONCURRENT_REQUESTS_PER_DOMAIN = 64
LOG_LEVEL = "ERROR"
LOG_INSTALL_ROOT_HANDLER = False
