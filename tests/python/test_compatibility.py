"""Files that an earlier version wrote still open, and those of a later format are refused."""

import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lineal
from tests.cli.conftest import ROOT

STORED = ROOT / "tests" / "fixtures" / "compatibility"
TRAINING = (
    *("train", STORED / "train.csv", "--label", "grade", "missing=-999", "n_estimators=3"),
    *("max_depth=3", "subsample=0.9", "seed=7", "min_child_weight=0.5"),
)


def cells(text):
    return np.loadtxt(text.replace(";", ",").splitlines(), delimiter=",")


def recorded(name):
    return (STORED / name).read_text()


def assert_as_recorded(numbers, name):
    assert_allclose(numbers, cells(recorded(name)), rtol=1e-6, atol=1e-7)


def assert_is_the_classifier(model):
    rows = pd.read_csv(STORED / "rows.csv", dtype={"wood": "category"})
    assert_as_recorded(model.predict_proba(rows), "classes.value.csv")
    assert model.predict(rows).tolist() == recorded("classes.class.csv").split()


@pytest.mark.parametrize("name", ["classes.json", "classes.ubj"])
def test_a_model_predicts_as_it_did(command, name):
    def predicted(kind):
        return command.ok("predict", STORED / name, STORED / "rows.csv", "--output", kind)

    assert predicted("class") == recorded("classes.class.csv")
    for kind in "value", "shap":
        assert_as_recorded(cells(predicted(kind)), f"classes.{kind}.csv")
    assert_is_the_classifier(lineal.Classifier().load_model(STORED / name))


def test_a_model_of_dates_counts_days_as_it_did(command):
    predicted = command.ok("predict", STORED / "dates.json", STORED / "dates.csv")
    assert_as_recorded(cells(predicted), "dates.value.csv")


def test_a_checkpoint_resumes_to_the_recorded_model(command):
    def trees(path):
        return json.loads(path.read_bytes())["learner"]["gradient_booster"]["model"]["trees"]

    shutil.copy(STORED / "two_rounds.checkpoint", command.folder / "saved")
    result = command.run(*TRAINING, "--checkpoint", "saved", "-o", "model.json")
    assert result.returncode == 0, result.stderr
    assert "the checkpoint has 2 rounds" in result.stderr
    assert trees(command.folder / "model.json") == trees(STORED / "classes.json")


def test_a_pickled_estimator_predicts_and_fits_again():
    model = pickle.loads((STORED / "classifier.pickle").read_bytes())
    assert_is_the_classifier(model)
    assert model.get_params()["subsample"] == 0.9
    table = pd.read_csv(STORED / "train.csv", dtype={"wood": "category"})
    assert_is_the_classifier(model.fit(table.drop(columns="grade"), table["grade"]))
    assert b"lineal._" not in pickle.dumps(model)  # private modules may be renamed


@pytest.mark.parametrize("name", ["plain", "compact"])
def test_a_trace_replays(command, name):
    command.ok("replay", STORED / f"{name}.lineage", "-o", "again")
    again = cells((command.folder / "again").read_text())
    # One trace solves a system, which magnifies the rounding of another CPU's products.
    assert_allclose(again, cells(recorded(f"{name}.csv")), rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "old", "new", "arguments", "words"),
    [
        ("classes.json", b'format":"1', b'format":"2', ["info"], "needs a later Lineal"),
        ("classes.ubj", b"\x011}", b"\x012}", ["info"], "needs a later Lineal"),
        ("two_rounds.checkpoint", b"CK\1", b"CK\2", [*TRAINING, "--checkpoint"], "a later version"),
        (
            "plain.lineage",
            b"lineal1",
            b"lineal2",
            ["replay", "-o", "out"],
            "this version of Lineal",
        ),
    ],
    ids=["JSON", "UBJSON", "checkpoint", "trace"],
)
def test_a_later_format_is_refused_and_kept(command, name, old, new, arguments, words):
    content = (STORED / name).read_bytes().replace(old, new, 1)
    (command.folder / name).write_bytes(content)
    result = command.run(*arguments, name)
    assert result.returncode == 1
    assert words in result.stderr
    assert (command.folder / name).read_bytes() == content
