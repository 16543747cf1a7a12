"""Joins the rows of an outputs file to test cases: on ids, else on references or facts, else by row order."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from annotation.cases.exporting import list_in_import_order
from annotation.cases.models import Corpus, Split
from annotation.cases.public_ids import load_public_ids
from annotation.runs.content_matching import find_candidates, reject_fact_outputs, resolve_candidates, verify_ids
from annotation.runs.id_columns import find_unsorted_index_column, resolve_id_cells
from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import SEMICOLON, Message, join_messages
from modelzoo.io import ColumnMapping, InputFile, MappingError
from modelzoo.io.outputs import OutputRecord, read_outputs

MAX_LISTED_IDS = 20


class CaseKeys(NamedTuple):
    """The keys of a corpus's cases, in export order."""

    test: dict[str, int]  # the primary keys of the usable test cases
    singles: list[str]  # the test cases that a run decodes by default
    usable: list[str]
    excluded: set[str]

    @classmethod
    def load(cls, corpus: Corpus) -> CaseKeys:
        cases = list_in_import_order(corpus, corpus.cases.filter_usable(), "key", "split", "single")
        test = {key: pk for pk, key, split, _single in cases if split == Split.TEST}
        singles = [key for _pk, key, _split, single in cases if single and key in test]
        excluded = set(corpus.cases.filter_current().filter(excluded=True).values_list("key", flat=True))
        return cls(test, singles, [case[1] for case in cases], excluded)


class MatchedOutputs(NamedTuple):
    records: dict[int, OutputRecord]  # by the primary key of the case
    diagnostics: dict[str, int]  # see `Run.diagnostics`


def match_outputs(source: str | Path | InputFile, corpus: Corpus, mapping: ColumnMapping) -> MatchedOutputs:
    """Return the row of each test case that `source` covers. Rows of other splits and excluded cases are counted."""
    keys = CaseKeys.load(corpus)
    if not keys.test:
        message = Message("outputs.no_test_cases", "The test split of {corpus} has no cases.")
        raise InputError(message.format(corpus=corpus.name))
    name = source.name if isinstance(source, InputFile) else str(source)
    known = keys.excluded.union(keys.usable)
    public_ids = load_public_ids(corpus)
    rows = read_outputs(source, known.union(public_ids), mapping)

    def is_id_column(column: str, values: list[str]) -> bool:
        """The numbers in `request-1`, `request-2`… may be row numbers that merely equal case keys."""
        if not all(map(str.isdecimal, values)) or column == mapping.overrides.get("id"):
            return True
        is_id = _classify_numbers(values, rows, keys, known)
        return column != rows[0].columns.get("id") if is_id is None else is_id  # `_find_id_column` reports the doubt

    records = resolve_id_cells(rows, known, public_ids, is_id_column)
    ids, is_by_order = _identify_rows(name, records, corpus, keys, known, mapping)
    _validate_ids(name, ids, keys, known, public_ids)
    matched = {keys.test[id]: record for id, record in zip(ids, records, strict=False) if id in keys.test}
    if not matched:
        message = Message("outputs.no_test_rows", "{name}: none of its {rows:,} rows belongs to a usable test case.")
        raise InputError(message.format(name=name, rows=len(records)))
    if not any(record.text for record in matched.values()):
        message = Message(
            "outputs.all_empty", "{name}: every output is empty. Name their column with --map output=COLUMN."
        )
        raise MappingError(message.format(name=name))
    reject_fact_outputs(name, matched, mapping)
    excluded_count = len(keys.excluded.intersection(ids))
    covers_singles = keys.test.keys() & ids == set(keys.singles)
    diagnostics = {
        "missing": 0 if covers_singles else len(keys.test) - len(matched),
        "excluded": excluded_count,
        "other_splits": len(ids) - len(matched) - excluded_count,
        "joined_by_order": len(matched) * is_by_order,
    }
    return MatchedOutputs(matched, diagnostics)


def _identify_rows(
    name: str, records: Sequence[OutputRecord], corpus: Corpus, keys: CaseKeys, known: set[str], mapping: ColumnMapping
) -> tuple[Sequence[str], bool]:
    """Return the case key of each row, and whether only the row order supports it."""
    column = _find_id_column(name, records, keys, known, mapping)
    ids = [record.cells.get(record.columns.get("id", "") if column is None else column, "") for record in records]
    if any(ids) and ("id" in mapping.overrides or not known.isdisjoint(ids)):
        for record, id in zip(records, ids, strict=True):
            if not id:
                raise InputError(format_located_error(record.where, Message("outputs.empty_id", "its id is empty")))
            mapping.mark_used("id", column or record.columns["id"])
        test_records = {id: record for id, record in zip(ids, records, strict=True) if id in keys.test}
        verify_ids(name, test_records, corpus, mapping)
        return ids, False
    ordered = _find_keys_by_order(records, keys)
    if candidates := find_candidates(name, records, corpus, mapping):
        pairs = zip(ordered or (), candidates, strict=False)
        if ordered and all(key in options for key, options in pairs if options and key in keys.test):
            return ordered, False
        return resolve_candidates(records, candidates), False
    if any(ids):
        return ids, False  # unknown ids, which the caller lists
    if ordered is None:
        message = Message(
            "outputs.line_count_mismatch",
            "{name}: has {lines:,} lines and no ids, but the test split has {cases:,} cases. "
            "Give one line for each, in the order of an export, or give ids.",
        )
        raise InputError(message.format(name=name, lines=_count_lines(records), cases=len(keys.test)))
    if "id" not in mapping.overrides and (column := find_unsorted_index_column(records)):
        message = Message(
            "outputs.unsorted_index",
            "{name}: has no case ids, and its column {column!r} numbers the rows in another order. "
            "Sort the rows by that column, add ids, or give --map id= to join by row order.",
        )
        raise MappingError(message.format(name=name, column=column[:60]))
    return ordered, True


