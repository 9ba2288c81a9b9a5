"""The static site: the same pages as the web interface's, as files."""

from publish.exports.html.export import export_site
from publish.exports.html.site_writer import MANIFEST

__all__ = ["MANIFEST", "export_site"]
