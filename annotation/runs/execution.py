"""Executes a run: trains its system, decodes the test split and scores the outputs."""

import hashlib
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import batched
from typing import Any

from django.utils import timezone

import modelzoo
from annotation.cases.models import CaseQuerySet, Split
from annotation.runs import leakage
from annotation.runs.cleaning import build_generated_output, count_removals
from annotation.runs.model_files import delete_checkpoints, load_system, make_checkpoint_directory, store_system
from annotation.runs.models import Output, Run
from annotation.runs.notes import list_notes
from annotation.runs.scoring import score_run
from modelzoo import systems
from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.base import System, TrainableSystem
from modelzoo.systems.device import best_device, describe_device
from modelzoo.systems.registry import get_spec

OUTPUT_BATCH_SIZE = 1000
LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "rjieba")


def execute_run(run: Run, monitor: Monitor = SILENT, device: str | None = None) -> None:
    """Execute `run`. After a failure, another call resumes training; results are hidden until the run finishes."""
    if run.finished:
        return
    monitor.progress("loading", 0, None)
    check_cases(run)
    train, dev, test = (list(get_run_cases(run, split).iter_system_cases()) for split in Split)
    # Read before training, since correcting a case in the meantime creates a new row.
    test_sketches = leakage.load_sketches(get_run_cases(run, Split.TEST))
    run.diagnostics = {}
    if run.trained:
        test_sketches = drop_seen_test_cases(run, run.trained, test_sketches)
    elif get_spec(run.system).trainable or run.predicted_charges:
        train, dev = drop_leaking_training_cases(run, train, dev, test_sketches)
    case_ids = {case.key: case.pk for case in test_sketches}
    test = [case for case in test if case.id in case_ids]
    is_neural = get_spec(run.system).neural
    device = (device or best_device(monitor)) if is_neural else "cpu"
    record_provenance(run, [train, dev, test], describe_device(device) if is_neural else "CPU")
    system: System[Any]
    if run.trained:
        message = Message("run.decoding_size", "{cases:,} test cases, with the model of run {run}.")
        monitor.log(message.format(cases=len(test), run=run.trained.pk))
        system = load_system(run.trained, device)
    else:
        message = Message("run.split_sizes", "{train:,} train, {dev:,} dev and {cases:,} test cases.")
        monitor.log(message.format(train=len(train), dev=len(dev), cases=len(test)))
        system = build_system(run, train, dev, device, monitor)
    if run.predicted_charges:
        test = apply_predicted_charges(
            load_predictor_cases(run.trained, test_sketches) if run.trained else train, test, monitor
        )
    outputs = [
        build_generated_output(case_ids[case.id], text, case.charge if run.predicted_charges else "")
        for case, text in zip(test, system.generate(test, monitor), strict=True)
    ]
    finalize_run(run, outputs, monitor)
    delete_checkpoints(run)


def get_run_cases(run: Run, split: str) -> CaseQuerySet:
    cases = run.corpus.cases.filter_usable().filter(split=split)
    if run.single_only:
        cases = cases.filter(single=True)
    if split == Split.TEST:
        return cases
    return cases.none() if run.trained else cases.with_rationale()


def check_cases(run: Run) -> None:
    """Raise `InputError` if a split that `run` requires has no usable cases."""
    needs_train_split = not run.trained and (get_spec(run.system).trainable or run.predicted_charges)
    for split in [Split.TRAIN, Split.TEST] if needs_train_split else [Split.TEST]:
        if get_run_cases(run, split).exists():
            continue
        if split == Split.TEST:
            cause = Message("run.no_cases", "no cases")
        else:
            cause = Message("run.no_cases_with_rationale", "no cases with a rationale")
        if run.single_only and run.corpus.cases.filter_usable().filter(split=split, single=False).exists():
            message = Message(
                "run.split_has_no_single_cases",
                "The {split} split of {corpus} has {cause} from judgments with one defendant and one charge. "
                "Run on all cases instead.",
            )
        else:
            message = Message(
                "run.split_empty", "The {split} split of {corpus} has {cause}. Import more cases into it."
            )
        raise InputError(message.format(split=split.value, corpus=run.corpus.name, cause=cause))


def record_provenance(run: Run, splits: Iterable[list[PreparedCase]], device: str) -> None:
    digest = hashlib.sha256(run.trained.fingerprint.encode() if run.trained else b"")
    for cases in splits:
        for case in cases:
            texts = (case.id, case.charge, case.fact, case.rationale, *case.fact_words, "", *case.rationale_words)
            digest.update(("\t".join(texts) + "\n").encode())
        digest.update(b"\f")
    run.fingerprint, run.device = digest.hexdigest(), device[:100]
    run.versions = {"courtview": modelzoo.__version__, "python": platform.python_version()}
    run.versions |= {library: version(library) for library in LIBRARIES}
    run.save(update_fields=["fingerprint", "device", "versions"])


