"""Lexical features, from the segmenter's dictionary, of the characters in and around a candidate name."""

import re
from bisect import bisect
from functools import lru_cache
from math import log
from typing import NamedTuple

import numpy as np
import rjieba
from numpy.typing import NDArray

from modelzoo.text.people.lexicon import REDACTION_MARKS, SUBSTANCE_REGEX

LOCATION_SUFFIX_REGEX = (
    "[村镇乡县市区省路街巷桥庄屯湾寨沟坝港厂矿店牌苑号楼室组队局院寺庙湖州]|大[道街厦桥酒]|小[区学]|中[学路心]|社区"
    "|花园|广场|公[司园寓路]|酒[店吧楼]|[宾旅][馆店社]|饭[店馆]|超市|网吧|[银支]行|医院|学校|集团|有限|商[场店贸行]|高速"
    "|工[业地程]|[东西南北][路街村]|方向|香烟|便利店|幼儿园|菜?市场|派出所|科技|实业|贸易|投资管理"
)
LOCATION_SUFFIX_PATTERN = re.compile(LOCATION_SUFFIX_REGEX)
PERSON_NOTE_PATTERN = re.compile(  # a parenthetical note that follows a person's name
    "[（(]"
    r"(?:(?:以上|上述|后)?(?:[二两三四五六七八九]人)?[均已被]{0,3}(?:另案|另处|另行|判[刑决处）)]|不?起诉|在逃|死亡|未[到归]案)"
    r"|(?:真实|具体)?(?:身份|姓名|真名)[^）)]{0,4}[不未待]|待查|[男女][，,、）)]|[殁时现]年|绰号|外号|化名|音[）)])"
)
_NON_PERSON_NOUN_PATTERN = re.compile(
    f"[{REDACTION_MARKS}]*(?:{LOCATION_SUFFIX_REGEX}|[日天晚月年种些地栋幢]|单位|部门|产品|项目|品牌|平台|网站)"
)
_SUBSTANCE_PATTERN = re.compile(SUBSTANCE_REGEX)
_NAME_LEFT_DELIMITERS = frozenset("人与和及同向给对将被把由为找让叫经从是系致的了在到于过、，,。；：“\n")

_FREQUENCY_BIN_EDGES = (2, 4, 6, 8)  # in log frequency
POS_TAGS = ("nr", "ns", "n", "v", "m", "")  # person, place, noun, verb, number, other


class WordShape(NamedTuple):
    """Delexicalized features of a character's word, which generalize to words unseen in training."""

    length: int
    is_first: bool
    is_last: bool
    frequency_bin: int
    pos_tag: str


WORD_SHAPES = [
    WordShape(length, *boundaries, frequency_bin, pos_tag)
    for length in range(1, 5)
    for boundaries in sorted({(offset == 0, offset == length - 1) for offset in range(length)})
    for frequency_bin in range(len(_FREQUENCY_BIN_EDGES) + 1)
    for pos_tag in POS_TAGS
]
_SHAPE_IDS = {shape: index for index, shape in enumerate(WORD_SHAPES)}

is_word = lru_cache(maxsize=1 << 16)(rjieba.has_word)


@lru_cache(maxsize=1 << 16)
def get_log_frequency(word: str) -> float:
    """Return the log of `word`'s dictionary count, or 0 if it is not in the dictionary."""
    return log(rjieba.suggest_freq(word)) if word and rjieba.has_word(word) else 0.0


@lru_cache(maxsize=1 << 16)
def get_pos_tag(word: str) -> str:
    """Return `word`'s part-of-speech tag, such as nr (person) or ns (place), or "" if it is not in the dictionary.

    The dictionary mislabels many common words, such as 陈述, as nr.
    """
    return str(rjieba.tag(word)[0][1][:2]) if word and is_word(word) else ""


def compute_shape_ids(text: str) -> NDArray[np.uint16]:
    """Segment `text` into dictionary words and return each character's index in `WORD_SHAPES`."""
    words = rjieba.cut(text.encode(errors="replace").decode(), False)  # rjieba rejects lone surrogates
    return np.frombuffer(b"".join(map(_get_cached_shapes, words)), np.uint16)


class _ShapeCache(dict[str, bytes]):
    """A cache that is faster than `lru_cache`. It is queried for every word of every text."""

    def __missing__(self, word: str) -> bytes:
        if len(self) > 1 << 16:
            self.clear()
        return self.setdefault(word, _encode_word_shapes(word))


_get_cached_shapes = _ShapeCache().__getitem__


def _encode_word_shapes(word: str) -> bytes:
    return _encode_shapes(len(word), bisect(_FREQUENCY_BIN_EDGES, get_log_frequency(word)), get_pos_tag(word))


@lru_cache(maxsize=1 << 12)
def _encode_shapes(length: int, frequency_bin: int, tag: str) -> bytes:
    pos_tag = tag if tag in POS_TAGS else tag[:1] if tag[:1] in POS_TAGS else ""
    shape_ids = [
        _SHAPE_IDS[WordShape(min(length, 4), offset == 0, offset == length - 1, frequency_bin, pos_tag)]
        for offset in range(length)
    ]
    return np.array(shape_ids, np.uint16).tobytes()


def starts_word(text: str, position: int) -> bool:
    rest = text[position : position + 4]
    return len(rest) > 1 and (is_word(rest[:2]) or is_word(rest[:3]) or is_word(rest))


def ends_word(text: str, position: int) -> bool:
    """Return whether the character at `position` forms a word with the previous one, as in 提高 and 3张."""
    if position == 0 or text[position - 1] in _NAME_LEFT_DELIMITERS:
        return False
    pair = text[position - 1 : position + 1]
    return is_word(pair) or (pair[1:] in "张包万余米盘段" and pair[0].isnumeric())


def is_in_substance_name(text: str, position: int) -> bool:
    """Return whether `position` is inside the name of a drug or an additive, as 曲明 is in 西布曲明."""
    match = _SUBSTANCE_PATTERN.search(text, max(0, position - 2), position + 4)
    return match is not None and match.start() <= position


def is_indefinite_determiner(text: str, position: int) -> bool:
    """Return whether the 某 at `position` means "a certain", as in 某日 and 某公司."""
    return bool(_NON_PERSON_NOUN_PATTERN.match(text, position))
