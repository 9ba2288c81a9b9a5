"""The SQLite file that an export keeps beside its output."""

from storage.exports.manifest import Manifest, ManifestError

__all__ = ["Manifest", "ManifestError"]
