"""`train`, `cv`, callbacks, and custom objectives and metrics."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

import lineal
from lineal import callback

from .samples import SAMPLED, cold, saved, table, trained

X, Y = table()
X_NEW, Y_NEW = table(100, seed=1)
ROWS, HELD_OUT = lineal.Dataset(X, Y), lineal.Dataset(X_NEW, Y_NEW)
EVALS = [(ROWS, "train"), (HELD_OUT, "test")]


class After(callback.TrainingCallback):
    def __init__(self, act):
        self.act = act

    def after_iteration(self, model, epoch, evals_log):
        return bool(self.act(model, epoch))


def rmse(predictions, data):
    return "own", float(np.sqrt(np.mean((predictions - data.get_label()).astype(float) ** 2)))


def test_callbacks_see_the_trees_so_far_and_change_no_model():
    seen = []
    watcher = After(lambda model, _: seen.append(model.predict(X_NEW)))
    booster = cold(lambda: lineal.train(SAMPLED, ROWS, 4, callbacks=[watcher]))
    assert saved(booster) == saved(cold(lambda: trained(X, Y)))
    assert_array_equal(seen, [booster.predict(X_NEW, iteration_range=(0, n)) for n in (1, 2, 3, 4)])


def test_a_callback_stops_the_training():
    booster = lineal.train(SAMPLED, ROWS, 50, callbacks=[After(lambda _, epoch: epoch == 3)])
    assert saved(booster) == saved(trained(X, Y))


@pytest.mark.parametrize("culprit", ["callbacks", "obj", "custom_metric"])
def test_the_users_exception_arrives_whole(culprit):
    failure = KeyError("mine")

    def fail(*_):
        raise failure

    argument = [After(fail)] if culprit == "callbacks" else fail
    with pytest.raises(KeyError) as caught:
        lineal.train(SAMPLED, ROWS, 4, evals=EVALS, **{culprit: argument})
    assert caught.value is failure
    assert trained(X, Y).num_boosted_rounds() == 4


def test_early_stopping_is_the_same_in_python_and_in_the_library():
    stopper = callback.EarlyStopping(3, save_best=True)
    ours = lineal.train({}, ROWS, 200, evals=EVALS, callbacks=[stopper])
    theirs = lineal.train({}, ROWS, 200, evals=EVALS, early_stopping_rounds=3)
    assert ours.best_iteration == ours.num_boosted_rounds() - 1 < 100
    assert saved(ours) == saved(theirs)


def test_early_stopping_by_a_custom_metric_that_rises():
    def negated(predictions, data):
        return "negated", -rmse(predictions, data)[1]

    stopping = {"evals": EVALS, "early_stopping_rounds": 3}
    booster = lineal.train({}, ROWS, 200, custom_metric=negated, maximize=True, **stopping)
    assert booster.best_iteration == lineal.train({}, ROWS, 200, **stopping).best_iteration


def test_a_custom_metric_sees_each_sets_predictions(capsys):
    history = {}
    lineal.train({}, ROWS, 4, evals=EVALS, custom_metric=rmse, evals_result=history, verbose_eval=2)
    for scores in history.values():
        assert_allclose(scores["own"], scores["rmse"], 1e-6)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["[0]", "[2]", "[3]"]
    assert f"test-own:{history['test']['own'][3]:.5f}" in lines[2]


def test_a_custom_objective_of_several_classes():
    classes = np.digitize(Y, [-1, 1])

    def softmax(margins, data):
        chances = np.exp(margins) / np.exp(margins).sum(1, keepdims=True)
        return chances - np.eye(3)[data.get_label().astype(int)], 2 * chances * (1 - chances)

    params = {"objective": "multi:softprob", "num_class": 3, "base_score": 0.5, "max_depth": 2}
    custom = lineal.train(params, lineal.Dataset(X, classes), 3, obj=softmax)
    assert_allclose(custom.predict(X), trained(X, classes, params, 3).predict(X), atol=1e-4)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (Y, "must return the gradients and the hessians"),
        ((Y[:5], Y[:5]), r"gradients have the shape \(5,\), not \(300,\)"),
        ((np.where(np.arange(300) == 6, np.nan, Y), Y * Y), "row 7"),
    ],
)
def test_bad_gradients(result, message):
    with pytest.raises(ValueError, match=message):
        lineal.train({}, ROWS, 1, obj=lambda *_: result)


def test_a_schedule_equals_a_fit_for_each_rate_and_leaves_the_cache_clean():
    rates, stepwise = [0.3, 0.1, 0.5, 0.5, 0.2], None
    plain = saved(cold(lambda: trained(X, Y, rounds=5)))
    scheduler = callback.LearningRateScheduler(rates)
    scheduled = cold(lambda: lineal.train(SAMPLED, ROWS, 5, callbacks=[scheduler]))
    assert saved(trained(X, Y, rounds=5)) == plain
    for rate in rates:
        stepwise = lineal.train({**SAMPLED, "eta": rate}, ROWS, 1, init_model=stepwise)
    assert saved(scheduled) == saved(stepwise) != plain


def test_a_callback_changes_a_parameter():
    shrink = After(lambda model, _: model.set_param("max_depth", 1))
    trees = lineal.train({"max_depth": 2}, ROWS, 3, callbacks=[shrink]).get_dump()
    assert [tree.count("leaf") for tree in trees] == [4, 2, 2]


def test_continuing_equals_one_fit_and_keeps_the_start(tmp_path):
    start = trained(X, Y, rounds=2)
    start.save_model(tmp_path / "start.json")
    for given in (start, tmp_path / "start.json"):
        assert saved(lineal.train(SAMPLED, ROWS, 2, init_model=given)) == saved(trained(X, Y))
    assert start.num_boosted_rounds() == 2


@pytest.mark.parametrize("as_pickle", [False, True])
def test_checkpoints(as_pickle, tmp_path):
    saver = callback.TrainingCheckPoint(tmp_path, as_pickle=as_pickle, interval=3)
    lineal.train(SAMPLED, ROWS, 5, callbacks=[saver])
    (path,) = tmp_path.iterdir()
    booster = pickle.loads(path.read_bytes()) if as_pickle else lineal.Booster(path)
    assert (path.stem, saved(booster)) == ("model_3", saved(trained(X, Y)))


def test_no_rounds_give_the_base_score():
    assert_allclose(lineal.train({}, ROWS, 0).predict(X[:2]), Y.mean(), 1e-5)


def test_cv_equals_a_fit_for_each_fold():
    result = lineal.cv(SAMPLED, ROWS, 4, folds=KFold(3))
    scores = [
        rmse(trained(X[inside], Y[inside]).predict(X[outside]), ROWS.slice(outside))[1]
        for inside, outside in KFold(3).split(X)
    ]
    last = result.iloc[3]
    assert_allclose(
        last[["test-rmse-mean", "test-rmse-std"]], [np.mean(scores), np.std(scores)], 1e-5
    )


def test_cv_stops_at_the_best_mean():
    whole = lineal.cv({}, ROWS, 30, as_pandas=False)["test-rmse-mean"]
    stopped = lineal.cv({}, ROWS, 30, early_stopping_rounds=2, as_pandas=False)["test-rmse-mean"]
    assert stopped == whole[: len(stopped)]
    assert min(whole[len(stopped) : len(stopped) + 2]) >= stopped[-1] == min(stopped)


def test_cv_keeps_classes_even_and_queries_whole():
    seen = []

    def note(train, test, params):
        seen.append((test.get_label().sum(), list(test.get_group())))
        return train, test, params

    lineal.cv({}, lineal.Dataset(X, np.arange(300) < 9), 1, stratified=True, fpreproc=note)
    ranked = lineal.Dataset(X, np.ones(300), group=[50] * 6)
    lineal.cv({"objective": "rank:ndcg"}, ranked, 1, fpreproc=note)
    assert seen == [(3, [])] * 3 + [(100, [50, 50])] * 3


@pytest.mark.parametrize(
    ("params", "arguments", "message"),
    [
        ({"max_depth": "deep"}, {}, "max_depth"),
        ({"n_estimators": 3}, {"num_boost_round": 4}, "n_estimators is 3"),
        ({}, {"num_boost_round": 2.5}, "whole number"),
        ({}, {"early_stopping_rounds": 2}, "needs a validation set"),
        ({"device": "tpu"}, {}, "not 'tpu'"),
        ({}, {"evals": [(ROWS, "a"), (HELD_OUT, "a")]}, "a name of its own"),
        ({}, {"evals": [lineal.Dataset(X)]}, "validation set 1 has no labels"),
    ],
)
def test_bad_requests(params, arguments, message):
    with pytest.raises(ValueError, match=message):
        lineal.train(params, ROWS, **arguments)


def test_early_stopping_takes_any_score_over_nan():
    scores = iter([np.nan, 3, 2, np.nan, 4, 1])
    model = lineal.train(
        {},
        ROWS,
        6,
        evals=[HELD_OUT],
        custom_metric=lambda *_: ("loss", next(scores)),
        early_stopping_rounds=2,
    )
    assert (model.best_iteration, model.best_score) == (2, 2)
