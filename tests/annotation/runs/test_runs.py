import errno
import re

import pytest
from django.core.files import File
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from annotation.jobs import queueing
from annotation.jobs.executor import execute_job
from annotation.jobs.models import JobState
from annotation.runs.exporting import find_run
from annotation.runs.learning_curves import build_learning_curve
from annotation.runs.lifecycle import delete_run, start_decoding, start_run
from annotation.runs.models import Run
from modelzoo import systems
from modelzoo.errors import InputError
from modelzoo.monitor import Monitor
from tests.browsing import hold_requests
from tests.corpora import import_rows, make_corpus, make_ready_case

TINY_SETTINGS = {"embedding_size": 8, "hidden_size": 16, "epochs": 2}


@pytest.fixture
def corpus(transactional_db):
    return make_corpus(100)


def finish_run(run, execute_queued_jobs):
    assert {job.state for job in execute_queued_jobs()} == {JobState.DONE}
    return Run.objects.get(pk=run.pk)


def get_texts(run):
    return list(run.outputs.order_by("case__key").values_list("text", flat=True))


def post_run_form(client, corpus, system, **settings):
    fields = {f"settings-{name}": value for name, value in settings.items()}
    data = {"corpus": corpus.pk, "system": system, "preset": "small", "single_only": "on", **fields}
    return client.post(reverse("admin:runs_run_add"), data, follow=True)


def test_a_run_from_the_admin_has_scores_a_curve_and_provenance(staff_client, corpus, execute_queued_jobs):
    assert "Queued" in post_run_form(staff_client, corpus, "label_s2s", **TINY_SETTINGS).text
    run = finish_run(Run.objects.get(), execute_queued_jobs)
    assert run.name == "label_s2s (embedding_size=8, hidden_size=16, epochs=2)"
    assert (run.job.queue, run.settings["beam_size"], len(run.fingerprint)) == ("gpu", 5, 64)
    assert run.versions["torch"]
    page = staff_client.get(run.get_absolute_url()).text
    assert all(text in page for text in ("BLEU-4", "sacrebleu", "<polyline", "lowest dev perplexity"))


@pytest.mark.parametrize(
    ("language", "causes"),
    [
        ("en", ["must be a whole number", "must be less than 1", "must be at most 100"]),
        ("zh-hans", ["须为整数", "须小于 1", "须不大于 100"]),
    ],
)
def test_each_invalid_setting_gets_a_field_error_and_no_run_starts(staff_client, corpus, language, causes):
    staff_client.defaults["HTTP_ACCEPT_LANGUAGE"] = language
    page = post_run_form(staff_client, corpus, "label_s2s", epochs="x", dropout=2, beam_size=101).text
    errors = re.findall(r'id="id_settings-(\w+)_error"><li>(.*?)</li>', page)
    assert errors == list(zip(["epochs", "dropout", "beam_size"], causes, strict=True))
    assert re.findall(r'href="#id_settings-(\w+)_error"', page) == [name for name, _ in errors]
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("system", "preset", "changes"),
    [
        ("label_s2s", "paper", {"seed": 3, "dropout": 0.5, "schedule": "linear"}),
        ("grounded", "small", {"compose": False}),
    ],
)
def test_the_form_is_prefilled_with_a_runs_options(corpus, live_server, staff_page, system, preset, changes):
    first = start_run(corpus, system, preset, changes, single_only=False)
    make_corpus(20, "another")
    page = staff_page(live_server.url)
    page.goto(first.get_absolute_url())
    page.get_by_role("link", name="Run with other settings").click()
    expect(page.get_by_label("seed", exact=True)).to_be_visible()
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("heading", name=first.name)).to_be_visible()
    original, repeated = Run.objects.values("corpus", "configuration", "seed", "predicted_charges")
    assert original == repeated


def test_a_corpus_without_train_cases_is_rejected_before_queueing(db):
    rows = [{"id": "1", "charge": "盗窃罪", "fact": "被告人在市场内窃取他人的手机一部。"}]
    with pytest.raises(InputError, match="train split of tiny has no cases"):
        start_run(import_rows(rows, "tiny", "test").corpus, "bm25")


def test_runs_share_a_name_only_if_they_differ_only_in_the_seed(corpus):
    changes = [{"epochs": 1}, {"epochs": 1, "seed": 2}, {"epochs": 2}]
    assert [start_run(corpus, "ras", changes=change, name="mine").name for change in changes] == [
        "mine",
        "mine",
        "mine [2]",
    ]
    assert start_run(corpus, "ras", "paper", {"seed": 7}).name == "ras (paper)"


