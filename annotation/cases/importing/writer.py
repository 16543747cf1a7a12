"""Deduplication, split assignment and storage of an import's documents."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from annotation.bulk import insert_rows
from annotation.cases.importing.duplicates import DuplicateIndex, make_case_keys
from annotation.cases.importing.splits import SplitGroups
from annotation.cases.models import Case, Import, ImportNote, Judgment, NoteReason, Split
from modelzoo.io.cases import DocumentResult, ImportedCase

CASE_COLUMNS = (
    *("corpus_id", "batch_id", "judgment_id", "key", "split", "public_id", "excluded", "replaced"),
    *ImportedCase._fields,
)


class PendingCase(NamedTuple):
    key: str
    split: str
    judgment: Judgment | None
    fields: ImportedCase
    public_id: str


class ImportWriter:
    """Writes an import's documents, with one transaction per chunk. A non-empty `split` overrides the documents'."""

    def __init__(self, batch: Import, split: str) -> None:
        self.batch = batch
        self.split = split
        self.groups = SplitGroups(batch.corpus)

    def write(self, results: Sequence[DocumentResult]) -> None:
        self.judgments: list[Judgment] = []
        self.cases: list[PendingCase] = []
        self.notes: list[ImportNote] = []
        self.duplicates = DuplicateIndex(self.batch.corpus_id, results)
        for result in results:
            self._add_document(result)
        with transaction.atomic():
            Judgment.objects.bulk_create(self.judgments)
            insert_rows(Case, CASE_COLUMNS, map(self._make_row, self.cases))
            ImportNote.objects.bulk_create(self.notes)
        newest_pks = Case.including_hidden.filter(batch=self.batch).order_by("-pk").values_list("pk", flat=True)
        self.groups.pks.extend(sorted(newest_pks[: len(self.cases)]))
        self.batch.documents += len(results)
        self.batch.cases_kept += len(self.cases)
        self.batch.reasons = dict(Counter(self.batch.reasons) + Counter(str(note.reason) for note in self.notes))

    def finalize_splits(self) -> None:
        for pk, split in self.groups.iter_split_changes():
            Case.including_hidden.filter(pk=pk).update(split=split)

    def _add_document(self, result: DocumentResult) -> None:
        explicit_split = self.split or result.split
        if result.skip_reason:
            self._add_note(result, result.skip_reason, result.detail)
        elif original := self.duplicates.find_original(result, bool(explicit_split)):
            self._add_note(result, NoteReason.DUPLICATE, f"= {original}")
        elif id := self.duplicates.find_free_id(result):
            self._add_to_split(result, id, explicit_split)
        else:
            self._add_note(result, NoteReason.KNOWN_ID)

    def _add_to_split(self, result: DocumentResult, id: str, explicit_split: str) -> None:
        neighbors = self.groups.find_neighbors(result.cases)
        fixed_splits = self.groups.get_fixed_splits(neighbors)
        split = Split(explicit_split) if explicit_split else next(iter(fixed_splits), "")
        if fixed_splits.keys() - {split}:
            conflicts = ", ".join(
                f"{self._get_key(index)} ({name})" for name, index in fixed_splits.items() if name != explicit_split
            )
            reason = NoteReason.CROSS_SPLIT_DUPLICATE if explicit_split else NoteReason.BETWEEN_SPLITS
            self._add_note(result, reason, f"≈ {conflicts}")
            if not explicit_split:
                return
        if id != result.id:
            self._add_note(result, NoteReason.RENAMED, f"→ {id}")
        if result.has_uncut_view:
            self._add_note(result, NoteReason.UNCUT_VIEW)
        self._add_cases(result, id, self.groups.add(result.cases, neighbors, split))

    def _add_cases(self, result: DocumentResult, id: str, split: str) -> None:
        judgment = None
        if result.judgment:
            self.judgments.append(judgment := Judgment(batch=self.batch, where=result.where, packed=result.judgment))
        for key, case in zip(make_case_keys(id, result), result.cases, strict=True):
            public_id = result.public_id and result.public_id + key.removeprefix(id)  # with a suffix such as #2
            self.cases.append(PendingCase(key, split, judgment, case, public_id))
            self.duplicates.add(key, case)
        self.batch.documents_kept += 1

    def _make_row(self, case: PendingCase) -> list[object]:
        """Return the database values for `CASE_COLUMNS`."""
        values = [json.dumps(value) if isinstance(value, dict | list) else value for value in case.fields]
        judgment_id = case.judgment and case.judgment.pk
        return [
            self.batch.corpus_id,
            self.batch.pk,
            judgment_id,
            case.key,
            str(case.split),
            case.public_id,
            False,
            False,
            *values,
        ]

    def _add_note(self, result: DocumentResult, reason: str, detail: str = "") -> None:
        self.notes.append(ImportNote(batch=self.batch, reason=reason, key=result.id, where=result.where, detail=detail))

    def _get_key(self, index: int) -> str:
        """Return the key of the case at `index` in `groups`, which may not be saved yet."""
        pks = self.groups.pks
        if index >= len(pks):
            return self.cases[index - len(pks)].key
        return Case.including_hidden.values_list("key", flat=True).get(pk=pks[index])
