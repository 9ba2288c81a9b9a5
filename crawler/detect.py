"""Finding out which engine an unregistered site runs."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from config import Config
from crawler.http.client import Network
from crawler.http.session import Session
from spiders import detect
from spiders.base import BadResponse
from spiders.decode import decode_json

GAP = 1  # seconds between requests


def describe_site(url: str, config: Config) -> str | None:
    """What to add to the config so that this URL can be archived, if its site can be recognised."""
    found: list[detect.Probe] = []

    async def probe(network: Network) -> int:
        network.contact = config.contact
        answers: dict[str, object] = {}
        for each in detect.probes(url):
            if each.url_to_fetch not in answers:
                await asyncio.sleep(GAP if answers else 0)
                response, _ = await network.get(each.url_to_fetch, {})
                if response.error or response.status in (403, 429):
                    break
                answers[each.url_to_fetch] = None
                with suppress(BadResponse):
                    answers[each.url_to_fetch] = decode_json(response.body)
            if detect.recognises(each, answers[each.url_to_fetch]):
                found.append(each)
                break
        return 0

    Session.without_items().run(probe)
    if not found:
        return None
    place, entry = config.file or "chanvault.toml", detect.config_entry(found[0])
    return f"{found[0].site_url} is not a known site, but it runs {found[0].engine}. Add this to {place}:\n\n{entry}"
