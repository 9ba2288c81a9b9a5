"""Cron schedules with the meaning of crontab(5). APScheduler's own reading differs in weekdays and summer time."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from apscheduler.triggers.base import BaseTrigger
from cronsim import CronSim, CronSimError

from config.errors import ConfigError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_LONG_NAME = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?day")
_FORM = 'give minute (0-59), hour (0-23), day (1-31), month (1-12) and weekday (0-7 or a name), as in "0 3 * * mon"'


class CrontabTrigger(BaseTrigger):  # type: ignore[misc]
    """Fires when cron would. Times are returned in UTC, where no hour comes twice."""

    def __init__(self, expression: str, zone: ZoneInfo) -> None:
        self.expression = expression
        self.zone = zone

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime | None:
        after = previous_fire_time or now.astimezone(UTC) - timedelta(microseconds=1)
        times = (time.astimezone(UTC) for time in CronSim(self.expression, after.astimezone(self.zone)))
        # Begun within a repeated hour, the search first finds the time that has already passed.
        return next((time for time in times if time > after), None)

    def __str__(self) -> str:
        return f"cron[{self.expression}, {self.zone}]"


def cron_trigger(expression: str, timezone: str = "UTC") -> CrontabTrigger:
    """An APScheduler trigger for five crontab fields, or a nickname such as @daily."""
    text = expression.strip().lower()
    text = _LONG_NAME.sub(r"\1", _NICKNAMES.get(text, text))
    text = re.sub(r"(?<!sun)(?<![ ,]0)-sun", "-7", text)
    if text.startswith("@"):
        raise ConfigError(f"{expression!r} is not one of {', '.join(_NICKNAMES)}")
    if (count := len(text.split())) != 5:
        raise ConfigError(f"{expression!r} needs 5 fields, not {count}: {_FORM}")
    try:
        trigger = CrontabTrigger(text, ZoneInfo(timezone))
    except (KeyError, ValueError, OSError):
        raise ConfigError(f'{timezone!r} is not a time zone: use a name such as "Europe/Berlin"') from None
    try:
        first = trigger.get_next_fire_time(None, datetime.now(UTC))
    except (CronSimError, ValueError) as error:
        raise ConfigError(f"{expression!r} is not a schedule ({str(error).lower()}): {_FORM}") from None
    if first is None:
        raise ConfigError(f"{expression!r} names a day that never comes")
    return trigger
