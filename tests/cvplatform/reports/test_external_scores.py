from django.urls import reverse

from annotation.runs.execution import execute_run
from annotation.runs.external_scores import import_corpus_scores
from annotation.runs.lifecycle import start_run
from cvplatform.reports.corpus import CorpusReport
from tests.corpora import make_corpus
from tests.ratings import make_csv, make_input


def test_each_mean_is_over_its_own_cases_and_each_test_over_the_shared_ones(staff_client):
    corpus = make_corpus()
    for system in ("bm25", "rand_all", "rand_charge"):
        execute_run(start_run(corpus, system, queued=False))
    keys = list(corpus.cases.filter(split="test").values_list("key", flat=True))[:6]
    scores = {
        ("bm25", "m"): dict(zip(keys, [1, 2, 3, 10, 10, 10], strict=True)),
        ("rand_all", "m"): dict(zip(keys, [1, 1, 1, 5, 5, 5], strict=True)),
        ("rand_charge", "m"): dict.fromkeys(keys[:3], 4),
        ("bm25", "disjoint"): dict.fromkeys(keys[:3], 7),
        ("rand_all", "disjoint"): dict.fromkeys(keys[3:], 8),
    }
    rows = [
        f"{key},{system},{metric},{value}"
        for (system, metric), values in scores.items()
        for key, value in values.items()
    ]
    import_corpus_scores(make_input(make_csv(*rows, header="item,system,metric,value")), corpus)
    disjoint, (means, tests) = CorpusReport(corpus).compare_on_external_metrics()
    assert {mean["system"]: (mean["value"], mean["n"]) for mean in means} == {
        "bm25": (6, 6),
        "rand_all": (3, 6),
        "rand_charge": (4, 3),
    }
    assert sorted((test["n"], abs(test["difference"])) for test in tests) == [(3, 2), (3, 3), (6, 3)]
    assert [mean["value"] for mean in disjoint[0]] == [7, 8]
    page = staff_client.get(reverse("reports:corpus", args=[corpus.pk])).text
    assert "The systems have scores on different cases." in page
    assert "Too few shared cases for a test: bm25 – rand_all." in page
