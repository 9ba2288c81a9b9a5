"""A folder for each thread, with its text and its files under the names that their uploaders gave them."""

from publish.exports.files.export import MANIFEST, export_files

__all__ = ["MANIFEST", "export_files"]
