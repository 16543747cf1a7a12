"""Writes the rows of an imported study in batches of items."""

from collections.abc import Iterator

from annotation.bulk import insert_rows
from annotation.studies.importing.ratings_file import RatedItem, RatedOutput, RatingsFile
from annotation.studies.models import Assignment, Candidate, Item, Mark, Note, Rating, Study
from modelzoo.text.masks import mask

RATING_BATCH_SIZE = 2000

CandidateGroup = tuple[Candidate, RatedOutput, list[str]]  # ends with the names of the systems that share it


class ImportedStudyWriter:
    def __init__(self, study: Study, file: RatingsFile) -> None:
        self.study, self.file = study, file
        self.systems = dict(study.systems.values_list("label", "pk"))
        self.raters = dict(study.raters.values_list("name", "pk"))
        self.criteria = dict(study.criteria.values_list("name", "pk"))
        self.assignments: dict[tuple[int, str], int] = {}  # ids in the current batch, by item and rater

    def write_batches(self) -> Iterator[int]:
        """Store one batch of items per iteration, and yield its number of ratings."""
        batch, rating_count = {}, 0
        for key, rated in self.file.items.items():
            batch[key] = rated
            rating_count += sum(len(output.values) for output in rated.outputs.values())
            if rating_count >= RATING_BATCH_SIZE:
                self.add_items(batch)
                yield rating_count
                batch, rating_count = {}, 0
        self.add_items(batch)
        yield rating_count

    def add_items(self, batch: dict[str, RatedItem]) -> None:
        rows = Item.objects.bulk_create(self.build_item(key, rated) for key, rated in batch.items())
        items = {row.pk: batch[row.key] for row in rows}
        self.add_assignments(items)
        groups = self.add_candidates(items)
        self.add_ratings(groups)
        self.add_remarks(groups)

    def build_item(self, key: str, rated: RatedItem) -> Item:
        charge, fact, reference = (rated.metadata.get(column, "") for column in ("charge", "fact", "reference"))
        return Item(study=self.study, key=key, charge=charge[:100], fact=fact, reference=reference and mask(reference))

    def add_assignments(self, items: dict[int, RatedItem]) -> None:
        rows = {
            (pk, rater): Assignment(
                study=self.study, item_id=pk, rater_id=self.raters[rater], seconds=rated.seconds.get(rater, 0)
            )
            for pk, rated in items.items()
            for rater in dict.fromkeys(rater for output in rated.outputs.values() for rater, _ in output.values)
        }
        Assignment.objects.bulk_create(rows.values())
        self.assignments = {key: row.pk for key, row in rows.items()}

    def add_candidates(self, items: dict[int, RatedItem]) -> list[CandidateGroup]:
        groups = [
            (Candidate(item_id=pk, text=output.metadata.get("text", "")), output, systems)
            for pk, rated in items.items()
            for output, systems in group_identical_outputs(rated)
        ]
        Candidate.objects.bulk_create(candidate for candidate, _, _ in groups)
        links = ((candidate.pk, self.systems[name]) for candidate, _, systems in groups for name in systems)
        insert_rows(Candidate.systems.through, ["candidate_id", "studysystem_id"], links)
        return groups

    def add_ratings(self, groups: list[CandidateGroup]) -> None:
        numbers = {name: criterion.numbers for name, criterion in self.file.criteria.items()}
        rows = (
            (self.assignments[candidate.item_id, rater], candidate.pk, self.criteria[name], numbers[name][value])
            for candidate, output, _ in groups
            for (rater, name), value in output.values.items()
        )
        insert_rows(Rating, ["assignment_id", "candidate_id", "criterion_id", "value"], rows)

    def add_remarks(self, groups: list[CandidateGroup]) -> None:
        marks, notes = [], []
        for candidate, output, _ in groups:
            for rater, (spans, missing, comment) in output.remarks.items():
                foreign_keys = {"assignment_id": self.assignments[candidate.item_id, rater], "candidate": candidate}
                marks += [Mark(**foreign_keys, start=start, end=end, fault=category) for start, end, category in spans]
                if missing or comment:
                    notes.append(Note(**foreign_keys, missing=missing, comment=comment))
        Mark.objects.bulk_create(marks)
        Note.objects.bulk_create(notes)


def group_identical_outputs(item: RatedItem) -> list[tuple[RatedOutput, list[str]]]:
    """Group the systems that have the same text and identical ratings and remarks. Each group is one candidate."""
    groups: dict[tuple[object, ...], tuple[RatedOutput, list[str]]] = {}
    for system, output in item.outputs.items():
        text = output.metadata.get("text") or (output.metadata.get("same_as", system),)
        answers = frozenset(output.values.items()), repr(sorted(output.remarks.items()))
        groups.setdefault((text, answers), (output, []))[1].append(system)
    return list(groups.values())
