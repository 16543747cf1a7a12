"""Detection of rows in a ratings file that are not ratings: rejected work, and aggregates of other rows."""

import re
from collections import Counter
from functools import lru_cache

from modelzoo.errors import format_located_error
from modelzoo.i18n import Message
from modelzoo.io import MappingError, TableRow
from modelzoo.io.aggregates import is_aggregate_name
from modelzoo.io.cells import BOOLEAN_VALUES, is_missing
from modelzoo.io.layout import normalize_header
from modelzoo.io.rating_columns import STATUS_COLUMNS

MAX_LISTED_NAMES = 8
FLAG_VALUES = BOOLEAN_VALUES | {"1": 1, "1.0": 1, "t": 1, "0": 0, "0.0": 0, "f": 0}

_REVIEW_PREFIX = "(?:审核|质检|复核|审批)?已?被?"
_REJECTED_PATTERN = re.compile(
    "reject(?:ed)?|returned|timedout|cancell?ed|declined|denied|invalid|excluded|discarded|fail(?:ed)?|spam"
    f"|(?:not|dis)(?:approved|accepted)|{_REVIEW_PREFIX}(?:拒绝|驳回|退回|打回|[不未]通过|不合格|无效|作废|取消|剔除)"
)
_ACCEPTED_PATTERN = re.compile(
    "approved?|accept(?:ed)?|submitted|awaitingreview|completed?|done|finished|valid|ok|pass(?:ed)?|success"
    f"|(?:label+|annotat|rat)ed|{_REVIEW_PREFIX}(?:通过|合格|有效|完成|提交|接受|采纳|批准|正常|标注|评分)"
)


@lru_cache(4096)
def is_rejected(field: str, text: str) -> bool | None:
    """Return whether `text` in one of `STATUS_COLUMNS` marks rejected work, or None if its meaning is unknown."""
    status = normalize_header(text)
    if is_missing(text) or _ACCEPTED_PATTERN.fullmatch(status):
        return False
    if _REJECTED_PATTERN.fullmatch(status):
        return True
    if field != "status" and status in FLAG_VALUES:  # under `status`, 0 may mean either success or failure
        return bool(FLAG_VALUES[status]) == (field == "rejected")
    return None


class RowFilter:
    def __init__(self) -> None:
        self.rejected_count = 0
        self.aggregate_counts: Counter[str] = Counter()  # by the name of the rater, item or system

    def accepts(self, row: TableRow) -> bool:
        values = row.values
        if is_aggregate_name(name := values.get("rater", "")) or is_aggregate_name(name := values.get("item", "")):
            self.aggregate_counts[name] += 1
            return False
        if not values.keys().isdisjoint(STATUS_COLUMNS) and _is_rejected_row(row):
            self.rejected_count += 1
            return False
        return True

    def summarize(self) -> list[str]:
        lines: list[str] = []
        if self.rejected_count:
            message = Message("rating_import.rejected_rows", "Rows left out as rejected or cancelled work: {rows:,}.")
            lines.append(message.format(rows=self.rejected_count))
        if self.aggregate_counts:
            message = Message(
                "rating_import.aggregate_rows", "Rows left out as aggregates of other rows: {rows:,} ({names})."
            )
            names = ", ".join(list(self.aggregate_counts)[:MAX_LISTED_NAMES])
            lines.append(message.format(rows=self.aggregate_counts.total(), names=names))
        return lines


def _is_rejected_row(row: TableRow) -> bool:
    results = {field: is_rejected(field, row.values.get(field, "")) for field in STATUS_COLUMNS}
    if any(results.values()):
        return True
    for field, result in results.items():
        if result is None:
            cause = Message(
                "rating_import.unknown_status",
                "{value!r} in the column {column} is not a known status of accepted or rejected work. Replace it with "
                "approved or rejected, or ignore the column with --map {field}=",
            )
            cause = cause.format(value=row.values[field][:40], column=row.columns.get(field, field), field=field)
            raise MappingError(format_located_error(row.where, cause))
    return False
