"""Adaptation of a precedent's clauses to a new fact: substitute its details and totals, reject unsupported clauses."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from modelzoo.evidence.analysis import GRADED_KINDS, Claim, FactAnalysis
from modelzoo.evidence.case_specifics import (
    BRIBE_ACCEPTANCE_PATTERN,
    DRUG_LIST_PATTERN,
    JOB_TITLE_PATTERN,
    extract_bribe_demand,
    extract_drug_name,
    extract_job_titles,
)
from modelzoo.evidence.checker import Verdict, are_competing_tiers, check_quantity
from modelzoo.evidence.outcomes import is_repaid_in_time
from modelzoo.evidence.quantities import LOWER_BOUND, Quantity, find_quantities, get_bound_type
from modelzoo.evidence.spans import DEFENDANT, PERSON_PATTERN, iter_clauses
from modelzoo.evidence.totals import Total
from modelzoo.systems.grounded.adverbs import ADVERB_PATTERNS, normalize_adverbs
from modelzoo.systems.grounded.formulas import FormulaVocabulary
from modelzoo.systems.grounded.settings import GroundedSettings
from modelzoo.systems.grounded.statute_wording import get_offense_name, get_required_fact_patterns, get_statute_wording
from modelzoo.text.details import VICTIM_COUNT_KINDS, Detail, DetailKind, find_details
from modelzoo.text.tokens import tokenize_words

LESSER_HARM_THRESHOLD = 0.3  # a harm other than the most severe is stated only above this probability
_OPENING_PATTERN = re.compile(f"^(?:本院认为[，,：:]?)?(?:{DEFENDANT}(?:等人)?)?")
# Phrases that introduce the conviction and are not part of the rationale.
_VERDICT_LEAD_IN_PATTERN = re.compile(
    "的行为(?:[，。]*$|[已均]?触犯[^，]*)|的(?:犯罪)?事实清楚|(?<![^，])(?:其行为[已己均]?触犯|(?:犯罪)?事实清楚|证据确)[^，]*"
)
_STRAY_COMMA_PATTERN = re.compile("(?<=法律)[，,](?=(?:行政)?法规)")
_CASUALTY = (
    r"(?:[\d一二两三四五六七八九十多]{1,2}人|他?人|被害人[甲乙丙丁]?)(?:当场)?"
    "(?:死亡|重伤|轻伤|轻微伤|受伤)(?:[（(]?[一二]级[）)]?)?"
)
_CASUALTIES_PATTERN = re.compile(f"{_CASUALTY}(?:[、，,]?{_CASUALTY})*")
_NUMERALS = "零一二三四五六七八九十"
_NUMBER_PATTERN = re.compile(r"[\d×第某]|[一二两三四五六七八九十][人次名起包处年月余]")
_STATUTORY_NUMBER_PATTERN = re.compile("三个月|[二两]次催收")
_OVERDUE_PATTERN = re.compile("超过三个月|不[退归]还")
# An amount in a clause with these words is rarely the total.
_PARTIAL_AMOUNT_PATTERN = re.compile("其中|个人|分得|实得|获利|渔利|牟利|违法所得|查获|缴获|未[退归]?还")


class Clause(NamedTuple):
    text: str
    claims: frozenset[Claim]


@dataclass
class ClauseEditor:
    analysis: FactAnalysis
    charge: str
    probabilities: dict[Claim, float]  # for each claim that a draft may state
    formulas: FormulaVocabulary
    settings: GroundedSettings
    _clause_cache: dict[str, str] = field(default_factory=dict)

    def rewrite_rationale(self, rationale: str, charge: str) -> list[str]:
        """Return the clauses of a precedent's `rationale`, rewritten for this fact. Some may still be unsupported."""
        text = _VERDICT_LEAD_IN_PATTERN.sub("", _OPENING_PATTERN.sub("", _STRAY_COMMA_PATTERN.sub("、", rationale)))
        text = text.replace(get_offense_name(charge), get_offense_name(self.charge))
        text = _CASUALTIES_PATTERN.sub(self._format_casualties, text) if self.settings.edit_details else text
        clauses = filter(None, (span.get_text(text).removeprefix(DEFENDANT) for span in iter_clauses(text)))
        return list(map(self._rewrite_clause, clauses) if self.settings.edit_details else clauses)

    def validate_clause(self, text: str) -> Clause | None:
        """Return `text` as a `Clause` with its claims, or None if the fact does not support all of it."""
        claims = frozenset((detail.kind, detail.value) for detail in _find_details_cached(text))
        if self.settings.edit_details and not claims <= self.probabilities.keys():
            return None
        return Clause(text, claims) if self._is_supported(text) or not self.settings.drop_particulars else None

    @cached_property
    def supported_text(self) -> str:
        """The text whose words a draft may use without support from precedents."""
        return "。".join(
            [
                self.analysis.fact,
                self.charge,
                get_statute_wording(self.charge),
                extract_bribe_demand(self.analysis.fact),
            ]
        )

    @cached_property
    def _top_values(self) -> dict[DetailKind, str]:
        """The most probable value of each detail kind."""
        return dict(sorted(self.probabilities, key=self.probabilities.__getitem__))

    @cached_property
    def _substitutions(self) -> dict[re.Pattern[str], str]:
        """This fact's replacements for a precedent's job title, drug and bribery verb, where they are unambiguous."""
        fact = self.analysis.fact
        replacements = {
            JOB_TITLE_PATTERN: extract_job_titles(fact),
            DRUG_LIST_PATTERN: extract_drug_name(fact),
            BRIBE_ACCEPTANCE_PATTERN: extract_bribe_demand(fact),
        }
        return {pattern: name for pattern, name in replacements.items() if name}

    def _rewrite_clause(self, text: str) -> str:
        if text not in self._clause_cache:
            adapted = normalize_adverbs(self._replace_details(text), self._top_values)
            self._clause_cache[text] = self._replace_specifics(self._replace_total(adapted))
        return self._clause_cache[text]

    def _replace_specifics(self, text: str) -> str:
        for pattern, name in self._substitutions.items():
            text = name.join(pattern.split(text))
        return text

    def _format_casualties(self, match: re.Match[str]) -> str:
        """Format this fact's casualties, with counts if `match` has a count or there are several victims."""
        casualties = [
            (harm, self._top_values[kind]) for harm, kind in VICTIM_COUNT_KINDS.items() if kind in self._top_values
        ]
        if not casualties or not _find_details_cached(match[0]):
            return match[0]
        casualties[1:] = [
            (harm, n)
            for harm, n in casualties[1:]
            if self.probabilities.get((DetailKind.HARM, harm), 0) > LESSER_HARM_THRESHOLD
        ]
        (harm, count), subject = casualties[0], re.match("他?人|被害人", match[0])
        if len(casualties) > 1 or count != "1" or not subject:
            return "、".join(f"{_format_numeral(count)}人{harm}" for harm, count in casualties)
        is_graded = "级" in match[0] and harm in ("重伤", "轻伤")
        return subject[0] + harm + self._top_values.get(DetailKind.HARM_GRADE, "") * is_graded

    def _replace_details(self, text: str) -> str:
        """Replace each tier, share of liability and harm with this fact's. 情节恶劣 is not replaced by 情节严重."""
        for kind, value, start, end in reversed(_find_details_cached(text)):
            top_value = self._top_values.get(kind, value)
            is_outranked = kind in GRADED_KINDS and are_competing_tiers(top_value, value)
            is_valid = (kind, value) in self.probabilities and not is_outranked
            if top_value != value and not is_valid and kind not in (*ADVERB_PATTERNS, *VICTIM_COUNT_KINDS.values()):
                text = text[:start] + top_value + text[end:]
        return text

    def _replace_total(self, text: str) -> str:
        quantities = _find_quantities_cached(text)
        total = self.analysis.totals.get(quantities[0].unit) if len(quantities) == 1 else None
        if not total or not total.is_certain or get_bound_type(text, quantities[0]):
            return text
        unit, _, (start, end) = quantities[0]
        return text[:start] + _format_total(total, unit, self.analysis.fact) + text[end:]

    def _is_supported(self, text: str) -> bool:
        if set(PERSON_PATTERN.findall(text)) - {DEFENDANT}:
            return False
        if not all(self._is_quantity_supported(text, quantity) for quantity in _find_quantities_cached(text)):
            return False
        if not all(re.search(pattern, self.analysis.fact) for pattern in get_required_fact_patterns(text)):
            return False
        if _OVERDUE_PATTERN.search(text) and is_repaid_in_time(self.analysis.fact):
            return False
        if any(name != self._substitutions.get(JOB_TITLE_PATTERN) for name in JOB_TITLE_PATTERN.findall(text)):
            return False
        masked = _mask_details_and_quantities(JOB_TITLE_PATTERN.sub(" ", text))
        has_number = _NUMBER_PATTERN.search(_STATUTORY_NUMBER_PATTERN.sub("", masked))
        return not has_number and all(map(self._is_word_allowed, _split_words_cached(masked)))

    def _is_word_allowed(self, word: str) -> bool:
        """Return whether `word` is supported, formulaic, or a compound of such words (采矿 + 许可证)."""
        if word in self.supported_text or self.formulas.allows_word(word, self.charge):
            return True
        return any(
            self._is_word_allowed(word[:i]) and self._is_word_allowed(word[i:]) for i in range(2, min(len(word) - 1, 5))
        )

    def _is_quantity_supported(self, text: str, quantity: Quantity) -> bool:
        """Return whether `quantity` is the total or a close bound on it. Other quantities may mean something else."""
        total, bound_type = self.analysis.totals.get(quantity.unit), get_bound_type(text, quantity)
        if not total or _PARTIAL_AMOUNT_PATTERN.search(text):
            return False
        if not bound_type:
            return total.is_certain and quantity.value == total.value and len(_find_quantities_cached(text)) == 1
        is_close = bound_type != LOWER_BOUND or total.value < 5 * quantity.value
        return is_close and check_quantity(self.analysis, text, quantity).verdict is Verdict.SUPPORTED


