"""Export of a corpus's cases and of an import's notes."""

import json
from collections.abc import Iterator
from itertools import batched
from types import SimpleNamespace
from typing import Any

from defusedcsv import csv

from annotation.cases.models import WARNING_REASONS, Case, CaseQuerySet, Corpus, Import

READ_BATCH_SIZE = 500


def export_cases(corpus: Corpus, raw: bool = False, split: str = "") -> Iterator[str]:
    """Yield the usable cases as JSON Lines, anonymized unless `raw`. `single` is written only if it is false."""
    fields = {"id": "key", "charge": "charge", "fact": "fact", "rationale": "rationale", "split": "split"}
    if raw:
        fields |= {"fact": "raw_fact", "rationale": "raw_rationale", "defendant": "defendant"}
    for *values, single in iter_export_rows(corpus, split, *fields.values(), "single"):
        yield format_json_line(dict(zip(fields, values, strict=True)) | ({} if single else {"single": False}))


def iter_export_rows(corpus: Corpus, split: str, *fields: str) -> Iterator[tuple[Any, ...]]:
    """Yield `fields` of the usable cases. They are read in batches, with no cursor left open in between."""
    cases = corpus.cases.filter_usable().filter(split=split) if split else corpus.cases.filter_usable()
    for pks in batched((pk for (pk,) in list_in_import_order(corpus, cases)), READ_BATCH_SIZE):
        rows = {row[0]: row[1:] for row in Case.objects.filter(pk__in=pks).values_list("pk", *fields)}
        yield from (rows[pk] for pk in pks)


def list_in_import_order(corpus: Corpus, cases: CaseQuerySet, *fields: str) -> list[tuple[Any, ...]]:
    """Return `pk` and `fields` of `cases`. A correction keeps its original's index, which outputs without ids need."""
    replaced = corpus.cases.filter(replaced=True).values("pk")  # an index-only query
    original_pks = dict(Case.objects.filter(pk__in=replaced).order_by("-pk").values_list("key", "pk"))
    corrections = cases.filter_current().filter(key__in=original_pks)
    sort_keys = {pk: original_pks[key] for pk, key in corrections.values_list("pk", "key")}
    return sorted(cases.values_list("pk", *fields), key=lambda case: sort_keys.get(case[0], case[0]))


def export_notes(batch: Import) -> Iterator[str]:
    """Yield CSV lines, with formulas escaped, for the documents that `batch` skipped or kept with a warning."""
    writer = csv.writer(SimpleNamespace(write=str))  # so that `writerow` returns the line
    yield "\ufeff" + writer.writerow(["where", "id", "reason", "kept", "detail"])
    for where, key, reason, detail in (
        batch.notes.order_by("pk").values_list("where", "key", "reason", "detail").iterator()
    ):
        yield writer.writerow([where, key, reason, "yes" if reason in WARNING_REASONS else "no", detail])


def format_json_line(record: dict[str, object]) -> str:
    line = json.dumps(record, ensure_ascii=False)
    for character in "\x85\u2028\u2029":  # `str.splitlines` treats these as line breaks
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line + "\n"
