"""The SQLite file that an export keeps beside its output, and the archive's list of such folders."""

from storage.exports.folder_list import known_folders, note_folder
from storage.exports.manifest import Manifest, ManifestError
from storage.exports.saved_threads import SavedFile, SavedThread, SavedThreads
from storage.exports.site_parts import Part, SiteParts

__all__ = [
    "Manifest", "ManifestError", "Part", "SavedFile", "SavedThread", "SavedThreads", "SiteParts",
    "known_folders", "note_folder",
]  # fmt: skip
