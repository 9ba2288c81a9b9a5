"""The requests that we make of an OpenSearch cluster. Every failure is a ClusterUnavailable."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from config import SearchSettings
from storage.database import to_json
from storage.search.index import ID_MASK
from storage.search.opensearch.documents import MAPPINGS, Json, document

USER, PASSWORD = "CHANVAULT_OPENSEARCH_USER", "CHANVAULT_OPENSEARCH_PASSWORD"
SLOW_REQUEST, MERGE_WAIT = 30, 10  # seconds


class ClusterUnavailable(Exception):
    """The cluster can't be used just now. The message is for the operator, and may name hosts."""


class Cluster:
    def __init__(self, settings: SearchSettings) -> None:
        try:
            from opensearchpy import OpenSearch, OpenSearchException
        except ImportError:
            raise ClusterUnavailable("its client is not installed: install chanvault[opensearch]") from None
        logging.getLogger("opensearch").setLevel(logging.CRITICAL)  # it would log a traceback for each failure
        self._settings, self._errors = settings, (OpenSearchException, OSError)
        self.failed_at = float("-inf")  # when a search last failed, by the monotonic clock
        self._client = OpenSearch(
            list(settings.opensearch),
            http_auth=(os.environ[USER], os.environ.get(PASSWORD, "")) if os.environ.get(USER) else None,
            verify_certs=True,
            ca_certs=settings.ca_file and str(settings.ca_file),
            max_retries=len(settings.opensearch) - 1,  # once for each other node
            timeout=SLOW_REQUEST,
            pool_maxsize=10,
        )

    @contextmanager
    def _requesting(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            hint = f"; set {USER} and {PASSWORD}" if getattr(error, "status_code", None) in (401, 403) else ""
            raise ClusterUnavailable(f"{str(error)[:300]}{hint}") from error

    def exists(self, index: str) -> bool:
        with self._requesting():
            return bool(self._client.indices.exists(index=index))

    def create(self, index: str) -> None:
        settings = {
            "number_of_shards": self._settings.shards,
            "number_of_replicas": self._settings.replicas,
            "sort.field": "key",  # so that the newest matches are found without reading the rest
            "sort.order": "desc",
            "merge.policy.expunge_deletes_allowed": 0,
        }
        with self._requesting():
            self._client.indices.create(index=index, body={"settings": {"index": settings}, "mappings": MAPPINGS})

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
        with self._requesting():
            body = "".join(f"{to_json(line)}\n" for line in lines)
            answer = self._client.bulk(index=index, body=body, refresh=True, filter_path="errors,items.*.error")
        if answer["errors"]:
            (outcome,) = answer["items"][0].values()
            raise ClusterUnavailable(f"it refused a post: {outcome['error'].get('reason')}")

    def drop_deleted(self, index: str) -> bool:
        """Rewrite the files that hold deleted posts. False while the cluster keeps some for its replicas to recover."""
        with self._requesting():
            self._client.indices.flush(index=index)
            self._client.indices.forcemerge(index=index, only_expunge_deletes=True, request_timeout=MERGE_WAIT)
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
        hits: Sequence[Json] = self._search(index, query, body, seconds).get("hits", {}).get("hits", ())
        return [hit["sort"][0] for hit in hits]

    def count(self, index: str, query: Json, seconds: float = SLOW_REQUEST, up_to: int | None = None) -> int:
        answer = self._search(index, query, {"size": 0, "track_total_hits": up_to or True}, seconds)
        return int(answer["hits"]["total"]["value"])

    def _search(self, index: str, query: Json, body: Json, seconds: float) -> Any:
        with self._requesting():
            return self._client.search(
                index=index,
                body={"query": query, "stored_fields": "_none_", **body},
                allow_partial_search_results=False,
                filter_path="took,hits.total,hits.hits.sort",
                request_timeout=seconds,
            )


@lru_cache(maxsize=8)
def connect(settings: SearchSettings) -> Cluster:
    """Return the process's client for these settings. It sends nothing until it is used."""
    return Cluster(settings)
