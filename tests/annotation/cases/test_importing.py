import gzip
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection, connections
from django.utils.translation import override

from annotation.cases import importing
from annotation.cases.exporting import export_cases
from annotation.cases.importing import import_cases
from annotation.cases.importing.deletion import delete_abandoned_imports, delete_corpus
from annotation.cases.models import Case, Corpus, Import, Judgment, NoteReason
from annotation.locks import lock_import
from annotation.translation import translate_message
from cvplatform.demo.judgments import generate_judgments
from modelzoo.errors import InputError
from modelzoo.monitor import SILENT, Monitor
from modelzoo.text import judgments
from tests.corpora import TWO_DEFENDANTS, as_input, import_rows, make_corpus, make_ready_case
from tests.runs import create_run

pytestmark = pytest.mark.django_db


def export_rows(corpus, raw=False):
    return [json.loads(line) for line in export_cases(corpus, raw)]


def test_every_document_is_kept_or_has_a_note(tmp_path):
    rows = [*generate_judgments(40, 1), {"id": "two", "text": TWO_DEFENDANTS}, {"id": "again", "text": TWO_DEFENDANTS}]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows) + "{oops\n")
    (tmp_path / "b.pdf").write_text("%PDF")
    batch = import_cases([tmp_path], "all")
    assert (batch.documents, batch.documents_kept, batch.cases_kept) == (44, 39, 40)
    assert batch.reasons == {"appeal": 2, "duplicate": 1, "unreadable": 2}
    assert Counter(batch.notes.values_list("reason", flat=True)) == batch.reasons
    note = batch.notes.get(where__parameters__line=43)
    assert note.where.endswith("a.jsonl, line 43")
    assert note.detail.startswith("not valid JSON")
    assert list(batch.cases.filter(single=False).order_by("pk").values_list("key", flat=True)) == ["two", "two#2"]


def test_every_parser_skip_reason_has_a_label():
    assert set(judgments.SkipReason) <= set(NoteReason.values)


def test_spans_point_into_the_stored_judgment():
    case = import_rows([{"text": TWO_DEFENDANTS}]).cases.earliest("pk")
    assert "𠮷" in case.raw_fact
    assert "".join(case.judgment.text[start:end] for start, end in case.fact_spans) == case.raw_fact
    assert case.judgment.text[slice(*case.rationale_spans[0])] == case.raw_rationale


@pytest.mark.parametrize("split", ["", "test"])
def test_importing_twice_adds_nothing(split):
    rows = [
        *generate_judgments(5, 1),
        {"text": TWO_DEFENDANTS},
        make_ready_case(1),
        make_ready_case(2, id="c1"),
        make_ready_case(3, id=""),
    ]
    assert import_rows(rows, split=split).cases_kept == 10
    assert import_rows(rows, split=split).reasons == {"duplicate": 9}
    assert Case.objects.count() == 10


def test_id_collision_renames_a_different_case_and_skips_another_version():
    accomplice = make_ready_case(1, defendant="邵丽华", rationale="被告人邵丽华参与盗窃")
    batch = import_rows(
        [make_ready_case(1), make_ready_case(2, id="c1"), accomplice, make_ready_case(1, rationale="被告人盗窃")]
    )
    assert batch.reasons == {"renamed": 2, "known_id": 1}
    assert sorted(case.key[:3] for case in Case.objects.all()) == ["c1", "c1~", "c1~"]


@pytest.mark.parametrize("raw", [False, True])
def test_export_round_trips(raw):
    corpus = import_rows(
        [*generate_judgments(40, 1), {"text": TWO_DEFENDANTS}, make_ready_case(1, rationale="")]
    ).corpus
    rows = export_rows(corpus, raw)
    assert list(rows[0]) == ["id", "charge", "fact", "rationale", "split", *["defendant"] * raw]
    assert export_rows(import_rows(rows, "copy").corpus, raw) == rows
    assert import_rows(rows).cases_kept == 0
    assert [name in str(rows) for name in ("欧明远", "蒲建峰", "邵丽华")] == [raw] * 3


