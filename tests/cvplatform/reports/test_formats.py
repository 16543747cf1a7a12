import csv
import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from django.core.cache import cache
from django.core.management import call_command
from django.utils import translation
from django.utils.translation import override

from annotation.studies.importing.service import import_ratings
from cvplatform.reports.base import ReportOptions
from cvplatform.reports.contents import build_document
from cvplatform.reports.corpus import CorpusReport
from cvplatform.reports.formats import FORMATS
from cvplatform.reports.study import StudyReport
from modelzoo.errors import InputError

SPECIAL_CHARACTER_NAMES = ["=1+1 <b>&", r"50%_$x$\y{", "[模型] #2"]


@pytest.fixture
def import_by_system(db, tmp_path):
    """A function that imports a study from {system: [[value for each rater] for each case]}."""

    def import_study(systems, criterion="quality", scale=""):
        with (tmp_path / "ratings.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                [["item", "system", "rater", "criterion", "value"]]
                + [
                    [f"case{case}", system, f"R{rater}", criterion, value]
                    for system, cases in systems.items()
                    for case, values in enumerate(cases)
                    for rater, value in enumerate(values, 1)
                ]
            )
        return import_ratings(tmp_path / "ratings.csv", "imported", scale=scale).study

    return import_study


def get_finding(study):
    return build_document(StudyReport(study), ["summary"]).sections[0].blocks[0].text


def test_finding_names_leader_and_non_significant_differences(import_by_system):
    good, close = [[1, 1, 1]] * 24 + [[0, 0, 0]] * 6, [[0, 0, 0]] * 9 + [[1, 1, 1]] * 21
    study = import_by_system({"good": good, "close": close, "poor": [[0, 0, 0]] * 30}, "adoptable")
    assert get_finding(study) == (
        "On “adoptable”, good does best: raters say yes to 80% of its texts, against 70% for the runner-up, close. "
        "good is clearly ahead of poor, but cannot be told apart from close. "
        "That also holds for raters in general. It survives leaving out any one rater."
    )
    with translation.override("zh-hans"):
        assert "80%" in get_finding(study)
        assert not re.search("[a-z]", re.sub("good|close|poor|adoptable", "", get_finding(study)))


def test_finding_reports_dependence_on_one_rater(import_by_system):
    study = import_by_system({"liked": [[3, 3, 5]] * 30, "plain": [[3, 3, 1]] * 30})
    assert "too large to be chance. It would take more raters" in get_finding(study)
    assert "Its lead over plain does not survive" in get_finding(study)


@pytest.mark.parametrize(
    ("systems", "scale"),
    [
        ({"alone": [[3]]}, ""),
        ({"one": [[4, 4]] * 6, "same": [[4, 4]] * 6}, ""),
        ({"one": [[0.25 * n, 7.5] for n in range(9)], "apart": [[]] * 9 + [[1.5], [-2]]}, "-2 to 7.5"),
    ],
)
def test_undefined_statistics_have_reasons_in_every_format(import_by_system, systems, scale):
    archive = ZipFile(io.BytesIO(FORMATS["zip"].write(report := StudyReport(import_by_system(systems, scale=scale)))))
    text = FORMATS["text"].write(report)
    assert "undefined" in text
    assert not re.search(r"\b(nan|None|inf)\b", text + archive.read("report.tex").decode())
    assert all(mean["mean"] is not None for mean in json.loads(archive.read("report.json"))["means"])


def test_near_constant_ratings_show_alpha_with_raw_agreement_and_counts(import_by_system):
    report = StudyReport(import_by_system({"only": [[4, 5, 5]] + [[5, 5, 5]] * 19}))
    text = build_document(report, ["agreement"]).sections[0].blocks[2].text
    assert all(part in text for part in ["α = 0.00", "97% of the time", "Both can be true", "4 (×1) and 5 (×59)"])


def test_text_format_omits_bold_note(import_by_system):
    report = StudyReport(import_by_system({"a": [[1, 2]] * 4, "b": [[4, 5]] * 4}))
    assert ["bold" in FORMATS[format].write(report) for format in ("latex", "text")] == [True, False]