def _find_id_column(
    name: str, records: Sequence[OutputRecord], keys: CaseKeys, known: set[str], mapping: ColumnMapping
) -> str | None:
    """Return the column whose values are case keys, or None to use the one that the header or an override names."""
    if "id" in mapping.overrides:
        return None
    named_ids = [record.cells.get(record.columns.get("id", ""), "") for record in records]
    has_named_ids = not known.isdisjoint(named_ids)
    found = {}
    for column in dict.fromkeys(column for record in records for column, cell in record.cells.items() if cell in known):
        values = [record.cells.get(column, "") for record in records]
        if values == named_ids or (
            len(known.intersection(values)) <= len(values) / 2 and len(set(values)) < len(values)
        ):
            continue
        if not all(value.isdecimal() for value in values if value):
            found[tuple(values)] = column
        elif not has_named_ids and (is_id := _classify_numbers(values, records, keys, known)) is not False:
            if is_id is None:
                raise _make_doubtful_id_error(name, column)
            found[tuple(values)] = column
    if len(found) + has_named_ids > 1:
        raise _make_doubtful_id_error(name, [*found.values()][-1])
    return next(iter(found.values()), None)


def _classify_numbers(
    values: list[str], records: Sequence[OutputRecord], keys: CaseKeys, known: set[str]
) -> bool | None:
    """Return whether the numbers `values` are case keys, or None if they may also be row numbers or measurements."""
    if values == _find_keys_by_order(records, keys):
        return True
    if not known.issuperset(values):
        return False
    is_row_number = any(values == [str(start + index) for index in range(len(values))] for start in (0, 1))
    if set(values) in (keys.test.keys(), set(keys.singles)):
        return None if is_row_number else True
    return False if is_row_number else None


def _make_doubtful_id_error(name: str, column: str) -> MappingError:
    message = Message(
        "outputs.doubtful_id",
        "{name}: the column {column!r} may hold the case ids. Name the right column with --map id=COLUMN, "
        "or give --map id= if there is none.",
    )
    return MappingError(message.format(name=name, column=column[:60]))


def _find_keys_by_order(records: Sequence[OutputRecord], keys: CaseKeys) -> list[str] | None:
    """Return the single cases, the test split or the whole export, if exactly one has a key for each row."""
    line_count, key_lists = _count_lines(records), (keys.singles, list(keys.test), keys.usable)
    fitting = {len(key_list): key_list for key_list in key_lists if max(line_count, 1) <= len(key_list) <= len(records)}
    return next(iter(fitting.values())) if len(fitting) == 1 else None


def _count_lines(records: Sequence[OutputRecord]) -> int:
    """Count the rows up to the last nonempty one. Trailing empty lines may be empty outputs or extras."""
    return max((number for number, record in enumerate(records, 1) if record.text or record.cells), default=0)


def _validate_ids(
    name: str, ids: Sequence[str], keys: CaseKeys, known: set[str], public_ids: Mapping[str, str]
) -> None:
    counts = Counter(ids)
    if shared := [key for key in counts if key in public_ids and key not in known]:
        message = Message(
            "outputs.shared_ids",
            "{name}: several cases were imported with each of these ids: {ids}. Use the ids from export_cases.",
        )
        raise MappingError(message.format(name=name, ids=_format_ids(shared)))
    extra = [key for key in counts if key not in known]
    repeated = [key for key, count in counts.items() if count > 1]
    if not (extra or repeated):
        return
    mismatches = [
        (Message("outputs.missing_ids", "{n:,} missing: {ids}"), [key for key in keys.test if key not in counts]),
        (Message("outputs.extra_ids", "{n:,} extra (not in the test split): {ids}"), extra),
        (Message("outputs.repeated_ids", "{n:,} repeated: {ids}"), repeated),
    ]
    causes = [cause.format(n=len(listed), ids=_format_ids(listed)) for cause, listed in mismatches if listed]
    if len(extra) == len(counts):
        causes.append(Message("outputs.map_id", "name the column of ids with --map id=COLUMN, or none with --map id="))
    message = Message("outputs.id_mismatch", "{name}: the ids do not match the test cases. {causes}.")
    raise MappingError(message.format(name=name, causes=join_messages(causes, SEMICOLON)))


def _format_ids(keys: Collection[str]) -> str:
    listed = [key[:60] if key.isprintable() else repr(key[:60]) for key in list(keys)[:MAX_LISTED_IDS]]
    return ", ".join(listed) + (", …" if len(keys) > MAX_LISTED_IDS else "")
