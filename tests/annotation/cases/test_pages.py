import csv
import io

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.cases import statistics
from annotation.cases.corrections import set_excluded
from annotation.cases.models import Case
from annotation.cases.statistics import CorpusStatistics
from annotation.runs.importing import import_outputs
from tests.corpora import TWO_DEFENDANTS, as_input, import_rows, make_corpus, make_ready_case

MARKUP = '<b onclick="x">&amp;'


@pytest.fixture
def batch(db):
    rows = [
        make_ready_case(1, fact="盗窃 手机 手机", rationale="秘密 窃取", split="train"),
        make_ready_case(2, fact=f"诈骗 汽车 {MARKUP}", rationale="", charge="诈骗", split="test"),
        {"id": "two", "text": TWO_DEFENDANTS, "split": "test"},
        {"id": "=1+1", "text": "不是判决书"},
    ]
    return import_rows(rows, MARKUP)


def get_page_urls(batch):
    corpus, case = batch.corpus.pk, batch.cases.latest("pk").pk
    pages = {"corpus": corpus, "cases": corpus, "imports": corpus, "import": batch.pk, "case": case}
    urls = [reverse(f"cases:{name}", args=[pk]) for name, pk in pages.items()]
    return [
        reverse("cases:corpora"),
        *urls,
        *(reverse(name, args=[corpus]) for name in ("runs:import_outputs", "cases:delete")),
    ]


def fetch_page(client, url, **query):
    response = client.get(url, query)
    assert response.status_code == 200
    return BeautifulSoup(response.content, "lxml").main


def test_pages_are_anonymized_and_escape_markup(staff_client, batch):
    for url in get_page_urls(batch):
        page = fetch_page(staff_client, url)
        assert MARKUP in page.text, url
        assert not page.b, url
        assert "欧明远" not in str(page), url


def test_pages_and_downloads_require_staff(client, batch, django_user_model):
    case = batch.cases.latest("pk")
    pks = {"raw": case.pk, "exclude": case.pk, "export": batch.corpus.pk, "notes": batch.pk}
    urls = [
        *get_page_urls(batch),
        reverse("cases:upload"),
        *(reverse(f"cases:{n}", args=[pk]) for n, pk in pks.items()),
    ]
    client.force_login(django_user_model.objects.create_user("rater"), "django.contrib.auth.backends.ModelBackend")
    for url in urls:
        assert client.get(url).url.startswith(reverse("accounts:sign_in"))


def test_query_count_is_independent_of_corpus_size(staff_client, batch):
    def count_queries():
        with CaptureQueriesContext(connection) as captured:
            for url in urls:
                fetch_page(staff_client, url)
        return len(captured)

    urls = get_page_urls(batch)
    initial_count = count_queries()
    make_corpus(120, MARKUP)
    assert count_queries() == initial_count


def test_pages_render_the_slots_of_other_apps(staff_client, batch):
    corpus = batch.corpus
    run = import_outputs(as_input([{"text": "骗取汽车"}] * 3), corpus, "llm")
    expected_links = {
        reverse("runs:import_outputs", args=[corpus.pk]),
        f"{reverse('admin:runs_run_add')}?corpus={corpus.pk}",
        reverse("reports:corpus", args=[corpus.pk]),
    }
    for name in ("corpus", "cases", "imports"):
        page = fetch_page(staff_client, reverse(f"cases:{name}", args=[corpus.pk]))
        assert expected_links <= {link["href"] for link in page.select("a")}, name
    table = fetch_page(staff_client, reverse("cases:corpora"))
    cells = {header.text: cell.text for header, cell in zip(table.select("th"), table.select("td"), strict=True)}
    assert cells["Finished runs"] == "1"
    page = fetch_page(staff_client, batch.cases.get(key="c2").get_absolute_url())
    assert page.select_one(".output a")["href"] == run.get_absolute_url()


