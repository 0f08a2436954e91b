"""--help, and the mistakes of a first quarter of an hour."""

import re
import shlex

import pytest
from conftest import ROOT

from trees import csv, refusal, write

SOURCES = "".join(path.read_text() for path in sorted((ROOT / "src" / "cli").glob("*.c")))
FLAGS = sorted(set(re.findall(r'\{"(-[\w-]+)", \w+\}', SOURCES)))
COMMANDS = sorted(re.findall(r'^    \.name = "(\w+)",', SOURCES, re.M))
each_command = pytest.mark.parametrize("command", ["", *COMMANDS])
ROWS = csv(x=[1, 2, 3, 4], y=[0, 0, 10, 10])


def help_of(lineal, command):
    """The explanations, and the examples."""
    return lineal.ok(*command.split(), "--help").split("\nExamples:\n")


def test_the_main_help_lists_every_command(lineal):
    assert {"train", "cache"} < set(COMMANDS)
    listed = re.search(r"^Commands.*?\n\n", lineal.ok("--help"), re.M | re.S)[0]
    assert sorted(re.findall(r"^  (\w+)", listed, re.M)) == COMMANDS


@each_command
def test_the_examples_run(lineal, command):
    (lineal.folder / "examples").symlink_to(ROOT / "examples")
    examples = help_of(lineal, command)[1].splitlines()
    assert any(line.startswith(f"  lineal {command}") for line in examples)
    for program, *arguments in map(shlex.split, examples):
        assert program == "lineal"
        lineal.ok(*arguments)


@each_command
def test_help_has_every_flag_that_is_accepted(lineal, command):
    named = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", help_of(lineal, command)[0]))
    assert named <= set(FLAGS)
    for flag in sorted(set(FLAGS) - named):
        assert re.search("belongs to|no flag", refusal(lineal, *command.split(), flag)), flag


@each_command
def test_help_is_a_command_too(lineal, command):
    text = lineal.ok("help", *command.split())
    assert text == lineal.ok(*command.split(), "-h")
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("", "'lineal train DATA --label COLUMN' fits trees"),
        ("trian rows.csv", "no command or script 'trian'\nDid you mean train?"),
        ("run a.dml", "'lineal SCRIPT.dml' runs a script"),
        ("rows.csv --label y", "rows.csv does not look like a script"),
        ("config=train.conf", "does not look like a script"),
        ("--device cpu train rows.csv", "the command comes first: lineal train"),
        ("train rows.csv --lable y", "did you mean --label?\n'lineal train --help'"),
        ("train rows.csv -label y", "did you mean --label?"),
        ("train rows.csv --max-depth 4", "a parameter is written max_depth=VALUE"),
        ("train rows.csv --seed 4", "a parameter is written seed=VALUE"),
        ("search rows.csv --eta=0.1", "a parameter is written eta=VALUE"),
        ("train rows.csv --output m.json", "-o names what it writes"),
        ("train rows.csv --folds 3", "--folds belongs to 'lineal search'"),
    ],
)
def test_a_first_mistake_gets_advice(lineal, line, advice):
    result = lineal.run(*line.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert advice in result.stderr


@pytest.mark.parametrize("words", [["fit"], ["-f", "fit.json"]])
def test_a_script_may_have_any_name(lineal, words):
    write(lineal, words[-1], "print(7)")
    assert lineal.ok(*words) == "7\n"


@pytest.mark.parametrize(
    "line",
    [
        "a.dml --stats-json ./a.dml",
        "-s x=1 -nvargs X=parts/rows.csv --report parts/rows.csv",
        "train parts --label y --report parts/rows.csv",
        "train parts --label y -o new.json --stats-json ./new.json",
        "train parts --label y --checkpoint saved --report saved",
        "search parts --label y --out-of-fold parts/rows.csv",
        "a.dml --trace a.dml",
        "search parts --label y --ranking parts/rows.csv",
        "a.dml --report both --stats-json both",
        "replay out.lineage -o out.lineage",
    ],
)
def test_no_output_replaces_another_file_of_the_run(lineal, line):
    def files():
        return {path: path.read_bytes() for path in lineal.folder.rglob("*") if path.is_file()}

    (lineal.folder / "parts").mkdir()
    write(lineal, "parts/rows.csv", ROWS)
    lineal.ok(write(lineal, "a.dml", 'write(seq(1, 3), "out")'), "-lineage")
    before = files()
    assert re.search(r"error: -[\w-]+ \S+ would replace", refusal(lineal, *line.split()))
    assert files() == before


def test_a_report_that_cannot_be_written_is_refused_before_the_run(lineal):
    result = lineal.run("-s", "print(1)", "--report", write(lineal, "file", "") + "/run.html")
    assert (result.returncode, result.stdout) == (1, "")
    assert "file" in result.stderr
