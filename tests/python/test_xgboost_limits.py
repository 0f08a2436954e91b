"""Where `lineal.xgboost` is not XGBoost: its files, and all that it refuses."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.model_selection import KFold, StratifiedKFold

import lineal
import lineal.xgboost as xgb

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3)).round()
Y = X[:, 0] + RNG.normal(size=60)
WORDS = np.where(X[:, 0] > 0, "up", "down").tolist()


def trees(rows, **params):
    return xgb.train(params, rows, 2).save_raw()


@pytest.mark.parametrize(
    "data",
    [
        X,
        sparse.csc_matrix(X),
        pd.DataFrame({"a": pd.Categorical([None, *WORDS[1:]]), "b": pd.array(X[:, 1], "Int64")}),
        pd.DataFrame({"a": WORDS}),
        pa.table({"a": WORDS, "b": X[:, 1]}),
    ],
    ids=["array", "sparse", "categories", "text", "arrow"],
)
def test_a_saved_matrix_trains_the_same_model(tmp_path, data):
    rows = xgb.DMatrix(data, Y, weight=abs(Y), base_margin=X[:, 2], missing=-1, group=[20, 40])
    rows.save_binary(tmp_path / "rows")
    loaded = xgb.DMatrix(tmp_path / "rows")
    assert trees(loaded) == trees(rows)
    assert list(loaded.get_group()) == [20, 40]
    assert [path.name for path in tmp_path.iterdir()] == ["rows"]


def test_text_files(tmp_path):
    (tmp_path / "a.svm").write_text("1 qid:4 0:2 2:0 # note\r\n0 qid:4 1:-1\n2 qid:7\n")
    rows = xgb.DMatrix(f"{tmp_path}/a.svm?format=libsvm")
    assert (rows.num_col(), list(rows.get_label()), list(rows.get_group())) == (
        3,
        [1, 0, 2],
        [2, 1],
    )

    (tmp_path / "a.csv").write_text('\ufeff1,5,\r\n"2",6,3\n\n3,9,1\n')
    rows = xgb.DMatrix(f"{tmp_path}/a.csv?format=csv&label_column=1")
    wanted = xgb.DMatrix([[1, np.nan], [2, 3], [3, 1]], [5, 6, 9])
    assert trees(rows) == trees(wanted)


@pytest.mark.parametrize(
    ("content", "suffix", "words"),
    [
        ("1 0:2", "", r"rows: this is not .* add \?format=libsvm"),
        ("1 0:2", "?format=parquet", "expected .format=libsvm"),
        ("1 0:2", "?format=libsvm&indexing_mode=1", "expected .format=libsvm"),
        ("1 0:two", "?format=libsvm", "rows: .*two"),
        ("1,2\n3,four", "?format=csv", "rows: .*four.*column 2"),
        ("1,2", "?format=csv&label_column=2", "rows: index 2"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, suffix, words):
    (tmp_path / "rows").write_text(content)
    with pytest.raises(ValueError, match=words):
        xgb.DMatrix(f"{tmp_path}/rows{suffix}")


def test_a_saved_matrix_that_is_cut_short_or_newer_is_refused(tmp_path):
    path = tmp_path / "rows.npz"
    xgb.DMatrix(X).save_binary(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="not a whole file"):
        xgb.DMatrix(path)
    np.savez(path, lineal_dmatrix='{"version": 2}')
    with pytest.raises(ValueError, match="it has version 2"):
        xgb.DMatrix(path)


def test_a_quantile_matrix_gives_training_its_bins():
    assert trees(xgb.QuantileDMatrix(X, Y, max_bin=2)) == trees(xgb.DMatrix(X, Y), max_bin=2)
    assert trees(xgb.QuantileDMatrix(X, Y, max_bin=2)) != trees(xgb.DMatrix(X, Y))


def test_classes_may_be_text():
    model = xgb.XGBClassifier(n_estimators=3).fit(X, WORDS)
    assert list(model.predict(X)) == WORDS


def test_the_plot_of_a_tree():
    booster = xgb.train({"max_depth": 1}, xgb.DMatrix(X, Y), 2)
    shown = {text.get_text() for text in xgb.plot_tree(booster, num_trees=1).texts}
    leaves = booster.trees_to_dataframe().query("Tree == 1 and Feature == 'Leaf'")["Gain"]
    assert {f"{leaf:.4g}" for leaf in leaves} < shown


def test_rows_on_the_gpu(gpu):
    cupy = pytest.importorskip("cupy")
    booster = xgb.train(
        {"device": "cuda"}, xgb.QuantileDMatrix(cupy.asarray(X), cupy.asarray(Y)), 2
    )
    assert booster.save_raw() == trees(xgb.DMatrix(X, Y), device="cpu")
    assert list(booster.inplace_predict(cupy.asarray(X)).get()) == list(booster.inplace_predict(X))


def test_absent_entries_are_missing_on_the_gpu(gpu):
    stored = sparse.csr_matrix(X)
    stored.data -= 1
    results = []
    for device in ("cpu", "cuda"):
        lineal.clear_cache()
        model = xgb.XGBRegressor(n_estimators=3, device=device).fit(stored, Y)
        results.append((model.get_booster().save_raw(), list(model.predict(stored))))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"booster": "gblinear"}, "booster=gblinear, only booster=gbtree"),
        ({"tree_method": "exact"}, "tree_method=exact"),
        ({"tree_method": "approx", "objective": "reg:gamma"}, "approx only for reg:squarederror"),
        ({"num_parallel_tree": 4}, "num_parallel_tree=4"),
        ({"multi_strategy": "multi_output_tree"}, "multi_strategy"),
        ({"sampling_method": "gradient_based"}, "sampling_method"),
        ({"updater": "refresh"}, "does not support updater"),
        ({"feature_weights": np.ones(3)}, "does not support feature_weights"),
        ({"base_score": [1, 2]}, "one base_score"),
        ({"num_target": 2}, "num_target is 2, but the labels have 1"),
        ({"disable_default_eval_metric": "yes"}, "must be true or false"),
        ({"max_dept": 2}, "Did you mean"),
    ],
)
def test_a_parameter_is_never_ignored(params, words):
    for fit in (
        lambda: xgb.train(params, xgb.DMatrix(X, Y)),
        lambda: xgb.cv(params, xgb.DMatrix(X, Y)),
        lambda: xgb.Booster(params).update(xgb.DMatrix(X, Y), 0),
        lambda: xgb.XGBRegressor(**params).fit(X, Y),
    ):
        with pytest.raises(xgb.core.XGBoostError, match=words):
            fit()


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        (lambda _: xgb.DMatrix(X, feature_weights=[1, 1, 2]), "support feature_weights"),
        (lambda _: xgb.DMatrix(X, lable=Y), "unexpected keyword argument 'lable'"),
        (lambda _: xgb.DMatrix(X).set_info(label_lower_bound=Y), "support label_lower_bound"),
        (lambda _: xgb.DMatrix(X).get_float_info("label_upper_bound"), "support label_upper"),
        (lambda _: xgb.DMatrix(pd.DataFrame({"a": WORDS}), enable_categorical=False), "'a' holds"),
        (lambda _: trees(xgb.QuantileDMatrix(X, Y, max_bin=8), max_bin=9), "the matrix is 8"),
        (lambda _: trees(xgb.QuantileDMatrix(X, Y, ref=xgb.DMatrix(X))), "that has a ref"),
        (lambda _: xgb.QuantileDMatrix(X[:, :2], ref=xgb.DMatrix(X)), "ref has 3"),
        (lambda _: xgb.train({"n_estimators": 5}, xgb.DMatrix(X, Y)), "5 in the parameters"),
        (lambda _: xgb.XGBClassifier(tree_method="approx").fit(X, WORDS), "approx only"),
        (lambda _: xgb.set_config(use_rmm=True), "support use_rmm"),
        (lambda _: xgb.XGBRFRegressor, "has no XGBRFRegressor"),
        (lambda model: model.predict(X, pred_interactions=True), "support pred_interactions"),
        (lambda model: model.predict(X, approx_contribs=True), "support approx_contribs"),
        (lambda model: xgb.plot_tree(model, rankdir="UT"), "support rankdir=UT"),
    ],
)
def test_an_argument_is_never_ignored(request_, words):
    with pytest.raises((ValueError, TypeError, AttributeError), match=words):
        request_(xgb.train({}, xgb.DMatrix(X, Y), 1))


def test_a_booster_that_never_trains_refuses_an_unknown_key():
    saved = trees(xgb.DMatrix(X, Y))
    booster = xgb.Booster({"nthread": 1, "eta": 0.1, "verbosity": 0}, model_file=saved)
    with pytest.raises(ValueError, match=r"(?s)max_dept.*Did you mean"):
        xgb.Booster({"max_dept": 2}, model_file=saved)
    with pytest.raises(ValueError, match="nthraed"):
        booster.set_param("nthraed", 2)
    assert booster.params == {"nthread": 1, "eta": 0.1, "verbosity": 0}


@pytest.mark.parametrize(("params", "threads"), [({}, 3), ({"nthread": 1}, 1)])
def test_the_threads_of_a_matrix_yield_only_to_the_parameters(monkeypatch, params, threads):
    asked = []
    monkeypatch.setattr("lineal._call.thread_count", lambda count: asked.append(count) or count)
    rows = xgb.DMatrix(X, Y, nthread=3)
    xgb.train(params, rows, 1).predict(rows)
    xgb.cv(params, rows, 1, nfold=2)
    assert asked == [threads] * 4
    with pytest.raises(ValueError, match="nthread must be a whole number, not 'all'"):
        xgb.DMatrix(X, nthread="all")


@pytest.mark.parametrize(("verbosity", "silent"), [(2, False), (2, True), (1, False)])
def test_files_are_reported_unless_silent(tmp_path, capsys, verbosity, silent):
    path = tmp_path / "rows"
    with xgb.config_context(verbosity=verbosity):
        xgb.DMatrix(X, Y).save_binary(path, silent)
        xgb.DMatrix(path, silent=silent)
    lines = [f"60 rows of 3 features {event} {path}" for event in ("saved to", "read from")]
    assert capsys.readouterr().err.splitlines() == (lines if verbosity == 2 and not silent else [])


SORTED = xgb.DMatrix(X, np.arange(60) > 40)
EVEN = list(StratifiedKFold(4).split(X, SORTED.get_label()))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"nfold": 3, "folds": KFold(4)}, "nfold is 3, but folds gives 4"),
        ({"nfold": 5, "folds": EVEN}, "nfold is 5, but folds gives 4"),
        ({"stratified": True, "folds": KFold(4)}, "fold 1 of folds does not hold out an equal"),
        ({"shuffle": False, "folds": KFold(4, shuffle=True)}, "shuffle is False, but"),
    ],
)
def test_cv_refuses_what_contradicts_its_folds(arguments, words):
    with pytest.raises(ValueError, match=words):
        xgb.cv({}, SORTED, 1, **arguments)


def test_cv_takes_what_describes_its_folds():
    def scores(**arguments):
        return xgb.cv({}, SORTED, 1, as_pandas=False, **arguments)

    for folds in (EVEN, iter(EVEN), StratifiedKFold(4)):
        assert scores(nfold=4, stratified=True, folds=folds) == scores(folds=EVEN)
    seeded = scores(folds=KFold(4, shuffle=True, random_state=7))
    assert scores(folds=KFold(4, shuffle=True), seed=7) == seeded
