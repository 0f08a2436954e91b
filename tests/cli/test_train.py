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


def test_a_continued_model_keeps_the_latest_settings(lineal):
    train(lineal, STEP, *Y, "objective=reg:pseudohubererror", "huber_slope=2")
    train(lineal, STEP, *Y, "--continue", "model.json", "huber_slope=8")
    train(lineal, STEP, *Y, "--continue", "model.json")
    assert float(learner(lineal)["objective"]["pseudo_huber_param"]["huber_slope"]) == 8


def test_a_lightgbm_model_keeps_its_quantile_through_our_files(lineal):
    train(lineal, STEP, *Y, "objective=quantile", "quantile_alpha=0.25")
    lineal.ok("convert", "model.json", "--to", "lightgbm", "-o", "m.txt")
    text = (lineal.folder / "m.txt").read_text()
    write(lineal, "m.txt", text + "\nparameters:\n[alpha: 0.25]\nend of parameters\n")
    for start in "m.txt", "model.json":
        train(lineal, STEP, *Y, "--continue", start)
        alphas = learner(lineal)["objective"]["quantile_loss_param"]["quantile_alpha"]
        assert float(alphas.strip("[]")) == 0.25


def test_a_continued_model_keeps_its_base_score_and_says_so(lineal):
    train(lineal, STEP, *Y, "base_score=1")
    assert "no effect" not in train(lineal, STEP, *Y, "--continue", "model.json", "base_score=1")
    notes = train(lineal, STEP, *Y, "--continue", "model.json", "base_score=2")
    assert "base_score has no effect" in notes
    assert predict(lineal, STEP) == [0, 0, 10, 10]


@pytest.mark.parametrize(
    ("target", "ours", "theirs"),
    [
        ("xgboost", "binary:logistic", "binary:hinge"),
        ("xgboost", "binary:logistic", "survival:cox"),
        ("lightgbm", "binary sigmoid:1", "binary sigmoid:2"),
        ("lightgbm", "binary sigmoid:1", "regression sqrt"),
        ("lightgbm", "binary sigmoid:1", "cross_entropy_lambda"),
    ],
)
def test_an_objective_that_is_only_applied_is_not_continued(lineal, target, ours, theirs):
    train(lineal, csv(x=[1, 2], y=[0, 1]), *Y)
    lineal.ok("convert", "model.json", "--to", target, "-o", "peer")
    lineal.ok("train", "data", *Y, "--continue", "peer")
    write(lineal, "peer", (lineal.folder / "peer").read_text().replace(ours, theirs))
    message = refusal(lineal, "train", "data", *Y, "--continue", "peer")
    assert f"'{theirs}' but does not train it" in message


def test_zero_stays_missing_in_lightgbm(lineal):
    rows = csv(x=[0, 1, 2, 3], y=[10, 0, 0, 10])
    train(lineal, rows, *Y, "missing=0", "max_depth=1")
    result = lineal.run("convert", "model.json", "--to", "lightgbm", "-o", "m.txt")
    assert (result.returncode, result.stderr) == (0, "")
    assert lineal.ok("predict", "m.txt", "data").split() == ["10", "0", "0", "10"]


def test_a_missing_value_that_lightgbm_lacks_is_named(lineal):
    train(lineal, STEP, *Y, "missing=-999")
    result = lineal.run("convert", "model.json", "--to", "lightgbm", "-o", "m.txt")
    assert "LightGBM does not read -999 as missing" in result.stderr


def test_convert_keeps_its_input(lineal):
    train(lineal, STEP, *Y)
    before = model(lineal)
    message = refusal(lineal, "convert", "model.json", "--to", "lightgbm", "-o", "model.json")
    assert "would replace an input" in message
    assert model(lineal) == before


def test_text_labels_do_not_suit_regression(lineal):
    rows = write(lineal, "data", csv(x=[1, 2], y=["ash", "elm"]))
    message = refusal(lineal, "train", rows, *Y, "objective=reg:gamma")
    assert "are text, but reg:gamma needs numbers" in message


def test_no_rounds_give_the_base_score(lineal):
    rows = write(lineal, "data", STEP)
    assert lineal.ok("train", rows, *Y, "n_estimators=0", "-o", "model.json") == "0 rounds\n"
    assert predict(lineal, STEP) == [5, 5, 5, 5]


def test_a_leaf_that_overflows_is_an_error(lineal):
    (lineal.folder / "d.csv").write_text("0,1\n0,2\n100,3\n100,4\n")
    result = lineal.run("train", "d.csv", "-o", "m.json", "eta=3e38", "n_estimators=1")
    assert result.returncode == 1
    assert "a leaf in round 1 is not finite" in result.stderr
    assert not (lineal.folder / "m.json").exists()
