"""Correction and exclusion of cases. Finished runs and existing studies keep the earlier versions."""

import re

from django.db import transaction

from annotation.cases.models import Case
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io.cases import prepare_case_fields
from modelzoo.text.duplicates import are_near_duplicates
from modelzoo.text.judgments import ExtractedCase
from modelzoo.text.judgments.spans import Span
from modelzoo.text.masks import People, remove_spaces
from modelzoo.text.people import assign_aliases, find_names
from modelzoo.text.prepare import find_case_people


def correct_case(case: Case, defendant: str, charge: str, fact: str, rationale: str) -> Case:
    """Create a new version of `case` from raw text, with the same key and split."""
    text = case.judgment.text if case.judgment else ""
    fact_spans = case.fact_spans if fact == case.raw_fact else _locate_sentences(fact, text)
    rationale_spans = case.rationale_spans if rationale == case.raw_rationale else _locate_sentences(rationale, text)
    extracted = ExtractedCase(defendant, charge, fact, rationale, fact_spans, rationale_spans, case.single)
    fields = prepare_case_fields(extracted, _assign_aliases(case, extracted))._asdict()
    if duplicate_key := _find_new_near_duplicate(case, fields["sketch"]):
        message = Message(
            "correction.cross_split_duplicate",
            "With this fact the case would be a near-duplicate of {key}, in another split. Exclude that case first.",
        )
        raise InputError(message.format(key=duplicate_key))
    inherited = {
        name: getattr(case, name)
        for name in ("corpus_id", "batch_id", "judgment_id", "key", "public_id", "split", "excluded")
    }
    with transaction.atomic():
        if not Case.objects.filter_current().filter(pk=case.pk).update(replaced=True, excluded=True):
            raise InputError(
                Message(
                    "correction.conflict", "Someone has corrected this case in the meantime. Open its newest version."
                )
            )
        return Case.objects.create(**inherited, **fields)


def set_excluded(case: Case, excluded: bool) -> None:
    Case.objects.filter_current().filter(corpus=case.corpus_id, key=case.key).update(excluded=excluded)


def _find_new_near_duplicate(case: Case, sketch: bytes) -> str | None:
    """Return the key of a case in another split that is a near-duplicate of `sketch` but not of `case`'s own."""
    old_sketch = bytes(case.sketch)
    if sketch == old_sketch:
        return None
    others = case.corpus.cases.filter_usable().exclude(split=case.split).values_list("key", "sketch").iterator()
    matches = ((key, bytes(other)) for key, other in others if are_near_duplicates(sketch, bytes(other)))
    return next((key for key, other in matches if not are_near_duplicates(old_sketch, other)), None)


def _assign_aliases(case: Case, extracted: ExtractedCase) -> People:
    """Keep anonymizing every person of `case`, even one whom the name finder would miss in the new text."""
    text = remove_spaces(f"{extracted.fact}\n{extracted.rationale}")
    is_same_defendant = extracted.defendant == case.defendant
    assigned = (
        case.people if is_same_defendant else find_case_people(extracted.fact, extracted.rationale, extracted.defendant)
    )
    return assign_aliases(text, find_names(text, [*assigned, *case.people]), assigned)


def _locate_sentences(passage: str, text: str) -> list[Span]:
    """Return the spans in `text` of the sentences of `passage` that occur in it, merging adjacent spans."""
    spans: list[Span] = []
    for sentence in re.findall(r"[^。\n]+。?", passage):
        previous_end = spans[-1][1] if spans else 0
        if (start := text.find(sentence, previous_end)) >= 0:
            is_adjacent = spans and not text[previous_end:start].strip()
            spans.append((spans.pop()[0] if is_adjacent else start, start + len(sentence)))
    return spans
