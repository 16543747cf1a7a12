"""Removal of a language model's markup. Each function returns a text without such markup unchanged."""

import ast
import json
import re
from functools import cache
from typing import TYPE_CHECKING

from modelzoo.text.people.lexicon import LIKELY_SURNAMES

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_REASONING_TAG_REGEX = (
    r"(?:seed:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|details|analysis|scratchpad|cot"
    r"|(?:inner_)?monologue|(?:思考|推理)(?:过程)?)"
)
_REASONING_TAG_PATTERN = re.compile(
    rf"(?P<end>(?:[<◁\[]|&lt;)(?:\|?/|/\|){_REASONING_TAG_REGEX}\|?(?:[>▷\]]|&gt;)|<\|end_of_thought\|>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal|(?:\.{3}|…+) ?done thinking\.?)"
    rf"|(?:[<◁]|&lt;)\|?{_REASONING_TAG_REGEX}(?: [^<>\n]{{0,80}})?\|?(?:[>▷]|&gt;)|\[think\]|<\|begin_of_thought\|>"
    r"|<\|channel\|>analysis<\|message\|>|\Athinking(?:\.{3}|…)",
    re.IGNORECASE,
)
_REASON_ELEMENT_PATTERN = re.compile(r"\s*<reason>[^<]*(?:<(?:name|num|date)>[^<]*)*</reason>\s*", re.IGNORECASE)
# A title is bracketed, or starts a line or a sentence and ends with a colon or the line.
_TITLE_TEMPLATE = r"(?:[【\[](?:{0})[】\]][：:]?|(?:^|(?<=。))[#* ]{{0,8}}(?:{0})[* ]{{0,3}}(?:[：:](?:\*\*(?=\s))?|$))"
_REASONING_TITLE_PATTERN = re.compile(
    _TITLE_TEMPLATE.format(
        r"(?:深度)?(?:思考|推理)(?:过程)?|思路|思维链|(?:think(?:ing)?|thoughts?|reasoning)(?: process)?"
    ),
    re.IGNORECASE | re.MULTILINE,
)
_ANSWER_TITLE_PATTERN = re.compile(
    _TITLE_TEMPLATE.format(
        r"(?:最终|正式)?(?:答案|回答|回复|输出|说理)|(?:final )?(?:answer|response|output|solution)"
    ),
    re.IGNORECASE | re.MULTILINE,
)
_ASSISTANT_TURN_PATTERN = re.compile(
    r"<\|(?:im_)?start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>|<[|｜]assistant[|｜]>"
    r"|<start_of_turn>model|\[/INST\]|^assistant[:：]?$",
    re.IGNORECASE | re.MULTILINE,
)
_END_TOKEN_PATTERN = re.compile(
    r"</s>|<(?:eo[sdat]|end|end_of_turn)>|\[EOS\]|\[\|endofturn\|\]"
    r"|<[|｜](?:im_end|endoftext|eot_id|end.of.(?:text|sentence))[|｜]>",
    re.IGNORECASE,
)
# <unk> and [UNK] are kept: they stand for a word that the system failed to write, and removing them raises precision.
_SPECIAL_TOKEN_PATTERN = re.compile(
    r"\[(?:CLS|SEP|PAD|g?MASK|[BS]OS|unused\d{1,3})\]|<[|｜][\w▁]{1,40}[|｜]>"
    r"|<(?:s|pad|[bs]os|[se]op|sep|cls|mask|start|go|eo[hm]|(?:extra_id_|unused)\d{1,3})>"
    r"|▁|@@ |(?<=\w )##(?=\w)",
    re.IGNORECASE,
)
_ANSWER_TAG_PATTERN = re.compile(
    r"</?(?:(?:final_)?answer|output|response|result|rationale|reason|solution|final|答案|回答|说理)>", re.IGNORECASE
)
_HTML_TAG_PATTERN = re.compile(r"</?(?:(p|div|br)|span|b|i|u|em|strong)(?: [^<>]{0,200})?/?>", re.IGNORECASE)
# A nested title, as in 《关于适用<刑法>的解释》, is not a tag.
_UNKNOWN_TAG_PATTERN = re.compile(
    r"(?i:(?!<(?:name|num|date|unk|oov)>|\[(?:unk|oov)\]))"
    r"(?:<[/|｜A-Za-z][^<>\n，。]{0,80}>|\[[/|][^\[\]\n]{1,40}\]|\[[A-Za-z_]{3,20}\d{0,3}\])"
)
_ENCLOSED_PATTERN = re.compile(r'"([^"]*)"|“([^“”]*)”|「([^「」]*)」|\$*\\boxed\{([^{}]*)\}\$*')
_FENCED_JSON_PATTERN = re.compile(r"```json\b([^`]*)", re.IGNORECASE)
_ANSWER_KEYS = (
    *("rationale", "说理", "裁判理由", "本院认为", "court_view", "view", "answer", "output", "generated_text"),
    *("text", "content", "response", "result"),
)

_MARKDOWN_PATTERN = re.compile(r"[*`]|__|~~|\]\(|^ {0,3}(?:[#>|]|[-+] |\d{1,3}[.)] |[-=]{3})", re.MULTILINE)
_ASTERISKS_PATTERN = re.compile(r"\*+")
_REDACTION_PATTERN = re.compile(r"(?:(?<=[告害证案]人\w)\*{1,2}(?!\*)|(?<=[0-9A-Z])\*++(?=[0-9A-Z号]))")
# CommonMark does not close emphasis between CJK punctuation and a letter, as in **理由：**被告人.
_UNPARSED_EMPHASIS_PATTERN = re.compile(r"\*\*([^*\n]+)\*\*|^\*\*|(?<=[。：])\*\*", re.MULTILINE)
_ASTERISK_PLACEHOLDER = "\ue000"
MAX_HEADING_LENGTH = 30


