"""Detection of documents that a corpus already has, and allocation of case keys."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from annotation.cases.models import Case
from modelzoo.io.cases import DocumentResult, ImportedCase
from modelzoo.text.duplicates import are_near_duplicates


class ExistingCase(NamedTuple):
    """The identifying fields of a case whose key is in use."""

    sketch: bytes
    charge: str
    defendant: str

    def is_version_of(self, case: ImportedCase) -> bool:
        same_person = self.defendant == case.defendant or not (self.defendant and case.defendant)
        return same_person and self.charge == case.charge and are_near_duplicates(bytes(self.sketch), case.sketch)


class DuplicateIndex:
    """The cases of a corpus that share a key or a digest with one chunk of `results`."""

    def __init__(self, corpus_id: int, results: Sequence[DocumentResult]) -> None:
        keys = [
            key
            for result in results
            if result.cases
            for id in _get_known_ids(result)
            for key in make_case_keys(id, result)
        ]
        same_key = Case.including_hidden.filter_current().filter(corpus=corpus_id, key__in=keys)
        rows = same_key.values_list("key", *ExistingCase._fields)
        self.cases_by_key = {key: ExistingCase(*fields) for key, *fields in rows}
        self.keys_by_digest: defaultdict[int, list[str]] = defaultdict(list)
        # With a filter on the corpus, SQLite would scan the corpus index instead of using the digest index.
        digests = {case.digest for result in results for case in result.cases}
        same_digest = Case.including_hidden.filter(digest__in=digests).order_by("pk")
        for corpus, digest, key in same_digest.values_list("corpus", "digest", "key"):
            if corpus == corpus_id:
                self.keys_by_digest[digest].append(key)

    def add(self, key: str, case: ImportedCase) -> None:
        self.cases_by_key[key] = ExistingCase(case.sketch, case.charge, case.defendant)
        self.keys_by_digest[case.digest].append(key)

    def find_original(self, result: DocumentResult, has_explicit_split: bool) -> str | None:
        """Return the key of the case that `result` duplicates. A copy with an explicit split and a new id is kept."""
        matches = [self.keys_by_digest[case.digest] for case in result.cases]
        if not all(matches):
            return None
        same_id = next((id for id in _get_known_ids(result) if id in matches[0]), None)
        return same_id or (None if has_explicit_split and result.has_source_id else matches[0][0])

    def find_free_id(self, result: DocumentResult) -> str | None:
        """Return an unused id for `result`, or None if the corpus has another version of it.

        Each file may number its rows from 1, so a used id alone does not imply the same case.
        """
        if result.public_id and any(
            self._has_version(id, result) for id in _get_candidate_ids(result.public_id, result)
        ):
            return None
        for id in _get_candidate_ids(result.id, result):
            if not any(key in self.cases_by_key for key in make_case_keys(id, result)):
                return id
            if self._has_version(id, result):
                break
        return None

    def _has_version(self, id: str, result: DocumentResult) -> bool:
        existing = [self.cases_by_key[key] for key in make_case_keys(id, result) if key in self.cases_by_key]
        return any(other.is_version_of(case) for other in existing for case in result.cases)


def make_case_keys(id: str, result: DocumentResult) -> list[str]:
    return [id if number == 1 else f"{id}#{number}" for number in range(1, len(result.cases) + 1)]


def _get_candidate_ids(id: str, result: DocumentResult) -> tuple[str, str]:
    """Return `id`, and a fallback with a digest suffix."""
    return id, f"{id}~{result.cases[0].digest % 16**8:08x}"


def _get_known_ids(result: DocumentResult) -> list[str]:
    """Return every id under which the corpus may have `result`."""
    return [id for base in (result.id, result.public_id) if base for id in _get_candidate_ids(base, result)]
