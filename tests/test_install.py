"""The product as users install it: in a clean environment, away from the checkout."""

import subprocess
import sys
from contextlib import closing
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.processes import ROOT, CourtViewRunner, wait_until


def install_wheel(python, directory):
    """Install with uv, which links the dependencies from its cache."""
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "build", "--wheel", "--out-dir", directory, ROOT], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, *directory.glob("*.whl")], check=True)


def install_git_url(python, directory):
    subprocess.run([python, "-m", "pip", "--quiet", "install", "--no-compile", f"git+{ROOT.as_uri()}"], check=True)


@pytest.mark.parametrize("install", [install_wheel, pytest.param(install_git_url, marks=pytest.mark.slow)])
def test_an_installed_copy_runs_the_demo(install, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    install(tmp_path / "venv/bin/python", tmp_path)

    settings = {"COURTVIEW_HOME": str(tmp_path / "home"), "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
    with closing(CourtViewRunner([tmp_path / "venv/bin/courtview"], tmp_path, **settings)) as installed:
        site = installed.serve(command="demo")
        opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        opener.addheaders = [("Accept-Language", "zh-CN")]

        def fetch_page(path):
            return opener.open(site.url + path).read().decode()

        assert "语料库" in fetch_page(site.stdout.readline().split()[-1].removeprefix(site.url))
        assert "--accent" in fetch_page("/static/site.css")
        wait_until(lambda: "Demo: your turn" in fetch_page("/"), 300, interval=1)
        assert "模拟" in fetch_page("/reports/studies/1/")
