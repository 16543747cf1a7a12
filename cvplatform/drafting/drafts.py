"""Drafts a court view for one fact. The raw text stays in memory; only its anonymized form is stored or queued."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

from django.db.models import QuerySet

from annotation.cases.models import Case as CaseRow
from annotation.jobs.models import Job
from annotation.runs.model_files import load_system
from annotation.runs.models import Run
from cvplatform.drafting import comparisons
from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.evidence.spans import DEFENDANT
from modelzoo.i18n import Message
from modelzoo.systems.grounded.system import Draft, Grounded, RationaleReview
from modelzoo.systems.predictor import Prediction
from modelzoo.text.charges import normalize_charge
from modelzoo.text.masks import anonymize_text, strip_opening
from modelzoo.text.people import People
from modelzoo.text.prepare import find_case_people

MAX_FACT_LENGTH, MAX_RATIONALE_LENGTH, MAX_NAME_LENGTH = 20_000, 2000, 100
MIN_FACT_LENGTH = 10  # Chinese characters


@dataclass(frozen=True)
class DraftResult:
    run: Run
    case: PreparedCase  # anonymized, with the charge that the draft uses
    defendant: str
    charges: list[Prediction]
    draft: Draft
    checked: RationaleReview | None  # the review of the user's own rationale, if any

    @property
    def opening(self) -> str:
        return f"本院认为，{DEFENDANT}{self.defendant}"

    @property
    def closing(self) -> str:
        return f"，其行为已构成{self.case.charge}。"

    @property
    def court_view(self) -> str:
        return self.opening + self.draft.review.rationale.removeprefix(DEFENDANT) + self.closing

    def get_similar_cases(self) -> dict[str, CaseRow]:
        keys = [precedent.id for precedent, _ in self.draft.similar]
        return {
            row.key: row for row in self.run.corpus.cases.filter_current().filter(key__in=keys).only("key", "corpus")
        }


@dataclass(frozen=True)
class OtherDrafts:
    """The drafts that other systems have generated so far."""

    job: Job | None  # None if there is no other system
    reviews: list[tuple[Run, RationaleReview]]


def get_drafting_runs() -> QuerySet[Run]:
    """Return the finished `grounded` runs that have a model, newest first."""
    runs = (
        Run.objects.filter_finished()
        .filter(configuration__system="grounded", configuration__imported=False)
        .exclude(model="")
    )
    return runs.select_related("corpus").order_by("-finished")


def load_drafting_system(run: Run) -> Grounded:
    return _load_cached_system(run, run.finished)


@lru_cache(maxsize=2)
def _load_cached_system(run: Run, finished: object) -> Grounded:
    """Load `run`'s model. `finished` is in the cache key because a restored backup may reuse a run's id."""
    return cast(Grounded, load_system(run))


def create_draft(run: Run, fact: str, defendant: str = "", charge: str = "", rationale: str = "") -> DraftResult:
    """Draft under `charge`, or under the most probable charge if it is empty. Also check `rationale`, if given."""
    findings = _extract_findings(fact)
    if _count_chinese_characters(findings) < MIN_FACT_LENGTH:
        raise InputError(Message("drafting.fact_too_short", "This is too short to be a fact, or is not in Chinese."))
    if (
        charge.strip()
        and _count_chinese_characters(normalize_charge(charge)) < 2
        and charge not in load_drafting_system(run).predictor.charges
    ):
        raise InputError(
            Message(
                "drafting.invalid_charge",
                "This is not the name of a charge. Write it as the statute does, such as 盗窃罪.",
            )
        )
    system, people = load_drafting_system(run), _find_people(fact, rationale, defendant)
    case = PreparedCase("", "", [], fact=anonymize_text(findings, people))
    (charges,) = system.predictor.predict([case.fact])
    case = replace(case, charge=normalize_charge(charge) or charges[0].charge)
    name = defendant.strip().removeprefix(DEFENDANT) or next((key for key in people if people[key] == DEFENDANT), "")
    checked = system.review_rationale(case, anonymize_text(rationale, people)) if rationale.strip() else None
    return DraftResult(run, case, name, charges, system.create_draft(case), checked)


def _count_chinese_characters(text: str) -> int:
    return sum("一" <= character <= "鿿" for character in text)


def _find_people(fact: str, rationale: str, defendant: str) -> People:
    """Find the people, and reject a mistyped `defendant`: the real defendant's acts would be attributed to another."""
    text, name = "".join(fact.split()), "".join(defendant.split()).removeprefix(DEFENDANT)
    if name not in text and any(DEFENDANT + other in text for other in find_case_people(fact)):
        raise InputError(
            Message(
                "drafting.unknown_defendant",
                "The fact names another defendant, and not this one. Check the name, or leave it empty.",
            )
        )
    return find_case_people(fact, rationale, defendant)


def _extract_findings(text: str) -> str:
    """Return the findings of fact if `text` is a whole judgment. The indictment and the court view are not evidence."""
    before_view = text.partition("本院认为")[0]
    return (before_view.partition("经审理查明")[2] or before_view).lstrip("，,：: \n")


def get_other_drafts(run: Run, case: PreparedCase) -> OtherDrafts:
    if not (runs := comparisons.get_comparison_runs(run)):
        return OtherDrafts(None, [])
    comparison = comparisons.get_or_start_comparison(runs, case)
    rationales = [
        (other_run, comparison.rationales[str(other_run.pk)])
        for other_run in runs
        if str(other_run.pk) in comparison.rationales
    ]
    reviews = [
        (other_run, load_drafting_system(run).review_rationale(case, DEFENDANT + strip_opening(text)))
        for other_run, text in rationales
    ]
    return OtherDrafts(comparison.job, reviews)