def test_system_cases_are_independent_of_import_order():
    rows = list(generate_judgments(30, 1))
    first, other = import_rows(rows, "a").corpus, import_rows(rows[::-1], "b").corpus
    train = [list(corpus.cases.filter(split="train").iter_system_cases()) for corpus in (first, other)]
    assert train[0] == train[1] != []


@pytest.mark.django_db(transaction=True)
def test_rows_are_hidden_until_the_end_and_no_transaction_stays_open(monkeypatch):
    monkeypatch.setattr(importing, "MAX_CHUNK_DOCUMENTS", 4)
    old, snapshots = make_corpus(5, "old", seed=2), []

    class RecordingMonitor(Monitor):
        def progress(self, stage, done, total):
            visible = (Corpus.objects.count(), Case.objects.count(), old.cases.count())
            snapshots.append((visible, Case.including_hidden.count(), connection.in_atomic_block))

    import_rows(generate_judgments(8, 1), "new", monitor=RecordingMonitor())
    assert snapshots == [((1, 5, 5), stored, False) for stored in (5, 9, 13)]
    import_rows(generate_judgments(4, 1), "old", monitor=RecordingMonitor())
    assert snapshots[-1] == ((2, 13, 5), 17, False)


def test_truncated_file_rolls_back_the_import(tmp_path):
    old = make_corpus(5, "old", seed=2)
    data = "".join(json.dumps(row) + "\n" for row in generate_judgments(400, 1)).encode()
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(data)[:-100])
    for name in ("old", "new"):
        with pytest.raises(InputError, match="cut short"):
            import_cases([tmp_path / "cut.jsonl.gz"], name)
    assert list(Corpus.including_hidden.all()) == [old]
    assert (Case.including_hidden.count(), Judgment.objects.count(), Import.objects.count()) == (5, 5, 1)


@pytest.mark.parametrize(
    ("rows", "name", "message"),
    [
        ([], "a", "no documents"),
        ([{"x": 1}], "a", "line 1: needs the columns"),
        ([make_ready_case(1)], " ", "name needs"),
    ],
)
def test_invalid_input_creates_no_corpus(rows, name, message):
    with pytest.raises(InputError, match=message):
        import_cases([as_input(rows)], name)
    assert not Corpus.including_hidden.exists()


def test_import_fails_early_if_all_leading_documents_are_unreadable(monkeypatch):
    monkeypatch.setattr(importing, "MAX_LEADING_UNREADABLE", 100)
    with pytest.raises(InputError, match="Nothing could be read"):
        import_rows([*[{"x": 1}] * 100, make_ready_case(1)])
    assert import_rows([*[{"x": 1}] * 99, make_ready_case(1)]).cases_kept == 1


def test_only_an_unused_corpus_can_be_deleted():
    used, unused = make_corpus(5, "used"), make_corpus(20, "unused")
    create_run(used, "bm25")
    with pytest.raises(InputError, match="has runs"):
        delete_corpus(used)
    delete_corpus(unused)
    assert list(Corpus.including_hidden.all()) == [used]
    assert Case.including_hidden.count() == Judgment.objects.count() == used.cases.count() == 5


@pytest.mark.parametrize("cell", [["欧明远", "蒲小二"], "欧明远、蒲小二", "['欧明远', '蒲小二']"])
def test_ready_case_with_several_defendants_is_flagged_and_anonymizes_them_all(cell):
    row = {"fact": "欧明远、蒲小二共同窃得货物，蒲小二望风。", "charge": "盗窃", "defendant": cell}
    case = import_rows([row]).cases.get()
    assert (case.defendant, case.single) == ("欧明远", False)
    assert case.fact == "被告人、同案人甲共同窃得货物，同案人甲望风。"


def test_defendant_aliases_are_not_counted_as_defendants():
    assert import_rows([make_ready_case(1, defendant="欧明远（又名阿远、远仔）")]).cases.get().single


@pytest.mark.parametrize("charges", ["['盗窃', '抢劫']", "盗窃、抢劫"])
def test_ready_case_with_several_charges_is_skipped(charges):
    batch = import_rows([make_ready_case(1, charge=charges), make_ready_case(2, charge="['贩卖、运输毒品']")])
    assert (batch.reasons, batch.cases.get().charge) == ({"several_charges": 1}, "贩卖、运输毒品罪")


