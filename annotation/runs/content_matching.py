"""Identifies and verifies the rows of an outputs file by a column that holds their references or their facts."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from statistics import median

from annotation.cases.models import Case, Corpus, Split
from modelzoo.errors import format_located_error
from modelzoo.i18n import Message
from modelzoo.io import ColumnMapping, MappingError
from modelzoo.io.outputs import OutputRecord
from modelzoo.text.cleanup import clean_output
from modelzoo.text.judgments import Conviction

SAMPLE_SIZE = 50  # rows that are searched to decide whether a column is worth searching in full
FACT_PREFIX_LENGTH = 48
MIN_REFERENCE_LENGTH = 12  # a `label` column with shorter values holds classes, such as charges
NO_KEYS: Set[str] = frozenset()


class ContentIndex:
    """Finds the keys of test cases, including excluded ones, by any exported form of their texts."""

    def __init__(self, corpus: Corpus) -> None:
        self.keys_by_reference: dict[str, set[str]] = defaultdict(set)
        self.keys_by_fact: dict[str, set[str]] = defaultdict(set)
        fields = ("key", "fact", "raw_fact", "rationale", "raw_rationale", "rationale_words")
        rows = corpus.cases.filter_current().filter(split=Split.TEST).values_list(*fields)
        self.case_count = rows.count()
        for key, *texts in rows.iterator():
            for index, text in enumerate(map(_normalize_text, texts)):
                if text:
                    (self.keys_by_fact if index < 2 else self.keys_by_reference)[text].add(key)
        self.fact_lengths: dict[str, set[int]] = defaultdict(set)  # by prefix
        for fact in self.keys_by_fact:
            self.fact_lengths[fact[:FACT_PREFIX_LENGTH]].add(len(fact))
        self.prefix_lengths = sorted({len(prefix) for prefix in self.fact_lengths}, reverse=True)

    def find_by_reference(self, cell: str) -> Set[str]:
        """`cell` may be a whole view, or end in a special token."""
        return self.keys_by_reference.get(_normalize_text(cell)) or self.keys_by_reference.get(
            _normalize_text(clean_output(cell, Conviction("", "")).text), NO_KEYS
        )

    def find_by_fact(self, cell: str) -> Set[str]:
        """Return the cases whose fact is the longest one that `cell`, such as a prompt, contains."""
        text = _normalize_text(cell)
        for prefix_length in self.prefix_lengths:
            facts = [
                fact
                for start in range(len(text) - prefix_length + 1)
                for length in self.fact_lengths.get(text[start : start + prefix_length], ())
                if (fact := text[start : start + length]) in self.keys_by_fact
            ]
            if facts:
                return self.keys_by_fact[max(facts, key=len)]
        return NO_KEYS


def find_candidates(
    name: str, records: Sequence[OutputRecord], corpus: Corpus, mapping: ColumnMapping
) -> list[Set[str]]:
    """Return the keys that each row's reference and fact allow, or an empty list if no column holds either."""
    if not any(record.cells for record in records):
        return []
    index = ContentIndex(corpus)
    min_hit_count = min(len(records), index.case_count) // 2 + 1
    references = _search_columns("reference", records, index.find_by_reference, min_hit_count, mapping)
    facts = _search_columns("fact", records, index.find_by_fact, min_hit_count, mapping)
    if references and facts:
        return [(fact & reference) or fact or reference for reference, fact in zip(references, facts, strict=True)]
    for field in () if references or facts else ("reference", "fact"):
        cells = [record.cells[record.columns[field]] for record in records if field in record.columns]
        if cells and (field in mapping.overrides or median(map(len, cells)) >= MIN_REFERENCE_LENGTH):
            message = Message(
                "outputs.foreign_column",
                "{name}: has no case ids, and its column {column!r} does not match the test cases of {corpus}. "
                "Add ids, or give --map {field}= to join by row order.",
            )
            column = next(record.columns[field] for record in records if field in record.columns)
            raise MappingError(message.format(name=name, column=column[:60], corpus=corpus.name, field=field))
    return references or facts


