"""The estimators under other people's tools."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import lineal

from .samples import activity, saved, table

X, Y = table()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:.*equal as float32")
@pytest.mark.parametrize("kind", ["Regressor", "Classifier"])
def test_scikit_learns_checks(kind):
    results = check_estimator(getattr(lineal, kind)(n_estimators=10), on_fail=None)
    failures = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    assert failures == {}
    assert sum(each["status"] == "passed" for each in results) > 50


def test_a_pipeline():
    frame = pd.DataFrame(X, columns=list("abcde"))
    scaler = StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, lineal.Classifier(n_estimators=5)).fit(frame, Y > 0)
    scaled = scaler.transform(frame)
    assert saved(pipeline[-1]) == saved(lineal.Classifier(n_estimators=5).fit(scaled, Y > 0))
    assert list(pipeline[-1].feature_names_in_) == list("abcde")
    assert pipeline.score(frame, Y > 0) > 0.9


def test_a_grid_search_in_two_processes_equals_one_in_this():
    grid = {"max_depth": [1, 3], "n_estimators": [3, 9]}
    here, there = (GridSearchCV(lineal.Regressor(), grid, cv=3, n_jobs=n).fit(X, Y) for n in (1, 2))
    assert_array_equal(here.cv_results_["mean_test_score"], there.cv_results_["mean_test_score"])
    assert there.best_params_ == {"max_depth": 3, "n_estimators": 9}


def test_optuna_shares_bins_between_trials():
    optuna = pytest.importorskip("optuna")

    def objective(trial):
        model = lineal.Regressor(n_estimators=8, max_depth=trial.suggest_int("max_depth", 1, 4))
        return cross_val_score(model, X, Y, cv=2).mean()

    lineal.clear_cache()
    before = activity("bin")
    sampler = optuna.samplers.GridSampler({"max_depth": [1, 2, 3, 4]})
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective)
    assert study.best_value > 0.7
    assert list(activity("bin") - before) == [2, 6]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_shaps_tree_explainer_reads_the_saved_model(classes, tmp_path):
    shap, xgboost = pytest.importorskip("shap"), pytest.importorskip("xgboost")
    labels = np.digitize(Y, [-1, 1]) % classes if classes else Y
    model = (lineal.Classifier if classes else lineal.Regressor)(n_estimators=4).fit(X, labels)
    model.save_model(tmp_path / "model.json")
    explainer = shap.TreeExplainer(xgboost.Booster(model_file=tmp_path / "model.json"))
    theirs, ours = explainer.shap_values(X[:20]), model.shap_values(X[:20])
    assert_allclose(theirs, np.moveaxis(ours[..., :-1], -1, 1), atol=1e-5)
    assert_allclose(explainer.expected_value, ours[0, ..., -1], atol=1e-5)
