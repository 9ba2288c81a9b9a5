"""The error that ends a command with exit status 2."""


class ConfigError(ValueError):
    """Bad settings or a bad target. The message names the place and the likely fix."""
