from tests.ratings import make_csv


def test_the_commands_work_on_an_empty_home(fresh_courtview, tmp_path):
    run, ratings, scores = fresh_courtview.run, tmp_path / "ratings.csv", tmp_path / "scores.csv"
    ratings.write_text(make_csv("案一,a,欧阳青,fluency,4"), encoding="utf-8")
    scores.write_text("item,system,metric,value\n案一,a,m,0.5\n", encoding="utf-8")
    assert "(ordinal, 1 to 5)" in run("import_ratings", ratings, "--study", "s", "--rubric", "paper").stdout
    assert (
        run("import_metrics", scores, "--study", "s").stdout
        == "Imported 1 scores of m.\nColumns read: item=item, system=system, metric=metric, value=value.\n"
    )
    exported = run("export_ratings", "--study", "s", "--metrics", tmp_path / "out.jsonl").stdout
    assert exported.startswith("\ufeffitem,system,rater,criterion,value,")
    assert exported.splitlines()[1].startswith('"案一","a","R1","fluency",4,')
    assert (tmp_path / "out.jsonl").read_text("utf-8") == '{"item":"案一","system":"a","metric":"m","value":0.5}\n'
    result = run("import_ratings", scores, "--study", "t", check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "needs the columns" in result.stderr
