"""The report cache: results that all web processes and workers share through the database.

Nothing invalidates an entry. Its key includes a fingerprint of the data that it was computed from, so changed data
give a new key. That holds only if the fingerprint and the data are read in one `read_snapshot`; see `service.py`.
"""

import hashlib
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, cast

from django.db import OperationalError, transaction
from django.db.models import Max, QuerySet
from django.db.models.functions import Length

from annotation.cases.models import Corpus
from annotation.studies.models import Study
from annotation.transactions import write_with_lock_timeout
from cvplatform.reports.models import CacheEntry
from cvplatform.reports.serialization import JSON, Codec

logger = logging.getLogger(__name__)

MAX_PREFETCH_BYTES = 131_072  # a larger entry is loaded by its own query, and only if it is used
MAX_CORPUS_VERSIONS = 8  # each selection of systems has its own fingerprint; a study keeps one version
LOCK_TIMEOUT_MS = 250


class CacheVersion(NamedTuple):
    """Identifies the entries that depend on the same data. A new fingerprint evicts old ones of its namespace."""

    namespace: str
    fingerprint: str


def compute_digest(*data: object) -> str:
    return hashlib.sha256(repr(data).encode()).hexdigest()[:32]


class ResultCache:
    """The results that one request or job uses. Without an `owner`, they are only kept in memory."""

    def __init__(self, owner: Corpus | Study | None = None) -> None:
        self.owner = owner
        self.is_read_only = False
        self._results: dict[tuple[CacheVersion, str], tuple[Any, Codec]] = {}
        self._loaded: dict[CacheVersion, dict[str, bytes]] = {}
        self._has_new_results = False

    @property
    def result_count(self) -> int:
        return len(self._results)

    def get_or_compute[T](self, version: CacheVersion, name: str, compute: Callable[[], T], codec: Codec = JSON) -> T:
        """Return the cached result `name`, or else that of `compute`. The caller must not modify it."""
        if (version, name) not in self._results:
            data = self._load_entry(version, name)
            self._results[version, name] = compute() if data is None else codec.decode(data), codec
            self._has_new_results |= data is None
        return cast(T, self._results[version, name][0])

    def has_version(self, version: CacheVersion) -> bool:
        return bool(self._prefetch_entries(version))

    def find_latest(self, name: str) -> Any:
        """Return the JSON result `name` of whichever version has it, or None."""
        data = self._query_entries().filter(name=name).values_list("data", flat=True).last()
        return None if data is None else JSON.decode(bytes(data))

    def save(self) -> None:
        """Store the results and evict old versions, in one transaction. Call it after the snapshot has ended."""
        self._write_entries(transaction.atomic())

    def try_save(self) -> None:
        """Like `save`, but give up if the database is locked or full, since a reader has its result already."""
        try:
            self._write_entries(write_with_lock_timeout(LOCK_TIMEOUT_MS))
        except OperationalError as error:
            logger.info("The report on %s was not cached: %s", self.owner, error)

    def _query_entries(self, **filters: object) -> QuerySet[CacheEntry]:
        return CacheEntry.objects.filter(**self._get_owner_field(), **filters)

    def _get_owner_field(self) -> dict[str, Any]:
        return {"study" if isinstance(self.owner, Study) else "corpus": self.owner}

    def _prefetch_entries(self, version: CacheVersion) -> dict[str, bytes]:
        if version not in self._loaded:
            entries = self._query_entries(**version._asdict()).alias(size=Length("data"))
            rows = entries.filter(size__lte=MAX_PREFETCH_BYTES).values_list("name", "data")
            self._loaded[version] = {name: bytes(data) for name, data in rows}
        return self._loaded[version]

    def _load_entry(self, version: CacheVersion, name: str) -> bytes | None:
        if not self.owner:
            return None
        if name not in (loaded := self._prefetch_entries(version)):
            rows = self._query_entries(**version._asdict(), name=name).values_list("name", "data")
            loaded |= {name: bytes(data) for name, data in rows}
        return loaded.get(name)

    def _write_entries(self, atomic: AbstractContextManager[None]) -> None:
        if not self.owner or self.is_read_only or not self._has_new_results:
            return
        # Cache hits are included, because another process may have evicted them since they were read.
        entries = [
            CacheEntry(
                **self._get_owner_field(),
                **version._asdict(),
                name=name,
                data=self._loaded[version].get(name) or codec.encode(result),
            )
            for (version, name), (result, codec) in self._results.items()
        ]
        with atomic:
            # The row lock serializes writers. The row is missing if the owner has been deleted.
            if type(self.owner)._base_manager.select_for_update(no_key=True).filter(pk=self.owner.pk).first():
                CacheEntry.objects.bulk_create(entries, ignore_conflicts=True)
                for version in {version for version, _name in self._results}:
                    self._evict_old_versions(version)

    def _evict_old_versions(self, current: CacheVersion) -> None:
        max_versions = 1 if isinstance(self.owner, Study) else MAX_CORPUS_VERSIONS
        others = self._query_entries(namespace=current.namespace).exclude(fingerprint=current.fingerprint)
        newest_first = others.values_list("fingerprint").annotate(latest=Max("pk")).order_by("-latest")
        others.filter(fingerprint__in=[row[0] for row in newest_first[max_versions - 1 :]]).delete()
