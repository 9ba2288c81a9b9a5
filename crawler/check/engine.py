"""Finding out which engine a site runs."""

from __future__ import annotations

from chancore import Supplier
from crawler.check.client import Answer, Client
from spiders import detect


async def find_engine(client: Client, site: Supplier, url: str) -> tuple[detect.Probe | None, Answer | None]:
    """The probe that recognises the site behind a page's URL or, failing that, the answer that best says why none did.

    `site` gives only the hosts and the pace to keep to.
    """
    first = None
    for probe in detect.probes(url):
        answer = await client.page(site, probe.url_to_fetch, probe.sign.is_json)
        if answer.problem and not answer.is_missing:  # the other addresses would fare no better
            return None, answer
        first = first or answer
        if not answer.problem and detect.recognises(probe, answer.response.body):
            return probe, answer
    return None, first
