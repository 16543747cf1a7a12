"""Imports an external system's outputs as a finished run."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from django.db import transaction

import modelzoo
from annotation.cases import importing
from annotation.cases.exporting import READ_BATCH_SIZE
from annotation.cases.models import Case, Corpus
from annotation.locks import lock_import
from annotation.runs.cleaning import build_imported_output, count_removals
from annotation.runs.configurations import RESERVED_NAME, lock_configurations
from annotation.runs.execution import finalize_run
from annotation.runs.lifecycle import delete_run
from annotation.runs.matching import match_outputs
from annotation.runs.models import Output, Run
from annotation.runs.notes import list_notes
from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import ColumnMapping, InputFile, limits
from modelzoo.io.outputs import OUTPUT_LAYOUT
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.registry import SYSTEMS


class LoadedOutputs(NamedTuple):
    outputs: list[Output]  # unsaved
    diagnostics: dict[str, int]  # see `Run.diagnostics`
    matched_count: int  # more than `len(outputs)` if those were limited


def load_outputs(
    source: str | Path | InputFile,
    corpus: Corpus,
    mapping: ColumnMapping,
    monitor: Monitor = SILENT,
    limit: int | None = None,
) -> LoadedOutputs:
    """Join `source` to the test cases of `corpus`, and clean its first `limit` outputs, or all of them."""
    records, diagnostics = match_outputs(source, corpus, mapping)
    outputs, is_reference = [], []
    for pks in batched(sorted(records)[:limit], READ_BATCH_SIZE):
        for case in list(Case.objects.filter(pk__in=pks).defer("fact_words").order_by("pk")):
            outputs.append(output := build_imported_output(case, records[case.pk].text))
            if len(output.text) > limits.MAX_OUTPUT_LENGTH:
                cause = limits.TEXT_TOO_LONG.format(limit=limits.MAX_OUTPUT_LENGTH)
                raise InputError(format_located_error(records[case.pk].where, cause))
            if case.rationale_words:
                is_reference.append(output.masked == case.masked_rationale)
            monitor.progress("loading", len(outputs), len(records))
    diagnostics |= count_removals(outputs) | {"references": sum(is_reference), "with_reference": len(is_reference)}
    return LoadedOutputs(outputs, diagnostics, len(records))


def import_outputs(
    source: str | Path | InputFile,
    corpus: Corpus,
    system: str,
    monitor: Monitor = SILENT,
    overrides: Mapping[str, str] | None = None,
) -> Run:
    """Return a finished, scored run named `system`. Importing the same texts again returns the same run."""
    system = validate_imported_name(system, corpus)
    monitor.progress("loading", 0, None)
    mapping = ColumnMapping(OUTPUT_LAYOUT, overrides)
    outputs, diagnostics, _matched_count = load_outputs(source, corpus, mapping, monitor)
    for line in mapping.summarize():
        monitor.log(line)
    fingerprint = hash_outputs(outputs)
    with lock_import(Message("outputs.lock_name", "the outputs of {corpus}").format(corpus=corpus.name), monitor):
        for abandoned in corpus.runs.filter(configuration__imported=True, finished=None):  # by a killed process
            delete_run(abandoned)
        previous = corpus.runs.filter_by_name(system).order_by("pk").last()
        if previous and previous.fingerprint == fingerprint:
            for note in list_notes(diagnostics):
                monitor.log(note)
            return previous
        run = _create_run(corpus, system, fingerprint)
        run.diagnostics = diagnostics
        try:
            finalize_run(run, outputs, monitor)
        except BaseException:
            delete_run(run)
            raise
    if previous:
        message = Message(
            "outputs.replaced",
            "These outputs replace those of {previous} in the corpus's report. "
            "That run keeps its outputs, its external scores and its studies.",
        )
        monitor.log(message.format(previous=str(previous)))
    return run


def hash_outputs(outputs: Iterable[Output]) -> str:
    rows = sorted((output.case_id, output.text, *filter(None, [output.original])) for output in outputs)
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()


@transaction.atomic
def _create_run(corpus: Corpus, name: str, fingerprint: str) -> Run:
    lock_configurations(corpus)
    defaults = {"system": name, "imported": True, "train_corpus": corpus}
    configuration, _created = corpus.configurations.get_or_create(
        name=validate_imported_name(name, corpus), defaults=defaults
    )
    return configuration.runs.create(
        corpus=corpus, fingerprint=fingerprint, versions={"courtview": modelzoo.__version__}
    )


def validate_imported_name(name: str, corpus: Corpus | None = None) -> str:
    """Return the stripped `name`, unless it belongs to a system or a configuration that CourtView runs itself."""
    name = importing.validate_name(name)
    generated = Run.objects.filter(corpus=corpus, configuration__imported=False)
    if (
        name in SYSTEMS
        or generated.filter_by_name(name).exists()
        or generated.filter(configuration__name=name).exists()
    ):
        raise InputError(RESERVED_NAME.format(name=name))
    return name
