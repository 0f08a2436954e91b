"""--help, and the mistakes of a first quarter of an hour."""

import re
import shlex

import pytest
from conftest import ROOT

from trees import csv, model, refusal, train, write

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


def test_the_peers_keys_for_speed_and_logs_change_nothing(lineal):
    train(lineal, ROWS, "--label", "y")
    plain = model(lineal)
    habits = "verbose=-1 silent=1 force_col_wise=true deterministic=true boost_from_average=True"
    train(lineal, ROWS, "--label", "y", *habits.split())
    assert model(lineal) == plain


@pytest.mark.parametrize(
    ("parameters", "advice"),
    [
        ("label_column=name:y", "that is --label COLUMN"),
        ("is_unbalance=true", "Set scale_pos_weight"),
        ("bagging_seed=1", "The parameter seed decides"),
        ("num_thread=2", "(--threads)"),
        ("use_missing=false", "Lineal has only use_missing=true"),
        ("objective=huber alpha=0.9", "Give huber_slope for LightGBM's"),
        ("alpha=0.9 objective=huber", "Give huber_slope for LightGBM's"),
    ],
)
def test_a_peers_parameter_gets_advice(lineal, parameters, advice):
    rows = write(lineal, "rows.csv", ROWS)
    assert advice in refusal(lineal, "train", rows, "--label", "y", *parameters.split())


@pytest.mark.parametrize("pair", ["huber reg_alpha=1", "reg:pseudohubererror alpha=1"])
def test_a_penalty_with_one_meaning_goes_with_huber(lineal, pair):
    train(lineal, ROWS, "--label", "y", *f"objective={pair}".split())
    assert b"reg:pseudohubererror" in model(lineal)


def test_no_key_that_lightgbm_saves_is_taken_for_a_typing_error(lineal):
    saved = (ROOT / "tests" / "fixtures" / "models" / "poisson.txt").read_text()
    keys = re.findall(r"^\[(\w+):", saved, re.M)
    assert len(keys) > 100
    for key in keys:
        message = refusal(lineal, "train", "absent.csv", f"{key}=1")
        assert not re.search(rf"no parameter '{key}'\n(Did you mean|\Z)", message), message
