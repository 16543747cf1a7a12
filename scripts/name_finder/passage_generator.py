"""Generation of passages with labeled names from the synthetic templates in corpus/.

Each line of a topic file is a paragraph template. [a|b] is a random choice, and a capital letter is a slot. A and B
are defendants, V and W victims, and C, D and E other people. Y is the name of a place or a company, Z a noun, @ a
town, N a number and I a year. slots.txt lists the values for the other letters and for % (a trade), = (jargon), < (a
left context of a name) and > (a right context).
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random

import rjieba

from modelzoo.text.people import ROLES
from modelzoo.text.people.lexicon import ALIAS_LETTERS, COMPOUND_SURNAMES
from scripts.name_finder.name_generator import NameGenerator
from scripts.name_finder.vocabulary import get_character_sampler, get_corrected_tag, get_word_samplers

CORPUS_DIRECTORY = Path(__file__).with_name("corpus")
DEFENDANT_SLOTS, VICTIM_SLOTS, OTHER_PERSON_SLOTS = "AB", "VW", "CDE"
PERSON_SLOTS = DEFENDANT_SLOTS + VICTIM_SLOTS + OTHER_PERSON_SLOTS
# The parts of speech that data augmentation may replace.
REPLACEABLE_TAGS = ("n", "v", "vn", "a", "d", "ns", "nz", "l", "b", "s")

_CHOICE_PATTERN = re.compile(r"\[([^\[\]]*)\]")
_TOKEN_PATTERN = re.compile("[A-Z@%<>=]|[^A-Z@%<>=]+")


@dataclass
class LabeledPassage:
    text: str = ""
    names: dict[int, str] = field(default_factory=dict)  # by start position


def load_templates() -> list[str]:
    paths = sorted(set(CORPUS_DIRECTORY.glob("*.txt")) - {CORPUS_DIRECTORY / "slots.txt"})
    return [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


@cache
def load_slot_values() -> dict[str, list[str]]:
    rows = map(str.split, (CORPUS_DIRECTORY / "slots.txt").read_text(encoding="utf-8").splitlines())
    return {slot: choices for slot, *choices in rows}


class PassageGenerator:
    """Generates one passage. Paragraphs share the main defendant and a random subset of the other slot values."""

    def __init__(self, name_generator: NameGenerator) -> None:
        self.name_generator, self.rng = name_generator, name_generator.rng
        self.passage = LabeledPassage()
        self.bindings: dict[str, str] = {}
        self.is_anonymized = self.rng.random() < 0.12
        self.full_name_rate = self.rng.choice([0.2, 0.7, 1])
        self.lone_surname_rate = self.rng.choice([0, 0, 0.02, 0.2])
        self.replacement_rate = self.rng.choice([0, 0.1, 0.25, 0.6])

    def generate_passage(self, templates: Sequence[str]) -> LabeledPassage:
        for template in templates:
            for token in self._expand_template(template):
                self._add_token(token)
            self.bindings = {
                slot: name for slot, name in self.bindings.items() if slot == "A" or self.rng.random() < 0.4
            }
        return self.passage

    def _expand_template(self, template: str) -> Iterator[str]:
        resolved = _CHOICE_PATTERN.sub(lambda choice: self.rng.choice(choice[1].split("|")), template)
        for token in _TOKEN_PATTERN.findall(resolved):
            if token in load_slot_values():
                yield from self._expand_template(self.rng.choice(load_slot_values()[token]))
            else:
                yield token

    def _add_token(self, token: str) -> None:
        passage = self.passage
        if token in PERSON_SLOTS:
            self._add_person(token)
        elif token == "Y":
            passage.text += self._get_pooled_value("Y", 12, self.name_generator.generate_proper_noun)
        elif token in "NI":
            passage.text += str(self.rng.randint(1, 30) + 1995 * (token == "I"))
        elif token in "Z@":
            passage.text += self._get_word("n" if token == "Z" else "ns")
        else:
            for word in _segment_text(token):
                passage.text += self._replace_at_random(word)

    def _add_person(self, slot: str) -> None:
        passage, rng = self.passage, self.rng
        if self.is_anonymized:
            alias = rng.choice(["被害人{}", "证人{}", "同案人{}", "{}某"]).format(rng.choice(ALIAS_LETTERS))
            passage.text = re.sub("(被告人|被害人|证人)$", "", passage.text) + ("被告人" if slot == "A" else alias)
            return
        if slot not in OTHER_PERSON_SLOTS and not passage.text.endswith(("人", "、", "者")) and rng.random() < 0.2:
            passage.text += "被告人" if slot in DEFENDANT_SLOTS else "被害人"
        if slot in self.bindings and rng.random() < self.lone_surname_rate:
            passage.text += self.bindings[slot][0]  # 将李打伤
            return
        name = self.bindings[slot] = self.bindings.get(slot) or self._generate_name(slot)
        offset = len(name) > 2 and name[:2] in COMPOUND_SURNAMES  # 欧阳文 is labeled as 阳文 after 欧
        passage.names[len(passage.text) + offset] = name[offset:]
        passage.text += name
        if rng.random() < 0.01:
            passage.text += rng.choice("甲乙丙123")  # simulates an incomplete redaction

    def _generate_name(self, slot: str) -> str:
        """Generate atypical names mostly after role words, so that the model labels a word as a name only there."""
        if self.rng.random() > self.full_name_rate and (slot not in DEFENDANT_SLOTS or self.rng.random() < 0.3):
            return self.name_generator.generate_redacted_name()
        return self.name_generator.generate_name(
            atypical_rate=0.08 if self.passage.text.endswith(tuple(ROLES)) else 0.02
        )

    def _replace_at_random(self, word: str) -> str:
        """Return `word` or a random dictionary word with the same tag, to augment the small corpus."""
        probability = self.replacement_rate
        if self.passage.text.endswith(tuple(ROLES)):
            probability /= 4  # few distinct words follow a role word
        if (
            self.rng.random() >= probability
            or word in ROLES
            or (tag := get_corrected_tag(word)) not in REPLACEABLE_TAGS
        ):
            return word
        return self._get_word(tag)

    def _get_word(self, tag: str) -> str:
        return self._get_pooled_value(tag, 30, lambda: self._generate_word(tag))

    def _get_pooled_value(self, kind: str, pool_size: int, factory: Callable[[], str]) -> str:
        """Return one of at most `pool_size` values of `kind`, so that words recur in a passage as names do."""
        key = f"{kind}{self.rng.randrange(pool_size)}"
        self.bindings[key] = self.bindings.get(key) or factory()
        return self.bindings[key]

    def _generate_word(self, tag: str) -> str:
        """Sample a word with `tag`. Sometimes make it out-of-vocabulary, as much legal jargon is."""
        word, character, other_character = (
            sampler.sample(self.rng)
            for sampler in (get_word_samplers()[tag], get_character_sampler(), get_character_sampler())
        )
        variants = [word, character + other_character, character + word, word + character]
        return self.rng.choices(variants, [82, 8, 7, 3])[0]


@cache
def _segment_text(text: str) -> list[str]:
    return rjieba.cut(text, False)


def generate_passages(templates: Sequence[str], count: int, rng: Random) -> list[LabeledPassage]:
    name_generator = NameGenerator(rng)
    return [
        PassageGenerator(name_generator).generate_passage(rng.sample(templates, rng.randint(1, 5)))
        for _ in range(count)
    ]
