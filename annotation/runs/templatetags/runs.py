from typing import Any

from django import template

from annotation.runs.cleaning import mask_people
from annotation.runs.metric_titles import get_metric_title
from annotation.runs.models import Output, Run

register = template.Library()
register.filter("metric_title", get_metric_title)


@register.filter(name="score")
def get_score(run: Run, metric: str) -> float | None:
    """Return the character-level score of `run` for `metric`, or None if it has none or is unfinished."""
    values = (score["value"] for score in run.scores if score["metric"] == metric and score["tokens"] == "characters")
    return next(values, None) if run.finished else None


@register.filter
def group_by_metric(scores: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return one row for each metric, with its score on characters and on words."""
    rows: dict[str, dict[str, Any]] = {}
    for record in scores:
        if record["tokens"] not in ("characters", "words"):
            continue
        rows.setdefault(record["title"], {"title": record["title"]})[record["tokens"]] = record
    return list(rows.values())


@register.filter
def mask_original(output: Output) -> str:
    return mask_people(output.original, output.case.people)


@register.simple_tag
def get_case_outputs(case_ids: list[int]) -> list[Output]:
    outputs = Output.objects.filter(case__in=case_ids, run__finished__isnull=False).select_related("run__configuration")
    return sorted(outputs, key=lambda output: (output.run.name, output.run_id))
