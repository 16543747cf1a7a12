"""Add judgments or pre-extracted cases to a corpus, and report what was kept and what was skipped."""

from collections.abc import Iterator
from typing import Any

from django.core.management import CommandParser
from django.db.models import Count

from annotation.cases.importing import import_cases
from annotation.cases.models import WARNING_REASONS, Import, NoteReason, Split
from cvplatform.command import CourtViewCommand, add_map_option
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io import parse_overrides
from modelzoo.io.document_columns import DOCUMENT_LAYOUT

LISTED_REASONS = (NoteReason.UNREADABLE, *WARNING_REASONS)
MAX_NOTES_PER_REASON = 20


class Command(CourtViewCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", help="files, directories or archives")
        parser.add_argument("--corpus", required=True, help="the corpus's name; it is created if it does not exist")
        parser.add_argument("--split", choices=Split.values, default="", help="put every case in this split")
        parser.add_argument("--seed", type=int, help="the random seed of a new corpus's split (default 1)")
        add_map_option(parser, DOCUMENT_LAYOUT)

    def handle(self, paths: list[str], corpus: str, split: str, seed: int | None, **options: Any) -> None:
        batch = import_cases(paths, corpus, split, self.monitor, seed=seed, overrides=parse_overrides(options["map"]))
        self.monitor.close()
        self.stdout.write("\n".join(format_summary(batch)))
        if not batch.cases_kept:
            message = Message(
                "import.no_new_cases",
                "No case was added to {corpus}: it already has these documents, or they were skipped.",
            )
            raise InputError(message.format(corpus=batch.corpus.name))


def format_summary(batch: Import) -> Iterator[str]:
    counts = dict(batch.cases.values_list("split").annotate(Count("pk")))
    splits = ", ".join(f"{counts.get(split, 0):,} {split}" for split in Split.values)
    if batch.mapping_summary:
        yield batch.mapping_summary
    yield f"Documents read: {batch.documents:,}"
    yield f"Documents kept: {batch.documents_kept:,}"
    yield f"Cases added to {batch.corpus}: {batch.cases_kept:,} ({splits})"
    if missing_count := batch.missing_rationale_count:
        yield f"Cases without a rationale: {missing_count:,}"
    for title, reasons in (("Skipped", batch.skips), ("Kept, with a warning", batch.warnings)):
        if reasons:
            yield f"{title}: {sum(count for _, count in reasons):,}"
        for reason, count in reasons:
            yield f"{count:>9,}  {reason.value:<16} {reason.label}"
            if reason in LISTED_REASONS:
                notes = batch.notes.filter(reason=reason).order_by("pk")[:MAX_NOTES_PER_REASON]
                yield from (f"{'':>13}{note}" for note in notes)
    if batch.reasons:
        yield f"The site lists each of them, at {batch.get_absolute_url()}"
