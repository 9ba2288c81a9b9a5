"""The static site: the same pages as the web interface's, as files."""

from publish.exports.html.export import export_site

__all__ = ["export_site"]
