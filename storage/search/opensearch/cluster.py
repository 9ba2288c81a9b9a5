"""The requests that we make of an OpenSearch cluster. Every failure is a ClusterUnavailable."""

from __future__ import annotations

import logging
import os
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from config import SearchSettings
from config.hints import install_extra
from storage.database import to_json
from storage.search.index import ID_MASK
from storage.search.opensearch.documents import MAPPINGS, Json, document

USER, PASSWORD = "CHANVAULT_OPENSEARCH_USER", "CHANVAULT_OPENSEARCH_PASSWORD"
SLOW_REQUEST, QUICK_REQUEST = 30, 5  # seconds


class ClusterUnavailable(Exception):
    """The cluster can't be used just now. The message is for the operator, and may name hosts."""


class Layout(NamedTuple):
    shards: int
    replicas: int


class Cluster:
    def __init__(self, settings: SearchSettings) -> None:
        try:
            from opensearchpy import ConnectionTimeout, OpenSearch, OpenSearchException, SerializationError
        except ImportError:
            raise ClusterUnavailable(f"its client is not installed: {install_extra('opensearch')}") from None
        logging.getLogger("opensearch").setLevel(logging.CRITICAL)  # it would log a traceback for each failure
        self._settings, self._timeout = settings, ConnectionTimeout
        self._errors, self._odd_answers = (OpenSearchException, OSError), (SerializationError, LookupError, TypeError)
        self.failed_at = float("-inf")  # when a search last failed, by the monotonic clock
        if settings.ca_file and not settings.ca_file.is_file():
            raise ClusterUnavailable(f"its ca_file, {settings.ca_file}, is missing")
        self._client = OpenSearch(
            list(settings.opensearch),
            headers=_login(),
            verify_certs=True,
            ca_certs=settings.ca_file and str(settings.ca_file),
            max_retries=len(settings.opensearch) - 1,  # once for each other node
            timeout=SLOW_REQUEST,
            pool_maxsize=10,
        )

    @contextmanager
    def _requesting(self) -> Iterator[None]:
        """Wraps a request and the reading of its answer."""
        try:
            yield
        except self._odd_answers as error:
            raise ClusterUnavailable("its address does not answer as OpenSearch does") from error
        except self._errors as error:
            raise ClusterUnavailable(_described(error)) from error

    def layout(self, index: str) -> Layout | None:
        """Return None if the index is missing, or is one that the cluster made up for a write to a deleted one."""
        with self._requesting():
            answer = self._client.indices.get_settings(
                index=index, flat_settings=True, ignore_unavailable=True, request_timeout=QUICK_REQUEST
            )
            if answer == {} or "index.sort.field" not in (settings := answer[index]["settings"]):
                return None
            return Layout(int(settings["index.number_of_shards"]), int(settings["index.number_of_replicas"]))

    def create(self, index: str) -> None:
        """Make an empty index, in place of any that has the name."""
        settings = {
            "number_of_shards": self._settings.shards,
            "number_of_replicas": self._settings.replicas,
            "sort.field": "key",  # so that the newest matches are found without reading the rest
            "sort.order": "desc",
            "merge.policy.expunge_deletes_allowed": 0,
        }
        self.delete(index)
        with self._requesting():
            self._client.indices.create(index=index, body={"settings": {"index": settings}, "mappings": MAPPINGS})

    def set_replicas(self, index: str) -> None:
        with self._requesting():
            self._client.indices.put_settings(index=index, body={"number_of_replicas": self._settings.replicas})

    def delete(self, index: str) -> None:
        with self._requesting():
            self._client.indices.delete(index=index, ignore_unavailable=True)

    def write(self, index: str, entries: Iterable[tuple[int, str]], deleted_ids: Iterable[int]) -> None:
        """Store entries of the search index, and delete posts. Searches see both once this returns."""
        lines: list[Json] = [{"delete": {"_id": str(id)}} for id in deleted_ids]
        for key, entry in entries:
            lines += [{"index": {"_id": str(key & ID_MASK)}}, document(key, entry)]
        if not lines:
            return
        body = "".join(f"{to_json(line)}\n" for line in lines)
        with self._requesting():
            answer = self._client.bulk(index=index, body=body, refresh=True, filter_path="errors,items.*.error")
            if answer["errors"]:
                (outcome,) = answer["items"][0].values()
                raise ClusterUnavailable(f"it refused a post: {outcome['error']['reason']}")

    def drop_deleted(self, index: str) -> bool:
        """Rewrite the files that hold deleted posts. False while that goes on, or some are kept for replicas."""
        with self._requesting():
            self._client.indices.flush(index=index)
            try:
                self._client.indices.forcemerge(index=index, only_expunge_deletes=True, request_timeout=QUICK_REQUEST)
            except self._timeout:  # the cluster goes on by itself
                return False
            self._client.indices.refresh(index=index)
            self._client.indices.flush(index=index, force=True)
            stats = self._client.indices.stats(index=index, metric="docs")
            return not stats["_shards"]["failed"] and not stats["_all"]["total"]["docs"]["deleted"]

    def size(self, index: str) -> int:
        """Return the bytes of one copy of the index."""
        with self._requesting():
            self._client.indices.flush(index=index)
            stats = self._client.indices.stats(index=index, metric="store")
            return int(stats["_all"]["primaries"]["store"]["size_in_bytes"])

    def keys(self, index: str, query: Json, oldest_first: bool, size: int, seconds: float) -> list[int]:
        body = {"size": size, "sort": {"key": "asc" if oldest_first else "desc"}, "track_total_hits": False}
        with self._requesting():
            hits = self._search(index, query, body, seconds)
            return [hit["sort"][0] for hit in hits.get("hits", ())]

    def count(self, index: str, query: Json, seconds: float = SLOW_REQUEST, up_to: int | None = None) -> int:
        body = {"size": 0, "track_total_hits": up_to or True}
        with self._requesting():
            return int(self._search(index, query, body, seconds)["total"]["value"])

    def _search(self, index: str, query: Json, body: Json, seconds: float) -> Any:
        answer = self._client.search(
            index=index,
            body={"query": query, "stored_fields": "_none_", **body},
            allow_partial_search_results=False,
            filter_path="timed_out,hits.total,hits.hits.sort",
            request_timeout=seconds,
        )
        if answer["timed_out"]:
            raise ClusterUnavailable("it gave up a search at a time limit of its own")
        return answer.get("hits", {})


def _login() -> dict[str, str]:
    """The client's own `http_auth` takes only Latin-1, and OpenSearch reads UTF-8."""
    if not (user := os.environ.get(USER)):
        return {}
    login = os.fsencode(f"{user}:{os.environ.get(PASSWORD, '')}")
    return {"authorization": f"Basic {b64encode(login).decode()}"}


def _described(error: Exception) -> str:
    """The client's messages say everything twice, with the addresses of objects."""
    status = getattr(error, "status_code", None)
    if status in (401, 403) and not os.environ.get(USER):
        return f"it answers {status}: set {USER} and {PASSWORD}"
    if status == 401:
        return f"it refused the login in {USER} and {PASSWORD}"
    cause: BaseException = error
    while cause.__context__:
        cause = cause.__context__
    if reason := getattr(cause, "verify_message", None):
        return f"its certificate is not trusted ({reason}); for a private authority, set ca_file"
    return f"no answer: {cause}" if isinstance(cause, OSError) else str(error)[:300]


@lru_cache(maxsize=8)
def connect(settings: SearchSettings) -> Cluster:
    """Return the process's client for these settings. It sends nothing until it is used."""
    return Cluster(settings)
