"""Word lists, given names and character features, derived from the dictionary of the jieba package (MIT license)."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.metadata import distribution
from itertools import accumulate
from math import log1p
from pathlib import Path
from random import Random

from modelzoo.text.people.lexicon import (
    FREQUENT_SURNAMES,
    GIVEN_NAME_CHARACTERS,
    LIKELY_SURNAMES,
    STOP_CHARACTERS,
    SURNAMES,
    TRANSLITERATION_CHARACTERS,
    UNAMBIGUOUS_SURNAMES,
)

# Characters that are common both in names and as words.
AMBIGUOUS_CHARACTERS = "家中同均来会行开前得自向如有为其应可在从再现本代名年月日一二三加和承起长成正发学生"
TITLE_CHARACTERS = "女老公爷哥姐叔娘氏兄弟妈姊母师总村庄寨县府太夫"  # the dictionary tags 王老板 as a name
_USAGE_TAGS = ("nr", "ns", "nt", "nz", "n", "v", "a", "d", "m")


class WeightedSampler:
    def __init__(self, weights: Mapping[str, float]) -> None:
        self.weights, self.items, self.cumulative_weights = weights, list(weights), list(accumulate(weights.values()))

    def sample(self, rng: Random) -> str:
        return rng.choices(self.items, cum_weights=self.cumulative_weights)[0]


@cache
def load_dictionary() -> dict[str, tuple[int, str]]:
    """Map each Chinese word to its count and part-of-speech tag."""
    lines = Path(str(distribution("jieba").locate_file("jieba/dict.txt"))).read_text(encoding="utf-8").splitlines()
    rows = (row for row in map(str.split, lines) if min(row[0]) >= "一" and "某" not in row[0])
    return {word: (int(count), tag[:2]) for word, count, tag in rows}


def get_corrected_tag(word: str) -> str:
    """Return `word`'s tag, changing nr (person) to n (noun) for a common word or one without a surname.

    The dictionary mislabels many nouns as people.
    """
    count, tag = load_dictionary().get(word, (0, ""))
    is_noun = word[0] not in SURNAMES or (len(word) == 2 and word[0] not in FREQUENT_SURNAMES and count > 40)
    return "n" if tag == "nr" and is_noun else tag


@cache
def get_word_samplers() -> dict[str, WeightedSampler]:
    """Return a sampler for each tag. Rare words and words that contain a surname are oversampled."""
    weights_by_tag = defaultdict[str, dict[str, float]](dict)
    for word, (count, _) in load_dictionary().items():
        weights_by_tag[get_corrected_tag(word)][word] = count**0.65 * (1 if SURNAMES.isdisjoint(word) else 1.5)
    return {tag: WeightedSampler(weights) for tag, weights in weights_by_tag.items() if tag != "nr"}


@cache
def get_character_sampler() -> WeightedSampler:
    counts: Counter[str] = Counter()
    for word, (count, tag) in load_dictionary().items():
        if tag != "nr":
            counts.update(dict.fromkeys(word, round(count**0.5)))
    return WeightedSampler(counts)


@cache
def list_full_names() -> list[str]:
    return [
        word for word, (_, tag) in load_dictionary().items() if tag == "nr" and len(word) == 3 and word[0] in SURNAMES
    ]


def list_given_names() -> list[str]:
    """Return two-character given names, skipping entries that are a famous name plus the next word (杨过道)."""
    names = [name for name in list_full_names() if name[0] in FREQUENT_SURNAMES]
    prefix_counts = Counter(name[:2] for name in names)
    excluded = set(STOP_CHARACTERS + TITLE_CHARACTERS) - set(GIVEN_NAME_CHARACTERS + AMBIGUOUS_CHARACTERS)
    given_names = [
        name[1:] for name in names if prefix_counts[name[:2]] < 25 or name[1] in "文国志建晓小德永玉春金光明海"
    ]
    given_names = [name for name in given_names if name[1] not in excluded and name[0] not in TITLE_CHARACTERS]
    return [
        name
        for name in given_names
        if all(character in GIVEN_NAME_CHARACTERS for character in name) or not _is_word_like(name)
    ]


def _is_word_like(given_name: str) -> bool:
    """Return whether `given_name` is a word or has a character that is far more frequent in words than in names."""
    name_counts, word_counts = _count_name_characters(), get_character_sampler().weights
    return given_name in load_dictionary() or any(
        character not in GIVEN_NAME_CHARACTERS and 150 * name_counts[character] < word_counts[character]
        for character in given_name
    )


@cache
def _count_name_characters() -> Counter[str]:
    return Counter("".join(name[1:] for name in list_full_names()))


def extract_usage_features(character: str) -> list[float]:
    """Return features of `character`: its use alone, at either end of words by tag, in names, and in the lexicon."""
    count, tag = load_dictionary().get(character, (0, ""))
    standalone = [log1p(count), *(tag[:1] == usage_tag for usage_tag in "nvadpcmqfru")]
    boundary_counts = [
        log1p(_count_boundary_characters()[character, end, usage_tag]) for end in (0, -1) for usage_tag in _USAGE_TAGS
    ]
    memberships = [
        character in characters
        for characters in (
            UNAMBIGUOUS_SURNAMES,
            FREQUENT_SURNAMES,
            LIKELY_SURNAMES,
            SURNAMES,
            GIVEN_NAME_CHARACTERS,
            STOP_CHARACTERS,
            TRANSLITERATION_CHARACTERS,
        )
    ]
    return [
        *standalone,
        *boundary_counts,
        log1p(_count_name_characters()[character]),
        *memberships,
        *(character == mark for mark in "，。、（）“”：0某甲"),
    ]


@cache
def _count_boundary_characters() -> Counter[tuple[str, int, str]]:
    tagged_words = (
        (word, tag if tag in _USAGE_TAGS else tag[:1]) for word, (_, tag) in load_dictionary().items() if len(word) > 1
    )
    return Counter((word[end], end, usage_tag) for word, usage_tag in tagged_words for end in (0, -1))
