import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from annotation.cases.corrections import correct_case, set_excluded
from annotation.cases.exporting import export_cases
from annotation.runs.exporting import export_outputs
from annotation.runs.external_scores import import_corpus_scores
from annotation.runs.importing import import_outputs
from annotation.runs.models import Run
from cvplatform.api.models import Token
from cvplatform.reports.corpus import CorpusReport
from cvplatform.reports.formats import FORMATS
from modelzoo.errors import InputError
from tests.corpora import TWO_DEFENDANTS, as_input, import_rows, make_ready_case

pytestmark = pytest.mark.django_db
CASES = [
    make_ready_case(number, rationale=f"被告人欧明远{act}，数额较大")
    for number, act in enumerate(["入户窃取财物", "在车站扒窃钱包", "多次窃取电缆"])
]
TEXTS = {"c0": "入户窃取", "c1": "扒窃钱包", "c2": "多次窃取"}


@pytest.fixture
def corpus():
    return import_rows(CASES, split="test").corpus


def get_texts(run):
    return dict(run.outputs.values_list("case__key", "text"))


def make_rows(make_row, cases=CASES):
    """Return a row for each of `cases`, in reverse order."""
    return [make_row(case, TEXTS[case["id"]]) for case in reversed(cases)]


def make_batch_row(case, text):
    body = {"id": "chatcmpl-1", "choices": [{"index": 0, "message": {"role": "assistant", "content": text}}]}
    return {
        "id": "batch_req_" + text,
        "custom_id": case["id"],
        "response": {"status_code": 200, "body": body},
        "error": None,
    }


def make_upload(rows):
    return SimpleUploadedFile("a.jsonl", "\n".join(map(json.dumps, rows)).encode())


@pytest.mark.parametrize(
    "make_row",
    [
        make_batch_row,
        lambda case, text: {"custom_id": case["id"], "response": text},
        lambda case, text: {"id": "row" + text, "sample": case["id"], "pred": text},
        lambda case, text: {"id": case["id"], "output": [{"generated_text": text}]},
        lambda case, text: {"predict": text, "label": case["rationale"] + "<|im_end|>\n"},
        lambda case, text: {"pred": text, "truth": f"本院认为，{case['rationale']}，其行为已构成盗窃罪。"},
        lambda case, text: {"prompt": f"user\n写出说理：{case['fact']}\nassistant\n", "predict": text, "label": ""},
    ],
)
def test_shuffled_rows_are_joined_on_the_column_that_identifies_them(corpus, make_row):
    assert get_texts(import_outputs(as_input(make_rows(make_row)), corpus, "llm")) == TEXTS


def test_objects_keyed_by_position_or_id_are_read(corpus):
    rows = make_rows(
        lambda case, text: {"origin_prompt": [{"prompt": "写"}], "prediction": text, "refr": case["rationale"]}
    )
    by_position = {index: {"prediction": text} for index, text in enumerate(TEXTS.values())}
    for content in (dict(enumerate(rows)), by_position, dict(reversed(TEXTS.items()))):
        assert get_texts(import_outputs(as_input([content], "a.json"), corpus, "llm")) == TEXTS


def test_failed_calls_are_empty_outputs(corpus):
    rows = [
        {"id": "batch_req_1", "custom_id": "c2", "response": None, "error": {"code": "expired", "message": "late"}},
        {"id": "batch_req_2", "custom_id": "c1", "response": {"status_code": 429, "body": {"error": {"code": "rate"}}}},
        make_batch_row(CASES[0], "入户窃取"),
    ]
    run = import_outputs(as_input(rows), corpus, "llm")
    assert (get_texts(run), run.diagnostics["empty"]) == ({"c0": "入户窃取", "c1": "", "c2": ""}, 2)
    with pytest.raises(InputError, match="every output is empty"):
        import_outputs(as_input(rows[:2]), corpus, "llm")


def test_a_shared_reference_needs_the_export_order_or_the_fact():
    cases = [CASES[0], CASES[1] | {"rationale": CASES[0]["rationale"]}, CASES[2]]
    corpus = import_rows(cases, split="test").corpus
    rows = make_rows(lambda case, text: {"predict": text, "label": case["rationale"]}, cases)
    with pytest.raises(InputError, match=r"line 2: .* matches 2 test cases"):
        import_outputs(as_input(rows), corpus, "llm")
    assert get_texts(import_outputs(as_input(rows[::-1]), corpus, "llm")) == TEXTS
    rows = [row | {"prompt": case["fact"]} for row, case in zip(rows, cases[::-1], strict=True)]
    assert get_texts(import_outputs(as_input(rows), corpus, "llm")) == TEXTS


def test_references_of_another_corpus_stop_a_join_by_order(corpus):
    source = as_input({"predict": text, "label": "被告人在道路上醉酒驾驶机动车"} for text in TEXTS.values())
    with pytest.raises(InputError, match=r"'label' does not match .* --map reference="):
        import_outputs(source, corpus, "llm")
    assert get_texts(import_outputs(source, corpus, "llm", overrides={"reference": ""})) == TEXTS


