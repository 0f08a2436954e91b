"""The commands of the README and of the entry pages run as typed."""

import re
import shlex
import subprocess

import pytest
from conftest import ROOT, numbers

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def commands(page):
    for language, block in BLOCK.findall((ROOT / page).read_text()):
        if language == "sh":
            for line in block.replace("\\\n", "").splitlines():
                yield shlex.split(line, comments=True)


def follow(lineal, page):
    """What each of the page's commands prints."""
    (lineal.folder / "examples").symlink_to(ROOT / "examples")
    return [lineal.ok(*words) for program, *words in commands(page) if program == "lineal"]


def assert_prices(printed):
    """Those of examples/new_houses.csv, which were made as the others were."""
    found = numbers(line.split(",")[-1] for line in printed.splitlines())
    assert found == pytest.approx([445, 202, 628, 238, 238], rel=0.2)


def test_the_readme(lineal):
    _, predicted, searched = follow(lineal, "README.md")
    assert_prices(predicted)
    assert "best penalty" in searched
    assert "<html" in (lineal.folder / "run.html").read_text()
    for program, *words in commands("README.md"):
        if program == "make":  # which is running this test
            subprocess.run(["make", "--dry-run", *words], cwd=ROOT, capture_output=True, check=True)
        elif program != "lineal":
            assert [program, *words] == ["pip", "install", "."]  # tests/install runs it


def test_getting_started(lineal):
    _, _, _, predicted, described, _, scripted, _ = follow(lineal, "docs/start.md")
    assert_prices(predicted)
    assert re.search(r"feature\n.* area\n", described)
    assert_prices(scripted.partition("\n")[2].strip())


def test_the_first_script(lineal):
    script = dict(BLOCK.findall((ROOT / "docs" / "scripts.md").read_text()))["r"]
    (lineal.folder / "ridge.dml").write_text(script)
    first, _, _, statistics, *_ = follow(lineal, "docs/scripts.md")
    assert float(first.splitlines()[0].split()[-1]) == pytest.approx(1, abs=0.05)
    assert re.search(r"tsmm +[\d.]+ +1\n", statistics)
    assert (lineal.folder / "again.csv").read_text() == (lineal.folder / "B.csv").read_text()


def test_coming_from_the_peers(lineal):
    _, _, predicted, scripted = follow(lineal, "docs/migrating.md")
    assert_prices(predicted)
    assert "best penalty" in scripted


def test_trees(lineal):
    follow(lineal, "docs/trees.md")
    assert_prices((lineal.folder / "prices.csv").read_text())


def test_the_searches(lineal):
    for table in follow(lineal, "docs/reference/search.md"):
        assert len(table.splitlines()) == 1 + 4
    assert_prices(lineal.ok("predict", "model.json", "examples/new_houses.csv"))
