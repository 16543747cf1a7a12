"""Other systems' drafts. A worker generates them, because most systems need torch or a large index."""

import hashlib
import json
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.jobs.models import Job
from annotation.jobs.queueing import submit_job
from annotation.runs.model_files import load_system
from annotation.runs.models import Run
from cvplatform.drafting.models import Comparison
from modelzoo.case import PreparedCase
from modelzoo.monitor import Monitor
from modelzoo.systems.registry import SYSTEMS
from modelzoo.text.masks import mask
from modelzoo.text.tokens import tokenize_words

RETENTION_PERIOD = timedelta(days=1)


def get_comparison_runs(run: Run) -> list[Run]:
    """Return the newest trained run of each other system on `run`'s corpus, in the order of the paper's tables."""
    trained = (
        run.corpus.runs.filter_finished()
        .exclude(model="")
        .exclude(configuration__system=run.system)
        .order_by("finished")
    )
    newest = {other.system: other for other in trained}
    return [newest[system] for system in SYSTEMS if system in newest]


def get_or_start_comparison(runs: list[Run], case: PreparedCase) -> Comparison:
    """Return the comparison of `runs` on the anonymized `case`, submitting its job on the first request."""
    arguments = {"runs": [run.pk for run in runs], "charge": case.charge, "fact": case.fact}
    digest = hashlib.sha256(json.dumps(arguments).encode()).hexdigest()
    if existing := Comparison.objects.select_related("job").filter(digest=digest).first():
        return existing
    with transaction.atomic():
        comparison, created = Comparison.objects.get_or_create(digest=digest)
        if created:
            comparison.job = submit_job("comparison", case.charge, {"comparison": comparison.pk, **arguments})
            comparison.save()
    return comparison


def delete_expired_comparisons() -> None:
    """Delete the jobs older than `RETENTION_PERIOD`, with their facts. The deletion cascades to their comparisons."""
    expired = Job.objects.filter(kind="comparison", created__lt=timezone.now() - RETENTION_PERIOD)
    if expired.exists():  # on SQLite, even an empty DELETE acquires the write lock
        expired.delete()


def generate_rationales(comparison: Comparison, run_ids: list[int], charge: str, fact: str, monitor: Monitor) -> None:
    """Generate and store each run's missing rationale, then erase `fact` from the job's arguments."""
    case = PreparedCase("", charge, tokenize_words(mask(fact)), fact=fact)
    for run in Run.objects.filter(pk__in=run_ids).exclude(pk__in=list(comparison.rationales)).order_by("pk"):
        monitor.progress("decoding", len(comparison.rationales), len(run_ids))
        (comparison.rationales[str(run.pk)],) = load_system(run).generate([case])
        comparison.save(update_fields=["rationales"])
    # The fact is no longer needed, and may contain a name that anonymization missed.
    Job.objects.filter(kind="comparison", arguments__comparison=comparison.pk).update(
        arguments={"comparison": comparison.pk, "runs": [], "charge": charge, "fact": ""}
    )