def test_two_columns_of_ids_are_ambiguous(corpus):
    source = as_input(
        {"id": id, "nearest": other, "text": TEXTS[id]} for id, other in zip(TEXTS, ["c1", "c2", "c0"], strict=True)
    )
    with pytest.raises(InputError, match="'nearest' may hold the case ids"):
        import_outputs(source, corpus, "llm")
    assert get_texts(import_outputs(source, corpus, "llm", overrides={"id": "id"})) == TEXTS


def test_row_numbers_are_not_mistaken_for_numeric_ids():
    corpus = import_rows([case | {"id": id} for case, id in zip(CASES, "312", strict=True)], split="test").corpus

    def import_numbers(numbers):
        rows = ({"n": number, "text": text} for number, text in zip(numbers, "甲乙丙", strict=True))
        return get_texts(import_outputs(as_input(rows), corpus, "llm"))

    assert import_numbers("012") == {"3": "甲", "1": "乙", "2": "丙"}
    assert import_numbers("231") == {"2": "甲", "3": "乙", "1": "丙"}
    with pytest.raises(InputError, match="'n' may hold the case ids"):
        import_numbers("123")


def test_partial_coverage_and_excluded_cases_are_reported(corpus, staff_client):
    set_excluded(corpus.cases.get(key="c0"), True)
    run = import_outputs(as_input({"id": id, "text": TEXTS[id]} for id in ("c0", "c1")), corpus, "llm")
    assert (get_texts(run), run.diagnostics["excluded"]) == ({"c1": "扒窃钱包"}, 1)
    for text in (staff_client.get(run.get_absolute_url()).text, FORMATS["html"].write(CorpusReport(corpus))):
        assert "cover only 1 of 2 test cases" in text


@pytest.mark.parametrize(("raw", "prefix"), [(False, ""), (True, ""), (False, "<think>想</think>")])
def test_references_of_several_defendants_score_100_with_a_warning(staff_client, raw, prefix):
    judgment = TWO_DEFENDANTS.replace("被告人欧明远以非法占有为目的，", "被告人欧明远伙同蒲建峰，趁邵丽华不备，")
    corpus = import_rows([{"id": "two", "text": judgment}], split="test").corpus
    rows = ({"id": row["id"], "text": prefix + row["rationale"]} for row in map(json.loads, export_cases(corpus, raw)))
    run = import_outputs(as_input(rows), corpus, "judges")
    overlap = [score["value"] for score in run.scores if score["metric"].startswith(("bleu", "rouge", "chrf"))]
    assert overlap == pytest.approx([100] * 9)
    texts = [staff_client.get(url).text for url in (run.get_absolute_url(), CorpusReport(corpus).url)]
    texts += [FORMATS[name].write(CorpusReport(corpus)) for name in ("text", "json", "html", "latex")]
    assert all("These outputs are the references" in text for text in texts)


def test_the_original_is_kept_but_never_shown_with_names(corpus, staff_client, django_user_model):
    original = "<think>欧明远偷了什么？</think>入户窃取"
    run = import_outputs(as_input([{"id": "c0", "text": original}]), corpus, "llm")
    page = staff_client.get(run.get_absolute_url()).text
    assert "removed reasoning blocks from 1" in page
    for text in (page, *export_outputs(run, original=True)):
        assert "偷了什么" in text
        assert "欧明远" not in text
    user = django_user_model.objects.filter(is_staff=True).first()
    for restricted in (True, False):
        client = Client(headers={"Authorization": f"Bearer {Token.issue(user, str(restricted), restricted)[1]}"})
        [output] = client.get("/api/v1/outputs/").json()["results"]
        assert (output["original"], output["removed"]) == (None if restricted else original, ["reasoning"])
        assert client.get(f"/api/v1/runs/{run.pk}/").json()["diagnostics"]["removed_reasoning"] == 1


def test_columns_are_mapped_on_the_page_by_command_and_in_the_api(
    corpus, staff_client, execute_queued_jobs, django_user_model, tmp_path
):
    rows = make_rows(lambda case, text: {"key": case["id"], "mine": {"draft": text}})
    form = {"file": make_upload(rows), "system": "page"}
    url = staff_client.post(reverse("runs:import_outputs", args=[corpus.pk]), form)["Location"]
    assert "--map" in staff_client.get(url).context["error"].message
    page = staff_client.post(url, {"map-output": "=mine.draft", "remap": ""}, follow=True)
    assert (page.context["preview"]["matched_count"], "Automatic: key" in page.text) == (3, True)
    staff_client.post(url, {"map-output": "=mine.draft"})

    token = Token.issue(django_user_model.objects.filter(is_staff=True).first(), "ci")[1]
    form = {"corpus": corpus.pk, "system": "api", "file": make_upload(rows), "map": "output=mine.draft"}
    assert Client().post("/api/v1/outputs/", form, headers={"Authorization": f"Bearer {token}"}).status_code == 202
    execute_queued_jobs()

    (path := tmp_path / "a.jsonl").write_bytes(make_upload(rows).read())
    call_command("import_outputs", str(path), "--corpus=invented", "--system=command", "--map=text=mine.draft")
    assert [get_texts(run) for run in Run.objects.all()] == [TEXTS] * 3


