"""Populates an empty site for `benchmarks.scale` with bulk inserts. The corpus, a run and the rated study get id 1."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

import modelzoo.case
from annotation.bulk import insert_rows
from annotation.cases.models import Case, Corpus, Import, ImportNote, NoteReason, Split
from annotation.jobs.queueing import submit_job
from annotation.runs.models import Output, Run, RunCounts
from annotation.studies import designing, models, quota, raters
from benchmarks.harness import get_data_directory, read_rows
from cvplatform.api.models import Token
from cvplatform.home import migrate_database
from modelzoo.metrics import Counts, count
from modelzoo.systems.registry import SYSTEMS
from modelzoo.text.duplicates import compute_sketch
from modelzoo.text.prepare import prepare

CASES_PER_TEST_CASE = 18  # about as in the paper
SCORED_OUTPUT_COUNT = 100  # per run; the other cases reuse these outputs' metric counts
Pools = dict[str, list[modelzoo.case.PreparedCase]]  # by charge

rng = random.Random(1)


def build_site(case_count: int) -> None:
    migrate_database()
    rows = read_rows(get_data_directory() / "benchmark" / "train.jsonl.xz")[:case_count]
    sources = [prepare(row["id"], row["charge"], row["fact"], row["rationale"], row["defendant"]) for row in rows]
    pools: Pools = defaultdict(list)
    for source in sources:
        pools[source.charge].append(source)
    with transaction.atomic():
        corpus = add_corpus(case_count, sources, pools)
        runs = [add_run(corpus, system, pools) for system in ["label_s2s", *sorted(set(SYSTEMS) - {"label_s2s"})]]
        size = runs[0].outputs.count()
        add_ratings(designing.create_study("rated", runs, size=size - 5, simulated=True), max(4, size // 100))
        designing.create_study("draft", runs, size=size)
        Token.issue(User.objects.create_superuser("benchmark"), "benchmark")
        submit_job("report", "rated", {"study": 1}, queue="")
    write_files(corpus, sources, pools)


def splice_sequences(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    fraction = rng.uniform(0.2, 0.8)
    return [*first[: int(fraction * len(first))], *second[int(fraction * len(second)) :]]


def add_corpus(size: int, sources: list[modelzoo.case.PreparedCase], pools: Pools) -> Corpus:
    corpus, skipped = Corpus.objects.create(name="large"), size // 4
    batch = Import.objects.create(corpus=corpus, finished=timezone.now(), reasons={NoteReason.APPEAL: skipped})
    ImportNote.objects.bulk_create(
        ImportNote(batch=batch, reason=NoteReason.APPEAL, where=f"line {n}") for n in range(skipped)
    )
    for case_batch in batched(generate_cases(batch, size, sources, pools), 2000):
        Case.objects.bulk_create(case_batch)
    return corpus


def generate_cases(batch: Import, size: int, sources: list[modelzoo.case.PreparedCase], pools: Pools) -> Iterator[Case]:
    """Yield `size` cases. Each fact joins halves of two real facts that have the same charge."""
    sketch_bytes = len(compute_sketch(sources[0].fact))
    for number in range(size):
        first = rng.choice(sources)
        second = rng.choice(pools[first.charge])
        fact = first.fact[: len(first.fact) // 2] + second.fact[len(second.fact) // 2 :]
        words = splice_sequences(first.fact_words, second.fact_words)
        yield Case(
            corpus_id=batch.corpus_id,
            batch_id=batch.pk,
            key=f"case-{number}",
            split={0: Split.TEST, 1: Split.DEV}.get(number % CASES_PER_TEST_CASE, Split.TRAIN),
            charge=first.charge,
            digest=rng.getrandbits(63),
            sketch=rng.randbytes(sketch_bytes),
            **dict.fromkeys(["fact", "raw_fact"], fact),
            **dict.fromkeys(["rationale", "raw_rationale"], first.rationale),
            fact_words=" ".join(words),
            fact_length=len(words),
            rationale_words=" ".join(first.rationale_words),
            rationale_length=len(first.rationale_words),
        )


def generate_output(charge: str, pools: Pools) -> str:
    return "".join(splice_sequences(*(case.rationale_words for case in rng.choices(pools[charge], k=2))))


def add_run(corpus: Corpus, system: str, pools: Pools) -> Run:
    configuration = corpus.configurations.create(name=system, system=system, train_corpus=corpus)
    run = configuration.runs.create(corpus=corpus, finished=timezone.now())
    test_cases = list(corpus.cases.filter(split=Split.TEST).values_list("pk", "key", "charge"))
    texts = {key: generate_output(charge, pools) for _, key, charge in test_cases}
    Output.objects.bulk_create(
        Output(run=run, case_id=pk, text=texts[key], masked=texts[key]) for pk, key, _ in test_cases
    )
    sample = list(
        Case.objects.filter(pk__in=[case[0] for case in test_cases[:SCORED_OUTPUT_COUNT]]).iter_system_cases()
    )
    counts = count(sample, {case.id: texts[case.id] for case in sample})
    arrays = counts.take(rng.choices(counts.ids, k=len(texts))).arrays
    RunCounts.objects.create(run=run, data=Counts(sorted(texts), arrays, counts.signatures).to_bytes())
    return run


def add_ratings(study: models.Study, rater_count: int) -> None:
    """Add three raters per case, with a mark and a comment on 1% of the texts. The last ten cases stay unrated."""
    designing.open_study(study)
    invited_raters = [raters.invite(study) for _ in range(rater_count)]
    study.raters.update(consented=timezone.now())
    candidates_by_item = defaultdict(list)
    for item, candidate in models.Candidate.objects.values_list("item", "pk"):
        candidates_by_item[item].append(candidate)
    assignments = models.Assignment.objects.bulk_create(
        models.Assignment(
            study=study,
            rater=rater,
            item_id=item,
            number=item,
            order=candidates_by_item[item],
            saved=timezone.now(),
            seconds=60,
        )
        for item in list(candidates_by_item)[:-10]
        for rater in rng.sample(invited_raters, study.quota)
    )
    models.Submission.objects.bulk_create(
        models.Submission(assignment=assignment, content={}) for assignment in assignments
    )
    quota.recount_open_slots(study, study.items.all())
    scales = [(criterion.pk, criterion.low, criterion.high) for criterion in study.criteria.all()]
    rated_pairs = [(assignment.pk, candidate) for assignment in assignments for candidate in assignment.order]
    values = (
        (*pair, criterion, round(low + (high - low) * (pair[1] % 7 / 12 + rng.random() / 2)))
        for pair in rated_pairs
        for criterion, low, high in scales
    )
    insert_rows(models.Rating, ["assignment_id", "candidate_id", "criterion_id", "value"], values)
    annotated_pairs = [
        {"assignment_id": assignment, "candidate_id": candidate} for assignment, candidate in rated_pairs[::100]
    ]
    models.Mark.objects.bulk_create(
        models.Mark(**keys, start=0, end=2, fault=models.ErrorCategory.INVENTED) for keys in annotated_pairs
    )
    models.Note.objects.bulk_create(models.Note(**keys, comment="存疑") for keys in annotated_pairs)


def write_files(corpus: Corpus, sources: list[modelzoo.case.PreparedCase], pools: Pools) -> None:
    """Write the files for import commands and uploads: outputs and scores for the test split, and new cases."""
    test_cases = list(corpus.cases.filter(split=Split.TEST).values_list("key", "charge"))
    files: dict[str, Any] = {
        "outputs": ({"id": key, "text": generate_output(charge, pools)} for key, charge in test_cases),
        "scores": ({"item": key, "system": name, "outside": rng.random()} for key, _ in test_cases for name in SYSTEMS),
        "cases": read_rows(get_data_directory() / "benchmark" / "dev.jsonl.xz"),
    }
    for name, rows in files.items():
        with (settings.HOME / f"{name}.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
