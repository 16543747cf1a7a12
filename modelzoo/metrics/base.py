"""Base types for metrics.

A metric has two steps: compute counts for each case, then compute a score from the summed counts. Resampling repeats
only the second step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Literal, get_args

from numpy.typing import ArrayLike

from modelzoo import __version__
from modelzoo.arrays import Floats
from modelzoo.case import PreparedCase
from modelzoo.text.masks import mask, strip_opening
from modelzoo.text.tokens import tokenize_characters, tokenize_words

Unit = Literal["characters", "words"]
UNITS = get_args(Unit)


class TokenizedText:
    """An output or a reference, masked and tokenized for scoring."""

    def __init__(self, text: str, masked: bool = False) -> None:
        self.characters = tokenize_characters(strip_opening(text if masked else mask(text)))

    @cached_property
    def words(self) -> list[str]:
        return tokenize_words(self.joined)  # segmented again, so that whitespace cannot affect a score

    @cached_property
    def joined(self) -> str:
        return "".join(self.characters)

    def get_tokens(self, unit: Unit) -> list[str]:
        return self.words if unit == "words" else self.characters


@dataclass(frozen=True)
class TextPair:
    case: PreparedCase
    output: TokenizedText
    reference: TokenizedText


@dataclass(frozen=True)
class Metric:
    """A score from 0 to 100, or NaN if it is undefined for the counts."""

    name: str
    title: str
    score: Callable[[Floats], Floats]  # summed counts (..., column) -> (...)
    group: str = "details"  # report table: "characters", "words", "details", or "kinds" for one detail kind
    higher_is_better: bool = True
    width: int | None = None  # number of leading columns that `score` reads; None for all


@dataclass(frozen=True)
class Scorer:
    """A function that computes per-case counts, and the metrics that are derived from them."""

    name: str
    count: Callable[[Sequence[TextPair]], ArrayLike]  # returns shape (case, column)
    metrics: Sequence[Metric]
    settings: str  # every option that affects the counts, apart from the versions of `packages`
    packages: Sequence[str] = ()

    @cached_property
    def signature(self) -> str:
        versions = [f"{package}:{version(package)}" for package in self.packages]
        return "|".join([self.settings, "text:masked", "opening:dropped", *versions, f"courtview:{__version__}"])


def format_metric_name(name: str, unit: Unit) -> str:
    """Return `name`, with the suffix `_words` unless `unit` is the default, characters."""
    return name if unit == "characters" else f"{name}_words"


def get_tokenizer_packages(unit: Unit) -> list[str]:
    return ["rjieba"] if unit == "words" else []
