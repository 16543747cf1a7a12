"""Reproduces the statistics of two published studies through `import_ratings` and `report`."""

import csv
import io
import json

import pytest
from django.core.management import call_command

pytestmark = pytest.mark.django_db


def load_expected(directory):
    figures = json.loads((directory / "expected.json").read_text())["figures"]
    return {figure["id"]: figure["values"] for figure in figures}


def make_approx(figure):
    """Return a matcher for the published value, or else the value recomputed with standard libraries."""
    return pytest.approx(figure.get("published", figure["value"]), abs=figure.get("tolerance", 1e-9))


def import_and_report(ratings, *options):
    call_command("import_ratings", ratings, "--study", "published", *options, stdout=io.StringIO())
    call_command("report", "--study", "published", "--format", "json", stdout=(stdout := io.StringIO()))
    return json.loads(stdout.getvalue())


def write_subset(source, directory, is_selected):
    with source.open() as source_file, (directory / source.name).open("w", newline="") as subset_file:
        rows = csv.DictReader(source_file)
        writer = csv.DictWriter(subset_file, rows.fieldnames)
        writer.writeheader()
        writer.writerows(filter(is_selected, rows))
    return directory / source.name


def index_records(records, *fields, value="value", **filters):
    matches = (record for record in records if filters.items() <= record.items())
    return {"|".join(record[field] for field in fields): record[value] for record in matches}


def test_structural_simplicity(test_data):
    directory = test_data / "ratings" / "structural_simplicity"
    report, figures = (
        import_and_report(directory / "ratings.csv", "--metrics", directory / "metrics.csv"),
        load_expected(directory),
    )
    agreement = index_records(report["agreement"], "statistic", raters="all")
    for name, figure in figures["icc"].items():
        assert agreement[name.lower()] == make_approx(figure)
    for level, figure in figures["alpha"].items():
        assert agreement[f"alpha_{level}"] == make_approx(figure)
    actual = index_records(report["correlations"], "method", "metric", level="output", scores="raw")
    for metric, figure in figures["segment_pearson_absolute"].items():
        assert abs(actual[f"pearson|{metric}"]) == make_approx(figure)
    for method, name in [("pearson", "pearson_signed"), ("spearman", "spearmanr"), ("kendall", "kendalltau")]:
        for metric, figure in figures[f"segment_{name}"].items():
            assert actual[f"{method}|{metric}"] == make_approx(figure)


@pytest.mark.parametrize("round", "012")
def test_basse_agreement(test_data, tmp_path, round):
    directory = test_data / "ratings" / "basse_eu"

    def is_selected(row):
        return row["round"] == round and row["rater"].startswith("ann")

    report, figures = (
        import_and_report(write_subset(directory / "ratings.csv", tmp_path, is_selected)),
        load_expected(directory),
    )
    for statistic in ("alpha_ordinal", "alpha_nominal", "alpha_interval", "cohen_kappa_quadratic"):
        actual = index_records(report["agreement"], "criterion", "raters", statistic=statistic)
        expected = {key: figure for key, figure in figures[statistic].items() if key.startswith(f"round{round}")}
        assert {f"round{round}|{key.removesuffix('|all')}": value for key, value in actual.items()} == {
            key: make_approx(figure) for key, figure in expected.items()
        }


def test_basse_means(test_data, tmp_path):
    directory = test_data / "ratings" / "basse_eu"
    report = import_and_report(write_subset(directory / "ratings.csv", tmp_path, lambda row: row["round"] != "0"))
    expected = {key: make_approx(figure) for key, figure in load_expected(directory)["system_means"].items()}
    assert index_records(report["means"], "system", "criterion", value="mean") == expected


@pytest.mark.parametrize("scores", ["metrics", pytest.param("judges", marks=pytest.mark.slow)])
def test_basse_correlations(test_data, tmp_path, scores):
    directory = test_data / "ratings" / "basse_eu"

    def is_selected(row):
        return row["round"] != "0" and not row["system"].startswith(("human", "subhead"))

    report = import_and_report(
        write_subset(directory / "ratings.csv", tmp_path, is_selected), "--metrics", directory / f"{scores}.csv"
    )
    for method, name in [("spearman", "spearmanr"), ("kendall", "kendalltau")]:
        actual = index_records(
            report["correlations"], "metric", "criterion", level="system", scores="raw", method=method
        )
        for key, figure in load_expected(directory)[f"system_{name}_{scores}"].items():
            metric, criterion = key.split("|")
            assert actual[key if scores == "metrics" else f"{metric}: {criterion}|{criterion}"] == make_approx(figure)