def test_reproducing_the_paper_queues_its_eleven_rows_for_each_seed(staff_client, corpus):
    staff_client.post(reverse("admin:runs_run_reproduce"), {"corpus": corpus.pk, "preset": "paper", "seeds": 2})
    runs = Run.objects.filter(job__state=JobState.QUEUED)
    assert len({(run.system, run.settings["seed"]) for run in runs}) == len(runs) == 22
    assert runs.filter(configuration__system="label_s2s").first().settings["hidden_size"] == 1024


def test_a_downloaded_model_writes_the_same_outputs_without_the_site(
    staff_client, corpus, execute_queued_jobs, tmp_path
):
    run = finish_run(start_run(corpus, "label_s2s", changes=TINY_SETTINGS), execute_queued_jobs)
    path = tmp_path / "model.safetensors"
    path.write_bytes(staff_client.get(reverse("admin:runs_run_model", args=[run.pk])).getvalue())
    assert systems.load(path).generate(list(corpus.cases.filter(split="test").iter_system_cases())) == get_texts(run)


def test_a_missing_model_file_is_reported(staff_client, corpus, execute_queued_jobs):
    run = finish_run(start_run(corpus, "bm25"), execute_queued_jobs)
    run.model.storage.delete(run.model.name)
    assert "Restore its file" in staff_client.get(reverse("admin:runs_run_model", args=[run.pk]), follow=True).text
    start_decoding(run, corpus)
    assert "Restore its file" in execute_queued_jobs()[0].error


def test_a_partially_stored_model_is_removed(corpus, execute_queued_jobs, settings, monkeypatch):
    def iter_chunks_until_full(self, chunk_size=None):
        yield b"half"
        raise OSError(errno.ENOSPC, "Full")

    monkeypatch.setattr(File, "chunks", iter_chunks_until_full)
    before = set(settings.HOME.rglob("*.safetensors"))
    start_run(corpus, "bm25")
    assert "The disk is full" in execute_queued_jobs()[0].error
    assert set(settings.HOME.rglob("*.safetensors")) <= before


def test_a_runs_name_cannot_contain_control_characters(corpus):
    with pytest.raises(InputError, match="printable"):
        start_run(corpus, "bm25", name="red\x1b[31m")


def test_a_trained_run_decodes_another_corpus(staff_client, corpus, execute_queued_jobs):
    trained = finish_run(start_run(corpus, "bm25_charge"), execute_queued_jobs)
    other = make_corpus(60, "other", seed=2)
    staff_client.post(reverse("admin:runs_run_decode", args=[trained.pk]), {"corpus": other.pk})
    run = finish_run(other.runs.get(), execute_queued_jobs)
    train_rationales = {
        "".join(case.rationale_words) for case in corpus.cases.filter(split="train").iter_system_cases()
    }
    assert run.name == "bm25_charge (trained on invented)"
    assert len(get_texts(run)) == other.cases.filter(split="test").count()
    assert set(get_texts(run)) <= train_rationales
    assert "Warning" not in run.job.log


def test_decoding_train_cases_logs_a_warning(corpus, execute_queued_jobs):
    trained = finish_run(start_run(corpus, "bm25"), execute_queued_jobs)
    train_cases = corpus.cases.filter(split="train")[:3]
    rows = [
        {"id": case.key, "charge": case.charge, "fact": case.raw_fact, "defendant": case.defendant}
        for case in train_cases
    ]
    run = finish_run(start_decoding(trained, import_rows(rows, "seen", "test").corpus), execute_queued_jobs)
    assert "3 test cases without a reference are near-duplicates" in run.job.log
    assert run.scores == []


def test_a_label_conditioned_system_decodes_with_predicted_charges(corpus, execute_queued_jobs):
    trained = finish_run(start_run(corpus, "rand_charge"), execute_queued_jobs)
    fact = corpus.cases.filter(charge="交通肇事罪")[0]
    mislabeled = import_rows([{"charge": "盗窃罪", "fact": fact.raw_fact}], "mislabeled", "test").corpus
    run = finish_run(start_decoding(trained, mislabeled, predicted_charges=True), execute_queued_jobs)
    output = run.outputs.get()
    assert run.name.endswith("on predicted charges")
    assert (output.case.charge, output.predicted_charge) == ("盗窃罪", "交通肇事罪")
    assert "交通" in output.text
    with pytest.raises(InputError, match="does not read the charge"):
        start_run(corpus, "bm25", predicted_charges=True)


def test_deleting_a_run_deletes_its_model_unless_it_is_in_use(staff_client, corpus, execute_queued_jobs):
    trained = finish_run(start_run(corpus, "bm25"), execute_queued_jobs)
    dependent = start_decoding(trained, corpus)
    assert "cannot be deleted" in staff_client.post(reverse("admin:runs_run_delete", args=[trained.pk])).text
    for run in (dependent, trained):
        staff_client.post(reverse("admin:runs_run_delete", args=[run.pk]))
    assert not Run.objects.exists()
    assert not trained.model.storage.exists(trained.model.name)