def test_names_are_escaped_in_every_format(import_by_system):
    study = import_by_system(
        {name: [[1 + (n + case) % 5, 3] for case in range(8)] for n, name in enumerate(SPECIAL_CHARACTER_NAMES)}
    )
    archive = ZipFile(io.BytesIO(FORMATS["zip"].write(StudyReport(study))))
    assert set(SPECIAL_CHARACTER_NAMES) < set(ElementTree.fromstring(archive.read("figures/ratings.svg")).itertext())
    assert "=1+1 &lt;b&gt;&amp;" in archive.read("report.html").decode()
    latex = archive.read("report.tex").decode()
    assert r"50\%\_\$x\$\textbackslash{}y\{ &" in latex
    assert r"{[}模型{]} \#2 &" in latex
    table = archive.read("tables/means.csv").decode()
    assert table.startswith("\ufeffcriterion")
    assert {row["system"] for row in csv.DictReader(io.StringIO(table))} == {
        "'" + SPECIAL_CHARACTER_NAMES[0],
        *SPECIAL_CHARACTER_NAMES[1:],
    }


def test_archive_is_reproducible_and_every_file_has_simulation_notice(study):
    first = FORMATS["zip"].write(StudyReport(study))
    archive = ZipFile(io.BytesIO(first))
    assert {"figures/regressions.svg", "figures/charge-1.svg", "tables/correlations.csv"} < set(archive.namelist())
    assert all(b"imulated" in archive.read(name) for name in archive.namelist())
    assert all(
        "Simulated ratings" in line for line in archive.read("report.tex").decode().splitlines() if "caption" in line
    )
    assert not re.search(r'(src|href|srcset)="(?!data:)', archive.read("report.html").decode())
    cache.clear()
    assert FORMATS["zip"].write(StudyReport(study)) == first


def test_marks_refer_to_the_chosen_system(corpus):
    def get_marked_systems(*options):
        call_command("report", "--corpus", corpus.name, *options, stdout=(text := io.StringIO()))
        return {
            row.split()[0] for row in text.getvalue().split("BLEU-4  ")[1].split("\n\n")[0].splitlines() if "**" in row
        }

    assert "rand_all" in get_marked_systems()
    assert get_marked_systems("--against", "rand_all", "--system", "rand_all", "--system", "bm25_charge") == {
        "bm25_charge"
    }
    with pytest.raises(InputError, match="no system 'other'"):
        get_marked_systems("--against", "other")


def test_ablation_baseline_is_the_no_charge_model(corpus):
    corpus.configurations.filter(name="rand_all").update(
        name="label_s2s_no_charge (paper)", system="label_s2s_no_charge", settings={}
    )
    corpus.configurations.filter(name="bm25_charge").update(name="label_s2s (paper)", system="label_s2s", settings={})
    blocks = build_document(CorpusReport(corpus, ReportOptions(tokens="words")), ["summary"]).sections[0].blocks
    table_2, table_3 = (block for block in blocks if block.kind == "table")
    assert ("with label_s2s (paper):" in table_2.caption, table_2.header[1]) == (True, "BLEU-4 on words")
    assert [(row[0].text.split()[0], row[1].mark) for row in table_3.rows] == [
        ("label_s2s", "**"),
        ("label_s2s_no_charge", ""),
    ]


def test_ablation_groups_runs_by_training_setup(corpus):
    old, new = {"epochs": 30}, {"epochs": 16}
    corpus.configurations.filter(name="rand_all").update(
        name="label_s2s_no_charge", system="label_s2s_no_charge", settings=new
    )
    corpus.configurations.filter(name="rand_charge").update(name="Ours", system="label_s2s", settings=new)
    corpus.configurations.filter(name="bm25_charge").update(name="label_s2s", system="label_s2s", settings=old)
    blocks = build_document(CorpusReport(corpus), ["summary"]).sections[0].blocks
    _table_2, table_3 = (block for block in blocks if block.kind == "table")
    assert [row[0].text for row in table_3.rows] == ["Ours", "label_s2s_no_charge"]


def test_default_baseline_is_the_paper_model_under_any_name(corpus):
    corpus.configurations.filter(name="rand_all").update(name="Ours", system="label_s2s")
    blocks = build_document(CorpusReport(corpus), ["summary"]).sections[0].blocks
    assert "with Ours:" in next(block for block in blocks if block.kind == "table").caption


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("xelatex"), reason="needs XeLaTeX with ctex")
@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_the_latex_compiles_alone_and_inside_a_paper(study, tmp_path, language):
    with override(language):
        (tmp_path / "report.tex").write_text(FORMATS["latex"].write(StudyReport(study)), encoding="utf-8")
    packages = r"\usepackage{booktabs,float,graphicx,longtable,ctex}"
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}"
        r"\input{report}\typeout{input done}\end{document}"
    )
    for name in ("report", "paper"):
        subprocess.run(["xelatex", "-halt-on-error", "-interaction=batchmode", name], cwd=tmp_path, check=True)
        assert "Missing character" not in (tmp_path / f"{name}.log").read_text(errors="replace")
    assert "input done" in (tmp_path / "paper.log").read_text(errors="replace")