def remove_reasoning(text: str) -> str:
    """Remove reasoning blocks. A missing opening tag means the start of `text`, and a missing closing tag its end."""
    if _REASON_ELEMENT_PATTERN.fullmatch(text):  # a <reason> without other text is the answer
        return text
    pieces: list[str] = []
    end, is_inside = 0, False
    for tag in _REASONING_TAG_PATTERN.finditer(text):
        if not is_inside and tag["end"]:
            pieces.clear()
        elif not is_inside:
            pieces.append(text[end : tag.start()])
        end, is_inside = tag.end(), not tag["end"]
    return "".join(pieces if is_inside else [*pieces, text[end:]])


def remove_titled_reasoning(text: str) -> str:
    """Return what follows the last answer title, if a reasoning title precedes it."""
    reasoning = _REASONING_TITLE_PATTERN.search(text)
    titles = list(_ANSWER_TITLE_PATTERN.finditer(text, reasoning.end())) if reasoning else []
    return text[titles[-1].end() :] if titles else text


def has_unknown_tag(text: str) -> bool:
    """Return whether `text` has a tag or token other than a mask or an unknown-word token."""
    return bool(_UNKNOWN_TAG_PATTERN.search(text))


def remove_chat_template(text: str) -> str:
    """Return the last nonempty assistant turn, if `text` was decoded together with its prompt."""
    turns = _ASSISTANT_TURN_PATTERN.split(text)
    return next((turn for turn in reversed(turns[1:]) if turn.strip()), "") if turns[1:] else text


def remove_special_tokens(text: str) -> str:
    """Remove a tokenizer's control tokens, and whatever follows the end-of-sequence token."""
    sequences = (_SPECIAL_TOKEN_PATTERN.sub("", sequence) for sequence in _END_TOKEN_PATTERN.split(text))
    return next(filter(str.strip, sequences), "")


def remove_wrappers(text: str) -> str:
    """Return the answer inside tags such as <answer> or <p>, a JSON or Python literal, or quotation marks."""
    text = _HTML_TAG_PATTERN.sub(lambda tag: "\n" if tag[1] else "", text)
    if tags := list(_ANSWER_TAG_PATTERN.finditer(text)):
        start = next((tag.end() for tag in reversed(tags) if tag[0][1] != "/"), 0)
        text = text[start : next((tag.start() for tag in tags if tag.start() >= start), None)]
    fenced = _FENCED_JSON_PATTERN.search(text)
    literal = (fenced[1] if fenced else text).strip()
    if literal.startswith(("{", "[")) and (answer := _find_answer(_parse_literal(literal))) is not None:
        return answer
    enclosed = _ENCLOSED_PATTERN.fullmatch(literal)
    return enclosed[enclosed.lastindex or 0] if enclosed else text


def _parse_literal(literal: str) -> object:
    try:
        return json.loads(literal, strict=False)
    except (ValueError, RecursionError):
        try:
            return ast.literal_eval(literal)  # pandas writes a list or dict cell as its repr
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return None


def _find_answer(value: object) -> str | None:
    """Return the only string in `value`, or the one under a key in `_ANSWER_KEYS`."""
    while isinstance(value, dict | list):
        if isinstance(value, dict):
            value = [value[key] for key in _ANSWER_KEYS if key in value][:1] or list(value.values())
        if len(value) != 1:
            return None
        value = value[0]
    return value if isinstance(value, str) else None


def remove_markdown(text: str) -> tuple[str, set[str]]:
    """Return `text` with one plain line per block, and the lines that were headings. 张** is a redacted name."""
    protected = _protect_redactions(text)
    if not _MARKDOWN_PATTERN.search(protected):
        return text, set()
    lines, headings, is_heading = [], set(), False
    for token in _get_parser().parse(protected):
        if token.type in ("inline", "fence"):
            parts = [child.content or "\n" * child.type.endswith("break") for child in token.children or [token]]
            line = _UNPARSED_EMPHASIS_PATTERN.sub(r"\1", "".join(parts)).strip().replace(_ASTERISK_PLACEHOLDER, "*")
            is_bold = token.content == f"**{line}**" and "被告" not in line
            if (is_heading or is_bold) and len(line) <= MAX_HEADING_LENGTH and not {"，", "。"} & set(line):
                headings.add(line)
            lines.append(line)
        is_heading = token.type == "heading_open"
    plain = "\n".join(lines)
    return (text if plain.split() == text.split() else plain), headings


def _protect_redactions(text: str) -> str:
    """Replace the asterisks that redact a name or a number with `_ASTERISK_PLACEHOLDER`."""
    if "*" not in text:
        return text
    previous = (text[run.start() - 1 : run.start()] for run in _ASTERISKS_PATTERN.finditer(text))
    if all(character and (character in LIKELY_SURNAMES or character.encode().isalnum()) for character in previous):
        return text.replace("*", _ASTERISK_PLACEHOLDER)
    return _REDACTION_PATTERN.sub(lambda run: _ASTERISK_PLACEHOLDER * len(run[0]), text)


@cache
def _get_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # most processes never meet Markdown

    # Masks look like HTML, and paragraphs are often indented.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return parser.disable(["code", "entity", "reference", "autolink"])
