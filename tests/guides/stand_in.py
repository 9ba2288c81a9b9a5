"""chanvault with a simulated site in place of 4chan: `python stand_in.py URL ARGUMENT...`."""

import sys
from dataclasses import replace

from chancore import Registry, Supplier
from chanvault.cli import main

PACE = {"requests_per_second": 200, "media_requests_per_second": 200, "min_thread_interval": 0.1}


def suppliers(url):
    """4chan keeps the address of its pages, but is fetched from `url`. Every other built-in site is offline."""
    found = {supplier.id: replace(supplier, online=False) for supplier in Registry.builtin()}
    return found | {"4chan": replace(found["4chan"], online=True, api_url=url, media_url=url, **PACE)}


def _at_full_pace(supplier, check=Supplier.__post_init__):
    vars(supplier).update(PACE)
    check(supplier)


if __name__ == "__main__":
    Registry.builtin()._suppliers = suppliers(sys.argv[1])
    Supplier.__post_init__ = _at_full_pace  # so that a site which a guide adds needs no setting for it
    main(sys.argv[2:], prog_name="chanvault")
