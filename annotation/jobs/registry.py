"""The registry of job kinds. Each app registers its handlers in its `tasks` module, which is imported on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from django.dispatch import Signal
from django.http import HttpRequest
from django.urls import reverse
from django.utils.module_loading import autodiscover_modules
from django_stubs_ext import StrOrPromise

if TYPE_CHECKING:
    from annotation.jobs.models import Job

# Called with a monitor and the job's arguments. Returns the URL of the result.
type Handler = Callable[..., str]


class RecoveryLink(NamedTuple):
    label: str
    url: str


@dataclass(frozen=True)
class JobKind:
    """A subclass can derive a job's subject, page and queue from the row that the job works on."""

    title: StrOrPromise
    handler: Handler

    def get_subject(self, job: Job) -> str:
        return job.subject

    def get_prefetch_lookups(self) -> list[Any]:
        """Return the `prefetch_related` lookups for the rows that `get_subject` reads."""
        return []

    def get_url(self, job: Job) -> str:
        return reverse("jobs:job", args=[job.pk])

    def get_retry_queue(self, job: Job) -> str:
        """Return the queue for a job that a command executed itself, and that a worker now retries."""
        return "light"

    def can_retry_succeed(self, job: Job) -> bool:
        """Return False if `job` failed because of its arguments, which a retry does not change."""
        return True

    def get_recovery_links(self, job: Job, request: HttpRequest) -> list[RecoveryLink]:
        """Return the pages on which the user can correct the input of a failed `job`, the preferred one first."""
        return []


JOB_KINDS: dict[str, JobKind] = {}

# Each worker sends this periodically, from a background thread.
cleanup_requested = Signal()


def register_job[H: Handler](name: str, title: StrOrPromise, kind: type[JobKind] = JobKind) -> Callable[[H], H]:
    """Register the decorated handler. Job rows store `name` and the arguments by name, so both must stay stable."""

    def register_handler(handler: H) -> H:
        JOB_KINDS[name] = kind(title, handler)
        return handler

    return register_handler


def load_handlers() -> None:
    autodiscover_modules("tasks")


def get_job_kind(name: str) -> JobKind:
    if name not in JOB_KINDS:
        load_handlers()
    return JOB_KINDS[name]
