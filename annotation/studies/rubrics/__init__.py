"""A rubric is a TOML text with criteria, anchors, guidelines and practice cases. The presets are in this package."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Self

from django.db import transaction
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from annotation.studies.localization import LocalizedText
from annotation.studies.models import DESIGN_FROZEN, Criterion, ScaleType, Study, StudyState
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.validation_messages import describe_validation_error

MAX_RUBRIC_LENGTH = 200_000
# A plain string is used for every language.
RubricText = Annotated[LocalizedText, BeforeValidator(lambda text: {"zh": text} if isinstance(text, str) else text)]


class RubricModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class CriterionExample(RubricModel):
    text: str
    value: int
    why: RubricText


class RubricCriterion(RubricModel):
    """A criterion with the texts that raters see."""

    name: str = Field(pattern=r"^\w{1,100}$")
    scale: ScaleType
    title: RubricText = Field(min_length=1)
    question: RubricText = {}
    anchors: list[RubricText] = Field(min_length=2, max_length=9)  # lowest first; one digit key each
    guidelines: RubricText = {}
    fact: str = ""  # the fact that the examples refer to
    examples: list[CriterionExample] = []
    spoiled_at_most: int | None = None  # the highest value that passes a hidden check

    @model_validator(mode="after")
    def validate_binary_anchors(self) -> Self:
        if self.scale == ScaleType.BINARY and len(self.anchors) != 2:
            raise ValueError(Message("rubric.binary_anchor_count", "a binary scale has two anchors: no, then yes"))
        return self

    @property
    def values(self) -> range:
        return {ScaleType.BINARY: range(2), ScaleType.INTERVAL: range(101)}.get(
            self.scale, range(1, len(self.anchors) + 1)
        )

    @property
    def points(self) -> list[tuple[int, LocalizedText]]:
        """The (value, anchor) pairs, with the anchors spaced evenly over `values`."""
        step = (len(self.values) - 1) / (len(self.anchors) - 1)
        return [(self.values[round(index * step)], anchor) for index, anchor in enumerate(self.anchors)]

    def to_model(self, study: Study | None = None) -> Criterion:
        low, high = self.values[0], self.values[-1]
        return Criterion(study=study, name=self.name, titles=self.title, scale=self.scale, low=low, high=high)


class PracticeCandidate(RubricModel):
    text: str
    expected: dict[str, tuple[int, int]]  # the lowest and highest acceptable value, by criterion
    why: RubricText


class PracticeCase(RubricModel):
    charge: str = Field(max_length=100)
    fact: str
    candidates: list[PracticeCandidate] = Field(min_length=1, max_length=20)


class Rubric(RubricModel):
    instructions: RubricText = {}
    criteria: list[RubricCriterion] = Field(min_length=1, max_length=20)
    practice: list[PracticeCase] = Field(default=[], max_length=50)

    @model_validator(mode="after")
    def validate_criterion_names(self) -> Self:
        names = {criterion.name for criterion in self.criteria}
        if len(names) < len(self.criteria):
            raise ValueError(Message("rubric.duplicate_criterion", "two criteria have the same name"))
        expected = {name for case in self.practice for text in case.candidates for name in text.expected}
        if unknown := expected - names:
            raise ValueError(
                Message(
                    "rubric.unknown_practice_criterion",
                    "a practice case expects an answer to {name!r}, which is no criterion",
                ).format(name=min(unknown))
            )
        return self


def read_preset(name: str) -> str:
    files = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
    if name not in files:
        raise InputError(
            Message("rubric.unknown_preset", "There is no rubric {name!r}; known rubrics: {known}.").format(
                name=name, known=", ".join(sorted(files))
            )
        )
    return files[name].read_text(encoding="utf-8")


@lru_cache(maxsize=64)
def parse_rubric(source: str) -> Rubric:
    if len(source) > MAX_RUBRIC_LENGTH:
        raise InputError(
            Message("rubric.too_long", "A rubric may have {limit:,} characters at most.").format(
                limit=MAX_RUBRIC_LENGTH
            )
        )
    try:
        return Rubric.model_validate(tomllib.loads(source.removeprefix("\ufeff")))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause: str = Message("rubric.invalid_toml", "it is not valid TOML. {error}").format(error=str(error))
        if line := re.search(r"at line (\d+)", cause):  # quote the line, as a textarea shows no line numbers
            text = source.split("\n")[int(line[1]) - 1].strip()[:80]
            cause = Message("rubric.error_with_line", "{cause}: {line}").format(cause=cause, line=text)
    except ValidationError as error:
        first_error = error.errors()[0]
        cause = describe_validation_error(first_error)
        if key := " ".join(str(part + 1 if isinstance(part, int) else part) for part in first_error["loc"]):
            raise InputError(
                Message("rubric.invalid_key", "The rubric cannot be read at “{key}” ({cause}).").format(
                    key=key, cause=cause
                )
            ) from None
    raise InputError(Message("rubric.invalid", "The rubric cannot be read ({cause}).").format(cause=cause))


@transaction.atomic
def set_rubric(study: Study, source: str) -> None:
    """Set the rubric of a draft, or of an imported study that has no ratings yet."""
    rubric = parse_rubric(source)
    if Study.objects.select_for_update().get(pk=study.pk).state != StudyState.DRAFT and not study.imported:
        raise InputError(DESIGN_FROZEN)
    study.rubric = source
    study.save(update_fields=["rubric"])
    study.criteria.all().delete()
    Criterion.objects.bulk_create(criterion.to_model(study) for criterion in rubric.criteria)
