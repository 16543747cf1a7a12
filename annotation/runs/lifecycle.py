"""Starts and deletes runs."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction

from annotation.cases.importing import validate_name
from annotation.cases.models import Corpus
from annotation.jobs.models import Job, QueueName
from annotation.jobs.queueing import submit_job
from annotation.runs.configurations import get_or_create_configuration, lock_configurations
from annotation.runs.execution import check_cases
from annotation.runs.model_files import delete_run_files
from annotation.runs.models import Configuration, Run
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.systems.registry import SYSTEMS, get_spec


def start_run(
    corpus: Corpus,
    system: str,
    preset: str = "",
    changes: Mapping[str, Any] | None = None,
    *,
    name: str = "",
    single_only: bool = True,
    predicted_charges: bool = False,
    queued: bool = True,
) -> Run:
    """Create a run and its job. Unless it is `queued` for a worker, the caller executes `run.job`."""
    spec = get_spec(system)
    defaults = spec.configure(preset).model_dump(mode="json")
    settings = spec.configure(preset, **(changes or {})).model_dump(mode="json")
    seed, preset = settings.pop("seed"), (preset or spec.default_preset) if any(spec.presets.values()) else ""
    differences = [f"{key}={value}" for key, value in settings.items() if value != defaults[key]]
    differences = [preset] * (preset not in ("", spec.default_preset)) + differences + ["all cases"] * (not single_only)
    default_name = f"{system} ({', '.join(differences)})" if differences else system
    configuration = Configuration(
        corpus=corpus, name=default_name, system=system, settings=settings, single_only=single_only, train_corpus=corpus
    )
    run = Run(corpus=corpus, seed=seed, preset=preset, predicted_charges=predicted_charges)
    return _submit_run(run, configuration, name, queued)


def start_decoding(
    trained: Run, corpus: Corpus, *, name: str = "", predicted_charges: bool = False, queued: bool = True
) -> Run:
    """Create a run that decodes `corpus` with the model of the finished run `trained`."""
    trained = trained.trained or trained
    if not (trained.finished and trained.model):
        raise InputError(Message("run.no_model", "Run {run} has no trained model.").format(run=trained.pk))
    source = Configuration.objects.get(runs=trained)
    name_suffix = "" if corpus == trained.corpus else f" (trained on {trained.corpus})"
    inherited = {field: getattr(source, field) for field in ("system", "settings", "single_only", "train_corpus")}
    configuration = Configuration(corpus=corpus, name=source.name + name_suffix, **inherited)
    run = Run(
        corpus=corpus, seed=trained.seed, preset=trained.preset, predicted_charges=predicted_charges, trained=trained
    )
    return _submit_run(run, configuration, name, queued)


@transaction.atomic
def reproduce_paper(corpus: Corpus, preset: str = "small", seeds: Iterable[int] = (1,)) -> list[Run]:
    """Queue every row of the paper's Tables 2 and 3."""
    names = [name for name, spec in SYSTEMS.items() if spec.in_paper]
    return [start_run(corpus, name, preset, {"seed": seed}) for seed in seeds for name in names]


@transaction.atomic
def _submit_run(run: Run, draft: Configuration, name: str, queued: bool) -> Run:
    if run.predicted_charges and not get_spec(draft.system).labelled:
        message = Message(
            "run.charge_unused", "{system} does not read the charge, so predicting it would change nothing."
        )
        raise InputError(message.format(system=draft.system))
    if name:
        draft.name = validate_name(name)
    run.configuration = get_or_create_configuration(draft, not name, run.predicted_charges)
    check_cases(run)
    run.save()
    run.job = submit_job("run", "", {"run": run.pk}, get_run_queue(run) if queued else "")
    run.save(update_fields=["job"])
    return run


def get_run_queue(run: Run) -> QueueName:
    spec = get_spec(run.system)
    return QueueName.GPU if spec.neural or spec.slow else QueueName.LIGHT


def delete_run(run: Run) -> None:
    """Delete `run` with its job, outputs and files. A worker that is executing it stops at the next heartbeat."""
    with transaction.atomic():
        lock_configurations(run.corpus)
        Job.objects.filter(run=run.pk).delete()
        Run.objects.filter(pk=run.pk).delete()
        if not Run.objects.filter(**run.score_key).exists():
            run.external_scores.delete()
        Configuration.objects.filter(pk=run.configuration_id, runs=None).delete()
    delete_run_files(run)
