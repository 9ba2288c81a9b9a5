"""Targets as typed on a command line or in a config: boards, whole sites and threads."""

from __future__ import annotations

from chancore import ENGINES, ChanURI, Registry, UnknownSite
from chancore.hosts import site_of, split_url
from chancore.names import Target, UnknownId, looks_like_host, parse_name, unwrapped
from chancore.plugins import why_missing
from config.errors import ConfigError
from config.hints import did_you_mean


class UnregisteredSite(ConfigError):
    """A URL of a site that the registry has no entry for."""

    def __init__(self, url: str) -> None:
        self.url = split_url(url).geturl()
        super().__init__(
            f"{site_of(url)} is not a known site: add it under [suppliers] with its engine and url, "
            "which `chanvault check BOARD-URL` finds"
        )


class UnknownSupplier(ConfigError):
    """An id that the registry has no entry for."""


class UrlNeedsPlugin(ConfigError):
    """A URL whose shape only a missing plug-in knows."""


def parse_target(text: str, registry: Registry, *, to_fetch: bool = True) -> Target:
    """Read a target. Without `to_fetch` it names what an archive holds, so its site may be offline or unknown."""
    try:
        target = parse_name(text, registry)
    except UnknownSite as error:
        raise UnregisteredSite(error.url) from None
    except UnknownId as error:
        raise unknown_supplier(error.supplier_id, registry) from None
    except ValueError as error:
        if problem := _missing_engine(text, registry):
            raise UrlNeedsPlugin(f"{text!r} cannot be read: {problem}") from None
        raise ConfigError(str(error)) from None
    if not isinstance(target, Target):
        raise ConfigError(f"{target} does not say where to fetch from: `chanvault resolve` gives its chan URI")
    if to_fetch:
        _check_fetchable(target, unwrapped(text), registry)
    return target


def unknown_supplier(supplier_id: str, registry: Registry) -> UnknownSupplier:
    hint = did_you_mean(supplier_id, (entry.id for entry in registry), "add it under [suppliers] in the config")
    return UnknownSupplier(f"{supplier_id!r} is not a known supplier: {hint}")


def _missing_engine(url: str, registry: Registry) -> str | None:
    try:
        return why_missing(registry.supplier_for(url).engine)
    except ValueError:
        return None


def _check_fetchable(target: Target, typed: str, registry: Registry) -> None:
    ids = target.suppliers if isinstance(target, ChanURI) else (target.supplier,)
    if not any(id in registry for id in ids):
        typed_as_url = typed.lower().startswith(f"{ids[0]}/") and looks_like_host(ids[0])
        raise UnregisteredSite(typed) if typed_as_url else unknown_supplier(ids[0], registry)
    if isinstance(target, ChanURI):
        return
    supplier = registry[target.supplier]
    if not supplier.online:
        raise ConfigError(f"{target} cannot be fetched: {supplier.id} is offline; if it is back, set its url")
    if supplier.engine in ENGINES and not supplier.readable:  # a plug-in is not loaded until it is needed
        raise ConfigError(f"{target} cannot be fetched: {supplier.id} runs {supplier.engine}, which is only linked to")
