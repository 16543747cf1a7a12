"""Determines each criterion's scale from the user's option or the file's columns, or infers it from the values."""

import re
from collections.abc import Collection
from unicodedata import normalize

from annotation.studies.importing.ratings_file import RatedCriterion, RatingsFile
from annotation.studies.models import Criterion, ScaleType
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io.aggregates import find_only_fractional
from modelzoo.io.cells import count_numbers, parse_number
from modelzoo.io.outliers import find_outliers
from modelzoo.io.wide_tables import split_headers

MAX_ORDINAL_POINTS = 11  # 0 to 10; more points make an interval scale
COMMON_SLIDER_MAXIMA = (1, 100)  # for sliders from 0, whose endpoints may not occur in the data
MIN_RATINGS_FOR_TWO_RATERS = 10  # with fewer, one of two raters may have only integers by chance
ALL_CRITERIA = ""

Bounds = tuple[float, float]

_BOUND = r"([+-]?\d{1,15}(?:\.\d{1,15})?)"
_BOUNDS_PATTERN = re.compile(rf"{_BOUND} ?(?:[-–~:到至]|\.\.|to) ?{_BOUND}")


def parse_scales(text: str) -> dict[str, Bounds]:
    """Parse `1-5` or `1-5,adoptable=0-1` to bounds by criterion. Unnamed bounds have the key `ALL_CRITERIA`."""
    scales: dict[str, Bounds] = {}
    for item in split_headers(text):
        name, _, bounds = map(str.strip, item.rpartition("="))
        match = _BOUNDS_PATTERN.fullmatch(normalize("NFKC", bounds).replace("−", "-"))
        if not match or float(match[1]) >= float(match[2]) or name in scales:
            message = Message(
                "rating_import.invalid_scale",
                "The scale {text!r} is invalid. Give LOW-HIGH once, such as 1-5, or CRITERION=LOW-HIGH per criterion.",
            )
            raise InputError(message.format(text=item[:60]))
        scales[name] = float(match[1]), float(match[2])
    return scales


def infer_scale(values: Collection[float]) -> tuple[ScaleType, float, float]:
    low, high = min(values), max(values)
    if set(values) <= {0, 1}:
        return ScaleType.BINARY, 0, 1
    ordinal_low = min(low, 1)  # the lowest points may not occur in the data
    if all(value.is_integer() for value in values) and high - ordinal_low < MAX_ORDINAL_POINTS:
        return ScaleType.ORDINAL, ordinal_low, high
    for maximum in COMMON_SLIDER_MAXIMA:
        if low >= 0 and maximum / 2 < high <= maximum:
            return ScaleType.INTERVAL, 0, maximum
    return ScaleType.INTERVAL, low, high


def build_criterion(name: str, rated: RatedCriterion, bounds: Bounds | None = None) -> Criterion:
    """`bounds` are the user's, and override the file's scale columns."""
    metadata, where = dict(rated.metadata), rated.where
    if bounds:
        metadata = {column: text for column, text in metadata.items() if not column.startswith("scale_")}
    declared = {
        column: parse_number(metadata[column], where, column)
        for column in ("scale_low", "scale_high", "scale_inferred")
        if column in metadata
    }
    if bounds:
        declared["scale_low"], declared["scale_high"] = bounds
    endpoints = [declared[column] for column in ("scale_low", "scale_high") if column in declared]
    is_declared = len(endpoints) == 2 or metadata.get("scale_type", "").lower() == ScaleType.BINARY
    if not is_declared:
        _reject_outliers(name, rated)
    values = [value for value in rated.numbers.values() if len(endpoints) < 2 or endpoints[0] <= value <= endpoints[1]]
    scale, low, high = infer_scale(values + endpoints)
    if (scale_type := metadata.get("scale_type", scale).lower()) not in ScaleType.values:
        raise InputError(
            Message(
                "rating_import.unknown_scale_type", "{where}: the scale_type {scale_type!r} is none of {known}."
            ).format(where=where, scale_type=scale_type[:40], known=", ".join(ScaleType.values))
        )
    low, high = declared.get("scale_low", low), declared.get("scale_high", high)
    if scale_type == ScaleType.BINARY:
        low, high = 0, 1
    if scale_type == ScaleType.ORDINAL and high - low > 100:
        raise InputError(
            Message(
                "rating_import.too_many_points",
                "{where}: {name} has too many points for an ordinal scale; make its scale_type interval.",
            ).format(where=where, name=name)
        )
    titles = {language: metadata[f"title_{language}"] for language in ("en", "zh") if f"title_{language}" in metadata}
    is_inferred = not is_declared or bool(declared.get("scale_inferred"))
    return Criterion(name=name, titles=titles, scale=scale_type, low=low, high=high, scale_inferred=is_inferred)


