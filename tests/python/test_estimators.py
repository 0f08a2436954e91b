"""Regressor, Classifier and Ranker."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import lineal

from .samples import SAMPLED, saved, table, trained

X, Y = table()
X_NEW, Y_NEW = table(100, seed=1)
THIRDS = np.digitize(Y, [-1, 1])
QUERIES = np.arange(len(Y)) // 10


def test_a_regressor_learns_and_scores_as_scikit_learn_does():
    model = lineal.Regressor(n_estimators=30, max_depth=3).fit(X, Y)
    weights = np.arange(100) % 3
    want = metrics.r2_score(Y_NEW, model.predict(X_NEW), sample_weight=weights)
    assert model.score(X_NEW, Y_NEW, weights) == pytest.approx(want)
    assert want > 0.75
    assert model.feature_importances_.argmax() == 0
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_the_estimator_train_and_the_command_make_one_model(command, tmp_path):
    np.savetxt(tmp_path / "rows.csv", np.column_stack([Y, X]), "%.9g", ",")
    command.ok(
        "train",
        "rows.csv",
        "-o",
        "m.json",
        "n_estimators=4",
        *map("{0[0]}={0[1]}".format, SAMPLED.items()),
    )
    model = lineal.Regressor(n_estimators=4, **SAMPLED).fit(X, Y)
    assert saved(model) == saved(trained(X, Y))
    assert model.get_booster().get_dump() == lineal.Booster(tmp_path / "m.json").get_dump()


def test_several_targets_are_fitted_one_by_one():
    both = lineal.Regressor(n_estimators=3).fit(X, np.column_stack([Y, X[:, 3]])).predict(X_NEW)
    assert_array_equal(both[:, 1], lineal.Regressor(n_estimators=3).fit(X, X[:, 3]).predict(X_NEW))


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["a", "b", "é"]),
        np.array(["a", "b", "c"], object),
        np.array([-5, 2, 2**60]),
        np.array([1.0, 2.0, 7.0]),
        np.array([False, True]),
        np.array([b"no", b"yes"]),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_classes_of_any_type(classes):
    codes = THIRDS % len(classes)
    plain = lineal.Classifier(n_estimators=3).fit(X, codes)
    model = lineal.Classifier(n_estimators=3).fit(X, classes[codes])
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert each.classes_.dtype == classes.dtype
        assert_array_equal(each.predict(X_NEW), classes[plain.predict(X_NEW)])
        assert_array_equal(each.predict_proba(X_NEW), plain.predict_proba(X_NEW))
    more = lineal.Classifier(n_estimators=1).fit(X, classes[codes], init_model=model)
    assert_array_equal(more.classes_, classes)


@pytest.mark.parametrize("dtype", ["category", "string"])
def test_classes_in_a_series_survive_a_file(dtype, tmp_path, command):
    labels = pd.Series(np.array(["low", "mid", "top"])[THIRDS], dtype=dtype)
    model = lineal.Classifier(n_estimators=3).fit(X, labels)
    model.save_model(tmp_path / "m.ubj")
    assert list(lineal.Classifier().load_model(tmp_path / "m.ubj").predict(X)) == list(
        model.predict(X)
    )
    np.savetxt(tmp_path / "rows.csv", X, "%.9g", ",")
    printed = command.ok("predict", "m.ubj", "rows.csv", "--output", "class")
    assert printed.split() == list(model.predict(X))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", None, "b", "a"], "label of row 2 is missing"),
        ([0, 1, np.nan, 0], "label of row 3 is missing"),
        ([0, 1, 0.5, 0], "A class cannot be 0.5"),
        (np.array([0, "a", 0, "a"], object), "mixes int and str"),
        ([3, 3, 3, 3], "only one class, 3"),
        ([0, 1, 0], "labels have 3 rows, but the features have 4"),
    ],
)
def test_bad_classes(labels, message):
    with pytest.raises(ValueError, match=message):
        lineal.Classifier().fit(X[:4], labels)


def test_a_validation_class_must_be_known():
    with pytest.raises(ValueError, match="'c' is not a class of the training data"):
        lineal.Classifier().fit(X[:2], ["a", "b"], eval_set=[(X[:1], ["c"])])


def test_early_stopping_ends_at_the_best_round():
    model = lineal.Regressor(n_estimators=200, early_stopping_rounds=3, eval_metric=["mae", "rmse"])
    model.fit(X, Y, eval_set=[(X, Y), (X_NEW, Y_NEW)])
    scores = model.evals_result()["validation_1"]["rmse"]
    assert model.best_iteration == np.argmin(scores) == len(scores) - 4
    assert model.best_score == min(scores)
    assert metrics.root_mean_squared_error(Y_NEW, model.predict(X_NEW)) == pytest.approx(
        min(scores)
    )


def test_a_whole_weight_equals_that_many_copies():
    weights = np.arange(len(Y)) % 3
    weighted = lineal.Regressor(n_estimators=3).fit(X, Y, weights)
    copied = lineal.Regressor(n_estimators=3).fit(X.repeat(weights, 0), Y.repeat(weights))
    assert_allclose(weighted.predict(X_NEW), copied.predict(X_NEW), atol=1e-4)


def test_weights_of_the_validation_set_count():
    weights = np.arange(100) % 4
    model = lineal.Regressor(n_estimators=2, eval_metric=["mae", metrics.mean_absolute_error])
    model.fit(X, Y, eval_set=[(X_NEW, Y_NEW)], sample_weight_eval_set=[weights])
    want = np.average(abs(model.predict(X_NEW) - Y_NEW), weights=weights)
    scores = model.evals_result()["validation_0"]
    assert [scores["mae"][-1], scores["mean_absolute_error"][-1]] == pytest.approx([want, want])


@pytest.mark.parametrize("weights", [None, 1 + np.arange(len(Y)) % 2])
def test_a_custom_objective_equals_the_builtin(weights):
    def squared(labels, margins):
        return margins - labels, np.ones_like(labels)

    def fit(objective):
        model = lineal.Regressor(n_estimators=3, objective=objective, base_score=0)
        return model.fit(X, Y, weights).predict(X_NEW)

    assert_array_equal(fit(squared), fit("reg:squarederror"))


@pytest.mark.parametrize("labels", [THIRDS, THIRDS > 0])
def test_shap_values_add_up_to_the_margin(labels):
    model = lineal.Classifier(n_estimators=4).fit(X, labels)
    margins, values = model.predict(X_NEW, output_margin=True), model.shap_values(X_NEW)
    assert values.shape == (*margins.shape, 6)
    assert_allclose(values.sum(-1), margins, atol=1e-5)


def test_pickles_copies_and_clones():
    model = lineal.Regressor(n_estimators=3, num_leaves=5).fit(X, Y)
    assert b"lineal._" not in pickle.dumps(model)  # private modules may be renamed
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), clone(model).fit(X, Y)):
        assert twin.get_params() == model.get_params()
        assert saved(twin) == saved(model)
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


def test_a_failed_fit_leaves_the_last_one():
    model = lineal.Classifier(n_estimators=2).fit(X, THIRDS)
    before = model.predict(X_NEW)
    with pytest.raises(ValueError, match="weight"):
        model.fit(X, np.where(Y > 0, "a", "b"), sample_weight=-np.ones(len(Y)))
    assert_array_equal(model.predict(X_NEW), before)


def test_parameters_may_be_numpy_scalars():
    params = {"n_estimators": 2, "max_depth": 2, "random_state": 3, "n_jobs": -2, "subsample": 0.5}
    model = lineal.Regressor(**{name: np.array(value)[()] for name, value in params.items()})
    assert saved(model.fit(X, Y)) == saved(lineal.Regressor(**params).fit(X, Y))


def test_an_unknown_parameter_suggests_the_nearest():
    with pytest.raises(ValueError, match=r"max_dept'[\s\S]*max_depth"):
        lineal.Regressor(max_dept=3).fit(X, Y)


def test_a_ranker_takes_queries_in_three_ways():
    frame = pd.DataFrame(X, columns=list("abcde"))
    with_ids = frame.assign(qid=[f"q{query}" for query in QUERIES])
    model = lineal.Ranker(n_estimators=5).fit(frame, THIRDS, group=[10] * 30)
    assert saved(clone(model).fit(frame, THIRDS, qid=-QUERIES)) == saved(model)
    assert saved(clone(model).fit(with_ids, THIRDS)) == saved(model)
    gains, scores = 2.0 ** THIRDS.reshape(30, 10) - 1, model.predict(with_ids).reshape(30, 10)
    scores = scores - 1e-6 * np.arange(10)  # ties keep their order
    assert model.score(with_ids, THIRDS) == pytest.approx(metrics.ndcg_score(gains, scores), 1e-4)


def test_a_ranker_refuses_absent_or_scattered_queries():
    with pytest.raises(ValueError, match="needs the queries"):
        lineal.Ranker().fit(X, THIRDS)
    with pytest.raises(ValueError, match="query 7 of row 4 has ended before"):
        lineal.Ranker().fit(X[:4], THIRDS[:4], qid=[7, 7, 8, 7])


# ---- One parameter under two names ----


def test_a_new_value_replaces_one_under_another_name():
    model = lineal.Regressor(n_estimators=3, eta=0.1, random_state=1, subsample=0.5)
    model.set_params(learning_rate=0.9, seed=2, num_boost_round=4)
    want = lineal.Regressor(n_estimators=4, learning_rate=0.9, random_state=2, subsample=0.5)
    assert saved(clone(model).fit(X, Y)) == saved(want.fit(X, Y))
    assert lineal.Regressor(num_round=2).fit(X, Y).get_booster().num_boosted_rounds() == 2


@pytest.mark.parametrize(
    "params",
    [
        {"learning_rate": 0.5, "eta": 0.1},
        {"n_estimators": 5, "num_round": 7},
        {"lambda_l2": 1, "lambda": 2},
        {"eval_metric": "mae", "metric": "rmse"},
    ],
)
def test_two_values_of_one_parameter_are_refused(params):
    with pytest.raises(ValueError, match="are the same parameter"):
        lineal.Regressor(**params).fit(X, Y)
    with pytest.raises(ValueError, match="are the same parameter"):
        trained(X, Y, params, None)


def test_two_names_may_agree():
    assert saved(trained(X, Y, {"eta": 1, "learning_rate": 1.0})) == saved(
        trained(X, Y, {"eta": 1})
    )


def test_scale_pos_weight_warns_where_there_is_no_positive_class():
    with pytest.warns(UserWarning, match="scale_pos_weight has no effect on multi:softprob"):
        lineal.Classifier(n_estimators=1, scale_pos_weight=3).fit(X, THIRDS)


# ---- Labels that float32 would spoil ----


@pytest.mark.parametrize("form", [np.asarray, list])
def test_a_data_sets_classes_keep_all_their_digits(form):
    days = 20240101 + THIRDS
    rows = lineal.Dataset(X, form(days))
    for given in (rows, rows.slice(np.arange(len(X)))):
        model = lineal.Classifier(n_estimators=2).fit(given)
        assert model.classes_.tolist() == [20240101, 20240102, 20240103]
        assert saved(model) == saved(lineal.Classifier(n_estimators=2).fit(X, days))


def test_a_data_sets_classes_are_read_as_they_are_at_the_fit():
    classes = THIRDS + 5
    rows = lineal.Dataset(X, classes)
    classes[:] = classes[::-1] * 2
    assert_array_equal(rows.get_label(), classes)
    model = lineal.Classifier(n_estimators=2)
    assert saved(model.fit(rows)) == saved(model.fit(X, classes))


def test_a_masked_class_is_refused():
    masked = np.ma.masked_array(THIRDS, np.arange(len(Y)) == 6)
    with pytest.raises(ValueError, match="row 7 is missing"):
        lineal.Classifier().fit(X, masked)
    with pytest.raises(ValueError, match="row 7 is missing"):
        lineal.Classifier().fit(X, THIRDS, eval_set=[(X, masked)])


def test_labels_that_float32_merges_get_a_warning(recwarn):
    model, seconds = lineal.Regressor(n_estimators=1), 1.7e9 + Y.astype(float)
    for harmless in (1.7e9 + 1e6 * Y.astype(float), np.full(len(Y), 0.1), 1e6 + THIRDS):
        model.fit(X, harmless)
    clone(model).set_params(verbosity=0).fit(X, seconds)
    clone(model).set_params(verbosity=-1).fit(X, seconds)  # as LightGBM's users write it
    assert not recwarn
    with pytest.warns(UserWarning, match="subtract an offset"):
        model.fit(X, seconds)
