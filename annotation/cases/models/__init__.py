from annotation.cases.models.cases import Case, CaseQuerySet, Split
from annotation.cases.models.corpora import Corpus
from annotation.cases.models.imports import WARNING_REASONS, Import, ImportNote, Judgment, NoteReason

__all__ = [
    "WARNING_REASONS",
    "Case",
    "CaseQuerySet",
    "Corpus",
    "Import",
    "ImportNote",
    "Judgment",
    "NoteReason",
    "Split",
]