def _format_total(total: Total, unit: str, fact: str) -> str:
    """Return the fact's wording of `total`, or format the sum if it has several addends."""
    if len(total.spans) == 1:
        return total.spans[0].get_text(fact)
    is_approximate = any(re.search("[余多]", span.get_text(fact)) for span in total.spans)
    scale = "万" if all("万" in span.get_text(fact) for span in total.spans) else ""
    return f"{total.value / (1e4 if scale else 1):.6f}".rstrip("0").rstrip(".") + scale + "余" * is_approximate + unit


def _format_numeral(count: str) -> str:
    return _NUMERALS[int(count)] if int(count) < len(_NUMERALS) else count


def _mask_details_and_quantities(text: str) -> str:
    """Return `text` with its details and quantities replaced by spaces."""
    characters = list(text)
    for start, end in [
        *((detail.start, detail.end) for detail in _find_details_cached(text)),
        *(quantity.span for quantity in _find_quantities_cached(text)),
    ]:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


# Cached because the same precedent clauses recur across cases.
@lru_cache(maxsize=50_000)
def _find_details_cached(text: str) -> list[Detail]:
    return find_details(text)


_find_quantities_cached = lru_cache(maxsize=50_000)(find_quantities)
_split_words_cached = lru_cache(maxsize=50_000)(tokenize_words)
