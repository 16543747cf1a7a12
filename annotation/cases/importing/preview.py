"""A dry run of an import on its first documents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from annotation.cases.importing.duplicates import DuplicateIndex, make_case_keys
from annotation.cases.models import Corpus, NoteReason
from modelzoo.io import ColumnMapping, InputFile
from modelzoo.io.cases import DocumentResult, process_documents
from modelzoo.io.documents import read_documents
from modelzoo.text.prepare import prepare

MAX_DOCUMENTS = 100
MAX_EXAMPLES = 3


@dataclass
class ImportPreview:
    document_count: int
    is_partial: bool  # the files have further documents
    case_count: int
    missing_rationale_count: int
    examples: list[DocumentResult]
    unreadable: list[DocumentResult]
    skips: list[tuple[NoteReason, int]]


def preview_import(sources: Sequence[InputFile], mapping: ColumnMapping, corpus: str, split: str) -> ImportPreview:
    """Process the first documents of `sources`, and anonymize the samples in `mapping`."""
    try:
        documents = list(islice(read_documents(sources, mapping), MAX_DOCUMENTS + 1))
    finally:  # the page shows the samples next to an error too
        for samples in mapping.samples.values():
            samples[:] = (text if text.isascii() else prepare("", "", text).fact for text in samples)
    results = _skip_duplicates(process_documents(documents[:MAX_DOCUMENTS]), corpus, split)
    cases = [case for result in results for case in result.cases]
    return ImportPreview(
        document_count=len(results),
        is_partial=len(documents) > MAX_DOCUMENTS,
        case_count=len(cases),
        missing_rationale_count=sum(not case.rationale for case in cases),
        examples=[result for result in results if result.cases][:MAX_EXAMPLES],
        unreadable=[result for result in results if result.skip_reason == NoteReason.UNREADABLE][:MAX_EXAMPLES],
        skips=Counter(NoteReason(result.skip_reason) for result in results if result.skip_reason).most_common(),
    )


def _skip_duplicates(results: Sequence[DocumentResult], corpus: str, split: str) -> list[DocumentResult]:
    """Return `results` with a skip reason for each one that repeats an earlier one or a case in `corpus`."""
    duplicates = DuplicateIndex(Corpus.objects.filter(name=corpus).values_list("pk", flat=True).first() or 0, results)

    def check_result(result: DocumentResult) -> DocumentResult:
        if result.skip_reason:
            return result
        if duplicates.find_original(result, bool(split or result.split)):
            return replace(result, cases=[], skip_reason=NoteReason.DUPLICATE)
        if not (id := duplicates.find_free_id(result)):
            return replace(result, cases=[], skip_reason=NoteReason.KNOWN_ID)
        for key, case in zip(make_case_keys(id, result), result.cases, strict=True):
            duplicates.add(key, case)
        return result

    return list(map(check_result, results))
