"""The Python of the README and of docs/python.md. tests/cli/test_manual.py runs the commands."""

import re

import pytest

import lineal
from tests.cli.conftest import ROOT


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


def run_python_examples(page):
    names = {}
    for example in examples(page, "python"):
        exec(compile(example, page, "exec"), names)
    return names


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readme_has_only_examples_that_are_run_here():
    lines = (ROOT / "README.md").read_text().splitlines()
    assert {line for line in lines if line.startswith("```")} == {"```", "```sh", "```python"}
    assert lines.count("```") == len(examples("README.md", "(?:sh|python)"))
    assert lines.index("```python") < 20


def test_the_readmes_python():
    names = run_python_examples("README.md")
    assert names["model"].score(names["X"], names["y"]) > 0.99
    assert names["best"].best_params_ == {"max_depth": 6}
    assert names["out"]["B"][2, 0] == pytest.approx(1, abs=0.05)


def test_the_manuals_python():
    names = run_python_examples("docs/python.md")
    whole = lineal.Regressor(n_estimators=20).fit(names["X"], names["y"])
    assert list(names["model"].predict(names["X"])) == list(whole.predict(names["X"]))
    assert names["B"][2, 0] == pytest.approx(1, abs=0.1)
    assert list(lineal.Classifier().load_model("model.json").classes_) == ["down", "up"]
