import math
from enum import StrEnum
from typing import Any, SupportsFloat

from modelzoo.i18n import gettext_noop

Record = dict[str, Any]


class UndefinedReason(StrEnum):
    """Why a statistic is undefined. The values appear in report JSON, and are translated as labels on pages."""

    FEW_CASES = gettext_noop("too few cases")
    FEW_SYSTEMS = gettext_noop("too few systems")
    FEW_RATERS = gettext_noop("too few raters")
    NO_OVERLAP = gettext_noop("no output has two raters")
    NOT_CROSSED = gettext_noop("too few outputs were rated by every rater")
    CONSTANT = gettext_noop("the values do not vary")
    NOT_STATED = gettext_noop("the texts state no such detail")
    BY_SYSTEM_ONLY = gettext_noop("the metric has no score for single outputs")
    NO_DIFFERENCE = gettext_noop("the means are equal")


def make_record(reason: UndefinedReason, **values: SupportsFloat) -> Record:
    """Return `values` as floats, with None for non-finite ones. `reason` is recorded only if a value is None."""
    floats = {name: float(value) if math.isfinite(value) else None for name, value in values.items()}
    return {**floats, "reason": reason.value if None in floats.values() else None}
