"""The cases that a statistic is computed from, with outputs side by side and their differences marked."""

from cvplatform.reports.examples.base import ExampleFilterForm, mark_differences
from cvplatform.reports.examples.corpus import CorpusExamples
from cvplatform.reports.examples.study import StudyExamples

__all__ = ["CorpusExamples", "ExampleFilterForm", "StudyExamples", "mark_differences"]
