"""The columns of tables of judgments and pre-extracted cases, and their recognition by content."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched

from modelzoo.errors import format_located_error
from modelzoo.i18n import Message
from modelzoo.io.files import UnreadableItem
from modelzoo.io.layout import TableLayout, TableRow, format_columns
from modelzoo.io.mapping import AmbiguousColumnError, ColumnMapping

ID_ALIASES = ["编号", "case_id", "案件编号", "doc_id", "文书ID", "ajId", "案号"]
CHARGE_ALIASES = ["罪名", "accusation", "meta.accusation", "crime", "案由", "caseCause"]

# OpenLaw and LeCaRD have a column per section. A long section continues in columns with the suffixes 2 to 9.
SECTIONS = {
    "当事人": [],
    "庭审程序说明": [],
    "庭审过程": ["ajjbqk"],
    "法院意见": ["cpfxgc"],
    "判决结果": ["pjjg", "裁判结果"],
}
OVERFLOW_SUFFIXES = ["", *"23456789"]
MAIN_FIELDS = {
    "id": ID_ALIASES,
    "text": [
        *("全文", "qw", "qwContent", "full_text", "full_document", "fd", "judgment", "判决书", "文书内容"),
        *("正文", "content", "document", "内容", "文本"),
    ],
    "fact": ["facts", "事实", "案件事实", "犯罪事实", "事实描述", "fact_description", "案情", "justice"],
    "rationale": ["rationales", "说理"],
    "view": ["court_view", "法院观点", "本院认为", "裁判理由", "adc", "理由"],
    "charge": CHARGE_ALIASES,
    "defendant": ["被告人", "被告", "meta.criminals", "被告人姓名", "defendants", "criminals"],
    "split": ["划分", "数据集"],
    "single": [],
}
DOCUMENT_LAYOUT = TableLayout(
    MAIN_FIELDS | SECTIONS,
    ["text"],
    ["fact", "charge"],
    ["庭审过程", "法院意见", "判决结果"],
    unlisted_fields=[name + suffix for name in ["全文", *SECTIONS] for suffix in OVERFLOW_SUFFIXES[1:]],
)
SPLIT_ALIASES = {
    **dict.fromkeys(["train", "training", "训练", "训练集"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation", "开发", "开发集", "验证", "验证集"], "dev"),
    **dict.fromkeys(["test", "testing", "测试", "测试集"], "test"),
    "": "",
}

GENERIC_TEXT_HEADERS = {"text", "content", "内容", "文本", "正文"}  # may head facts as well as judgments

SAMPLE_SIZE = 50  # rows
MAX_CACHED_HEADERS = 1000

PLACEHOLDER_PATTERN = re.compile(r"\W*+(?:无|無|暂无|n/?a|nan|none|null)?\W*+", re.IGNORECASE)
VIEW_OPENING_PATTERN = re.compile(r"\W{0,9}本\s?院\s?(?:[经經]\s?[审審]理\s?)?[认認]\s?[为為爲]")
_OPINION_PATTERN = re.compile(r"院\s?(?:[经經]?[审審]理)?[认認]\s?[为為爲]")
_VERDICT_PATTERN = re.compile(r"(?:判\s?[决決处處]|裁\s?定)\s?如\s?下")
_CHINESE_PATTERN = re.compile("[一-鿿]")
_METADATA_PATTERN = re.compile(r"《.*|[^，。]*(?:[院书案罪号省市区县条款项》]|\.\w{3,4})", re.DOTALL)
_SENTENCE_PATTERN = re.compile(
    r"(?!.*(?:构成|行为|认为)).{0,60}?(?:判处|[有无]期徒刑|拘役|管制.{1,4}[年月]|死刑|罚金|免[予于除]刑事处罚)",
    re.DOTALL,
)
_REASONING_PATTERN = re.compile("被告|构成|行为|为目的")
_NOTE_HEADER_PATTERN = re.compile(
    r"(?<![a-z])(?:note|comment|remark|memo)s?(?![a-z])|备注|附注|注释|批注", re.IGNORECASE
)

Columns = dict[str, str]  # by field; "" if the column that the layout matched is not to be read


class ColumnRecognizer:
    """Checks the columns of one import against their content, once for each header."""

    def __init__(self, mapping: ColumnMapping) -> None:
        self.mapping = mapping
        self.columns_by_header: dict[tuple[str, ...], Columns] = {}

    def apply(self, rows: Iterable[TableRow | UnreadableItem]) -> Iterator[TableRow | UnreadableItem]:
        """Yield `rows` with the recognized columns among their values, or raise `AmbiguousColumnError`."""
        for batch in batched(rows, SAMPLE_SIZE):
            samples = defaultdict(list)
            for row in batch:
                if isinstance(row, TableRow):
                    samples[_get_header(row)].append(row)
            columns = {header: self._get_columns(header, sample) for header, sample in samples.items()}
            for row in batch:
                yield _reassign(row, columns[_get_header(row)]) if isinstance(row, TableRow) else row

    def _get_columns(self, header: tuple[str, ...], rows: Sequence[TableRow]) -> Columns:
        if header in self.columns_by_header:
            return self.columns_by_header[header]
        sample = _Sample(rows, self.mapping)
        columns = sample.recognize_columns()
        # Without a reference, the next rows are checked too, since a column can be empty in the first ones.
        if sample.has_reference(columns) and len(self.columns_by_header) < MAX_CACHED_HEADERS:
            self.columns_by_header[header] = columns
        return columns


class _Sample:
    """The non-empty cells of some rows that have the same header."""

    def __init__(self, rows: Sequence[TableRow], mapping: ColumnMapping) -> None:
        self.first_row, self.overrides = rows[0], mapping.overrides
        self.values = _group_cells(row.values for row in rows)
        self.unmatched = _group_cells(row.unmatched_cells for row in rows)

    def recognize_columns(self) -> Columns:
        columns = self._recognize_text()
        if self.overrides.get("view") and "rationale" not in self.overrides:
            columns["rationale"] = ""
        if self.values["rationale"] or self.values["view"]:
            self._check_fact()
        if not self.has_reference(columns) and self.values["fact"]:
            self._check_fact()
            columns |= self._recognize_view()
        if "split" not in self.first_row.values and "split" not in self.overrides:
            names = [
                name for name, cells in self.unmatched.items() if all(cell.lower() in SPLIT_ALIASES for cell in cells)
            ]
            columns |= self._select("split", names)
        return columns

    def has_reference(self, columns: Columns) -> bool:
        has_text = columns.get("text", self.values["text"])
        return bool(
            has_text or columns.get("view") or any(self.values[name] for name in ("rationale", "view", "法院意见"))
        )

    def _recognize_text(self) -> Columns:
        """Replace a `text` column that holds only a part of each judgment, such as the fact or the verdict."""
        if "text" in self.overrides or any(map(_is_judgment, self.values["text"])):
            return {}
        is_pre_extracted = bool(self.values["fact"] and self.values["charge"])
        has_view = self.values["法院意见"] or (is_pre_extracted and (self.values["rationale"] or self.values["view"]))
        if not has_view and (columns := self._select("text", self._find_columns(_is_judgment))):
            return columns
        if self._has_fact_as_text():
            return {"fact": self.first_row.columns["text"], "text": ""}
        is_excerpt = (
            is_pre_extracted and self.values["text"] and not any(map(_VERDICT_PATTERN.search, self.values["text"]))
        )
        return {"text": ""} if is_excerpt else {}

    def _has_fact_as_text(self) -> bool:
        """Return whether the rows are pre-extracted cases whose fact has a generic header such as `text`."""
        return bool(
            "fact" not in {*self.first_row.values, *self.overrides}
            and self.first_row.columns.get("text", "").lower() in GENERIC_TEXT_HEADERS
            and self.values["charge"]
            and (self.values["rationale"] or self.values["view"])
            and not any(_VERDICT_PATTERN.search(cell) or "本院认为" in cell for cell in self.values["text"])
        )

    def _may_hold_rationale(self, name: str) -> bool:
        cells = self.unmatched[name]
        is_constant = len(cells) > 1 and len(set(cells)) == 1 and not _REASONING_PATTERN.search(cells[0])
        return not (is_constant or _NOTE_HEADER_PATTERN.search(name) or _is_majority(_SENTENCE_PATTERN.match, cells))

    def _check_fact(self) -> None:
        if self.overrides.get("text") or "fact" in self.overrides or not self.values["fact"]:
            return
        if _is_majority(_is_judgment, self.values["fact"]):
            cause = Message(
                "columns.fact_is_judgment",
                "the column {column!r} holds whole judgments; map it with --map text={column}, or confirm it as the"
                " fact with --map fact={column}",
            )
            raise self._make_error(cause.format(column=self.first_row.columns["fact"]))

    def _recognize_view(self) -> Columns:
        if self.overrides.keys() & {"rationale", "view"}:
            return {}
        if self.first_row.columns["fact"] == "justice" and "opinion" in self.unmatched:  # LAIC-2021
            return {"view": "opinion"}
        if columns := self._select("view", self._find_columns(VIEW_OPENING_PATTERN.match)):
            return columns
        if names := list(filter(self._may_hold_rationale, self._find_columns(_is_prose))):
            cause = Message(
                "columns.possible_reference",
                "no rationale was found, but {columns} may hold it; name the column with --map rationale=COLUMN or"
                " --map view=COLUMN, or import without rationales with --map rationale=",
            )
            raise self._make_error(cause.format(columns=format_columns(names)))
        return {}

    def _find_columns(self, predicate: Callable[[str], object]) -> list[str]:
        return [name for name, cells in self.unmatched.items() if _is_majority(predicate, cells)]

    def _select(self, field: str, names: list[str]) -> Columns:
        if len(names) > 1:
            cause = Message(
                "columns.several_candidates",
                "{columns} could each be the {field}; choose one with --map {field}=COLUMN",
            )
            raise self._make_error(cause.format(columns=format_columns(names), field=field))
        return {field: names[0]} if names else {}

    def _make_error(self, cause: Message) -> AmbiguousColumnError:
        return AmbiguousColumnError(format_located_error(self.first_row.where, cause))


def _get_header(row: TableRow) -> tuple[str, ...]:
    return (*row.columns.values(), *row.unmatched_columns)


def _reassign(row: TableRow, columns: Columns) -> TableRow:
    if not columns:
        return row
    cells = row.unmatched_cells | {column: row.values.get(field, "") for field, column in row.columns.items() if column}
    values = row.values | {field: cells.get(column, "") for field, column in columns.items()}
    return row._replace(values=values, columns={**row.columns, **columns})


def _group_cells(rows: Iterable[dict[str, str]]) -> defaultdict[str, list[str]]:
    cells = defaultdict(list)
    for row in rows:
        for name, cell in row.items():
            if not PLACEHOLDER_PATTERN.fullmatch(cell):
                cells[name].append(cell)
    return cells


def _is_majority(predicate: Callable[[str], object], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(predicate(cell)) for cell in cells) >= len(cells)


def _is_judgment(cell: str) -> bool:
    """Return whether `cell` has an opinion, with text before it and a verdict after it."""
    opinion = _OPINION_PATTERN.search(cell)
    return bool(opinion and opinion.start() > 30 and _VERDICT_PATTERN.search(cell, opinion.end()))


def _is_prose(cell: str) -> bool:
    """Return whether `cell` is Chinese text other than a title, a court, a place, a docket number or a citation."""
    return len(_CHINESE_PATTERN.findall(cell, 0, 200)) >= 8 and not _METADATA_PATTERN.fullmatch(cell)
