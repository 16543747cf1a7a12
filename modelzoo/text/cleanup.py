"""The cleanup that every output passes through before it is stored and scored."""

import re
from collections.abc import Collection, Iterable
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from modelzoo.text import markup
from modelzoo.text.judgments import Conviction, extract_view_rationale
from modelzoo.text.judgments.views import extract_unattributed_grounds, goes_beyond_rationale


class Removal(StrEnum):
    PROMPT = "prompt"
    REASONING = "reasoning"
    SPECIAL_TOKENS = "special_tokens"
    WRAPPER = "wrapper"
    MARKDOWN = "markdown"
    HEADING = "heading"
    LEAD_IN = "lead_in"  # also a closing remark
    VIEW = "view"  # the parts of a court view or a judgment around its rationale
    NO_GROUNDS = "no_grounds"  # a whole view or judgment, since it states no grounds
    FAILURE = "failure"  # an error message or a null value instead of an answer


class CleanedOutput(NamedTuple):
    text: str
    removals: list[Removal]


_MARKUP_STEPS = (
    (Removal.PROMPT, markup.remove_chat_template),
    (Removal.REASONING, markup.remove_reasoning),
    (Removal.REASONING, markup.remove_titled_reasoning),
    (Removal.SPECIAL_TOKENS, markup.remove_special_tokens),
    (Removal.WRAPPER, markup.remove_wrappers),
)
_TITLE_REGEX = (
    r"(?:[一二三四五六\d][、.．] ?)?(?:(?:(?:模型)?(?:生成|输出|改写)后?的?)?(?:裁判|判决|定罪|法院|法庭|本案的?|最终)?"
    r"(?:理由|说理|观点|意见|分析(?:过程)?)(?:部分)?"
    r"|(?:最终|生成的?)?(?:答案?|回答|输出|结果)"
    r"|(?:final |generated )?(?:rationale|answer|output|response|court view)|assistant)"
)
_HEADING_PATTERN = re.compile(
    rf"(?:[【\[]{_TITLE_REGEX}[】\]][：:]?|{_TITLE_REGEX}(?:如下)? ?(?:[：:]|\n))\s*", re.IGNORECASE
)
_LEAD_IN_PATTERN = re.compile(
    r"(?:(?:好的|当然可以|当然|没问题|sure|certainly|okay)[，,！!。.]\s*)?"
    r"(?:(?:(?:根据|基于|结合)[^\n。：:，]{0,30}，)?"
    r"(?:(?:以下|下面)[是为]|我[将来为会]|请[写根生给]|here(?: is|'s| are))[^\n：:]{0,80}[：:\n]"
    r"|(?![^\n：:]{0,60}(?:被告|判决如下))[^\n。：:]{0,60}"
    r"(?:理由|说理|观点|部分|分析|回答|意见|评析|论述|本院认为[”\"]?)[^\n。：:，]{0,8}如下[：:]"
    r"|作为[^\n。：:，]{0,10}(?:法官|助手)，(?:我认为[：:，])?)?\s*",
    re.IGNORECASE,
)
_CLOSING_REMARK_PATTERN = re.compile(
    r"(?:\n|(?<=。))[（(]?(?:(?:备?注|请?注意|说明|免责声明|note)[：:，]|希望(?:以上|上述|这|对|能)"
    r"|以上(?:是|就是|即?为|内容|仅|说理|回答|分析|意见)|[^\n。，]{0,8}仅供参考"
    r"|如果?[您你]|如[需有](?:进一步|其他|更多|需要|疑问))",
    re.IGNORECASE,
)
_OPENING_PATTERN = re.compile(r"(?:本院|法院|合议庭)(?:经?审[理查]后?)?认为[，,：:]?")
_FAILURE_PATTERN = re.compile(
    r"\W*+(?:(?:none|null|nil|nan|nat?|n/a|undefined|无|暂无)\W*+$"
    r"|(?:(?:api|http|request|connection|generation|internal server|server)[ _]?)?"
    r"(?:[a-z.]{0,40}(?:error|exception)|traceback|fail(?:ed|ure)|time(?:d )?out|rate.?limit)(?![a-z])"
    r"|(?:[45]\d\d )?(?:too many requests|bad gateway|service unavailable)|an error occurred|no response"
    r"|(?:api|接口|模型)?(?:请求|调用|生成|连接)(?:失败|超时|出错|错误|异常)|(?:错误|异常)[：:\]】])",
    re.IGNORECASE,
)
_JUDGMENT_PATTERN = re.compile("审理终结|向本院提起公诉|^.{0,40}刑事判决书$", re.MULTILINE)
MAX_FALLBACK_PARAGRAPHS = 5
_TOKEN_SPACE_PATTERN = re.compile(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])")


