"""Conversion of a document to cases in their raw, anonymized and masked forms."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io.document_columns import PLACEHOLDER_PATTERN, VIEW_OPENING_PATTERN
from modelzoo.io.documents import EMPTY_CHARGE, SourceDocument
from modelzoo.io.files import UnreadableItem
from modelzoo.text.charges import has_multiple_charges, normalize_charge
from modelzoo.text.duplicates import compute_digest, compute_sketch
from modelzoo.text.judgments import ExtractedCase
from modelzoo.text.judgments.parser import ParsedJudgment, add_people, extract_cases
from modelzoo.text.judgments.spans import Span
from modelzoo.text.judgments.verdict import Conviction
from modelzoo.text.judgments.views import extract_view_rationale
from modelzoo.text.masks import People, select_defendant
from modelzoo.text.prepare import find_case_people, prepare

UNREADABLE, SEVERAL_CHARGES = "unreadable", "several_charges"
MAX_ID_LENGTH, MAX_NAME_LENGTH = 200, 100

# A separator within parentheses, as in 张某（又名甲、乙）, does not count.
_NAME_SEPARATOR_PATTERN = re.compile(r"(?:[\n、;；]|(?<=['\"]),)(?![^（(]{0,50}[）)])")
_IDENTITY_OR_PHONE_PATTERN = re.compile(r"\d{17}[\dX]|1\d{10}")


class ImportedCase(NamedTuple):
    """The fields of a stored case that derive from its text: the raw, anonymized and masked forms."""

    charge: str
    defendant: str
    single: bool
    people: People
    raw_fact: str
    raw_rationale: str
    fact: str
    rationale: str
    fact_words: str  # space-separated
    rationale_words: str
    fact_length: int  # in words
    rationale_length: int
    fact_spans: list[Span]
    rationale_spans: list[Span]
    digest: int
    sketch: bytes


@dataclass(frozen=True, slots=True)
class DocumentResult:
    """A document's cases, or the reason why it has none."""

    where: str
    id: str = ""  # the source's id if it identifies no person or judgment, or else a digest of the text
    has_source_id: bool = False
    public_id: str = ""  # the source's id if it leads to the published judgment; older corpora have it as a key
    has_uncut_view: bool = False  # the document has a court view, in which no rationale was found
    split: str = ""
    cases: list[ImportedCase] = field(default_factory=list)
    judgment: bytes = b""  # the text in UTF-16, compressed with zlib
    skip_reason: str = ""
    detail: str = ""


def process_documents(documents: Iterable[SourceDocument | UnreadableItem]) -> list[DocumentResult]:
    """Return one result per document. A failure on one document makes only that document unreadable."""
    documents = list(documents)
    try:
        return _process_batch(documents)
    except (InputError, LookupError, ValueError) as error:
        if len(documents) > 1:
            return [result for document in documents for result in process_documents([document])]
        cause = Message("document.parser_failed", "the parser failed on it ({error})")
        detail = error.message if isinstance(error, InputError) else cause.format(error=type(error).__name__)
        return [replace(_make_base_result(documents[0]), skip_reason=UNREADABLE, detail=detail)]


def _process_batch(documents: list[SourceDocument | UnreadableItem]) -> list[DocumentResult]:
    """Run each stage on all `documents` before the next, so that its code and tables stay in the CPU's caches."""
    judgments = [
        extract_cases(document.text) if isinstance(document, SourceDocument) and document.text else None
        for document in documents
    ]
    judgments = [parsed and add_people(parsed) for parsed in judgments]
    return list(map(_process_document, documents, judgments))


def _make_base_result(document: SourceDocument | UnreadableItem) -> DocumentResult:
    if isinstance(document, UnreadableItem):
        return DocumentResult(document.where, skip_reason=UNREADABLE, detail=document.cause)
    return DocumentResult(document.where, document.id[:MAX_ID_LENGTH], split=document.split)


