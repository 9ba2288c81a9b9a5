"""The site under a check, as far as it is understood, and the wording of what would mend a failure."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from chancore import Supplier
from crawler.check.client import FORBIDDEN, Answer, Client
from crawler.check.report import Report, Step, Verdict
from spiders.base import BadResponse, EngineSpider, Settings
from spiders.detect import links_in, table_name, toml_lines
from spiders.registry import spider_for

T = TypeVar("T")

_MEDIA_STEPS = (Step.THUMBNAIL, Step.FILE)


@dataclass
class CheckedSite:
    client: Client
    report: Report
    supplier: Supplier
    is_registered: bool  # if not, a setting that is found goes in the entry to print, and is no failure
    found_settings: dict[str, Any] = field(default_factory=dict)

    @property
    def spider(self) -> EngineSpider:
        return spider_for(self.supplier)

    def with_settings(self, settings: Settings) -> CheckedSite | None:
        """The site as it would be with these, or None if they are invalid or change nothing."""
        try:
            supplier = replace(self.supplier, **settings)
        except ValueError:
            return None
        return replace(self, supplier=supplier) if supplier != self.supplier else None

    async def read(self, url: str, reader: Callable[[Any], T]) -> tuple[Answer, T | None]:
        """Fetch a page, and read it with a method of the spider. A body that the spider refuses is a problem."""
        answer = await self.client.page(self.supplier, url, self.spider.reads_json)
        try:
            return answer, None if answer.problem else reader(self.spider.decode(answer.response.body))
        except BadResponse as error:
            return answer._replace(problem=str(error)), None

    async def links_on(self, url: str) -> list[str]:
        """The links of one of the site's web pages, which show where it really keeps things."""
        answer = await self.client.page(self.supplier, url, wants_json=False)
        return [] if answer.problem else links_in(answer.response.url, answer.response.body)

    def adopt(self, step: Step, problem: str, settings: Settings) -> None:
        """Go on with settings that mend a problem. A registered site fails until its config has them."""
        self.supplier = replace(self.supplier, **settings)
        self.found_settings |= settings
        if self.is_registered:
            self.report.add(step, Verdict.FAIL, f"{problem}; {self.advice(settings)}")

    def advice(self, settings: Mapping[str, Any]) -> str:
        return f"set {' and '.join(toml_lines(settings))} under [{table_name(self.supplier.id)}]"

    def fail(self, step: Step, answer: Answer, if_missing: str = "", verdict: Verdict = Verdict.FAIL) -> None:
        """Report a request that failed. `if_missing` is the remedy where the site has no such thing there."""
        remedy = if_missing if answer.is_missing and if_missing else self._remedy(step, answer)
        if "TLS" in (answer.response.error or ""):
            step = Step.TLS
        elif answer.problem == FORBIDDEN and verdict is Verdict.FAIL:
            step = Step.ROBOTS
        self.report.add(step, verdict, f"{answer.describe()}; {remedy}")

    def _remedy(self, step: Step, answer: Answer) -> str:
        response, for_media = answer.response, step in _MEDIA_STEPS
        address = "media_url" if for_media else "url" if self.supplier.api_url == self.supplier.url else "api_url"
        if "certificate" in (response.error or ""):
            return f"check {address}; if the site has an authority of its own, name its certificate in SSL_CERT_FILE"
        if response.too_large:
            return "raise max_file_size" if step is Step.FILE else "no setting raises this limit"
        if response.error:
            return f"check {address}"
        if response.status == 429:
            return f"lower {'media_' if for_media else ''}requests_per_second, and try again later"
        if response.is_challenge or response.status in (0, 200, 401, 403):
            return "chanvault never works around this: set contact, and ask the site's operator to let it in"
        if response.location:
            return f"if the site has moved there, change {address}"
        return "the site may be down, so try again later" if response.status >= 500 else f"check engine and {address}"
