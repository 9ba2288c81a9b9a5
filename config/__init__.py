"""Settings: their model, loading and validation."""

from chancore.names import BoardTarget, Target
from config.errors import ConfigError
from config.loader import load
from config.model import Config, Mirror, ObjectStore, Watch
from config.search import SearchSettings
from config.serve import ServeSettings
from config.targets import UnknownSupplier, UnregisteredSite, parse_target
from config.values import Media

__all__ = [
    "BoardTarget",
    "Config",
    "ConfigError",
    "Media",
    "Mirror",
    "ObjectStore",
    "SearchSettings",
    "ServeSettings",
    "Target",
    "UnknownSupplier",
    "UnregisteredSite",
    "Watch",
    "load",
    "parse_target",
]
