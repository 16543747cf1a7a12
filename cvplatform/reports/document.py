"""The format-independent content of a report, which is rendered as a page, text, LaTeX or standalone HTML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from cvplatform.reports.figures.charts import Chart

MAX_SHORT_TABLE_ROWS = 30


@dataclass(frozen=True)
class HeadingBlock:
    text: str
    kind: ClassVar = "heading"


@dataclass(frozen=True)
class ParagraphBlock:
    text: str
    style: Literal["plain", "finding", "warning", "quiet"] = "plain"
    kind: ClassVar = "paragraph"


class TableCell(NamedTuple):
    text: str
    note: str = ""  # an interval, or why the value is undefined
    mark: str = ""  # significance stars
    is_bold: bool = False
    url: str = ""  # the page that lists the underlying cases


@dataclass(frozen=True)
class FigureBlock:
    name: str  # the stem of its file name
    caption: str
    chart: Chart
    kind: ClassVar = "figure"


@dataclass(frozen=True)
class TableBlock:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    figure: FigureBlock | None = None
    label_columns: int = 1  # the leading columns that hold text; the rest hold numbers
    kind: ClassVar = "table"

    @property
    def is_long(self) -> bool:
        return len(self.rows) > MAX_SHORT_TABLE_ROWS


Block = HeadingBlock | ParagraphBlock | TableBlock | FigureBlock
Blocks = Iterator[Block]


class ReportSection(NamedTuple):
    title: str
    blocks: list[Block]


class ReportDocument(NamedTuple):
    title: str
    notice: str  # for example, that the ratings are simulated
    stamp: str  # a short notice for tables and figures, which are copied without their context
    sections: list[ReportSection]

    def list_figures(self) -> list[FigureBlock]:
        blocks = (
            block.figure if isinstance(block, TableBlock) else block
            for section in self.sections
            for block in section.blocks
        )
        return [block for block in blocks if isinstance(block, FigureBlock)]
