"""The work that a crawl is handed to do beside capture, since `crawler` may not import `publish`."""

from __future__ import annotations

from functools import partial

from config import Config
from crawler.tasks import Task

ALERTS_EVERY = 1  # seconds


def alert_tasks(config: Config) -> list[Task]:
    if not config.alerts:
        return []
    from publish.alerts import Alerter

    return [Task("alerts", Alerter(config).run, every=ALERTS_EVERY)]


def daemon_tasks(config: Config) -> list[Task]:
    from chanvault.operations.scheduled_exports import run_apart

    exports = (Task(e.key, partial(run_apart, config, e), e.every, e.cron, e.timezone) for e in config.exports)
    return [*alert_tasks(config), *exports]
