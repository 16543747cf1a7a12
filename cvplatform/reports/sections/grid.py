from collections.abc import Callable, Sequence

from cvplatform.reports import formatting
from cvplatform.reports.document import TableCell
from cvplatform.reports.formatting import SCORE, NumberFormat
from modelzoo.stats.records import Record


class RecordGrid:
    """A pivot table of records, with a row per group and a column per system."""

    def __init__(
        self, records: Sequence[Record], group_field: str, field: str = "value", number_format: NumberFormat = SCORE
    ) -> None:
        self.cells = {(record[group_field], record["system"]): record for record in records}
        self.groups, self.systems = (list(dict.fromkeys(keys)) for keys in zip(*self.cells, strict=True))
        self.field, self.number_format = field, number_format

    def get_series(self) -> dict[str, Sequence[float | None]]:
        return {system: [self._get_value(group, system) for group in self.groups] for system in self.systems}

    def build_rows(
        self, get_url: Callable[[str, str], str], labels: Sequence[str] = (), count_field: str = "n"
    ) -> list[list[TableCell]]:
        return [
            [
                TableCell(label),
                formatting.make_count_cell(
                    max(
                        self.cells[group, system][count_field]
                        for system in self.systems
                        if (group, system) in self.cells
                    )
                ),
                *(
                    self.number_format.make_cell(
                        self.cells.get((group, system)), self.field, url=get_url(group, system)
                    )
                    for system in self.systems
                ),
            ]
            for group, label in zip(self.groups, labels or self.groups, strict=True)
        ]

    def _get_value(self, group: str, system: str) -> float | None:
        value = self.cells.get((group, system), {}).get(self.field)
        return None if value is None else value * self.number_format.factor
