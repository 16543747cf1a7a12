"""The paper's Figure 5: which words of the fact a model attends to as it writes."""

import numpy as np

from annotation.cases.models import Case
from annotation.jobs.models import Job
from annotation.jobs.queueing import submit_job_once
from annotation.runs.model_files import load_system
from annotation.runs.models import Run
from cvplatform.reports.figures.charts import HeatMap
from cvplatform.reports.models import Attention
from modelzoo.monitor import Monitor
from modelzoo.systems.seq2seq.settings import ARCHITECTURES

MAX_COLUMNS = 48


def has_attention(run: Run) -> bool:
    return not run.imported and run.system in ARCHITECTURES and ARCHITECTURES[run.system].attention


def start_attention_job(run: Run, case: Case) -> Job:
    return submit_job_once("attention", f"{run.name} · {case.key}", run=run.pk, case=case.pk)


def store_attention(run: Run, case_id: int, monitor: Monitor) -> None:
    """Decode the case with `run`'s model and store the attention weights."""
    monitor.progress("decoding", 0, None)
    system = load_system(run.trained or run)
    (prepared,) = Case.objects.filter(pk=case_id).iter_system_cases()
    (target,) = system.generate_words([prepared])  # type: ignore[attr-defined]
    weights, source = system.attention(prepared, target)  # type: ignore[attr-defined]
    fields = {"source": source, "target": target, "weights": weights.astype(float).round(4).tolist()}
    Attention.objects.update_or_create(run=run, case_id=case_id, defaults=fields)


def build_heat_map(attention: Attention) -> HeatMap | None:
    """Return a heat map of the `MAX_COLUMNS` source words with the highest attention, in source order."""
    weights = np.array(attention.weights)
    if not weights.size:
        return None
    columns = np.sort(np.argsort(-weights.max(axis=0), kind="stable")[:MAX_COLUMNS])
    return HeatMap(attention.target, [attention.source[column] for column in columns], weights[:, columns].tolist())
