"""Additional findings (另查明). Most concern arrest, redress or prior convictions; some state an offense element."""

import re
from collections.abc import Iterator

from modelzoo.text.judgments.headings import find_charge_headings
from modelzoo.text.judgments.narrative_end import find_narrative_end
from modelzoo.text.judgments.spans import Span, trim_span

MAX_FINDING_LENGTH = 600  # characters read from each additional finding

OFFENSE_ELEMENT_PATTERN = re.compile(
    r"[轻重]伤|轻微伤|(?:无效|损伤|休克|当场)[^，,]{0,4}死亡|(?:全部|主要|同等|次要)责任|乙醇|酒精|无证|逃逸"
    r"|[无未没][^，,]{0,12}(?:驾驶|许可)证|价值|净重|获利|分得|蓄积|枪支|骗[取得]|窃[取得]|盗[走得]|收受"
)
_FINDING_OPENING_PATTERN = re.compile(
    r"查(?:(?<=另查)|(?<=另经查)|(?<=[又再还]查)|(?<=同时查)|(?<=另经审理查))(?:明[，,：:]?|[，,：:])"
)
_SENTENCE_PATTERN = re.compile(r"[^。\n]+。?")
_CIRCUMSTANCE_PATTERN = re.compile(
    "赔|退|发还|追[回缴]|冻结|扣押|谅解|和解|调解|协议|伤残|原告|[医理葬工]疗?费|保险|矫正"
    "|判处|判决|处罚|前科|[投到归]案|自首|供述|交[代待]|检举|揭发|拘留|立案|涉嫌|嫌疑|线索|举报|传唤|诉讼|还清|保外|出生|本院"
)


def find_additional_elements(text: str, start: int, end: int, charges: list[str]) -> Iterator[Span]:
    """Yield the spans of the sentences that describe the offense at the start of each additional finding."""
    keywords = tuple(charge.removeprefix("非法").removeprefix("故意")[:2] for charge in charges)
    for opening in _FINDING_OPENING_PATTERN.finditer(text, start, end):
        limit = min(end, opening.end() + MAX_FINDING_LENGTH)
        headings = find_charge_headings(text, opening.end(), limit, charges)
        limit = min((heading.start for heading in headings), default=limit)
        for sentence in _SENTENCE_PATTERN.finditer(text, opening.end(), find_narrative_end(text, opening.end(), limit)):
            sentence_text = sentence[0]
            if _CIRCUMSTANCE_PATTERN.search(sentence_text) or not sentence_text.endswith("。"):
                break
            if OFFENSE_ELEMENT_PATTERN.search(sentence_text) or any(keyword in sentence_text for keyword in keywords):
                yield trim_span(text, *sentence.span())