def test_statistics(batch):
    corpus_statistics = CorpusStatistics(batch.corpus)
    single, total = corpus_statistics.columns
    assert (single.splits, total.splits) == ({"train": 1, "test": 1}, {"train": 1, "test": 3})
    assert (single.without_rationale, single.mean_rationale, single.labels) == (1, 2, 2)
    assert corpus_statistics.count_charges()[0] == ("盗窃罪", 2, True)
    assert [sum(bar.cases for bar in bars) for bars in corpus_statistics.get_length_histograms()] == [4, 3]
    set_excluded(batch.cases.get(key="c2"), True)
    corpus_statistics = CorpusStatistics(batch.corpus)
    assert (corpus_statistics.single.mean_fact, corpus_statistics.get_vocabulary_sizes()[0]) == (3, (2, 2))


def test_large_corpus_loads_its_vocabulary_sizes_lazily(staff_client, batch, monkeypatch):
    monkeypatch.setattr(statistics, "MAX_INLINE_CASES", 1)
    url = batch.corpus.get_absolute_url()
    placeholder = fetch_page(staff_client, url).find(id="size")
    assert "Counting" in placeholder.text
    assert "Counting" not in fetch_page(staff_client, url + placeholder["hx-get"]).text
    assert "Counting" not in fetch_page(staff_client, url).text


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ({}, "c1 c2 two two#2"),
        ({"q": "电动车 收购"}, "two two#2"),
        ({"q": "秘密 手机"}, "c1"),
        ({"q": "two"}, "two"),
        ({"q": "%"}, ""),
        ({"q": "\0"}, ""),
        ({"q": "欧明远"}, ""),
        ({"charge": "盗窃罪", "split": "test"}, "two"),
        ({"kind": "unreasoned"}, "c2"),
        ({"kind": "several", "page": "x"}, "two two#2"),
    ],
)
def test_search_and_filters(staff_client, batch, query, keys):
    import_rows([make_ready_case(9, fact="秘密 手机")], "another")
    page = fetch_page(staff_client, reverse("cases:cases", args=[batch.corpus.pk]), **query)
    assert [element.text.split()[0] for element in page.select(".cases li .quiet")] == keys.split()


def test_raw_page_highlights_the_spans_in_the_whole_judgment(staff_client, batch):
    case = batch.cases.get(key="two#2")
    judgment = fetch_page(staff_client, reverse("cases:raw", args=[case.pk])).select_one("p.case-text")
    assert judgment.text == TWO_DEFENDANTS
    assert "".join(mark.text for mark in judgment.select("mark.fact")) == case.raw_fact
    assert judgment.select_one("mark.rationale").text == "被告人蒲建峰明知是犯罪所得而予以收购"


def test_correction_and_exclusion(staff_client, batch):
    case = batch.cases.get(key="c2")
    import_outputs(as_input([{"text": "骗取汽车"}] * 3), batch.corpus, "llm")
    url, form = reverse("cases:raw", args=[case.pk]), {"charge": "诈骗罪", "fact": case.raw_fact}
    assert staff_client.post(url, form).url == case.get_absolute_url()
    assert staff_client.post(url, form | {"charge": "。"}).context["form"].errors.keys() == {"charge"}
    corrected = staff_client.post(url, form | {"charge": "合同诈骗"}).url
    page = fetch_page(staff_client, corrected)
    assert (page.h1.text, page.select_one(".output p").text) == ("合同诈骗罪", "骗取汽车")
    assert "earlier version" in fetch_page(staff_client, case.get_absolute_url()).text
    for answer, usable in (("yes", 0), ("no", 1)):
        staff_client.post(corrected + "exclude/", {"excluded": answer})
        assert Case.objects.filter_usable().filter(key="c2").count() == usable


def test_downloads(staff_client, batch):
    def download(name, pk, query=""):
        return b"".join(staff_client.get(reverse(name, args=[pk]) + query).streaming_content).decode()

    assert list(csv.reader(io.StringIO(download("cases:notes", batch.pk)))) == [
        ["\ufeffwhere", "id", "reason", "kept", "detail"],
        ["rows.jsonl, line 4", "'=1+1", "not_a_judgment", "no", ""],
    ]
    whole, test, raw = (download("cases:export", batch.corpus.pk, query) for query in ("", "?test", "?raw"))
    assert (whole[0], whole.count("\n"), test.count("\n")) == ("{", 4, 3)
    assert ("欧明远" in whole, "欧明远" in raw) == (False, True)
