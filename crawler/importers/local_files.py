"""Takes files that lie on disk into the media store: as copies, as hard links, or by moving them."""

from __future__ import annotations

import json
import os
from itertools import chain
from pathlib import Path

from crawler.importers.base import LocalFile, Options
from crawler.ingest.files import IncomingFile, takes_bytes
from storage.database import Archive
from storage.media import (
    Content,
    Folder,
    LinkingFolder,
    MediaStore,
    is_in_use,
    is_intact,
    is_stored,
    measure,
    media_folder,
    media_store,
)
from storage.write import attach_held_copy


class _Discarding(Folder):
    """The store of a dry run."""

    def put(self, path: str, data: Content) -> None:
        pass


class FileImporter:
    def __init__(self, archive: Archive, options: Options) -> None:
        self._archive, self._options, self._tally = archive, options, options.tally
        self._to_remove = options.scratch / "moved.jsonl"  # on disk, since there may be millions
        self._opened_store: MediaStore | None = _Discarding(options.scratch) if options.dry_run else None

    @property
    def _store(self) -> MediaStore:
        self._opened_store = self._opened_store or media_store(self._archive)
        return self._opened_store

    def take(self, local: LocalFile, now: float) -> None:
        """Store the file if it is there and sound, and count what became of it."""
        archive, counts, places = self._archive, self._tally.files[local.kind], iter(local.places)
        if not (likeliest := next(places, None)):
            return
        path = next(filter(_is_file, chain([likeliest], places)), None)
        self._tally.seen_on_disk += bool(path)
        if not takes_bytes(archive, local.file):
            counts.left_out += 1
        elif (held := local.file.blob(local.kind)) and is_stored(archive, held):
            counts.held += 1
            if path:
                self._remove_later(path, held, None)
        elif path:
            self._take_found(local, path, now)
        elif local.file.deleted:
            counts.left_out += 1
        elif not local.sha256 and self._attach_held_copy(local):
            counts.held += 1
        else:
            self._tally.miss(local.post, local.kind, likeliest)

    def _attach_held_copy(self, local: LocalFile) -> bool:
        """An earlier import may have moved the file in for another post."""
        with self._archive.transaction():
            return attach_held_copy(self._archive, local.file, local.kind)

    def _take_found(self, local: LocalFile, path: Path, now: float) -> None:
        counts = self._tally.files[local.kind]
        try:
            incoming = self._checked(local, path)
        except (ValueError, OSError) as error:
            counts.refused += 1
            self._tally.skip(path, getattr(error, "strerror", None) or str(error))
            return
        if is_new := incoming.needs_writing():
            incoming.write()
        if incoming.keep(now):
            counts.found += 1
            counts.recompressed += incoming.offer.is_altered
            self._tally.new_blobs += is_new
            self._remove_later(path, incoming.blob.sha256, incoming.blob.path)
        else:
            counts.left_out += 1

    def _checked(self, local: LocalFile, path: Path) -> IncomingFile:
        """Raises ValueError if the bytes are not the attachment's."""
        if (size := path.stat().st_size) > self._archive.config.max_file_size:
            raise ValueError(f"its {size:,} bytes are more than the config's max_file_size")
        has_hash = local.sha256 or (local.md5_must_match and local.kind == "full" and local.file.md5)
        if path.is_symlink() and not has_hash:
            raise ValueError("it is a link, and there is no hash to check it by: put the file itself there")
        incoming = IncomingFile(self._archive, self._store_for(path), local.file, local.kind, path.read_bytes())
        if flaw := incoming.flaw(local.sha256, local.md5_must_match):
            raise ValueError(flaw)
        return incoming

    def _store_for(self, source: Path) -> MediaStore:
        """A move is a link too where it can be, and its source's name is removed at the end."""
        store, options = self._store, self._options
        if options.transfer == "copy" or options.dry_run or not isinstance(store, Folder):
            return store
        may_copy = options.transfer == "move" or source.is_relative_to(options.scratch)
        return LinkingFolder(store.root, source, may_copy)

    def _remove_later(self, source: Path, sha256: str, stored_path: str | None) -> None:
        """Not yet, because Asagi keeps one file for all the posts that have it."""
        options = self._options
        if options.transfer == "move" and not options.dry_run and not source.is_relative_to(options.scratch):
            with self._to_remove.open("a") as file:
                file.write(json.dumps([str(source), sha256, stored_path]) + "\n")

    def remove_moved_sources(self) -> None:
        """Call when every batch is committed."""
        if not self._to_remove.exists():
            return
        os.sync()  # until then, a power cut could still undo the commits and the new names
        total, done = self._to_remove.stat().st_size, 0
        with self._to_remove.open() as lines:
            for line in lines:
                name, sha256, stored_path = json.loads(line)
                self._tally.progress(done := done + len(line), total, "Removing the moved files")
                try:
                    self._remove_source(Path(name), sha256, stored_path)
                except (ValueError, OSError) as error:
                    self._tally.skip(f"the removal of {name}", getattr(error, "strerror", None) or str(error))

    def _remove_source(self, source: Path, sha256: str, stored_path: str | None) -> None:
        archive = self._archive
        if not source.exists() or not (is_stored(archive, sha256) and is_in_use(archive, sha256)):
            return
        if source.resolve().is_relative_to(media_folder(archive.folder).root.resolve()):
            raise ValueError("it is this archive's own copy")
        stored = self._store.local_file(stored_path) if stored_path else None
        if not (stored and stored.samefile(source) and source.stat().st_nlink > 1):
            blob = measure(source.read_bytes())
            if blob.sha256 != sha256:
                self._tally.note(f"Kept {source}: the archive holds other bytes for its post.")
                return
            if not is_intact(self._store, blob):
                raise ValueError("the archive's copy is damaged: run `chanvault verify --repair`, and import again")
        source.unlink()
        self._tally.sources_removed += 1


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name from a post can be too long for any file
        return False
