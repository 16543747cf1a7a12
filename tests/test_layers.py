"""import-linter checks the order of the apps for imports. This checks it for the URLs that they reverse."""

import re

import pytest

from tests.processes import ROOT

LAYERS = ["jobs", "cases", "runs", "studies"]  # lowest first; everything in cvplatform is above them
URL_NAME = re.compile(r"""(?:\{% url|\breverse(?:_lazy)?\(|\bredirect\()\s*f?["']([a-z][\w:-]*)""")


def get_url_owner(url_name):
    namespace = "runs" if url_name.startswith("admin:runs_") else url_name.partition(":")[0]
    return "studies" if namespace == "rate" else namespace


@pytest.mark.parametrize("app", LAYERS)
def test_an_app_reverses_no_url_of_a_higher_layer(app):
    paths = [*ROOT.glob(f"annotation/{app}/**/*.py"), *ROOT.glob(f"templates/**/{app}/**/*.html")]
    url_names = {name for path in paths for name in URL_NAME.findall(path.read_text(encoding="utf-8"))}
    owners = set(map(get_url_owner, url_names))
    assert app in owners
    assert owners <= set(LAYERS[: LAYERS.index(app) + 1])
