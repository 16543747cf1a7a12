"""Finds a run by name and exports its outputs."""

import re
from collections.abc import Iterator

from annotation.cases.exporting import format_json_line
from annotation.cases.models import Corpus
from annotation.runs.cleaning import mask_people
from annotation.runs.models import Run
from modelzoo.errors import InputError


def find_run(corpus: Corpus, name: str) -> Run:
    """Return the newest finished run with this display name, else with this label ("NAME #ID"), else of this system."""
    runs = corpus.runs.filter_finished().order_by("pk")
    run = runs.filter_by_name(name).last()
    if not run and (label := re.fullmatch(r"(.+) #([0-9]{1,18})", name)):
        run = runs.filter_by_name(label[1]).filter(pk=label[2]).last()
    if run := run or runs.filter(configuration__system=name).last():
        return run
    known_names = ", ".join(sorted({run.name for run in runs})) or "none"
    raise InputError(f"{corpus} has no finished run of {name!r}; systems that have one: {known_names}.")


def export_outputs(run: Run, original: bool = False) -> Iterator[str]:
    """Yield JSON Lines. `original` adds each text as it was before the cleanup, also with people as <name>."""
    rows = run.outputs.order_by("case").values_list("case__key", "text", "original", "removed", "case__people")
    for key, text, raw_text, removed, people in rows.iterator():
        extra = {"original": mask_people(raw_text, people) or text, "removed": removed} if original else {}
        yield format_json_line({"id": key, "text": text} | extra)
