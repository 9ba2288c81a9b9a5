"""chanvault with a simulated site in place of 4chan: `python stand_in.py URL ARGUMENT...`."""

import sys
from dataclasses import replace

from chancore import Registry
from chanvault.cli import main


def suppliers(url):
    """4chan keeps the address of its pages, but is fetched from `url`. Every other built-in site is offline."""
    found = {supplier.id: replace(supplier, online=False) for supplier in Registry.builtin()}
    pace = {"requests_per_second": 200, "media_requests_per_second": 200, "min_thread_interval": 0.1}
    return found | {"4chan": replace(found["4chan"], online=True, api_url=url, media_url=url, **pace)}


if __name__ == "__main__":
    Registry.builtin()._suppliers = suppliers(sys.argv[1])
    main(sys.argv[2:], prog_name="chanvault")
