"""The examples of the README and of docs/python.md."""

import re
import shlex
import subprocess

import numpy as np
import pytest

import lineal
from tests.cli.conftest import ROOT

from .samples import table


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


def test_the_readmes_commands(command, tmp_path):
    x, y = table(cols=3)
    for name in ("houses.csv", "new_houses.csv"):
        np.savetxt(name, np.column_stack([x, y]), "%g", ",", header="a,b,c,price", comments="")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for line in "".join(examples("README.md", "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "lineal":
            assert (printed := command.ok(*arguments))
        elif program == "make":  # which is running this test
            subprocess.run(
                ["make", "--dry-run", *arguments], cwd=ROOT, capture_output=True, check=True
            )
        else:
            assert [program, *arguments] == ["pip", "install", "."]  # tests/install runs it
    assert np.array(printed.split(), float) == pytest.approx(y, abs=0.1)


def test_the_manuals_python():
    names = run_python_examples("docs/python.md")
    whole = lineal.Regressor(n_estimators=20).fit(names["X"], names["y"])
    assert list(names["model"].predict(names["X"])) == list(whole.predict(names["X"]))
    assert names["B"][2, 0] == pytest.approx(1, abs=0.1)
    assert list(lineal.Classifier().load_model("model.json").classes_) == ["down", "up"]
