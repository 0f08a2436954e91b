"""`lineal.xgboost`: the same programs, run with it and with XGBoost, give the same results."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import lineal
import lineal.xgboost as ours

theirs = pytest.importorskip("xgboost")

RNG = np.random.default_rng(0)
# With so few values, both sides have the same cuts.
X = RNG.integers(5, size=(400, 4)).astype(np.float32)
Y = X[:, 0] * (X[:, 1] - 2) + X[:, 2] + RNG.normal(size=400)
CLASSES = np.digitize(Y, [0, 3])
FRAME = pd.DataFrame(X, columns=list("abcd"))
SMALL = {"max_depth": 2, "nthread": 1}


def assert_close(left, right):
    if isinstance(right, dict):
        assert list(left) == list(right)
        left, right = list(left.values()), list(right.values())
    if isinstance(right, list | tuple):
        for pair in zip(left, right, strict=True):
            assert_close(*pair)
    elif isinstance(right, str):
        assert left == right
    else:
        assert np.shape(left) == np.shape(right)
        np.testing.assert_allclose(left, right, rtol=1e-4, atol=1e-4)


def in_both(program):
    """Makes a test of a program that takes the module as `xgb` and returns its results."""

    def test(tmp_path, monkeypatch, capsys):
        monkeypatch.chdir(tmp_path)
        results = []
        for module in (ours, theirs):
            result, lines = program(module), capsys.readouterr().out.splitlines()
            results.append([result, [[part.split(":")[0] for part in s.split()] for s in lines]])
        assert_close(*results)

    return test


def halves(xgb, y=Y):
    return xgb.DMatrix(X[:200], y[:200]), xgb.DMatrix(X[200:], y[200:])


# ---- Training ----


@in_both
def test_default_rounds_and_printing(xgb):
    (train, test), history = halves(xgb), {}
    params = [
        *SMALL.items(),
        ("eval_metric", "mae"),
        ("eval_metric", "rmse"),
        ("booster", "gbtree"),
    ]
    booster = xgb.train(params, train, evals=[(test, "test")], evals_result=history)
    return booster.num_boosted_rounds(), history, booster.get_fscore()


@in_both
def test_early_stopping_keeps_the_later_rounds(xgb):
    train, test = halves(xgb)
    params = {**SMALL, "eta": 1, "tree_method": "hist", "random_state": 3, "verbosity": 0}
    booster = xgb.train(params, train, 99, evals=[(test, "test")], early_stopping_rounds=2)
    return booster.best_iteration, booster.best_score, booster.predict(test)


@in_both
def test_a_continued_booster_keeps_its_parameters(xgb):
    train, test = halves(xgb, Y > 2)
    first = xgb.train({**SMALL, "objective": "binary:logistic", "eta": 0.6}, train, 2)
    more = xgb.train({"learning_rate": 0.2}, train, 3, xgb_model=pickle.loads(pickle.dumps(first)))
    return first.predict(test), more.predict(test)


@in_both
def test_a_round_at_a_time(xgb):
    train, test = halves(xgb)
    booster = xgb.Booster({**SMALL, "eval_metric": ["mae", "rmse"]}, [train])
    booster.update(train, 0)
    booster.set_param("max_depth", 1)
    booster.update(train, 1)
    booster.boost(train, 2, grad=booster.predict(train) - Y[:200], hess=np.full(200, 2))
    head, *scores = booster.eval(test, "held", 2).split("\t")
    named = {name: float(score) for name, score in (each.split(":") for each in scores)}
    return head, named, booster.predict(test)


@in_both
def test_a_custom_objective_and_metric_without_the_default_metric(xgb):
    def objective(margins, rows):
        return margins - np.eye(3)[rows.get_label().astype(int)], np.ones_like(margins)

    (train, test), history = halves(xgb, CLASSES), {}
    params = {"num_class": 3, "base_score": np.full(3, 0.25), "disable_default_eval_metric": 1}
    options = {"obj": objective, "custom_metric": lambda margins, _: ("top", margins.max())}
    xgb.train(SMALL | params, train, 2, evals=[(test, "test")], evals_result=history, **options)
    return history


@in_both
def test_cross_validation(xgb):
    def prepare(train, test, params):
        return train, test, {**params, "tree_method": "hist", "eta": 0.5}

    table = xgb.cv(SMALL, xgb.DMatrix(X, Y), 3, nfold=4, metrics={"mae"}, fpreproc=prepare)
    return {column: table[column].to_numpy() for column in table}


@in_both
def test_constraints_as_text_and_by_name(xgb):
    rows = xgb.DMatrix(FRAME, Y)
    return [
        xgb.train(SMALL | params, rows, 2).predict(rows)
        for params in (
            {"monotone_constraints": "(1,-1,0,0)"},
            {"monotone_constraints": {"b": -1}},
            {"interaction_constraints": "[[0, 2], [1, 3]]"},
            {"tree_method": "approx"},
        )
    ]


@in_both
def test_a_gpu_is_used_only_if_there_is_one(xgb):
    train, test = halves(xgb)
    xgb.set_config(verbosity=1)
    with xgb.config_context(verbosity=0):
        inside = xgb.get_config()["verbosity"]
        models = [xgb.train(SMALL | {"device": name}, train, 2) for name in ("cuda", "cuda:0")]
        values = [model.predict(test) for model in models]
    return values, inside, xgb.get_config()["verbosity"]


# ---- Predicting ----


@in_both
def test_every_kind_of_prediction_and_its_shape(xgb):
    results = []
    for params, y in (({}, Y), ({"objective": "multi:softmax", "num_class": 3}, CLASSES)):
        train, test = halves(xgb, y)
        booster = xgb.train(SMALL | params, train, 4)
        for strict in (False, True):
            for kind in ({}, {"output_margin": True}, {"pred_leaf": True}, {"pred_contribs": True}):
                results += [
                    booster.predict(test, iteration_range=(0, end), strict_shape=strict, **kind)
                    for end in (0, 1)
                ]
            results.append(booster.inplace_predict(X, predict_type="margin", strict_shape=strict))
        results += [booster[0:4:2].predict(test), booster.predict(test, iteration_range=(1, 3))]
    return results


@in_both
def test_columns_by_position(xgb):
    renamed = FRAME.set_axis(list("dcba"), axis=1)
    model = xgb.XGBClassifier(n_estimators=2, **SMALL).fit(FRAME, CLASSES)
    return (
        model.predict(renamed, validate_features=False),
        model.predict_proba(renamed, validate_features=False),
        model.get_booster().predict(xgb.DMatrix(renamed), validate_features=False),
    )


@in_both
def test_an_absent_entry_is_missing_and_a_stored_zero_is_not(xgb):
    stored = sparse.csr_matrix(X)
    stored.data -= 2
    pruned = stored.copy()
    pruned.eliminate_zeros()
    results = []
    for matrix in (stored, pruned):  # which the cache must tell apart
        model = xgb.XGBRegressor(n_estimators=3, **SMALL).fit(matrix, Y)
        results += [model.predict(rows) for rows in (stored, pruned, stored.toarray())]
        results.append(model.get_booster().predict(xgb.DMatrix(matrix), pred_contribs=True))
    return results, str(results[0].dtype)


@in_both
def test_dumps(xgb):
    booster = xgb.train(SMALL, xgb.DMatrix(FRAME, Y), 2)
    booster.dump_model("dump.txt")
    lines = Path("dump.txt").read_text().splitlines()
    return [line.split("leaf=")[0].split(",missing")[0] for line in lines]


# ---- Matrices ----


@in_both
def test_fields(xgb):
    rows = xgb.DMatrix(X, Y, silent=True, nthread=2, feature_types=["q", "c", "q", "q"])
    rows.set_float_info("base_margin", X[:, 0])
    rows.set_info(group=[100, 300])
    part = rows.slice([3, 1], allow_groups=True)
    return rows.get_uint_info("group_ptr"), part.get_float_info("base_margin"), rows.feature_types


@in_both
def test_a_quantile_matrix_and_its_reference(xgb):
    train = xgb.QuantileDMatrix(X[:200], Y[:200], max_bin=32)
    test, history = xgb.QuantileDMatrix(X[200:], Y[200:], ref=train, max_bin=32), {}
    xgb.train(SMALL | {"max_bin": 32}, train, 2, evals=[(test, "test")], evals_result=history)
    return history


@in_both
def test_batches(xgb):
    class Quarters(xgb.DataIter):
        def reset(self):
            self.starts = iter(range(0, 400, 100))

        def next(self, input_data):
            if (start := next(self.starts, None)) is None:
                return False
            rows = slice(start, start + 100)
            input_data(data=sparse.csr_matrix(X[rows]), label=Y[rows], weight=X[rows, 3] + 1)
            return True

    source, history = Quarters(cache_prefix="cache"), {}
    source.reset()
    rows = xgb.ExtMemQuantileDMatrix(source, nthread=1)
    booster = xgb.train(SMALL, rows, 2, evals=[(rows, "train")], evals_result=history)
    return rows.num_row(), rows.get_label(), history, booster.predict(rows)


# ---- Estimators ----


@in_both
def test_estimators_stop_early_and_continue(xgb):
    options = {"learning_rate": 1, "early_stopping_rounds": 2, "eval_metric": "mlogloss", **SMALL}
    model = xgb.XGBClassifier(tree_method="hist", **options)
    model.fit(X[:200], CLASSES[:200], eval_set=[(X[200:], CLASSES[200:])])
    model.save_model("model.json")
    loaded = xgb.XGBClassifier()
    loaded.load_model("model.json")
    more = xgb.XGBClassifier(n_estimators=2, **SMALL).fit(X, CLASSES, xgb_model=loaded)
    rounds = [each.get_booster().num_boosted_rounds() for each in (model, loaded, more)]
    return rounds, model.evals_result(), loaded.predict_proba(X), model.feature_importances_


@in_both
def test_a_grid_search_and_the_parameters_for_train(xgb):
    grid = {"n_estimators": [1, 3], "tree_method": ["hist", "auto"]}
    found = GridSearchCV(xgb.XGBClassifier(**SMALL), grid, cv=2).fit(X, Y > 2)
    model, rows = pickle.loads(pickle.dumps(found.best_estimator_)), xgb.DMatrix(X, Y > 2)
    again = xgb.train(model.get_xgb_params(), rows, model.get_num_boosting_rounds())
    return found.cv_results_["mean_test_score"], model.predict_proba(X), again.predict(rows)


@in_both
def test_categories(xgb):
    frame = FRAME.astype({"a": int, "b": int}).astype({"a": "category", "b": "category"})
    model = xgb.XGBModel(n_estimators=2, enable_categorical=True, max_cat_to_onehot=9, **SMALL)
    coded = clone(model).set_params(feature_types=["c", "c", "q", "q"])
    return model.fit(frame, Y).predict(frame), coded.fit(X, Y).predict(X)


@in_both
def test_a_ranker(xgb):
    qid = np.arange(400) // 20
    model = xgb.XGBRanker(n_estimators=2, lambdarank_pair_method="topk", **SMALL)
    model.set_params(eval_metric="ndcg@5")
    model.fit(X, CLASSES, qid=qid, eval_set=[(X, CLASSES)], eval_qid=[qid], verbose=False)
    return model.evals_result(), model.predict(X)


@in_both
def test_the_plot_of_importance(xgb):
    model = xgb.XGBRegressor(n_estimators=2, **SMALL).fit(FRAME, Y)
    ax = xgb.plot_importance(model, xlim=(0, 9), ylabel="column", values_format="{v:.1f}")
    widths = [bar.get_width() for bar in ax.patches]
    return widths, sorted(text.get_text() for text in ax.texts), ax.get_xlim(), ax.get_ylabel()


def test_a_search_takes_these_estimators():
    estimator, rows = ours.XGBRegressor(tree_method="hist"), sparse.csr_matrix(X)
    found = lineal.search(estimator, {"n_estimators": [2, 3]}, rows, Y, cv=2)
    wanted = GridSearchCV(estimator, {"n_estimators": [2, 3]}, cv=2).fit(rows, Y)
    assert found.best_score_ == pytest.approx(wanted.best_score_)
    assert found.best_estimator_.get_booster().get_fscore()
