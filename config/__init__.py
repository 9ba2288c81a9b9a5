"""Settings: their model, loading and validation."""

from config.loader import load
from config.model import BoardTarget, Config, ConfigError, Media, Mirror, ObjectStore, Target, Watch
from config.targets import UnknownSupplier, UnregisteredSite, parse_target

__all__ = [
    "BoardTarget",
    "Config",
    "ConfigError",
    "Media",
    "Mirror",
    "ObjectStore",
    "Target",
    "UnknownSupplier",
    "UnregisteredSite",
    "Watch",
    "load",
    "parse_target",
]
