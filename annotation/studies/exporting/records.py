"""A study's ratings as flat records, with every column that is needed to import them again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import batched, repeat
from typing import Any

from django.db.models import BinaryField, F, Func, OuterRef, QuerySet, Subquery, Value
from django.db.models.expressions import RawSQL

from annotation.studies.exporting.redaction import is_opaque_key, redact_key
from annotation.studies.importing.spans import ErrorSpan, format_spans
from annotation.studies.models import Assignment, Candidate, Mark, Note, Rating, Study
from annotation.studies.results import get_included_answers, get_system_names
from modelzoo.io.rating_columns import RATING_COLUMNS, TEXT_COLUMNS
from modelzoo.io.writers.base import TableWriter

EXPORT_BATCH_SIZE = 900
ENCODING_CACHE_SIZE = 20_000
EXPORT_FIELDS = (
    *("assignment__item_id", "position", "candidate_id", "assignment__rater_id", "criterion_id"),
    *("system_id", "first_system_id", "value", "assignment__seconds", "text"),
)
EXPORT_ORDER = ("assignment__item_id", "system_id", "assignment__rater_id", "criterion_id")


class Utf8Bytes(Func):
    """Selects a text column as UTF-8 bytes."""

    template = "CAST(%(expressions)s AS BLOB)"
    output_field = BinaryField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="convert_to(%(expressions)s, 'UTF8')")


class RatingRecords:
    """The ratings that the report includes. Raters are identified by pseudonym unless `names` is true."""

    def __init__(
        self, study: Study, *, names: bool = False, texts: bool = True, restricted: bool = False, **filters: str
    ) -> None:
        """`filters` selects by `item`, `system`, `rater` or `criterion`.

        `restricted` withholds free text: raters' notes, and an imported study's texts, charges and backgrounds.
        It also replaces item keys with `redact_key`, in the `item` filter too.
        """
        self.study, self.filters, self.restricted = study, filters, restricted
        self.hides_imported_text = restricted and study.imported
        self.texts = texts and not self.hides_imported_text
        self.rater_field = "name" if names else "pseudonym"
        self.columns = [column for column in RATING_COLUMNS if self.texts or column not in TEXT_COLUMNS]

    def get_queryset(self) -> QuerySet[Rating]:
        """Return one row per rating and system that produced the rated text, annotated for `EXPORT_FIELDS`."""
        lookups = {
            "item": "assignment__item__key__in",
            "system": "system_id__in",
            "rater": f"assignment__rater__{self.rater_field}",
            "criterion": "criterion__name",
        }
        filters: dict[str, Any] = dict(self.filters)
        if "item" in filters:
            filters["item"] = self.resolve_item_keys(filters["item"])
        if "system" in filters:
            filters["system"] = [pk for pk, name in get_system_names(self.study).items() if name == filters["system"]]
        ratings = get_included_answers(Rating, self.study).filter(
            **{lookups[name]: value for name, value in filters.items()}
        )
        links = Candidate.systems.through.objects.filter(candidate=OuterRef("candidate_id"))
        return ratings.annotate(
            # Django would use the rating's foreign key, and SQLite would then sort the study for every page.
            position=RawSQL(f"{Assignment._meta.db_table}.id", []),
            first_system_id=Subquery(links.order_by("studysystem_id").values("studysystem_id")[:1]),
            text=Utf8Bytes("candidate__text") if self.texts else Value(""),
        )

    def resolve_item_keys(self, exported_key: str) -> list[str]:
        """Return the stored keys that are exported as `exported_key`."""
        if not self.restricted or is_opaque_key(exported_key):
            return [exported_key]
        return [key for key in self.study.items.values_list("key", flat=True) if redact_key(key) == exported_key]

    def iter_blocks(self, writer: TableWriter) -> Iterator[bytes]:
        """Yield encoded blocks in the study's order of items, systems and criteria, which an import preserves."""
        encoder = RatingEncoder(self, writer)
        rows = self.get_queryset().order_by(*EXPORT_ORDER).values_list(*EXPORT_FIELDS)
        for batch in batched(rows.iterator(EXPORT_BATCH_SIZE), EXPORT_BATCH_SIZE):
            yield encoder.encode_block(batch)