def _process_document(document: SourceDocument | UnreadableItem, parsed: ParsedJudgment | None) -> DocumentResult:
    base = _make_base_result(document)
    if isinstance(document, UnreadableItem):
        return base
    result = _process_judgment(base, document.text, parsed) if parsed else _process_ready_case(base, document)
    if result.skip_reason:
        return result
    if any(max(len(case.charge), len(case.defendant)) > MAX_NAME_LENGTH for case in result.cases):
        cause = Message("document.name_too_long", "its charge or defendant is over {limit} characters")
        return replace(base, skip_reason=UNREADABLE, detail=cause.format(limit=MAX_NAME_LENGTH))
    if 0 < len(document.id) <= MAX_ID_LENGTH and not _has_identifying_id(document, result.cases):
        if document.has_public_id:  # a digest of the id alone could be reversed by enumerating docket numbers
            digest = compute_digest(document.id, document.text or document.fact)
            return replace(result, id=f"{digest:016x}", has_source_id=True, public_id=document.id)
        return replace(result, has_source_id=True)
    return replace(result, id=f"{compute_digest(*(case.raw_fact + case.raw_rationale for case in result.cases)):016x}")


def prepare_case_fields(extracted: ExtractedCase, people: People) -> ImportedCase:
    case = prepare("", extracted.charge, extracted.fact, extracted.rationale, extracted.defendant, people)
    return ImportedCase(
        charge=case.charge,
        defendant=extracted.defendant,
        single=extracted.single,
        people=select_defendant(people, extracted.defendant),
        raw_fact=extracted.fact,
        raw_rationale=extracted.rationale,
        fact=case.fact,
        rationale=case.rationale,
        fact_words=" ".join(case.fact_words),
        rationale_words=" ".join(case.rationale_words),
        fact_length=len(case.fact_words),
        rationale_length=len(case.rationale_words),
        fact_spans=extracted.fact_spans,
        rationale_spans=extracted.rationale_spans,
        digest=compute_digest(case.charge, case.fact, case.rationale),
        sketch=compute_sketch(case.fact),
    )


def _has_identifying_id(document: SourceDocument, cases: list[ImportedCase]) -> bool:
    """Return whether the document's id contains a name, identity number or phone number from its text."""
    names = {name for case in cases for name in case.people if len(name) > 1}
    return any(name in document.id for name in names) or any(
        number in (document.text or document.fact) for number in _IDENTITY_OR_PHONE_PATTERN.findall(document.id)
    )


def _process_judgment(base: DocumentResult, text: str, parsed: ParsedJudgment) -> DocumentResult:
    if parsed.skipped:
        return replace(base, skip_reason=parsed.skipped.value)
    cases = [prepare_case_fields(extracted, parsed.people) for extracted in parsed.cases]
    return replace(base, cases=cases, judgment=zlib.compress(text.encode("utf-16-le"), 1))


def _process_ready_case(base: DocumentResult, document: SourceDocument) -> DocumentResult:
    defendants = _split_defendants(document.defendant)
    first_defendant = defendants[0] if defendants else ""
    title = document.charge.removeprefix(first_defendant)  # 案由 may be a title that starts with the defendant's name
    if has_multiple_charges(title[: 10 * MAX_NAME_LENGTH]):
        return replace(base, skip_reason=SEVERAL_CHARGES, detail=" ".join(title.split())[:MAX_NAME_LENGTH])
    if not (charge := normalize_charge(title)):
        return replace(base, skip_reason=UNREADABLE, detail=EMPTY_CHARGE)
    rationale, view = (
        "" if PLACEHOLDER_PATTERN.fullmatch(text) else text for text in (document.rationale, document.view)
    )
    if VIEW_OPENING_PATTERN.match(rationale) or "判决如下" in rationale:
        rationale, view = "", rationale
    if view and not rationale:
        rationale = extract_view_rationale(view, Conviction(first_defendant, charge))
    people = find_case_people(document.fact, rationale, "、".join(defendants))
    defendant = first_defendant or next((name for name, alias in people.items() if alias == "被告人"), "")
    extracted = ExtractedCase(
        defendant, charge, document.fact, rationale, [], [], document.single and len(defendants) < 2
    )
    return replace(base, cases=[prepare_case_fields(extracted, people)], has_uncut_view=bool(view and not rationale))


def _split_defendants(cell: str) -> list[str]:
    """Return the names in `cell`, which may list several, as in CAIL."""
    names = [name.strip("[]'\" ") for name in _NAME_SEPARATOR_PATTERN.split(cell)]
    return [name for name in names if not PLACEHOLDER_PATTERN.fullmatch(name)]
