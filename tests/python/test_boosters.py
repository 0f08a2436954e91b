"""What trained trees can do: predict, be cut, saved, described and drawn."""

import json
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lineal

from .samples import saved, table, trained

X, Y = table()
FRAME = pd.DataFrame(X, columns=list("abcde")).assign(kind=np.where(Y > 1, "high", "low"))
FRAME.loc[::7, "a"] = np.nan


@pytest.fixture(scope="module")
def booster():
    return trained(FRAME, Y, rounds=6)


@pytest.fixture
def pyplot():
    yield (module := pytest.importorskip("matplotlib.pyplot"))
    module.close("all")


def test_leaves_hold_the_values_that_make_the_margin(booster):
    nodes = booster.trees_to_dataframe().set_index(["Tree", "Node"])
    leaves = booster.predict(FRAME, pred_leaf=True).astype(int)
    sums = sum(nodes.loc[tree]["Gain"].to_numpy()[leaves[:, tree]] for tree in range(6))
    assert_allclose(sums + Y.mean(), booster.predict(FRAME, output_margin=True), atol=1e-5)


def test_slices_and_ranges_of_rounds(booster):
    assert_array_equal(booster[1:4].predict(FRAME), booster.predict(FRAME, iteration_range=(1, 4)))
    assert booster[::2].get_dump() == booster.get_dump()[::2]
    assert [each.get_dump()[0] for each in booster] == booster.get_dump()
    assert saved(booster[:4]) == saved(trained(FRAME, Y))
    with pytest.raises(IndexError, match="no round 6"):
        booster[6]
    with pytest.raises(ValueError, match="rounds 0 to 7 of a model that has 6"):
        booster.predict(FRAME, iteration_range=(0, 7))


def test_base_margins_replace_the_base_score(booster):
    shifted = booster.inplace_predict(FRAME, base_margin=np.full(len(Y), Y.mean() + 2))
    assert_allclose(shifted, booster.predict(FRAME) + 2, atol=1e-5)


def test_softmax_gives_classes():
    classes = np.digitize(Y, [-1, 1])
    model = trained(X, classes, {"num_class": 3})
    assert_array_equal(model.predict(X), model.predict(X, output_margin=True).argmax(1))


@pytest.mark.parametrize("name", ["m.json", "m.ubj"])
def test_files_bytes_and_pickles_keep_everything(booster, name, tmp_path):
    model = booster.copy()
    model.set_attr(note="é", count=3)
    model.save_model(tmp_path / name)
    assert (tmp_path / name).read_bytes() == model.save_raw(name[2:])
    for twin in (lineal.Booster(tmp_path / name), pickle.loads(pickle.dumps(model))):
        assert saved(twin) == saved(model)
        assert (twin.attr("note"), twin.attr("count")) == ("é", "3")
        assert (twin.feature_names, twin.feature_types) == (list(FRAME), list("qqqqqc"))
    assert booster.attr("note") is None


def test_dumps_and_leaves_are_those_of_xgboost(tmp_path):
    xgboost = pytest.importorskip("xgboost")
    numbers = FRAME.drop(columns="kind")
    ours = trained(numbers, Y)
    theirs = xgboost.Booster(model_file=ours.save_raw())
    assert ours.get_dump(with_stats=True) == theirs.get_dump(with_stats=True)
    assert ours.get_score(importance_type="gain") == pytest.approx(
        theirs.get_score(importance_type="gain")
    )
    leaves = theirs.predict(xgboost.DMatrix(numbers), pred_leaf=True)
    assert_array_equal(ours.predict(numbers, pred_leaf=True), leaves)
    ours.dump_model(tmp_path / "dump.json", dump_format="json")
    roots = [tree["split"] for tree in json.loads((tmp_path / "dump.json").read_text())]
    assert roots == [json.loads(tree)["split"] for tree in theirs.get_dump(dump_format="json")]


def test_plot_importance(booster, pyplot):
    ax, scores = (
        lineal.plot_importance(booster, max_num_features=2),
        booster.get_score(importance_type="gain"),
    )
    shown = dict(
        zip(
            (text.get_text() for text in ax.get_yticklabels()),
            (bar.get_width() for bar in ax.patches),
            strict=True,
        )
    )
    assert shown == {name: scores[name] for name in sorted(scores, key=scores.get)[-2:]}


def test_plot_metric(pyplot):
    model = lineal.Regressor(n_estimators=3).fit(X, Y, eval_set=[(X, Y)])
    (line,) = lineal.plot_metric(model).get_lines()
    assert list(line.get_ydata()) == model.evals_result()["validation_0"]["rmse"]
    with pytest.raises(ValueError, match="no metric 'auc', only rmse"):
        lineal.plot_metric(model, "auc")


def test_plot_tree(booster, pyplot):
    ax = lineal.plot_tree(booster)
    boxes = [text.get_text() for text in ax.texts if text.get_bbox_patch()]
    assert len(boxes) == len(booster.get_dump()[0].splitlines())
    assert any(box.startswith("kind in {") for box in boxes)


def test_plots_say_what_they_lack(booster, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        lineal.plot_tree(booster)