class RatingEncoder:
    """Encodes `EXPORT_FIELDS` tuples as a writer's rows. Shared values, such as a fact, are encoded only once."""

    def __init__(self, records: RatingRecords, writer: TableWriter) -> None:
        self.records, self.study, self.writer = records, records.study, writer
        self.systems, self.criteria = self.study.systems.in_bulk(), self.study.criteria.in_bulk()
        self.raters: dict[int, Sequence[str]] = {}
        self.has_remarks = any(model.objects.filter(assignment__study=self.study).exists() for model in (Mark, Note))
        self.encode_cell = lru_cache(ENCODING_CACHE_SIZE, typed=True)(writer.encode_cell)
        self.encode_answer_cached = lru_cache(ENCODING_CACHE_SIZE)(
            partial(self.encode_answer, writer.build_template("system", "background"))
        )
        self.encode_remarks = partial(writer.fill, writer.build_template("wrong_spans", "comment"))
        charge = Value("") if records.hides_imported_text else "charge"
        item_fields = ["key", charge, *["fact", "reference"] * records.texts]
        self.items = self.study.items.values_list("pk", *map(Utf8Bytes, item_fields))
        self.row_template = b"%b".join(  # the encoded answer and remarks fill the gaps
            [
                writer.build_template("item", "item", writer.text_template),
                writer.build_template("seconds", "seconds"),
                writer.build_template("charge", records.columns[-1], writer.text_template),
            ]
        )

    def encode_block(self, ratings: Sequence[Sequence[Any]]) -> bytes:
        """Encode `ratings` column by column, which avoids Python-level loops."""
        if not ratings:
            return b""
        item, assignment, candidate, rater, criterion, system, first_system_id, value, seconds, text = zip(
            *ratings, strict=True
        )
        writer, remarks = self.writer, self.load_remarks(assignment)
        key, *item_columns = zip(*map(self.load_items(item).__getitem__, item), strict=True)
        answers = list(map(self.encode_answer_cached, system, first_system_id, rater, criterion, value, strict=True))
        durations = list(map(cache(writer.encode_number), seconds))
        encoded_remarks = list(
            map(remarks.get, zip(assignment, candidate, strict=True), repeat(self.encode_remarks(["", "", ""])))
        )
        texts = [writer.escape_texts(text)] if self.records.texts else []
        return writer.fill_rows(self.row_template, [key, answers, durations, encoded_remarks, *item_columns, *texts])

    def encode_answer(
        self, template: bytes, system_id: int, first_system_id: int, rater_id: int, criterion_id: int, value: float
    ) -> bytes:
        system, criterion = self.systems[system_id], self.criteria[criterion_id]
        name, background = self.get_rater(rater_id)
        same_as = "" if first_system_id == system_id else self.systems[first_system_id].name
        rating = system.name, name, criterion.name, value, self.study.simulated, self.study.interim
        titles = criterion.titles.get("en", ""), criterion.titles.get("zh", "")
        scale = criterion.scale, criterion.low, criterion.high, criterion.scale_inferred
        return template % tuple(
            map(self.encode_cell, (*rating, same_as, system.reference, *scale, *titles, background))
        )

    def get_rater(self, pk: int) -> Sequence[str]:
        if pk not in self.raters:  # a rater can be invited during the export
            background = Value("") if self.records.hides_imported_text else F("background")
            raters = self.study.raters.values_list("pk", self.records.rater_field, background)
            self.raters = {rater[0]: rater[1:] for rater in raters}
        return self.raters[pk]

    def load_items(self, pks: Sequence[int]) -> dict[int, tuple[bytes, ...]]:
        """Return the escaped key and texts by item id. Nearby ids are queried by range, which is faster than IN."""
        is_dense = max(pks) - min(pks) < 2 * len(pks)
        items = self.items.filter(pk__range=(min(pks), max(pks))) if is_dense else self.items.filter(pk__in=set(pks))
        item_ids, *columns = zip(*items, strict=True)
        if self.records.restricted:
            columns[0] = tuple(redact_key(bytes(key).decode()).encode() for key in columns[0])
        return dict(zip(item_ids, zip(*map(self.writer.escape_texts, columns), strict=True), strict=True))

    def load_remarks(self, assignment_ids: Sequence[int]) -> dict[tuple[int, int], bytes]:
        """Return the encoded error spans, missing content and comment, by assignment and candidate."""
        if not self.has_remarks:
            return {}
        assignments = set(assignment_ids)
        spans: dict[Any, list[ErrorSpan]] = defaultdict(list)
        marks, notes = Mark.objects.filter(assignment__in=assignments), Note.objects.filter(assignment__in=assignments)
        if self.records.restricted:
            notes = notes.none()
        for mark in marks.values_list("assignment", "candidate", "start", "end", "fault"):
            spans[mark[:2]].append(mark[2:])
        note_fields = {
            note[:2]: note[2:] for note in notes.values_list("assignment", "candidate", "missing", "comment")
        }
        return {
            key: self.encode_remarks([format_spans(spans[key]), *note_fields.get(key, ("", ""))])
            for key in {*spans, *note_fields}
        }