def _reject_outliers(name: str, rated: RatedCriterion) -> None:
    counts = count_numbers(rated.cells, rated.numbers)
    if outliers := set(find_outliers(counts)):
        text, value = next((text, value) for text, value in rated.numbers.items() if value in outliers)
        others = counts.keys() - outliers
        message = Message(
            "rating_import.outlier",
            "{where}: {text} (in {count:,} of {total:,} ratings of {name}) is far from the other values, {low:g} to "
            "{high:g}. If it is a typo, correct it. If it means no answer, add --missing={text}. If it is a rating, "
            "give the scale with --scale LOW-HIGH.",
        )
        numbers = {"count": counts[value], "total": counts.total(), "low": min(others), "high": max(others)}
        raise InputError(message.format(where=rated.locations[text], text=text, name=name, **numbers))


def check_fractional_raters(file: RatingsFile, criteria: Collection[Criterion]) -> None:
    """Stop at a rater whose values alone make an inferred scale fractional, as those of an unlabeled mean do."""
    pairs: dict[str, set[tuple[str, float]]] = {
        criterion.name: set()
        for criterion in criteria
        if criterion.scale_inferred and "scale_inferred" not in file.criteria[criterion.name].metadata
        if any(value % 1 for value in file.criteria[criterion.name].numbers.values())
    }
    for rating in file.iter_values() if pairs else ():
        if rating.criterion in pairs:
            pairs[rating.criterion].add((rating.rater, rating.value))
    for name, rater_values in pairs.items():
        rated = file.criteria[name]
        has_evidence = len(file.raters) > 2 or len(rated.cells) >= MIN_RATINGS_FOR_TWO_RATERS
        if has_evidence and (rater := find_only_fractional(rater_values)):
            text = next(text for text, value in rated.numbers.items() if value % 1)
            message = Message(
                "rating_import.fractional_rater",
                "{where}: only the rater {rater!r} has fractional values of {name}, such as {text}. If they are "
                "aggregates of other ratings, delete them. If they are ratings, give the scale with --scale LOW-HIGH.",
            )
            raise InputError(message.format(where=rated.locations[text], rater=rater, name=name, text=text))


def check_values(criterion: Criterion, rated: RatedCriterion) -> None:
    for text, value in rated.numbers.items():
        is_valid_step = criterion.scale == ScaleType.INTERVAL or value.is_integer()
        if not (is_valid_step and criterion.low <= value <= criterion.high):
            raise InputError(
                Message(
                    "rating_import.value_off_scale",
                    "{where}: {text} is not on the scale of {name} ({scale}, {low:g} to {high:g}). Correct the value "
                    "or the scale, or add --missing={text} if it means no answer.",
                ).format(
                    where=rated.locations[text],
                    text=text,
                    name=criterion.name,
                    scale=criterion.scale,
                    low=criterion.low,
                    high=criterion.high,
                )
            )


def describe_criterion(criterion: Criterion) -> str:
    return f"{criterion.name} ({criterion.scale}, {criterion.low:g} to {criterion.high:g})"