def verify_ids(name: str, records: Mapping[str, OutputRecord], corpus: Corpus, mapping: ColumnMapping) -> None:
    """Raise if most references or facts in `records`, which are by case key, belong to other cases."""
    keys = _take_sample(list(records))
    sample = [records[key] for key in keys]
    if all(set(records[key].cells.values()) <= {key, ""} for key in keys):
        return
    index = ContentIndex(corpus)
    for field, find_keys in (("reference", index.find_by_reference), ("fact", index.find_by_fact)):
        scratch = ColumnMapping(mapping.layout, mapping.overrides)  # a verified column is not recorded as used
        candidates = _search_columns(field, sample, find_keys, len(sample) // 2 + 1, scratch)
        conflict_count = sum(key not in options for key, options in zip(keys, candidates, strict=False) if options)
        if conflict_count > sum(map(bool, candidates)) / 2:
            message = Message(
                "outputs.contradicted_ids",
                "{name}: in most rows, the column {column!r} belongs to another case than the id does. "
                "Give --map id= to join on that column, or --map {field}= to join on the ids.",
            )
            raise MappingError(message.format(name=name, column=scratch.used_columns[field][0][:60], field=field))


def reject_fact_outputs(name: str, records: Mapping[int, OutputRecord], mapping: ColumnMapping) -> None:
    """Raise if most outputs in `records`, which are by primary key, equal their case's fact, unless overridden."""
    if mapping.overrides.get("output") or mapping.overrides.get("text"):
        return
    pks = _take_sample([pk for pk, record in records.items() if record.text])
    rows = Case.objects.filter(pk__in=pks).values_list("pk", "fact", "raw_fact", "fact_words")
    if sum(_normalize_text(records[pk].text) in map(_normalize_text, facts) for pk, *facts in rows) > len(pks) / 2:
        message = Message(
            "outputs.facts_as_outputs",
            "{name}: most outputs equal the fact of their case. Name the column of outputs with --map output=COLUMN.",
        )
        raise MappingError(message.format(name=name))


def _take_sample[T](items: Sequence[T]) -> Sequence[T]:
    return items[:: len(items) // SAMPLE_SIZE + 1]


def resolve_candidates(records: Sequence[OutputRecord], candidates: Sequence[Set[str]]) -> list[str]:
    """Return one key for each row. Cases that share a reference are interchangeable only if their outputs are equal."""
    groups: dict[int, list[int]] = defaultdict(list)
    for index, candidate_keys in enumerate(candidates):
        groups[id(candidate_keys)].append(index)  # rows with one reference share one set, which may be large
    keys = [""] * len(records)
    for indices in groups.values():
        options = sorted(candidates[indices[0]])
        if len(options) == 1:
            options *= len(indices)  # the caller reports repeated keys
        elif len(options) != len(indices) or len({records[index].text for index in indices}) > 1:
            cause = Message(
                "outputs.unidentified_row",
                "has no case id, the rows are not those of an export in order, and its reference or fact matches "
                "{n:,} test cases. Add a column of ids",
            )
            raise MappingError(format_located_error(records[indices[0]].where, cause.format(n=len(options))))
        for index, key in zip(indices, options, strict=True):
            keys[index] = key
    return keys


def _search_columns(
    field: str,
    records: Sequence[OutputRecord],
    find_keys: Callable[[str], Set[str]],
    min_hit_count: int,
    mapping: ColumnMapping,
) -> list[Set[str]]:
    """Return `find_keys` of each cell of the column with the most hits, if it has at least `min_hit_count`."""
    sample = _take_sample(records)
    if field in mapping.overrides:
        columns = [record.columns[field] for record in sample if field in record.columns]
    else:
        columns = [column for record in sample for column, cell in record.cells.items() if find_keys(cell)]
    results = {
        column: [find_keys(record.cells.get(column, "")) for record in records] for column in dict.fromkeys(columns)
    }
    hit_counts = {column: sum(map(bool, keys)) for column, keys in results.items()}
    if not results or hit_counts[best := max(results, key=hit_counts.__getitem__)] < min_hit_count:
        return []
    mapping.mark_used(field, best)
    return results[best]


def _normalize_text(text: str) -> str:
    return re.sub(r"\W+", "", text)
