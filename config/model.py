"""The settings. To add one, add a field to its table here, with a type from `config.values`."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, InitVar, dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from chancore import Registry
from chancore.hosts import domain_of
from config import values
from config.alerts import Alert
from config.scheduled_exports import Export
from config.search import SearchSettings
from config.serve import ServeSettings
from config.table import Fault, Table


@dataclass(frozen=True)
class Watch(Table):
    targets: values.Targets = field(default=(), metadata={"internal": True})
    boards: InitVar[values.Targets] = ()  # these two are joined in `targets`
    threads: InitVar[values.Targets] = ()
    media: values.MediaChoice | None = None  # None: thumbnails for a board, full files for a thread
    file_types: values.FileTypes = ()  # of the full files to fetch; either of these two makes "full" the default
    max_file_size: values.FileSizeLimit | None = None  # in place of the archive's
    every: values.Duration | None = None
    cron: values.Cron | None = None
    timezone: values.TimeZone = "UTC"
    include: values.Patterns = ()
    exclude: values.Patterns = ()
    backfill: values.Flag = False  # also fetch the board archive
    failover: values.Flag | None = None  # None: only for a thread named by hand
    label: values.Label | None = None  # put on every thread that this watch takes

    def __post_init__(self, boards: values.Targets, threads: values.Targets) -> None:
        object.__setattr__(self, "targets", tuple(dict.fromkeys((*self.targets, *boards, *threads))))

    @classmethod
    def faults_between_keys(cls, table: dict[str, Any]) -> Iterator[Fault]:
        if not (table.get("boards") or table.get("threads")):
            yield (), 'nothing to watch: add boards = ["4chan/g"], or threads'
        if "every" in table and "cron" in table:
            yield ("cron",), "a watch has one schedule: keep either every or cron"

    @property
    def continuous(self) -> bool:
        return self.every is None and self.cron is None

    def wants(self, subject: str | None, text: str | None, on_timeout: Callable[[str], None] | None = None) -> bool:
        """Whether a thread with this opening post passes the filters. A pattern that runs out of time doesn't match."""
        from config.patterns import search  # `regex` is slow to import

        def found(patterns: values.Patterns) -> bool:
            for pattern, part in product(patterns, filter(None, (subject, text))):
                if is_found := search(pattern, part):
                    return True
                if is_found is None and on_timeout:
                    on_timeout(pattern.pattern)
            return False

        return (not self.include or found(self.include)) and not found(self.exclude)


@dataclass(frozen=True)
class Mirror(Table):
    url: values.PeerUrl = field(metadata={"description": 'name the peer, as in url = "https://other.example"'})
    domain: values.Domain = ""  # by default, that of `url`
    every: values.Duration = 300  # between pulls
    media: values.MediaChoice = "full"

    def __post_init__(self) -> None:
        object.__setattr__(self, "domain", self.domain or domain_of(self.url))


@dataclass(frozen=True)
class ObjectStore(Table):
    """Media in an S3-compatible bucket. Credentials come from the usual AWS_* environment variables."""

    bucket: values.Text = field(metadata={"description": 'name the bucket, as in bucket = "chanvault-media"'})
    prefix: values.Prefix = ""
    endpoint: values.Url | None = None
    region: values.Text | None = None


@dataclass(frozen=True)
class ArchiveSettings(Table):
    """The [archive] table."""

    path: values.LocalPath = Path("archive")  # the archive folder
    _: KW_ONLY
    domain: values.Domain | None = None
    founded: values.Day | None = None
    moved_to: values.Domain | None = None  # the domain that this archive has moved to; its tags keep `domain`
    offer: values.OfferedBoards = ()
    contact: values.Contact | None = None  # added to the User-Agent
    min_free_space: values.Size = 1024**3
    max_file_size: values.FileSizeLimit = 128 * 1024**2
    max_media_size: values.Size | None = None
    s3: ObjectStore | None = None

    @classmethod
    def faults_between_keys(cls, table: dict[str, Any]) -> Iterator[Fault]:
        for name, needed, example in (
            ("domain", "founded", "the day this archive began, as YYYY-MM-DD"),
            ("founded", "domain", "a domain that you own"),
            ("moved_to", "domain", "the old domain, which the tags keep"),
        ):
            if name in table and needed not in table:
                yield (name,), f"also set {needed}: {example}"

    @property
    def authority(self) -> str | None:
        """The "domain,date" that tags are issued under."""
        return f"{self.domain},{self.founded}" if self.domain and self.founded else None


@dataclass(frozen=True, kw_only=True)
class Sections(Table):
    """The file's tables, other than [archive] and [suppliers]. A new table is a field here."""

    watches: values.Tables[Watch] = field(default=(), metadata={"alias": "watch"})
    mirrors: values.Tables[Mirror] = field(default=(), metadata={"alias": "mirror"})
    exports: values.Tables[Export] = field(default=(), metadata={"alias": "export"})
    alerts: values.Tables[Alert] = field(default=(), metadata={"alias": "alert"})
    search: SearchSettings = field(default_factory=SearchSettings)
    serve: ServeSettings = field(default_factory=ServeSettings)


@dataclass(frozen=True, kw_only=True)
class ConfigFile(Sections):
    archive: ArchiveSettings = field(default_factory=ArchiveSettings)
    suppliers: object = None  # `config.suppliers` reads these first, because targets are checked against them


@dataclass(frozen=True)
class Config(Sections, ArchiveSettings):
    """All settings as the program uses them. Those of [archive] are attributes of this class itself."""

    registry: Registry = field(default_factory=Registry.builtin)
    file: Path | None = None  # where these settings were read from

    @property
    def own_hosts(self) -> set[str]:
        """The hosts at which this archive may be served."""
        ours = (self.serve.public_url, self.domain, self.moved_to)
        return {"localhost", "127.0.0.1", "[::1]", *(domain_of(url) for url in ours if url)}
