"""The commands train, predict, convert and info."""

import os
import pty
import subprocess

import pytest
from conftest import BUILD

from trees import csv, learner, lines, model, predict, refusal, train, write

Y = ("--label", "y")
STEP = csv(x=[1, 2, 3, 4], y=[0, 0, 10, 10])


@pytest.mark.parametrize(
    ("labels", "objective"),
    [
        ([0, 1, 1], "binary:logistic"),
        (["no", "yes", "yes"], "binary:logistic"),
        (["a", "b", "c"], "multi:softprob"),
        ([0, 1, 2], "reg:squarederror"),
    ],
)
def test_the_objective_is_chosen_and_announced(lineal, labels, objective):
    assert objective in train(lineal, csv(x=[1, 2, 3], y=labels), *Y)
    assert learner(lineal)["objective"]["name"] == objective


def test_text_labels_come_back(lineal):
    rows = csv(id=["007", "008", "009"], x=[1, 2, 3], y=["oak", "ash", "elm"])
    write(lineal, "valid", csv(y=["oak"], x=[1]))
    notes = train(lineal, rows, *Y, "--drop", "id", "--valid", "valid", "eval_metric=merror")
    assert "valid merror 0\n" in notes
    found = lines(lineal, rows, "--output", "class", "--keep", "id")
    assert found == ["007,oak", "008,ash", "009,elm"]
    first = [float(word) for word in lines(lineal, rows)[0].split(",")]
    assert sum(first) == pytest.approx(1)
    assert max(first) == first[2]


@pytest.mark.parametrize(
    ("rows", "flags"), [("0,1\n0,2\n10,3\n", ()), ("1,0\n2,0\n3,10\n", ("--label", "1"))]
)
def test_predict_passes_over_the_label_without_a_header(lineal, rows, flags):
    train(lineal, rows, *flags)
    assert predict(lineal, rows) == pytest.approx([0, 0, 10], abs=1e-5)
    assert predict(lineal, "3\n1\n") == pytest.approx([10, 0], abs=1e-5)


def test_margins_shap_and_importance(lineal):
    train(lineal, STEP, *Y)
    assert predict(lineal, STEP, "--output", "margin") == [0, 0, 10, 10]
    assert lines(lineal, STEP, "--output", "shap") == ["-5,5", "-5,5", "5,5", "5,5"]
    assert lineal.ok("info", "model.json").split()[-5:] == ["100.0%", "100", "4", "1", "x"]


def test_base_margins(lineal):
    flags = "--base-margin", "m"
    train(lineal, csv(x=[1, 2], m=[100, 200], y=[101, 203]), *Y, *flags)
    assert predict(lineal, csv(x=[1, 2], m=[10, 10]), *flags) == [11, 13]


def test_continued_training(lineal):
    train(lineal, STEP, *Y, "eta=0.5")
    train(lineal, STEP, *Y, "eta=0.5", "--continue", "model.json")
    assert predict(lineal, STEP) == [1.25, 1.25, 8.75, 8.75]


def test_early_stopping_keeps_the_best_round(lineal):
    write(lineal, "valid", csv(x=[1, 4], y=[2.5, 7.5]))
    flags = "eta=0.5", "n_estimators=50", "early_stopping_rounds=3"
    train(lineal, STEP, *Y, "--valid", "data", "--valid", "valid", *flags)
    assert predict(lineal, STEP) == [2.5, 2.5, 7.5, 7.5]


@pytest.mark.parametrize(
    ("target", "name", "start"), [("xgboost", "m.ubj", b"{L"), ("lightgbm", "m.txt", b"tree")]
)
def test_convert(lineal, target, name, start):
    train(lineal, STEP, *Y)
    lineal.ok("convert", "model.json", "--to", target, "-o", name)
    assert (lineal.folder / name).read_bytes().startswith(start)
    assert lineal.ok("predict", name, "data").split() == ["0", "0", "10", "10"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "data", *Y, "max_dept=3", "-o", "model.json"), "max_depth"),
        (("train", "data", *Y, "-o", "data"), "would replace an input"),
        (("predict", "model.json", "data", "--output", "class"), "needs a classifier"),
        (("predict", "model.json", "other", "-o", "data"), "lacks the model's feature 'x'"),
        (("convert", "model.json", "--to", "onnx", "-o", "data"), "xgboost|lightgbm"),
    ],
)
def test_a_refusal_loses_nothing(lineal, arguments, message):
    train(lineal, STEP, *Y)
    before = model(lineal)
    write(lineal, "other", "z\n1\n")
    assert message in refusal(lineal, *arguments)
    assert model(lineal) == before
    assert (lineal.folder / "data").read_text() == STEP
    assert {path.name for path in lineal.folder.iterdir()} == {"data", "model.json", "other"}


def test_a_bar_on_a_terminal_and_lines_elsewhere(lineal):
    notes = train(lineal, STEP, *Y, "n_estimators=30")
    assert notes.count(" of 30: train rmse") == 10
    assert "\r" not in notes
    screen, terminal = pty.openpty()
    command = [BUILD / "lineal", "train", "data", *Y, "n_estimators=3"]
    environment = {**os.environ, "TERM": "xterm"}
    subprocess.run(command, cwd=lineal.folder, stderr=terminal, env=environment, check=True)
    os.close(terminal)
    shown = b""
    while b"not saved" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    assert b"#] 3/3  0:00 left  train rmse" in shown
