"""A Frictionless Data Package: posts, quotes and coverage as CSV, with their description."""

from publish.exports.dataset.package import export

__all__ = ["export"]
