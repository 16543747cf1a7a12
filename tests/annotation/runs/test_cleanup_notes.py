from annotation.runs.cleaning import build_generated_output, count_removals
from annotation.runs.notes import list_notes


def test_failures_and_unknown_tags_are_reported():
    outputs = [build_generated_output(1, text) for text in ("None", "<plan>被告人窃取车辆", "被告人<name>窃取<unk>")]
    assert (outputs[0].text, outputs[0].original) == ("", "None")
    diagnostics = count_removals(outputs)
    assert diagnostics == {"outputs": 3, "empty": 1, "removed_failure": 1, "unknown_tags": 1}
    empty, tags, removals = map(str, list_notes(diagnostics))
    assert empty.startswith("1 of 3 outputs are empty")
    assert tags.startswith("1 of 3 outputs still contain a tag")
    assert "an error message or a null value from 1" in removals