def clean_output(text: str, conviction: Conviction | None = None, facts: Iterable[str] = ()) -> CleanedOutput:
    """Return the answer in `text` and the kinds of text that were removed. A plain rationale is returned unchanged.

    With a `conviction`, whose fields may be empty, a whole view or judgment is cut to the rationale for it.
    `facts` are the forms of the case's fact, by which an echoed prompt is recognized.
    """
    removals: list[Removal] = []

    def apply(removal: Removal, result: str) -> None:
        nonlocal text
        if result.strip() != text.strip():
            text = result.strip()
            removals.append(removal)

    if _is_failure(text):  # an error object would lose its key as a wrapper
        return CleanedOutput("", [Removal.FAILURE])
    for removal, remove in _MARKUP_STEPS:
        apply(removal, remove(text))
    if _is_failure(text):
        apply(Removal.FAILURE, "")
    plain, headings = markup.remove_markdown(text)
    apply(Removal.MARKDOWN, plain)
    if conviction is not None:
        apply(Removal.PROMPT, _remove_echoed_fact(text, facts))
        apply(Removal.LEAD_IN, _remove_prefix(_LEAD_IN_PATTERN, text))
        if _is_view(view := _TOKEN_SPACE_PATTERN.sub("", text) if text.count(" ") > len(text) / 5 else text):
            rationale = _remove_prefix(_OPENING_PATTERN, _cut_view(view, conviction))  # repeated after a heading
            apply(Removal.VIEW if rationale else Removal.NO_GROUNDS, rationale)
        apply(Removal.HEADING, _remove_headings(text, headings))
        apply(Removal.LEAD_IN, _CLOSING_REMARK_PATTERN.split(text, maxsplit=1)[0] or text)
        apply(Removal.WRAPPER, markup.remove_wrappers(text))
        if Removal.VIEW in removals:  # like a reference that is extracted from a view
            text = text.rstrip("。，；")
    return CleanedOutput(text, list(dict.fromkeys(removals)))


def _is_failure(text: str) -> bool:
    return bool(_FAILURE_PATTERN.match(text)) and "被告" not in text


def _remove_prefix(pattern: re.Pattern[str], text: str) -> str:
    prefix = pattern.match(text.lstrip())
    return text.lstrip()[prefix.end() :] if prefix else text


def _remove_echoed_fact(text: str, facts: Iterable[str]) -> str:
    """Return what follows the fact. A judgment also restates its fact, and is left to `_cut_view`."""
    for fact in filter(None, facts):
        prompt, _fact, answer = text.partition(fact)
        if answer.strip() and not _JUDGMENT_PATTERN.search(prompt) and "判决如下" not in answer:
            return answer
    return text


def _remove_headings(text: str, headings: Collection[str]) -> str:
    titles = {*headings, *(heading.rpartition("、")[2] for heading in headings)}  # a cut drops the number
    body = "".join(line for line in text.splitlines(keepends=True) if line.strip() not in titles)
    return _remove_prefix(_HEADING_PATTERN, body or text)


def _is_view(text: str) -> bool:
    return bool(_OPENING_PATTERN.search(text) or _JUDGMENT_PATTERN.search(text)) or goes_beyond_rationale(text)


def _cut_view(view: str, conviction: Conviction) -> str:
    """Return the grounds for `conviction`, else the first grounds: a system may convict of another charge."""
    defendant = conviction.defendant if conviction.defendant in view else ""
    attempts = dict.fromkeys([Conviction(defendant, conviction.charge), Conviction(defendant, ""), Conviction("", "")])
    # A model's own section titles may hide the opinion from the parser, so paragraphs that conclude are tried alone.
    paragraphs = [line for line in view.splitlines() if line.startswith("被告") and "构成" in line and "辩" not in line]
    passages = dict.fromkeys([view, *paragraphs[:MAX_FALLBACK_PARAGRAPHS]])
    rationales = chain(
        (extract_view_rationale(passage, attempt) for passage in passages for attempt in attempts),
        map(extract_unattributed_grounds, [view]),
    )
    return next((rationale for rationale in rationales if rationale and not _JUDGMENT_PATTERN.search(rationale)), "")
