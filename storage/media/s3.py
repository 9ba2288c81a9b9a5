"""A media store in an S3-compatible bucket."""

from __future__ import annotations

import mimetypes
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from config import ConfigError, ObjectStore
from storage.media.store import PIECE_SIZE, UNKNOWN_TYPE, Content, as_stream

if TYPE_CHECKING:
    from obstore.store import S3Config

RETRIES = 3  # few, since whoever stores or serves a file is waiting; media jobs retry by themselves

_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_ERROR_CODE = re.compile(r"<Code>(\w+)</Code>")


class Bucket:
    def __init__(self, settings: ObjectStore) -> None:
        key_id, secret = (os.environ.get(name, "").strip() for name in _KEYS)
        # Without both, the client would go looking for credentials on a cloud's metadata address.
        if not (key_id and secret):
            raise ConfigError(f"[archive.s3] needs {' and '.join(_KEYS)} in the environment")
        self.name = f"the bucket {settings.bucket}" + (f" at {settings.endpoint}" if settings.endpoint else "")
        self.client = _client(settings, key_id, secret)

    def put(self, path: str, data: Content) -> None:
        content_type = mimetypes.guess_type(path)[0] or UNKNOWN_TYPE
        with self._as_os_errors(f"write {path} to"):
            # In one request, because a killed multipart upload leaves parts that are billed and never listed.
            self.client.put(
                path, as_stream(data).read(), attributes={"Content-Type": content_type}, use_multipart=False
            )

    def read(self, path: str, span: range | None = None) -> Iterator[bytes]:
        with self._as_os_errors(f"read {path} from"):
            found = self.client.get(path, options={"range": (span.start, span.stop)} if span else None)
            yield from map(bytes, found.stream(PIECE_SIZE))

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError), self._as_os_errors(f"delete {path} from"):
            self.client.delete(path)

    def local_file(self, path: str) -> Path | None:
        return None

    def paths(self) -> Iterator[str]:
        with self._as_os_errors("list"):
            for page in self.client.list():
                yield from (entry["path"] for entry in page)

    @contextmanager
    def _as_os_errors(self, action: str) -> Iterator[None]:
        """The library's own messages run to dozens of lines."""
        try:
            yield
        except (BaseError, FileNotFoundError) as error:
            code = match[1] if (match := _ERROR_CODE.search(str(error))) else None
            failure = f"cannot {action} {self.name}"
            if code == "NoSuchBucket":
                raise OSError(f"{failure}: there is no such bucket; create it, or correct [archive.s3]") from error
            if isinstance(error, FileNotFoundError):
                raise FileNotFoundError(f"{failure}: it is not there") from error
            if isinstance(error, PermissionDeniedError | UnauthenticatedError):
                raise OSError(f"{failure}: {code or 'access denied'}; check {' and '.join(_KEYS)}") from error
            raise OSError(f"{failure}: {code or str(error).splitlines()[0]}") from error


@lru_cache
def _client(settings: ObjectStore, key_id: str, secret: str) -> S3Store:
    """One for each bucket, so that its connections are kept."""
    config: S3Config = {}
    if settings.endpoint:  # under both names, or AWS_ENDPOINT_URL_S3 would outrank the config
        config["endpoint"] = config["aws_endpoint_url_s3"] = settings.endpoint
    if settings.region:
        config["region"] = settings.region
    try:
        return S3Store(
            settings.bucket,
            prefix=settings.prefix or None,
            access_key_id=key_id,
            secret_access_key=secret,
            config=config,
            client_options={
                "allow_http": (settings.endpoint or "").startswith("http:"),
                "connect_timeout": timedelta(seconds=5),
                "read_timeout": timedelta(seconds=20),
                "timeout": timedelta(minutes=10),
            },
            retry_config={"max_retries": RETRIES, "retry_timeout": timedelta(seconds=15)},
        )
    except (BaseError, ValueError) as error:
        raise ConfigError(f"[archive.s3]: {str(error).splitlines()[0]}") from error