def drop_leaking_training_cases(
    run: Run, train: list[PreparedCase], dev: list[PreparedCase], test: list[leakage.CaseSketch]
) -> tuple[list[PreparedCase], list[PreparedCase]]:
    """Return `train` and `dev` without the near-duplicates of `test`, and record them as the run's training set."""
    sketches = leakage.load_sketches(get_run_cases(run, Split.TRAIN) | get_run_cases(run, Split.DEV))
    dropped = leakage.find_duplicate_keys(sketches, test)
    train, dev = ([case for case in cases if case.id not in dropped] for cases in (train, dev))
    if not train:
        message = Message(
            "run.only_duplicates_in_train",
            "Every train case of {corpus} is a near-duplicate of a test case. Import other cases into the train split.",
        )
        raise InputError(message.format(corpus=run.corpus.name))
    leakage.store_training_set(run, (case.pk for case in sketches if case.key not in dropped))
    run.diagnostics["dropped_duplicates"] = len(dropped)
    return train, dev


def drop_seen_test_cases(run: Run, trained: Run, test: list[leakage.CaseSketch]) -> list[leakage.CaseSketch]:
    """Return `test` without the near-duplicates of the cases that `trained` was fitted on.

    One without a reference is never scored, so it is kept and counted.
    """
    seen = leakage.find_duplicate_keys(test, leakage.load_training_sketches(trained))
    dropped = seen.intersection(get_run_cases(run, Split.TEST).with_rationale().values_list("key", flat=True))
    if len(dropped) == len(test):
        message = Message(
            "run.only_duplicates_in_test",
            "Every test case of {corpus} is a near-duplicate of a training case of run {run}. Decode another corpus.",
        )
        raise InputError(message.format(corpus=run.corpus.name, run=trained.pk))
    run.diagnostics |= {"unscored_duplicates": len(dropped), "decoded_duplicates": len(seen - dropped)}
    return [case for case in test if case.key not in dropped]


def load_predictor_cases(trained: Run, test: list[leakage.CaseSketch]) -> list[PreparedCase]:
    """Return the current train split of `trained`, without the near-duplicates of `test`."""
    cases = get_run_cases(trained, Split.TRAIN)
    dropped = leakage.find_duplicate_keys(leakage.load_sketches(cases), test)
    return [case for case in cases.iter_system_cases() if case.id not in dropped]


def apply_predicted_charges(
    train: list[PreparedCase], test: list[PreparedCase], monitor: Monitor
) -> list[PreparedCase]:
    from modelzoo.systems.predictor import ChargePredictor  # slow to import, and pages import this module

    relabeled = list(ChargePredictor.fit(train, monitor).replace_charges(test))
    correct_count = sum(case.charge == predicted.charge for case, predicted in zip(test, relabeled, strict=True))
    message = Message(
        "run.charge_accuracy", "The predicted charge is the court's in {correct:,} of {cases:,} test cases."
    )
    monitor.log(message.format(correct=correct_count, cases=len(test)))
    return relabeled


def build_system(
    run: Run, train: list[PreparedCase], dev: list[PreparedCase], device: str, monitor: Monitor
) -> System[Any]:
    """Create the system of `run`. If it is trainable, fit it and store its model."""
    system: System[Any] = systems.create(run.system, device=device, **run.settings)
    if isinstance(system, TrainableSystem):
        system.fit(train, dev, monitor, make_checkpoint_directory(run) / f"{run.fingerprint}.safetensors")
        store_system(run, system)
    return system


def finalize_run(run: Run, outputs: Sequence[Output], monitor: Monitor) -> None:
    """Store `outputs`, score them and mark `run` as finished. Generated and imported runs both end here."""
    monitor.progress("scoring", 0, None)
    run.outputs.all().delete()  # left by an earlier attempt
    for batch in batched(outputs, OUTPUT_BATCH_SIZE):
        for output in batch:
            output.run = run
        Output.objects.bulk_create(batch)
    score_run(run, monitor)
    run.diagnostics = {name: count for name, count in (run.diagnostics | count_removals(outputs)).items() if count}
    for note in list_notes(run.diagnostics):
        monitor.log(note)
    run.finished = timezone.now()
    run.save(update_fields=["diagnostics", "finished"])