def test_the_command_runs_in_process_and_prints_scores_with_signatures(corpus, capsys):
    call_command("run_system", "rand_charge", "--corpus", corpus.name, "--set", "seed=3")
    run = Run.objects.filter_finished().get()
    assert run.settings == {"seed": 3}
    assert f"{run.scores[0]['value']:.2f}  {run.scores[0]['signature']}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gpt --corpus invented", "There is no system 'gpt'"),
        ("bm25 --corpus other", "There is no corpus 'other'"),
        ("bm25 --corpus invented --set epochs=3", "bm25 has no setting 'epochs'"),
        ("bm25 --corpus invented --set seed", "KEY=VALUE"),
        ("bm25", "--corpus"),
    ],
)
def test_bad_input_gives_one_line_and_status_1(courtview, corpus, arguments, cause):
    result = courtview.run("run_system", *arguments.split(), check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_the_curve_puts_perplexity_opposite_its_loss():
    curve = build_learning_curve([{"step": 50, "train_loss": 2.9}, {"step": 100, "train_loss": 1.5, "dev_loss": 2.0}])
    tick = next(tick for tick in curve["losses"] if tick["loss"] == "2")
    assert tick["perplexity"] == curve["best"] == "7.39"
    assert curve["lines"]["dev_loss"] == f"{curve['steps'][-1]['x']},{tick['y']}"


def test_the_command_applies_or_rejects_each_option(corpus):
    def run_system(*options):
        call_command("run_system", "rand_charge", "--corpus", corpus.name, *options)
        return Run.objects.filter_finished().latest("pk")

    first = run_system("--predicted-charges")
    assert first.name == "rand_charge on predicted charges"
    assert not first.outputs.filter(predicted_charge="").exists()
    again = run_system("--model-of", first.pk, "--name", "again")
    assert (again.name, again.predicted_charges) == ("again", False)
    assert [find_run(corpus, name) for name in ("rand_charge", first.name)] == [again, first]
    for option in ("--all-cases", "--preset=paper", "--set=seed=2"):
        with pytest.raises(InputError, match="do not apply"):
            run_system("--model-of", first.pk, option)


def test_a_model_from_another_corpus_gets_its_own_configuration(corpus, execute_queued_jobs):
    foreign = finish_run(start_run(make_corpus(60, "other", seed=2), "bm25"), execute_queued_jobs)
    start_run(corpus, "bm25", name="mine")
    assert start_decoding(foreign, corpus, name="mine").name == "mine [2]"


def test_a_run_that_is_deleted_while_it_trains_leaves_no_file(corpus, settings):
    class DeletingMonitor(Monitor):
        def log(self, message):
            delete_run(Run.objects.get())

    run = start_run(corpus, "bm25", queued=False)
    before = set(settings.HOME.rglob("*.safetensors"))
    execute_job(run.job.pk, DeletingMonitor())
    assert not Run.objects.exists()
    assert set(settings.HOME.rglob("*.safetensors")) <= before


def test_a_split_without_single_cases_is_rejected_with_advice(db):
    rows = [make_ready_case(1, split="train"), make_ready_case(2, split="test", single=False)]
    with pytest.raises(InputError, match=r"test split .* one defendant and one charge\. Run on all cases"):
        start_run(import_rows(rows).corpus, "bm25")


def test_a_worker_rejects_a_missing_device(db):
    with pytest.raises(InputError, match="no device 'cuda:99'"):
        call_command("worker", "--device", "cuda:99")


def test_choosing_a_system_keeps_the_settings_expanded_and_their_values(corpus, live_server, staff_page):
    page = staff_page(live_server.url)
    page.goto(reverse("admin:runs_run_add"))
    page.get_by_text("Settings of this system").click()
    seed = page.get_by_label("seed", exact=True)
    seed.fill("7")
    with hold_requests(page, re.compile("system=bm25")):
        page.get_by_label("System", exact=True).select_option("bm25")
        expect(seed).to_be_disabled()
    page.get_by_label("k1", exact=True).fill("2")
    expect(seed).to_have_value("7")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("heading", name="bm25 (k1=2.0)")).to_be_visible()
    assert Run.objects.get().settings["seed"] == 7


@pytest.mark.parametrize(("system", "queue"), [("bm25", "light"), ("ras", "gpu")])
def test_a_run_started_by_a_command_is_retried_on_its_systems_queue(corpus, system, queue):
    job = start_run(corpus, system, queued=False).job
    queueing.cancel_job(job)
    assert queueing.retry_job(job)
    assert Run.objects.get().job.queue == queue
