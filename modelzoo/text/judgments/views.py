"""Extraction of the rationale from a court view, such as a table cell or a system's output."""

import re
from collections.abc import Iterator

from modelzoo.text.judgments.layout import normalize_layout
from modelzoo.text.judgments.opinion import extract_rationales
from modelzoo.text.judgments.sections import find_view_opinion
from modelzoo.text.judgments.spans import Span, find_segment_start, join_spans
from modelzoo.text.judgments.verdict import Conviction

_CLAUSE_PATTERN = re.compile(r"[^，,。；;\n]+[，,。；;\n]*")
# A conclusion, a sentencing decision, a sentence or a citation of the Criminal Law. Some references end with a
# citation, so it needs punctuation after it, unless it is the conclusion 其行为触犯了《…》.
_BEYOND_RATIONALE_PATTERN = re.compile(
    r"(?<![不未])构成(?!共同|单位犯)(?:犯|[^，,。；]{2,45})罪|其行为[均已]{0,2}触犯了?《"
    r"|(?<![不未])(?:触犯|依照)[^，,。；]{0,10}刑[法律][^，,。；]{0,60}[，,。；]"
    r"|罪名[^，,。]{0,4}(?:成立|正确)|指控[^，,。]{0,30}成立|追究[^，,。]{0,12}刑事责任"
    r"|(?:[从减]轻|从重|从宽)处[罚理]|(?:判决|判处|裁定)如下|犯[^，,。；]{2,45}罪[，,]判处|罪[，,]判处"
)
_PRIOR_CONVICTION_PATTERN = re.compile(r"曾经?[因被于犯]|因犯|因[^，,。；]{2,20}罪[，,]判处")
# Clauses that lead up to a conclusion or continue it: sentencing circumstances, evidence, penalties and citations.
_ANCILLARY_CLAUSE_PATTERN = re.compile(
    r"[累再初偶从主]犯|自首|坦白|立功|供述|认罪|悔罪|[到归投]案|案发后|退[赃赔缴]|赔偿|谅解|鉴于|前科|未遂"
    r"|事实清楚|证据|量刑|本院|判决|综上|公诉机关|辩[护称解]|予以?(?:支持|采纳|确认|惩处)|判处|罚金|缓刑|第[^，,。]{1,9}条|之规定"
)
_CONNECTIVES_PATTERN = re.compile(r"(?:[其的已均应当以可予对故]|行为|依法|酌情|已经|\W){1,20}$")
_SEVERITY_PATTERN = re.compile("[属系且]?(?:数额|数量|情节|后果)")
_SUBJECT_PATTERN = re.compile(r"\W*(?:被告人?|上诉人)?[\w×*]{0,3}(?:、(?:被告人)?[\w×*]{1,3})*")
_OPENING_PUNCTUATION = "，,：:】 \t\r\n\u3000"
_NAME_LIST_PATTERN = re.compile(r"被告人[\w×]{2,3}(?:、(?:被告人)?[\w×]{2,3})+")


def extract_view_rationale(view: str, conviction: Conviction) -> str:
    """Return the rationale for `conviction` in `view`, which is a rationale, a whole court view or a whole judgment.

    An empty defendant or charge matches any. The result is empty if `view` goes beyond a rationale but states no
    grounds for the charge, so it never contains the conviction or the sentence.
    """
    normalized = normalize_layout(view)
    start, end = find_view_opinion(normalized.text)
    if spans := _find_rationale_spans(normalized.text, (start, end), conviction):
        return join_spans(view, list(map(normalized.to_original_span, spans)))
    rest = normalized.text[start:].lstrip(_OPENING_PUNCTUATION)
    if not rest or goes_beyond_rationale(rest) or (conviction.charge and conviction.charge in rest):
        return ""
    return view[normalized.original_offsets[-len(rest)] :]


def goes_beyond_rationale(text: str) -> bool:
    """Return whether `text` has a conclusion, a sentencing decision or a sentence, other than a prior conviction."""
    return any(_find_conclusions(text))


def extract_unattributed_grounds(view: str) -> str:
    """Return the first grounds in the opinion of `view`, up to the next clause that goes beyond a rationale.

    Unlike `extract_view_rationale`, this needs no conclusion that names a charge.
    """
    normalized = normalize_layout(view)
    start, end = find_view_opinion(normalized.text)
    text = normalized.text[:end]
    for clause, offset in [*_find_conclusions(text, start), ((end, end), end)]:
        # The conclusion's own clause may start with the severity, or with the only grounds.
        preceding = None if _SEVERITY_PATTERN.match(text, clause[0]) else _trim_grounds(text, start, clause[0])
        if span := preceding or _trim_grounds(text, start, offset, is_partial=True):
            return join_spans(view, [normalized.to_original_span(span)]).strip(_OPENING_PUNCTUATION + "。；;")
        start = clause[1]
    return ""


def _find_conclusions(text: str, start: int = 0) -> Iterator[tuple[Span, int]]:
    """Yield the span of each clause that goes beyond a rationale, and the offset at which it does."""
    if not _BEYOND_RATIONALE_PATTERN.search(text, start):
        return
    for clause in _CLAUSE_PATTERN.finditer(text, start):
        bounds = clause.start(), clause.end() + len("判处")
        conclusion = _BEYOND_RATIONALE_PATTERN.search(text, *bounds)
        if conclusion and not _PRIOR_CONVICTION_PATTERN.search(text, *bounds):
            yield clause.span(), conclusion.start()


def _trim_grounds(text: str, start: int, end: int, *, is_partial: bool = False) -> Span | None:
    """Return the span from the first to the last clause with grounds. `is_partial` means that `end` splits a clause."""
    if is_partial and (connectives := _CONNECTIVES_PATTERN.search(text, start, end)):
        end = connectives.start()
    clauses = [
        clause
        for clause in _CLAUSE_PATTERN.finditer(text, start, end)
        if not _ANCILLARY_CLAUSE_PATTERN.search(clause[0])
        and not _SUBJECT_PATTERN.fullmatch(_CONNECTIVES_PATTERN.sub("", clause[0].replace("<name>", "某")).strip())
    ]
    if not clauses:
        return None
    return max(start, find_segment_start(text, "。；;", start, clauses[0].start())), clauses[-1].end()


def _find_rationale_spans(text: str, opinion: Span, conviction: Conviction) -> list[Span]:
    """Return the spans of the first grounds for the charge, preferring grounds that name the defendant.

    The co-defendants are unknown, so grounds that only list names are rejected here.
    """
    spans = extract_rationales(text, opinion, [conviction]).get(conviction, [])
    if spans and conviction.defendant not in join_spans(text, spans):
        mention = text.find(conviction.defendant, spans[0][1], opinion[1])
        remainder = find_segment_start(text, "。；;", spans[0][1], mention), opinion[1]
        later = extract_rationales(text, remainder, [conviction]).get(conviction, []) if mention >= 0 else []
        spans = later if conviction.defendant in join_spans(text, later) else spans
    return [] if _NAME_LIST_PATTERN.fullmatch(join_spans(text, spans)) else spans
