"""Automatic scores of runs."""

from annotation.cases.models import Case
from annotation.runs.models import Run, RunCounts
from modelzoo.metrics import METRICS, Counts, count
from modelzoo.metrics.registry import get_signatures
from modelzoo.monitor import SILENT, Monitor


def score_run(run: Run, monitor: Monitor = SILENT) -> Counts | None:
    """Compute and store the metric counts and `scores` of `run`. Return None if no case has a reference."""
    cases = list(Case.objects.with_rationale().filter(outputs__run=run).iter_system_cases())
    outputs = dict(run.outputs.values_list("case__key", "masked"))
    counts = count(cases, {case.id: outputs[case.id] for case in cases}, monitor, masked=True) if cases else None
    if counts:
        RunCounts.objects.update_or_create(run=run, defaults={"data": counts.to_bytes()})
    run.scores = _make_score_records(counts) if counts else []
    run.save(update_fields=["scores"])
    return counts


def load_run_counts(run: Run) -> Counts | None:
    """Return the counts of a finished `run`, recomputing them if the metric signatures have changed."""
    data = RunCounts.objects.filter(run=run).values_list("data", flat=True).first()
    counts = Counts.from_bytes(bytes(data)) if data else None
    return counts if counts and counts.signatures == get_signatures() else score_run(run)


def _make_score_records(counts: Counts) -> list[dict[str, object]]:
    return [
        {
            "metric": metric,
            "title": METRICS[metric].title,
            "tokens": METRICS[metric].group,
            "value": value,
            "signature": counts.get_signature(metric),
            "n": len(counts.ids),
        }
        for metric, value in counts.scores().items()
        if value is not None
    ]