def make_docket_number(case):
    return f"（2020）青0101刑初{case['id'][1:]}1号"


def test_replaced_docket_numbers_identify_outputs_and_scores_after_a_correction():
    corpus = import_rows([case | {"id": make_docket_number(case)} for case in CASES], split="test").corpus
    cases = list(corpus.cases.order_by("pk"))
    correct_case(cases[0], cases[0].defendant, cases[0].charge, cases[0].raw_fact, "被告人入户盗窃")
    rows = make_rows(lambda case, text: {"id": make_docket_number(case), "text": text})
    run = import_outputs(as_input(rows), corpus, "llm")
    assert get_texts(run) == dict(zip((case.key for case in cases), TEXTS.values(), strict=True))
    score = {"item": make_docket_number(CASES[0]), "system": "llm", "metric": "judge", "value": 3}
    import_corpus_scores(as_input([score]), corpus)
    assert list(run.external_scores.values_list("item", "value")) == [(cases[0].key, 3)]
    with pytest.raises(InputError, match="none of its items") as error:
        import_corpus_scores(as_input([score | {"item": "x"}]), corpus)
    assert "刑初" not in str(error.value)


def test_docket_number_of_several_cases_is_refused():
    docket_number = make_docket_number(CASES[0])
    corpus = import_rows([case | {"id": docket_number} for case in CASES], split="test").corpus
    with pytest.raises(InputError, match="several cases were imported"):
        import_outputs(as_input([{"id": docket_number, "text": "窃取"}]), corpus, "llm")


@pytest.mark.parametrize(("column", "template"), [("request_id", "request-{}"), ("id", "run1/{}.txt")])
def test_common_prefix_and_suffix_of_ids_are_removed(corpus, column, template):
    rows = make_rows(lambda case, text: {column: template.format(case["id"]), "text": text})
    assert get_texts(import_outputs(as_input(rows), corpus, "llm")) == TEXTS


@pytest.mark.parametrize("indices", [(2, 1, 0), (3, 1, 2), ("job-2", "job-0", "job-1")])
def test_unsorted_row_indices_are_refused(corpus, indices):
    rows = [{"n": index, "text": text} for index, text in zip(indices, TEXTS.values(), strict=True)]
    with pytest.raises(InputError, match="column 'n' numbers the rows"):
        import_outputs(as_input(rows), corpus, "llm")
    assert get_texts(import_outputs(as_input(rows), corpus, "llm", overrides={"id": ""})) == TEXTS


@pytest.mark.parametrize("field", ["rationale", "fact"])
def test_ids_that_the_content_contradicts_are_refused(corpus, field):
    rows = [{"id": f"c{index}", "text": TEXTS[case["id"]], "x": case[field]} for index, case in enumerate(CASES[1:])]
    with pytest.raises(InputError, match="'x' belongs to another case"):
        import_outputs(as_input(rows), corpus, "llm")
    run = import_outputs(as_input(rows), corpus, "llm", overrides={"id": ""})
    assert get_texts(run) == {"c1": TEXTS["c1"], "c2": TEXTS["c2"]}


@pytest.mark.parametrize("column", ["answer", "model_answer", "result", "回答", "my_system"])
def test_facts_are_not_scored_as_outputs(corpus, column):
    rows = make_rows(lambda case, text: {"id": case["id"], "text": case["fact"], column: text})
    with pytest.raises(InputError, match="--map output=COLUMN"):
        import_outputs(as_input(rows), corpus, "llm")
    assert get_texts(import_outputs(as_input(rows), corpus, "llm", overrides={"output": column})) == TEXTS


def test_list_of_candidates_needs_an_index(corpus):
    rows = make_rows(lambda case, text: {"id": case["id"], "text": [text, "另一个候选"]})
    with pytest.raises(InputError, match=r"--map output=text\.0"):
        import_outputs(as_input(rows), corpus, "llm")
    assert get_texts(import_outputs(as_input(rows), corpus, "llm", overrides={"output": "text.0"})) == TEXTS


@pytest.mark.parametrize("make_list", [list, lambda text: [text]])
def test_list_of_tokens_or_of_one_text_is_read(corpus, make_list):
    rows = make_rows(lambda case, text: {"id": case["id"], "text": make_list(text)})
    texts = get_texts(import_outputs(as_input(rows), corpus, "llm"))
    assert {key: "".join(text.split()) for key, text in texts.items()} == TEXTS


def test_float_ids_match_integer_keys():
    corpus = import_rows([case | {"id": case["id"][1:]} for case in CASES], split="test").corpus
    rows = make_rows(lambda case, text: {"id": case["id"][1:] + ".0", "text": text})
    assert get_texts(import_outputs(as_input(rows), corpus, "llm")) == {key[1:]: text for key, text in TEXTS.items()}


@pytest.mark.parametrize("start", [0, 1])
def test_unsorted_position_keys_are_sorted(corpus, start):
    content = {start + index: {"prediction": TEXTS[f"c{index}"]} for index in (2, 0, 1)}
    assert get_texts(import_outputs(as_input([content], "a.json"), corpus, "llm")) == TEXTS
