"""The [suppliers] tables: new sites, and changes to built-in ones."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any

from chancore import Registry, Supplier
from chancore.engine import ENGINE_NAME
from chancore.plugins import engine_names, is_installed, why_missing
from chancore.suppliers import FIELD_CHECKS, check_id
from config import values
from config.document import Document
from config.table import Key, unknown_key
from config.targets import unknown_supplier

log = logging.getLogger(__name__)

Checks = dict[str, Callable[[object], object]]

# Keys that describe one host. An override that changes the host does not inherit them.
_HOST_KEYS = ("api_url", "media_url", "old_domains", "media_hosts", "online")
_TYPO = 0.8  # a name this much like an installed engine's is taken for a slip


def _engine(value: object) -> str:
    """The name may be that of a plug-in which has been uninstalled, and its archive must still open."""
    name = value.strip().lower() if isinstance(value, str) else ""
    if is_installed(name) or (ENGINE_NAME.fullmatch(name) and not get_close_matches(name, engine_names(), 1, _TYPO)):
        return name
    return values.choice(value, engine_names())


def _join_dotted_names(table: Any) -> Any:
    """Rejoin names that TOML split: without quotes, `a.org = 1` means `a = { org = 1 }`."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for name, value in table.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{rest}": inner for rest, inner in _join_dotted_names(value).items()}
        else:
            flat[name] = value
    return flat


def _with_preparation(prepare: Callable[[object], object], *keys: str) -> Checks:
    """The registry's own checks of these keys, each run on what `prepare` makes of the value."""

    def chained(check: Callable[[object], object]) -> Callable[[object], object]:
        return lambda value: check(prepare(value))

    return {key: chained(FIELD_CHECKS[key]) for key in keys}


CHECKS: Checks = {key: check for key, check in FIELD_CHECKS.items() if key != "id"} | {
    "engine": _engine,
    **_with_preparation(values.number, "requests_per_second", "media_requests_per_second", "min_thread_interval"),
    **_with_preparation(_join_dotted_names, "archives", "file_boards"),
}


def read_registry(document: Document, tables: object) -> Registry:
    if not isinstance(tables, dict):
        document.add_fault(("suppliers",), "give each supplier a table of its own, as in [suppliers.lain]")
        return Registry.builtin()
    suppliers = [supplier for name, table in _entries(tables) if (supplier := _read(document, name, table))]
    registry = Registry.builtin().with_suppliers(suppliers)
    for supplier in suppliers:
        for origin in supplier.archives:
            if origin not in registry:
                document.add_fault(("suppliers", supplier.id, "archives"), str(unknown_supplier(origin, registry)))
    return registry


def _entries(tables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each supplier's table, whether or not a dotted id was put in quotes."""
    for name, table in tables.items():
        if isinstance(table, dict) and table and all(k not in CHECKS and isinstance(table[k], dict) for k in table):
            yield from _entries(table, f"{prefix}{name}.")
        else:
            yield prefix + name, table


def _read(document: Document, name: str, table: object) -> Supplier | None:
    key = ("suppliers", name)
    if not isinstance(table, dict):
        document.add_fault(key, "a supplier's settings go under its own header, as in [suppliers.lain]")
        return None
    given = _valid_values(document, key, table)
    try:
        supplier_id = check_id(name.lower())
    except ValueError as error:
        document.add_fault(key, str(error))
        return None

    if builtin := Registry.builtin().get(supplier_id):
        entry = _inherited(builtin, given)
    else:
        for needed in ("engine", "url"):
            if needed not in table:
                example = " | ".join(engine_names()) if needed == "engine" else '"https://lain.example"'
                document.add_fault(key, f"a supplier that is not built in needs {needed} = {example}")
        # Placeholders, used only if the real value is missing or bad, which has been reported.
        entry = {"id": supplier_id, "engine": "vichan", "url": "https://unknown.invalid"}
    if "engine" in given and not is_installed(given["engine"]):
        log.warning("nothing can be fetched from %s: %s", supplier_id, why_missing(given["engine"]))
        entry["plugin_pages"] = {}  # the usual shapes, until an archive gives those that it has stored
    supplier = Supplier.from_dict(entry | given)
    _check_published_limits(document, key, supplier)
    return supplier


def _valid_values(document: Document, key: Key, table: dict[str, Any]) -> dict[str, Any]:
    """A bad value is reported and left out. The supplier stays known, so that its targets cause no more faults."""
    valid = {}
    for name, value in table.items():
        try:
            if name not in CHECKS:
                raise ValueError(unknown_key(name, CHECKS))
            valid[name] = CHECKS[name](value)
        except ValueError as error:
            document.add_fault((*key, name), str(error))
    return valid


def _inherited(builtin: Supplier, given: dict[str, Any]) -> dict[str, Any]:
    """What an override keeps of the built-in entry."""
    dropped = [key for key in ("api_url", "media_url") if getattr(builtin, key) == builtin.url]
    if "url" in given and not builtin.owns(given["url"]):
        dropped += _HOST_KEYS
    if given.get("engine", builtin.engine) != builtin.engine:
        dropped.append("volatile_ids")
    if "archives" in given:
        dropped.append("file_boards")
    return {key: value for key, value in builtin.to_dict().items() if key not in dropped}


def _check_published_limits(document: Document, key: Key, supplier: Supplier) -> None:
    """A site's published limits apply to every entry that uses its host, whatever the entry's id."""
    for site in Registry.builtin():
        if not (site.api_rules and site.owns(supplier.api_url)):
            continue
        if supplier.requests_per_second > site.requests_per_second:
            problem = f"{site.name}'s API rules allow {site.requests_per_second} at most: lower it, or leave it out"
            document.add_fault((*key, "requests_per_second"), problem)
        if supplier.min_thread_interval < site.min_thread_interval:
            problem = f"{site.name}'s API rules ask for {site.min_thread_interval} or more: raise it, or leave it out"
            document.add_fault((*key, "min_thread_interval"), problem)
