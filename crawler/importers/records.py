"""chanvault's own thread records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from chancore import TagURI, ThreadRecord
from chancore.values import parse_label
from crawler.importers.base import Item, LocalFile, Options, Outcome, Source
from crawler.importers.json_values import Value, values
from crawler.importers.streams import Text
from crawler.ingest.files import held_files
from crawler.ingest.record import PreparedPosts, prepare_posts, restore, validate_record
from crawler.ingest.validate import parse_uri
from storage.database import Archive
from storage.media import Kind, is_stored
from storage.read import OfferedThread


def source(text: Text, options: Options) -> Source:
    bases = [options.media] if options.media else [folder / "media" for folder in text.folders]
    places = [*bases, options.media / "media"] if options.media else bases
    folders, tally = options.media_folders([folder for folder in places if folder.is_dir()], bases[0]), options.tally

    def load(value: Value) -> RecordJob | None:
        data = value.strictly()
        posts = data.get("posts") if isinstance(data, dict) else None
        tally.rows += len(posts) if isinstance(posts, list) else 0
        record = validate_record(data)
        record["labels"], faults = _checked_labels(record["labels"])
        job = RecordJob(record, prepare_posts(record), folders, len(record["posts"]))
        on_board = options.supplier in (None, *record["suppliers"]) and options.board in (None, *record["boards"])
        if not (on_board and options.wants(job)):
            return None
        for fault in faults:
            tally.skip(f"{text.path}, line {value.line}", fault)
        return job

    items = (
        Item(f"{text.path}, line {value.line}", text.position, partial(load, value), value.characters)
        for value in values(text)
    )
    return Source(text.path, text.size, items, text.pack)


def _checked_labels(texts: list[str]) -> tuple[list[str], list[str]]:
    """The labels that `label add` would take, and what is wrong with each of the others."""
    labels, faults = [], []
    for text in texts:
        try:
            labels.append(parse_label(text))
        except ValueError as error:
            faults.append(f"its label {text[:80]!r}, since {error}")
    return labels, faults


@dataclass(slots=True)
class RecordJob:
    record: ThreadRecord
    prepared: PreparedPosts
    media_folders: Sequence[Path]
    size: int

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling the posts a second time is slow, so the record leaves them behind unless `store` reads them."""
        record = self.record
        if not (self.media_folders or self.prepared.hides or record.get("mirrored_from")):
            record = record | {"posts": []}
        return RecordJob, (record, self.prepared, self.media_folders, self.size)

    @property
    def summary(self) -> OfferedThread:
        record, posts = self.record, self.record["posts"]
        files = (
            OfferedThread.names_of_file((f["md5"], f["sha256"], f["thumb_sha256"], f["key"]), f["extra"], f["url"])
            for post in posts
            for f in post["files"]
        )
        return OfferedThread(
            parse_uri(record["uri"]),
            record["ts"],
            max(record["ts"], record["last_seen"] or max((post["time"] for post in posts), default=0)),
            record["state"],
            record["labels"],
            record["message_id"],
            [id for post in posts for id in (post["message_id"], *post.get("aliases", ()))],
            TagURI.parse(record["tag"]).authority.lower() if "tag" in record else None,
            [name for names in files for name in names],
        )

    def store(self, archive: Archive, now: float) -> Outcome:
        """A file is no peer: it may be stale, so even to a mirrored copy it only adds."""
        record, peer = self.record, self.record.get("mirrored_from")
        authority = TagURI.parse(record["tag"]).authority if peer and "tag" in record else ""
        if authority in ("", archive.authority):
            authority, peer = "", None
        restored = restore(
            archive, record, now, authority=authority, mirrored_from=peer, only_add=True, prepared=self.prepared
        )
        is_removed = bool(self.size) and not any(restored.post_ids)
        if self.media_folders:
            return Outcome(restored.added, list(self._local_files(archive, restored.post_ids)), 0, is_removed)
        files = sum(bool(file.sha256) for post in self.prepared.unplaced for file in post.files)
        return Outcome(restored.added, (), files, is_removed)

    def _local_files(self, archive: Archive, post_ids: Sequence[int | None]) -> Iterator[LocalFile]:
        posts = {id: post for id, post in zip(post_ids, self.record["posts"], strict=True) if id and post["files"]}
        keys = {id: [file["key"] or file["md5"] for file in post["files"]] for id, post in posts.items()}
        for id, index, ours in held_files(archive, keys):
            file, name = posts[id]["files"][index], posts[id]["message_id"].rpartition(".")[0]
            named: dict[Kind, str | None] = {"full": file["sha256"], "thumb": file["thumb_sha256"]}
            for kind, sha256 in named.items():
                held = ours.blob(kind)
                if sha256 and (held in (None, sha256) or is_stored(archive, str(held))):
                    # Where only the record says that these bytes are our attachment's, the board's hash must agree.
                    was_stored = file["stored"] if kind == "full" else bool(file["thumb_type"])
                    places = self._places(sha256, was_stored)
                    yield LocalFile(name, ours, kind, places, sha256, md5_must_match=not held)

    def _places(self, sha256: str, was_stored: bool) -> Iterator[Path]:
        """A file that the exporting archive lacked, as after `prune`, is taken if it is there, and is not missed."""
        folders = [folder / sha256[:2] / sha256[2:4] for folder in self.media_folders]
        yield from (path for folder in folders if folder.is_dir() for path in folder.glob(f"{sha256}*"))
        if was_stored:
            yield folders[-1] / sha256
