"""The base class of corpus and study reports."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial, wraps
from typing import Any, ClassVar, cast
from urllib.parse import urlencode

from annotation.runs.models import Run
from annotation.runs.notes import list_warnings
from cvplatform.reports.cache import CacheVersion, ResultCache, compute_digest
from cvplatform.reports.serialization import JSON, Codec
from modelzoo.i18n import Message
from modelzoo.metrics.registry import METRICS, get_signatures
from modelzoo.monitor import Monitor
from modelzoo.stats.records import Record


@dataclass(frozen=True)
class ReportOptions:
    """The presentation options that a user can set."""

    against: str = ""  # the system that significance marks refer to
    tokens: str = "characters"
    method: str = "pearson"
    systems: tuple[str, ...] = ()  # the systems of a corpus to include; empty means all

    def to_query_string(self) -> str:
        """Return the options that differ from their defaults, as a URL query string."""
        return urlencode(
            {name: value for name, value in vars(self).items() if value != getattr(ReportOptions, name)}, True
        )


class Report(ABC):
    cache_namespace: ClassVar[str]

    def __init__(self, name: str, options: ReportOptions | None, monitor: Monitor, cache: ResultCache | None) -> None:
        """Without a `cache`, results last only as long as this object. `service.py` supplies the shared one."""
        self.name, self.options, self.monitor = name, options or ReportOptions(), monitor
        self.cache = cache or ResultCache()
        self.as_of: datetime | None = None  # when the results were computed, if the data have changed since

    @property
    def cache_version(self) -> CacheVersion:
        return CacheVersion(self.cache_namespace, self.fingerprint)

    @cached_property
    @abstractmethod
    def fingerprint(self) -> str:
        """A digest that changes whenever any data that the report reads change."""

    @cached_property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def get_records(self) -> dict[str, list[Record]]:
        """Return all statistics as lists of flat records, which is the JSON format."""

    @abstractmethod
    def get_empty_reason(self) -> str:
        """Return why there is nothing to report yet, or an empty string."""

    @abstractmethod
    def get_system_names(self) -> list[str]: ...

    @abstractmethod
    def get_run(self, name: str) -> Run | None:
        """Return the newest run of the system `name`, or None if only its ratings were imported."""

    def list_run_warnings(self) -> list[tuple[str, Message]]:
        """Return each system's name with each warning of its newest run."""
        runs = {name: run for name in self.get_system_names() if (run := self.get_run(name))}
        return [(name, warning) for name, run in runs.items() for warning in list_warnings(run.diagnostics)]

    def get_cases_url(self, **filters: object) -> str:
        parameters = {name: value for name, value in filters.items() if value is not None}
        return f"{self.url}cases/?{urlencode({**parameters, 'systems': self.options.systems}, doseq=True)}"


def get_schema_digest() -> str:
    """Return a digest of the program's version and metrics. Results under another digest may not fit the pages."""
    return compute_digest(list(METRICS), get_signatures())


def cached_result[Method: Callable[..., Any]](method: Method, codec: Codec = JSON) -> Method:
    """Cache a report method's result by the report's fingerprint and the arguments. Callers must not modify it."""

    @wraps(method)
    def get_result(report: Report, *arguments: Hashable) -> Any:
        def compute_result() -> Any:
            report.monitor.progress("analysing", report.cache.result_count, None)
            return method(report, *arguments)

        return report.cache.get_or_compute(report.cache_version, f"{method.__name__}{arguments}", compute_result, codec)

    return cast(Method, get_result)


def cache_with[Method: Callable[..., Any]](codec: Codec) -> Callable[[Method], Method]:
    """Return a `cached_result` decorator for a result that is not JSON."""
    return partial(cached_result, codec=codec)
