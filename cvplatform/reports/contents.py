"""The sections of each kind of report, and the notices shown above them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from django.utils.timezone import localtime
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from annotation.translation import translate_message
from cvplatform.reports.base import Report
from cvplatform.reports.corpus import CorpusReport
from cvplatform.reports.document import Blocks, ParagraphBlock, ReportDocument, ReportSection
from cvplatform.reports.formatting import join_sentences
from cvplatform.reports.sections import automatic, breakdowns, correlations, human, methods, reliability
from cvplatform.reports.study import StudyReport


class SectionSpec(NamedTuple):
    title: StrOrPromise
    build_blocks: Callable[[Any], Blocks]
    options: tuple[str, ...] = ()  # the `ReportOptions` fields that affect the section


CORPUS_SECTIONS = {
    "summary": SectionSpec(_("Summary"), automatic.build_summary, ("against", "tokens")),
    "pairs": SectionSpec(_("All pairs"), automatic.build_pairwise_tests, ("tokens",)),
    "details": SectionSpec(_("Details"), breakdowns.build_details, ("against",)),
    "breakdowns": SectionSpec(_("Breakdowns"), breakdowns.build_breakdowns),
    "methods": SectionSpec(_("Methods"), methods.build_corpus_methods),
}
STUDY_SECTIONS = {
    "summary": SectionSpec(_("Summary"), human.build_summary, ("against", "tokens")),
    "ratings": SectionSpec(_("Ratings"), human.build_ratings),
    "agreement": SectionSpec(_("Agreement"), reliability.build_agreement),
    "metrics": SectionSpec(_("Metrics"), correlations.build_correlations, ("method", "tokens")),
    "breakdowns": SectionSpec(_("Breakdowns"), human.build_breakdowns),
    "planning": SectionSpec(_("Planning"), reliability.build_planning),
    "methods": SectionSpec(_("Methods"), methods.build_study_methods),
}


def get_section_specs(report: Report) -> dict[str, SectionSpec]:
    return STUDY_SECTIONS if isinstance(report, StudyReport) else CORPUS_SECTIONS


def build_document(report: Report, section_names: Iterable[str] = ()) -> ReportDocument:
    """Build the sections in `section_names`, or all of them if it is empty."""
    if empty_reason := report.get_empty_reason():
        return ReportDocument(report.name, "", "", [ReportSection("", [ParagraphBlock(empty_reason)])])
    specs = [get_section_specs(report)[name] for name in section_names or get_section_specs(report)]
    sections = [ReportSection(str(spec.title), list(spec.build_blocks(report))) for spec in specs]
    stamps = " · ".join(stamp for stamp, _sentence in _iter_notices(report) if stamp)
    return ReportDocument(report.name, format_notice(report), stamps, sections)


def format_notice(report: Report) -> str:
    return join_sentences(sentence for _stamp, sentence in _iter_notices(report))


def _iter_notices(report: Report) -> Iterator[tuple[str, str]]:
    """Yield each notice as a short stamp, which may be empty, and as a full sentence."""
    corpus = report.corpus if isinstance(report, CorpusReport) else None
    if isinstance(report, StudyReport):
        corpus = report.study.corpus
        if report.study.simulated:
            yield gettext("Simulated ratings"), gettext("These ratings are simulated: a program gave them, not people.")
        if report.get_metadata()["interim"]:
            yield (
                gettext("Interim"),
                gettext("This report is interim: the study has not closed, so its figures may change."),
            )
    for name, warning in report.list_run_warnings():
        stamp = (
            gettext("%(system)s is the references") % {"system": name} if warning.code == "outputs.references" else ""
        )
        yield stamp, gettext("%(system)s: %(warning)s") % {"system": name, "warning": translate_message(warning)}
    if report.as_of:
        time = {"time": f"{localtime(report.as_of):%Y-%m-%d %H:%M}"}
        sentence = gettext(
            "These are the figures of %(time)s. The data have changed since, and a worker is updating them."
        )
        yield gettext("As of %(time)s") % time, sentence % time
    if corpus and corpus.synthetic:
        yield (
            gettext("Invented cases"),
            gettext("The cases are invented, so the figures say nothing of real judgments."),
        )
