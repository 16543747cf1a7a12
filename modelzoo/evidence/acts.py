"""Detection and counting of the separate criminal acts in a fact."""

import re

from modelzoo.evidence.quantities import parse_number
from modelzoo.evidence.spans import TextSpan, get_clause_prefix

_BOUNDARY = r"(?:^|(?<=[。；;：:\n]))\s*"
_NUMBERED = r"(?:[（(]?(?:\d{1,2}|[一二三四五六七八九十]{1,3})(?:[、）)]|[.．](?!\d{1,3}[^\d年月])))"
_DATED = r"(?:(?:被告人|又)?于?(?:\d{4}年|同年|同月|次日|\d{1,2}月\d{1,2}日))"
LIST_ITEM_PATTERN = re.compile(_BOUNDARY + _NUMBERED)
_ACT_START_PATTERN = re.compile(f"{_BOUNDARY}(?:{_NUMBERED}|{_DATED})")
# Events after an offense (arrest, appraisal, restitution). They are dated too, but are not additional acts.
_AFTERMATH_PATTERN = re.compile(
    "抓获|投案|归案|到案|自首|鉴定|认定|赔偿|谅解|退[还缴赔出赃]|拘留|逮捕|立案|报案|传唤|判处"
)
_OFFENSE_VERB_PATTERN = re.compile(
    "[盗窃骗抢][窃取得走劫夺]?|贩卖|[卖售]给|出售|容留|收受|送给|所送|索[取要]|挪用|侵[吞占]|套取|殴打|敲诈|吸食"
)
_REPEAT_COUNT_PATTERN = re.compile(
    r"多次|数次|屡次|(?<![第\d.一二两三四五六七八九十每])(\d{1,3}|[二两三四五六七八九十]{1,3})余?(?:次|起(?![诉获]))"
)
_NON_OFFENSE_PATTERN = re.compile("催[收要讨缴告还]|索要未果|通知|传唤|联系|协商|调解|讨要|上访|还款|归还|劝|处罚|判处")
MIN_REPEAT_COUNT = 3  # 多次 is three times or more


def split_segments(fact: str) -> list[TextSpan]:
    """Split `fact` at the start of each numbered item or dated sentence."""
    starts = sorted({0, *(match.start() for match in _ACT_START_PATTERN.finditer(fact))})
    return [TextSpan(*pair) for pair in zip(starts, [*starts[1:], len(fact)], strict=True)]


def find_acts(fact: str) -> list[TextSpan]:
    """Return the span of the first offense verb in each numbered or dated segment that describes an offense."""
    acts = []
    for segment in split_segments(fact):
        header, verb = _ACT_START_PATTERN.match(fact, segment.start), _OFFENSE_VERB_PATTERN.search(fact, *segment)
        if header and verb and not _AFTERMATH_PATTERN.search(fact, segment.start, verb.start() + 6):
            acts.append(TextSpan(*verb.span()))
    return acts


def find_repeat_counts(fact: str) -> list[tuple[int, TextSpan]]:
    """Return each explicit repeat count (多次, 先后5次) and its span, except for non-offenses, like payment demands."""
    counts = []
    for match in _REPEAT_COUNT_PATTERN.finditer(fact):
        context = get_clause_prefix(fact, match.start(), limit=6) + fact[match.end() : match.end() + 8].split("，")[0]
        if not _NON_OFFENSE_PATTERN.search(context):
            counts.append((int(parse_number(match[1])) if match[1] else MIN_REPEAT_COUNT, TextSpan(*match.span())))
    return counts
