"""Turns the text that a system wrote into a stored `Output`: cleaned, without names, and masked for the metrics."""

import re
from collections import Counter
from collections.abc import Sequence

from annotation.cases.models import Case
from annotation.runs.models import Output
from modelzoo.text.cleanup import CleanedOutput, clean_output
from modelzoo.text.identifiers import redact_identifiers
from modelzoo.text.judgments import Conviction
from modelzoo.text.markup import has_unknown_tag
from modelzoo.text.masks import NAME_MASK, People, mask, remove_spaces
from modelzoo.text.people import find_mentions, find_names

_CLAUSE_END_PATTERN = re.compile("([，。；：])")


def build_generated_output(case_id: int, text: str, predicted_charge: str = "") -> Output:
    """A built-in system reads no names, and writes only the corpus's task, so its text is never cut."""
    cleaned = clean_output(text)
    return _build_output(text, cleaned, case_id=case_id, masked=mask(cleaned.text), predicted_charge=predicted_charge)


def build_imported_output(case: Case, text: str) -> Output:
    references = (case.rationale, case.raw_rationale)
    is_reference = remove_spaces(text) in map(remove_spaces, references)  # a supplied one may go beyond a rationale
    cleaned = CleanedOutput(text, [])
    if not is_reference:
        cleaned = clean_output(text, Conviction(case.defendant, case.charge), (case.fact, case.raw_fact))
    masked = case.masked_rationale if is_reference and text else _mask_like_reference(cleaned.text, case)
    output = _build_output(text, cleaned, case_id=case.pk, masked=masked)
    output.text = mask_people(output.text, case.people)
    return output


def _build_output(original: str, cleaned: CleanedOutput, **fields: object) -> Output:
    return Output(text=cleaned.text, original=original if cleaned.removals else "", removed=cleaned.removals, **fields)


def _mask_like_reference(text: str, case: Case) -> str:
    """Mask `text`, and give each clause that it shares with an exported form of the reference the reference's mask.

    An alias includes a role word, so 张三、李四 is exported as 被告人、同案人甲, whose mask has words that the
    reference's mask, <name>、<name>, lacks.
    """
    masked, reference = mask(text, case.people), case.masked_rationale
    clauses, reference_clauses = _CLAUSE_END_PATTERN.split(masked), _CLAUSE_END_PATTERN.split(reference)
    if not reference or set(clauses) <= set(reference_clauses):
        return masked
    exported_clauses = _CLAUSE_END_PATTERN.split(mask(case.rationale, case.people))
    if len(exported_clauses) != len(reference_clauses):
        return masked
    replacements = dict(zip(exported_clauses, reference_clauses, strict=True))
    replacements |= {clause: clause for clause in reference_clauses}
    return "".join(replacements.get(clause, clause) for clause in clauses)


def mask_people(text: str, people: People) -> str:
    """Replace names with <name> and redact identifying numbers. Amounts and dates are kept."""
    text = redact_identifiers(remove_spaces(text))
    pieces, end = [], 0
    for start, name in find_mentions(text, find_names(text, people)):
        pieces.append(text[end:start])
        end = start + len(name)
    return NAME_MASK.join([*pieces, text[end:]])


def count_removals(outputs: Sequence[Output]) -> dict[str, int]:
    """Return the `Run.diagnostics` that describe the cleanup of `outputs`."""
    counts = Counter(f"removed_{removal}" for output in outputs for removal in output.removed)
    counts.update("unknown_tags" for output in outputs if has_unknown_tag(output.text))
    return {"outputs": len(outputs), "empty": sum(not output.text for output in outputs), **counts}
