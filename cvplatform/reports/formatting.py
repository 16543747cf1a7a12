"""Formatting of numbers, lists and names in the active language."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.utils.translation import get_language, gettext, ngettext

from cvplatform.reports.document import TableCell
from cvplatform.reports.figures.charts import IntervalRow
from modelzoo.stats.inference import is_significant
from modelzoo.stats.records import Record

_SPACE_WITHIN_CHINESE_PATTERN = re.compile(r"(?<=[一-鿿）]) (?=[一-鿿])")


class NumberFormat(NamedTuple):
    """Formats a number, multiplied by `factor`, with `digits` decimal places."""

    digits: int
    factor: int = 1

    def __call__(self, value: float) -> str:
        return f"{value * self.factor:z.{self.digits}f}".replace("-", "−")

    def make_cell(self, record: Record | None, field: str = "value", **cell_fields: Any) -> TableCell:
        """Return a cell with `record[field]` and its interval, or with "undefined" and the reason."""
        if record is None:
            return TableCell("–")
        if record[field] is None:
            return make_undefined_cell(record)
        interval = f"[{self(record['low'])}, {self(record['high'])}]" if record.get("low") is not None else ""
        return TableCell(self(record[field]), interval, **cell_fields)

    def make_interval(self, label: str, record: Record, field: str = "value", is_filled: bool = True) -> IntervalRow:
        value, low, high = (
            None if record[key] is None else record[key] * self.factor for key in (field, "low", "high")
        )
        return IntervalRow(label, value, low, high, is_filled)


SCORE, POINTS, PERCENT = NumberFormat(1), NumberFormat(2), NumberFormat(1, 100)


def make_undefined_cell(record: Record) -> TableCell:
    return TableCell(gettext("undefined"), gettext(record["reason"]))


def format_stars(test: Record | None) -> str:
    return "*" * (is_significant(test) + is_significant(test, 0.01)) if test else ""


def format_p_value(p: float) -> str:
    return "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def format_p_statement(p: float) -> str:
    return "p " + ("" if p < 0.001 else "= ") + format_p_value(p)


def make_p_cell(test: Record, field: str = "p_adjusted", url: str = "") -> TableCell:
    if test[field] is None:
        return make_undefined_cell(test)
    return TableCell(format_p_value(test[field]), mark=format_stars(test) if field == "p_adjusted" else "", url=url)


def make_rank_cell(record: Record) -> TableCell:
    best, worst = record["rank_best"], record["rank_worst"]
    return TableCell(str(best) if best == worst else f"{best}–{worst}")


def make_count_cell(n: float) -> TableCell:
    return TableCell(f"{n:,.0f}")


def format_case_count(n: int) -> str:
    return ngettext("%(n)s case", "%(n)s cases", n) % {"n": f"{n:,}"}


def format_rater_count(n: int) -> str:
    return ngettext("%(n)s rater", "%(n)s raters", n) % {"n": f"{n:,}"}


def format_list(names: Sequence[str], max_items: int = 5) -> str:
    if len(names) > max_items:
        names = [*names[: max_items - 1], gettext("%(n)s others") % {"n": len(names) - max_items + 1}]
    leading = ("、" if is_chinese_active() else ", ").join(names[:-1])
    joined = gettext("%(first)s and %(last)s") % {"first": leading, "last": names[-1]} if leading else "".join(names)
    return _SPACE_WITHIN_CHINESE_PATTERN.sub("", joined) if is_chinese_active() else joined


def append_parenthetical(name: object, note: str) -> str:
    return gettext("%(name)s (%(aside)s)") % {"name": name, "aside": note}


def join_sentences(sentences: Iterable[str]) -> str:
    return ("" if is_chinese_active() else " ").join(filter(None, sentences))


def get_bold_note(excludes_reference: bool = False) -> str:
    if excludes_reference:
        return gettext("The best is in bold, the judges' own rationales aside.")
    return gettext("The best is in bold.")


def is_chinese_active() -> bool:
    return (get_language() or "").startswith("zh")
