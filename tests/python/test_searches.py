"""`lineal.search`, against scikit-learn's own searches over the same estimators."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import model_selection as selection
from sklearn.base import clone

import lineal

GRID = {"n_estimators": [3, 8], "max_depth": [2, 4]}


def table(rows=203):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 5)).astype(np.float32)
    return x, x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(size=rows).astype(np.float32) / 2


X, Y = table()
CLASSES = np.array(["low", "mid", "high"])[np.digitize(Y, [-1.5, 0.5])]
GROUPS = np.random.default_rng(1).integers(17, size=len(Y))


def trees(estimator):
    return estimator.get_booster().save_raw()


def assert_agree(ours, theirs):
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for key in (key for key in theirs.cv_results_ if key.endswith("test_score")):
        assert ours.cv_results_[key] == pytest.approx(theirs.cv_results_[key], abs=1e-6), key
    assert ours.best_params_ == theirs.best_params_
    assert trees(ours.best_estimator_) == trees(theirs.best_estimator_)


@pytest.mark.parametrize(
    ("kind", "y", "options", "splitter"),
    [
        (lineal.Regressor, Y, {}, 4),
        (lineal.Regressor, np.c_[Y, -X[:, 0]], {}, 4),
        (lineal.Classifier, CLASSES, {}, 4),
        (lineal.Classifier, Y > 0, {}, 4),
        (lineal.Classifier, (X[:, :2] + X[:, 2:4] > 0).astype(int), {}, 4),
        (lineal.Regressor, Y, {"groups": GROUPS}, selection.GroupKFold(4)),
        (lineal.Regressor, Y, {"split": "time"}, selection.TimeSeriesSplit(4)),
    ],
    ids=["plain", "targets", "classes", "binary", "labels", "grouped", "time"],
)
def test_its_own_folds_and_scores_are_scikit_learns(kind, y, options, splitter):
    estimator = kind(subsample=0.8)
    ours = lineal.search(estimator, GRID, X, y, cv=4, **options)
    theirs = selection.GridSearchCV(estimator, GRID, cv=splitter)
    assert_agree(ours, theirs.fit(X, y, groups=options.get("groups")))
    assert not hasattr(estimator, "n_features_in_")


@pytest.mark.parametrize("scoring", ["f1_macro", "neg_log_loss", lambda model, *_: model.max_depth])
def test_any_splitter_and_scorer(scoring):
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 2], "c": np.where(X[:, 1] > 0, "up", "down")})
    options = {"cv": selection.ShuffleSplit(3, test_size=0.4, random_state=0), "scoring": scoring}
    estimator = lineal.Classifier(colsample_bynode=0.7, subsample=0.8)
    ours = lineal.search(estimator, GRID, frame, CLASSES, **options)
    assert_agree(ours, selection.GridSearchCV(estimator, GRID, **options).fit(frame, CLASSES))
    assert set(ours.predict(frame)) == set(CLASSES)


@pytest.mark.parametrize("form", [np.asfortranarray, sparse.csr_matrix])
def test_weights_margins_and_out_of_fold_predictions(form):
    x, weights, margins = form(np.maximum(X, 0)), 1.0 + GROUPS % 3, X[:, 2]
    fitting = {"sample_weight": weights, "base_margin": margins}
    found = lineal.search(lineal.Regressor(), GRID, x, Y, cv=3, scoring="mae", **fitting)
    assert not found.higher_is_better_
    assert found.best_score_ == min(found.cv_results_["mean_test_score"])
    for fold, (kept, held) in enumerate(selection.KFold(3).split(Y)):
        model = lineal.Regressor(**found.best_params_)
        model.fit(x[kept], Y[kept], weights[kept], base_margin=margins[kept])
        wanted = model.predict(x[held], base_margin=margins[held])
        np.testing.assert_array_equal(found.out_of_fold_[held], wanted)
        error = np.average(abs(wanted - Y[held]), weights=weights[held])
        assert found.table_[0].scores[fold] == pytest.approx(error)


def test_a_scorer_gets_the_weights():
    options = {"sample_weight": 1.0 + GROUPS, "refit": False}
    own, theirs = (
        lineal.search(lineal.Regressor(), GRID, X, Y, scoring=name, **options)
        for name in ("mae", "neg_mean_absolute_error")
    )
    assert own.best_score_ == pytest.approx(-theirs.best_score_)
    assert not hasattr(own, "best_estimator_")


def test_a_class_that_a_fold_never_saw_keeps_its_column():
    labels = np.where(np.arange(len(Y)) == 0, 2, Y > 0)
    found = lineal.search(lineal.Classifier(n_estimators=3), {}, X, labels)
    assert found.out_of_fold_.shape == (len(Y), 3)
    assert found.out_of_fold_.sum(1) == pytest.approx(1, abs=1e-6)


def test_each_fold_stops_early_and_the_refit_can_be_repeated():
    estimator = lineal.Regressor(early_stopping_rounds=2, subsample=0.8)
    found = lineal.search(estimator, {"n_estimators": [2, 99]}, X, Y, cv=3)
    for candidate in found.candidates_:
        for fold, (kept, held) in enumerate(selection.KFold(3).split(Y)):
            model = clone(estimator).set_params(**candidate.params)
            model.fit(X[kept], Y[kept], eval_set=[(X[held], Y[held])])
            assert candidate.rounds[fold] == model.best_iteration + 1
            assert candidate.scores[fold] == pytest.approx(model.score(X[held], Y[held]))
    assert 2 < found.best_rounds_ == round(np.mean(found.table_[0].rounds))
    assert trees(clone(found.best_estimator_).fit(X, Y)) == trees(found.best_estimator_)


@pytest.mark.parametrize("cv", [3, selection.GroupKFold(3)])
def test_a_ranker_is_scored_on_whole_queries(cv):
    qid, grades = np.sort(GROUPS), np.digitize(Y, [0, 1])
    found = lineal.search(lineal.Ranker(), GRID, X, grades, qid=qid, cv=cv)
    for fold, (kept, held) in enumerate(selection.GroupKFold(3).split(X, groups=qid)):
        model = lineal.Ranker(**found.best_params_).fit(X[kept], grades[kept], qid=qid[kept])
        wanted = model.score(X[held], grades[held], qid=qid[held])
        assert found.table_[0].scores[fold] == pytest.approx(wanted)


def test_random_searches():
    estimator = lineal.Regressor(n_estimators=3)
    space = {"learning_rate": stats.loguniform(0.05, 1), "max_depth": [2, 3]}
    options = {"n_iter": 4, "random_state": 5, "cv": 2}
    theirs = selection.RandomizedSearchCV(estimator, space, **options).fit(X, Y)
    assert_agree(lineal.search(estimator, space, X, Y, **options), theirs)

    found = lineal.search(estimator, {"gamma": "0.5..2", "max_depth": "2..3"}, X, Y, **options)
    assert len({candidate.params["gamma"] for candidate in found.candidates_}) == 4
    assert trees(clone(found.best_estimator_).fit(X, Y)) == trees(found.best_estimator_)


def test_several_grids_and_none_as_the_default():
    estimator = lineal.Regressor(n_estimators=4, max_depth=1)
    grids = [{}, {"max_depth": [None, 2]}, {"monotone_constraints": [(0, 0, -1)]}]
    ours = lineal.search(estimator, grids, X, Y)
    theirs = selection.GridSearchCV(estimator, grids).fit(X, Y)
    assert ours.cv_results_["mean_test_score"] == pytest.approx(
        theirs.cv_results_["mean_test_score"]
    )
    assert [row.params["max_depth"] for row in ours.candidates_] == [1, None, 2, 1]


def test_a_result_prints_and_pickles():
    found = pickle.loads(pickle.dumps(lineal.search(lineal.Regressor(), GRID, X, Y)))
    assert [line.split()[0] for line in str(found).splitlines()] == ["rank", "1", "2", "3", "4"]
    assert list(pd.DataFrame(found.table_)["rank"]) == [1, 2, 3, 4]
    assert len(pd.DataFrame(found.cv_results_)) == 4
    assert found.predict(X).shape == Y.shape


def test_a_second_search_on_the_cpu_grows_nothing():
    def grown():
        lineal.search(lineal.Regressor(device="cpu"), GRID, X, Y)
        return sum(
            row["count"] for row in lineal.stats()["heavy_hitters"] if row["opcode"] == "boost"
        )

    assert 0 < grown() == grown()


@pytest.mark.parametrize("jobs", [None, 1])
def test_a_search_on_the_gpu_equals_one_on_the_cpu(gpu, jobs):
    x, y = table(70_001)
    cpu, cuda = (
        lineal.search(lineal.Regressor(subsample=0.8, device=device), GRID, x, y, n_jobs=jobs)
        for device in ("cpu", "cuda")
    )
    assert cuda.candidates_ == cpu.candidates_
    assert trees(cuda.best_estimator_) == trees(cpu.best_estimator_)
    np.testing.assert_array_equal(cuda.out_of_fold_, cpu.out_of_fold_)


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_absolute_error"])
def test_a_table_on_the_gpu_is_searched_there(gpu, scoring):
    cupy = pytest.importorskip("cupy")
    host, device = (
        lineal.search(lineal.Regressor(), GRID, place(X), place(Y), scoring=scoring)
        for place in (np.asarray, cupy.asarray)
    )
    assert device.candidates_ == host.candidates_


def test_a_scorers_exception_ends_the_search():
    def refuse(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lineal.search(lineal.Regressor(), GRID, X, Y, scoring=refuse, n_jobs=4)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        found = lineal.search(lineal.Regressor(), {"learning_rate": [1e30, 0.1]}, X, Y)
    assert found.best_index_ == 1
    assert "learning_rate=1e+30" in str(said[0].message)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"estimator": object()}, "takes a lineal.Regressor"),
        ({"estimator": lineal.Regressor(objective=max)}, "no function as objective"),
        ({"grid": {"max_depth": 3}}, r"such as \[3\]"),
        ({"grid": {"max_depth": []}}, "max_depth has no values"),
        ({"grid": {"max_dept": [1]}}, "Did you mean"),
        ({"grid": {"gamma": stats.uniform()}}, "needs n_iter"),
        ({"X": [(X, Y)], "y": None}, "batches"),
        ({"cv": 2.5}, "folds must be a whole number"),
        ({"cv": "time"}, "cv must be"),
        ({"cv": []}, "no folds"),
        ({"cv": [([0.5], [1])]}, "whole numbers or a mask"),
        ({"cv": [([0], [203])]}, "the index 203, but there are 203 rows"),
        ({"cv": selection.KFold(), "shuffle": True}, "take no count, split, shuffle or groups"),
        ({"groups": [1, 2]}, "the groups have 2 rows"),
        ({"scoring": ["r2", "mae"]}, "one name or one function"),
        ({"y": np.where(np.arange(203) == 150, np.nan, Y)}, "row 151 is NaN"),
    ],
)
def test_bad_requests_are_named(change, words):
    request = {"estimator": lineal.Regressor(), "grid": GRID, "X": X, "y": Y}
    with pytest.raises((TypeError, ValueError), match=words):
        lineal.search(**request | change)


def test_a_grid_overrides_the_estimators_value_under_another_name():
    x, y = table()
    model, grid = lineal.Regressor(n_estimators=3, eta=0.3), {"learning_rate": [0.01, 0.9]}
    found = lineal.search(model, grid, x, y, cv=2, n_jobs=-2)
    theirs = selection.GridSearchCV(model, grid, cv=2).fit(x, y)
    assert found.cv_results_["mean_test_score"] == pytest.approx(
        theirs.cv_results_["mean_test_score"]
    )
    assert list(clone(found.best_estimator_).fit(x, y).predict(x)) == list(found.predict(x))


def test_a_scorer_sees_base_margins_and_a_data_sets_own_classes():
    x, y = table()
    model = lineal.Regressor(n_estimators=3)
    ours, theirs = (
        lineal.search(model, {}, x, y, cv=2, scoring=name, base_margin=y / 2).best_score_
        for name in ("mae", "neg_mean_absolute_error")
    )
    assert theirs == pytest.approx(-ours)

    model, rows = lineal.Classifier(n_estimators=3), lineal.Dataset(x, (y > 0) + 5)
    ours, theirs = (
        lineal.search(model, {}, rows, cv=2, scoring=name).best_score_
        for name in ("accuracy", "f1_micro")
    )
    assert theirs == pytest.approx(ours)


def test_a_results_pickle_names_only_public_modules():
    found = lineal.search(lineal.Regressor(), GRID, *table(), cv=2)
    assert b"lineal._" not in pickle.dumps(found)
    assert pickle.loads(pickle.dumps(found)).table_ == found.table_
