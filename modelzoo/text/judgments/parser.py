from dataclasses import dataclass, field, replace

from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.text.judgments.facts import extract_fact
from modelzoo.text.judgments.headings import FactPassage, select_charge_passages, sum_passage_lengths
from modelzoo.text.judgments.layout import NormalizedText, normalize_layout
from modelzoo.text.judgments.opinion import extract_rationales
from modelzoo.text.judgments.sections import SkipReason, find_last_opinion_start, find_sections
from modelzoo.text.judgments.spans import Span, join_spans
from modelzoo.text.judgments.verdict import Conviction, extract_convictions
from modelzoo.text.masks import remove_spaces
from modelzoo.text.people import People, assign_aliases, assign_sole_defendant_aliases, find_names, scan_judgment_names

MAX_TOTAL_FACT_LENGTH = 20_000_000  # characters over all cases of one judgment, each of which repeats the fact


@dataclass(frozen=True, slots=True)
class ExtractedCase:
    """One defendant's conviction on one charge, with the fact and the rationale as verbatim text."""

    defendant: str
    charge: str
    fact: str
    rationale: str  # empty if the court only states that the charge is established
    fact_spans: list[Span]
    rationale_spans: list[Span]
    single: bool  # the judgment has one defendant and one charge


@dataclass(frozen=True, slots=True)
class ParsedJudgment:
    cases: list[ExtractedCase] = field(default_factory=list)
    skipped: SkipReason | None = None
    people: People = field(default_factory=dict)
    defendants: list[str] = field(default_factory=list)  # one per conviction
    roles: dict[str, str] = field(default_factory=dict)  # by name, from `scan_judgment_names`


def parse(original: str) -> ParsedJudgment:
    """Return the cases in the judgment text `original`, or the reason why it has none."""
    return add_people(extract_cases(original))


def extract_cases(original: str) -> ParsedJudgment:
    """Return the result of `parse` without its `people`."""
    normalized = normalize_layout(original)
    text = normalized.text
    sections = find_sections(text)
    if isinstance(sections, SkipReason):
        return ParsedJudgment(skipped=sections)
    convictions = extract_convictions(text, sections.verdict)
    if not convictions:
        is_acquittal = text.find("无罪", *sections.verdict) >= 0
        return ParsedJudgment(skipped=SkipReason.ACQUITTAL if is_acquittal else SkipReason.NO_CONVICTION)
    rationales = extract_rationales(text, sections.opinion, convictions)
    last_grounds_end = max((spans[0][1] for spans in rationales.values()), default=0)
    account = sections.account[0], find_last_opinion_start(text, sections.opinion[0], last_grounds_end)
    passages = extract_fact(text, account, list(dict.fromkeys(charge for _, charge in convictions)))
    if not passages:
        return ParsedJudgment(skipped=SkipReason.NO_FACT)
    if sum_passage_lengths(passages) * len(rationales) > MAX_TOTAL_FACT_LENGTH:
        raise InputError(
            Message("judgment.cases_too_long", "its cases would exceed the limit of {limit:,} characters").format(
                limit=MAX_TOTAL_FACT_LENGTH
            )
        )
    is_single = len(convictions) == 1
    cases = [
        _build_case(original, normalized, conviction, passages, rationales.get(conviction, []), is_single)
        for conviction in convictions
        if is_single or conviction in rationales
    ]
    cases = [case for case in cases if is_single or _is_defendant_mentioned(case)]
    if not cases:
        return ParsedJudgment(skipped=SkipReason.NO_REASONING)
    defendants = [defendant for defendant, _ in convictions]
    return ParsedJudgment(cases, defendants=defendants, roles=scan_judgment_names(text, sections.account[0]))


def add_people(parsed: ParsedJudgment) -> ParsedJudgment:
    return (
        replace(parsed, people=_find_people(parsed.cases, parsed.defendants, parsed.roles)) if parsed.cases else parsed
    )


def _build_case(
    original: str,
    normalized: NormalizedText,
    conviction: Conviction,
    passages: list[FactPassage],
    rationale_spans: list[Span],
    is_single: bool,
) -> ExtractedCase:
    passages = select_charge_passages(conviction.charge, passages)
    fact_spans = [normalized.to_original_span(passage.span) for passage in passages]
    rationale_spans = [normalized.to_original_span(span) for span in rationale_spans]
    fact, rationale = join_spans(original, fact_spans), join_spans(original, rationale_spans)
    return ExtractedCase(*conviction, fact, rationale, fact_spans, rationale_spans, is_single)


def _is_defendant_mentioned(case: ExtractedCase) -> bool:
    """Return whether the fact mentions the defendant, possibly by a redacted name or an organization's short name."""
    name, fact = case.defendant, "".join(case.fact.split())
    return name in fact or f"人{name[0]}某" in fact or (len(name) > 4 and "被告单位" in fact)


def _find_people(cases: list[ExtractedCase], defendants: list[str], judgment_roles: dict[str, str]) -> People:
    """Return each person's alias. With several defendants, each is 同案人 until `prepare` selects one."""
    passages = dict.fromkeys(passage for case in cases for passage in (case.fact, case.rationale))
    case_text = "\n".join(map(remove_spaces, passages))
    known_roles = judgment_roles | dict.fromkeys(defendants, "被告人")
    roles = find_names(case_text, known_roles)
    roles |= {name: role for name, role in known_roles.items() if role == "被告人" or not roles[name]}
    return assign_aliases(
        case_text, roles, assign_sole_defendant_aliases(defendants[0], roles) if len(set(defendants)) == 1 else {}
    )