@pytest.mark.parametrize("placeholder", ["无", "N/A", "nan", "NULL", "-", "。"])
def test_placeholder_rationale_is_treated_as_missing(placeholder):
    assert not import_rows([make_ready_case(1, rationale=placeholder)]).cases.with_rationale().exists()


def test_exported_id_and_charge_do_not_identify_the_defendant():
    number = "110101199003077777"
    row = make_ready_case(1, id=number, charge="欧明远盗窃罪", defendant="欧明远")
    row["fact"] += f"其身份证号为{number}。"
    first, second = export_rows(import_rows([row, make_ready_case(2, id="201901011234567890")]).corpus)
    assert (first["charge"], second["id"]) == ("盗窃罪", "201901011234567890")
    assert number not in str(first)


def test_seed_determines_the_split_and_cannot_change():
    def import_splits(name, **options):
        return dict(import_rows(generate_judgments(30, 1), name, **options).cases.values_list("key", "split"))

    assert import_splits("a") == import_splits("b", seed=1) != import_splits("c", seed=7)
    assert import_rows([make_ready_case(1)], "c").corpus.seed == 7
    with pytest.raises(InputError, match="was split with the seed 7"):
        import_rows([make_ready_case(2)], "c", seed=8)
    with pytest.raises(InputError, match="from 0 to"):
        import_rows([make_ready_case(2)], "d", seed=-1)


@pytest.mark.django_db(transaction=True)
def test_rows_of_a_killed_import_are_deleted_unless_its_lock_is_held():
    def delete_in_own_connection():
        with closing(connections["default"]):
            delete_abandoned_imports()

    make_corpus(5, "killed").imports.update(finished=None)
    with lock_import("killed", SILENT), ThreadPoolExecutor() as executor:
        executor.submit(delete_in_own_connection).result()
    assert Case.including_hidden.count() == 5
    import_rows([make_ready_case(1)], "another")
    assert (Case.including_hidden.count(), Judgment.objects.count()) == (1, 0)


def test_stored_locations_and_causes_are_translated(tmp_path):
    (tmp_path / "a.csv").write_text('text\n"x\ny')
    (tmp_path / "b.jsonl").write_text(json.dumps({"text": TWO_DEFENDANTS}) + "\n3\n")
    batch = import_cases([tmp_path], "all")
    notes = batch.notes.order_by("pk").values_list("where", "detail")
    with override("zh-hans"):
        assert [tuple(map(translate_message, note)) for note in notes] == [
            (f"{tmp_path}/a.csv 第 2 至 3 行", "引号多余或没有闭合"),
            (f"{tmp_path}/b.jsonl 第 2 行", "不是 JSON 对象"),
        ]
        assert translate_message(batch.judgments.get().where) == f"{tmp_path}/b.jsonl 第 1 行"


def test_import_that_keeps_nothing_fails_and_names_the_column_that_was_read():
    with pytest.raises(InputError, match=r"1 not_a_judgment\. Columns read: text=judgment\..*'body'.*--map"):
        import_rows([{"judgment": "判处拘役三个月。", "body": "无"}])
    assert not Corpus.including_hidden.exists()


def test_view_without_a_rationale_is_kept_with_a_warning():
    batch = import_rows([make_ready_case(1, rationale="本院认为，被告人欧明远的行为已构成盗窃罪。")])
    assert (batch.warnings, batch.missing_rationale_count) == ([(NoteReason.UNCUT_VIEW, 1)], 1)


def test_docket_number_is_not_exported_and_an_older_corpus_still_finds_its_duplicates():
    docket_number = "（2020）青0101刑初7号"
    row = make_ready_case(1, id=docket_number)
    assert "刑初" not in str(export_rows(import_rows([row], split="test").corpus))
    assert import_rows([row], split="test").reasons == {"duplicate": 1}
    Case.objects.update(key=docket_number)  # as stored by 0.2.0
    assert import_rows([row, row | {"rationale": "被告人盗窃"}], split="test").reasons == {
        "duplicate": 1,
        "known_id": 1,
    }
