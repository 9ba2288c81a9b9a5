"""Which export folders still hold some stored files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from pathlib import Path

from publish.exports import files, html
from storage.exports import Manifest, ManifestError, known_folders


def folders_holding(
    archive_folder: Path, list_blobs: Callable[[], Collection[str]]
) -> Iterator[tuple[Path, int | None]]:
    """Yield each folder with how many of the blobs it has, or with None if that can't be told now."""
    folders = known_folders(archive_folder)
    sha256s = list_blobs() if folders else ()
    for folder in folders if sha256s else ():
        try:
            count = len(
                {sha256 for sha256, path in _blobs_in(folder) if sha256 in sha256s and (folder / path).exists()}
            )
        except (ManifestError, OSError):
            yield folder, None
        else:
            if count:
                yield folder, count


def _blobs_in(folder: Path) -> Iterator[tuple[str, str]]:
    if (folder / html.MANIFEST).exists():
        yield from ((file.stem, str(file.relative_to(folder))) for file in folder.glob("media/??/??/*"))
    if (folder / files.MANIFEST).exists():
        with closing(Manifest(folder / files.MANIFEST)) as manifest:
            yield from ((digest.hex(), path) for path, digest in manifest.digests())
