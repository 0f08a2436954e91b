"""Models cross between Lineal, XGBoost and LightGBM, and predict the same on held-out rows."""

import io

import pytest

np = pytest.importorskip("numpy")
xgb = pytest.importorskip("xgboost")
lgb = pytest.importorskip("lightgbm")
datasets = pytest.importorskip("sklearn.datasets")
peers = pytest.importorskip("tests.peers.tree_models")

ROWS = peers.held_out(300)
NUMERIC = ["size", "holes", "zeros"]
FOREST = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}


@pytest.fixture(scope="session", autouse=True)
def _require_oracle():
    """These tests need no SystemDS."""


@pytest.fixture(autouse=True)
def _rows_file(lineal, monkeypatch):
    monkeypatch.chdir(lineal.folder)
    ROWS[ROWS.columns[::-1]].assign(extra=1).to_csv("rows.csv", index=False)


def predicted(lineal, model, output=None, rows="rows.csv"):
    text = lineal.ok("predict", model, rows, *(["--output", output] if output else []))
    return np.loadtxt(io.StringIO(text), delimiter=",")


def assert_same(got, wanted):
    np.testing.assert_allclose(got, np.reshape(wanted, got.shape), rtol=1e-5, atol=3e-6)


def xgboost_says(path, **options):
    return xgb.Booster({"nthread": 1}, model_file=path).predict(peers.matrix(ROWS), **options)


def lightgbm_says(path, **options):
    return lgb.Booster(model_file=path).predict(ROWS, num_threads=1, **options)


@pytest.mark.parametrize("name", ["model.json", "model.ubj"])
@pytest.mark.parametrize(
    "params",
    [
        {"objective": "reg:squarederror", "gamma": 1},
        {"objective": "reg:squaredlogerror"},
        {"objective": "reg:absoluteerror"},
        {"objective": "reg:pseudohubererror"},
        {"objective": "reg:quantileerror", "quantile_alpha": [0.4, 0.5]},
        {"objective": "binary:logistic", "booster": "dart", "rate_drop": 0.5},
        {"objective": "binary:logitraw"},
        {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2, "subsample": 0.6},
        {
            "objective": "count:poisson",
            "grow_policy": "lossguide",
            "max_depth": 0,
            "max_leaves": 40,
        },
        {"objective": "reg:gamma"},
        {"objective": "reg:tweedie"},
        {"objective": "rank:ndcg"},
        {"objective": "rank:map"},
        {"objective": "survival:cox"},
    ],
    ids=lambda params: params["objective"],
)
def test_xgboost_models(lineal, params, name):
    peers.xgboost_model(params).save_model(name)
    wanted = xgboost_says(name)
    assert_same(predicted(lineal, name), wanted)
    assert_same(predicted(lineal, name, "margin"), xgboost_says(name, output_margin=True))
    assert_same(predicted(lineal, name, "shap"), xgboost_says(name, pred_contribs=True))
    lineal.ok("convert", name, "--to", "xgboost", "-o", "copy_" + name)
    assert_same(xgboost_says("copy_" + name), wanted)
    lineal.ok("convert", name, "--to", "lightgbm", "-o", "copy.txt")
    assert_same(lightgbm_says("copy.txt"), wanted)


@pytest.mark.parametrize("strategy", ["multi_output_tree", "one_output_per_tree"])
def test_several_targets(lineal, strategy):
    frame, y = peers.table(600, seed=1)
    data, rows = peers.matrix(frame[NUMERIC], np.c_[y, y * y]), ROWS[NUMERIC]
    model = xgb.train({"multi_strategy": strategy, "nthread": 1}, data, 5)
    model.save_model("model.json")
    wanted = model.inplace_predict(rows)
    assert_same(predicted(lineal, "model.json"), wanted)
    lineal.ok("convert", "model.json", "--to", "xgboost", "-o", "copy.json")
    assert_same(xgb.Booster(model_file="copy.json").inplace_predict(rows), wanted)
    lineal.ok("convert", "model.json", "--to", "lightgbm", "-o", "copy.txt")
    assert_same(lgb.Booster(model_file="copy.txt").predict(rows), wanted)


def test_a_pruned_tree_keeps_its_deleted_nodes(lineal):
    frame, y = peers.table(600, seed=1)
    params = {"tree_method": "exact", "gamma": 3, "nthread": 1}
    model = xgb.train(params, peers.matrix(frame[NUMERIC], y), 5)
    model.save_model("model.json")
    assert (lineal.folder / "model.json").read_text().count('"num_deleted":"0"') < 5
    assert_same(predicted(lineal, "model.json"), model.inplace_predict(ROWS[NUMERIC]))


@pytest.mark.parametrize("objective", ["binary:hinge", "survival:aft"])
def test_objectives_that_only_xgboost_trains(lineal, objective):
    frame, signal = peers.table(600, seed=1)
    y = peers.labels(signal, objective)
    data = peers.matrix(frame, y, label_lower_bound=y, label_upper_bound=y)
    xgb.train({"objective": objective, "nthread": 1}, data, 5).save_model("model.json")
    assert_same(predicted(lineal, "model.json"), xgboost_says("model.json"))
    lineal.ok("convert", "model.json", "--to", "xgboost", "-o", "copy.json")
    assert_same(xgboost_says("copy.json"), xgboost_says("model.json"))


@pytest.mark.parametrize(
    ("params", "refusal"),
    [
        ({"objective": "regression"}, None),
        ({"objective": "regression", "min_gain_to_split": 1e9}, None),
        ({"objective": "regression", "use_missing": False}, None),
        ({"objective": "regression", "zero_as_missing": True}, "zero_as_missing"),
        ({"objective": "regression", "reg_sqrt": True}, "regression sqrt"),
        ({"objective": "quantile", "boosting": "dart"}, None),
        ({"objective": "tweedie"}, None),
        ({"objective": "binary", "sigmoid": 0.7}, None),
        ({"objective": "binary", **FOREST}, None),
        ({"objective": "multiclass", "num_class": 3}, None),
        ({"objective": "multiclassova", "num_class": 3}, None),
        ({"objective": "cross_entropy"}, None),
        ({"objective": "cross_entropy_lambda"}, "cross_entropy_lambda"),
        ({"objective": "lambdarank"}, None),
    ],
    ids=str,
)
def test_lightgbm_models(lineal, params, refusal):
    peers.lightgbm_model(params).save_model("model.txt")
    wanted = lightgbm_says("model.txt")
    assert_same(predicted(lineal, "model.txt"), wanted)
    assert_same(
        predicted(lineal, "model.txt", "margin"), lightgbm_says("model.txt", raw_score=True)
    )
    assert_same(
        predicted(lineal, "model.txt", "shap"), lightgbm_says("model.txt", pred_contrib=True)
    )
    lineal.ok("convert", "model.txt", "--to", "lightgbm", "-o", "copy.txt")
    np.testing.assert_array_equal(lightgbm_says("copy.txt"), wanted)

    result = lineal.run("convert", "model.txt", "--to", "xgboost", "-o", "copy.json")
    assert result.returncode == (1 if refusal else 0), result.stderr
    assert (refusal or "float32") in result.stderr
    if not refusal:
        assert_same(predicted(lineal, "copy.json"), wanted)
        singles = ROWS.astype(dict.fromkeys(NUMERIC, "float32"))
        assert_same(xgboost_says("copy.json"), lgb.Booster(model_file="model.txt").predict(singles))


def test_an_absent_entry_follows_the_maker(lineal):
    frame, y = peers.table(600, seed=1)
    x, rows = frame[NUMERIC].to_numpy(), ROWS[NUMERIC].fillna(0).to_numpy()
    datasets.dump_svmlight_file(rows, np.zeros(len(rows)), "rows.libsvm")
    sparse, _ = datasets.load_svmlight_file("rows.libsvm", zero_based=True)

    model = xgb.train({"nthread": 1}, xgb.DMatrix(x, y), 5)
    model.save_model("model.json")
    assert not np.allclose(model.predict(xgb.DMatrix(sparse)), model.predict(xgb.DMatrix(rows)))
    assert_same(
        predicted(lineal, "model.json", rows="rows.libsvm"), model.predict(xgb.DMatrix(sparse))
    )
    model = lgb.train({"verbose": -1, "num_threads": 1}, lgb.Dataset(x, y), 5)
    model.save_model("model.txt")
    assert_same(predicted(lineal, "model.txt", rows="rows.libsvm"), model.predict(sparse))


@pytest.mark.parametrize("name", ["model.json", "model.ubj"])
@pytest.mark.parametrize(
    "objective",
    [
        "reg:squarederror",
        "reg:squaredlogerror",
        "reg:absoluteerror",
        "reg:pseudohubererror",
        "reg:quantileerror quantile_alpha=[0.3,0.6]",
        "reg:logistic",
        "binary:logistic",
        "binary:logitraw",
        "multi:softprob",
        "count:poisson",
        "reg:gamma",
        "reg:tweedie",
    ],
)
def test_the_peers_serve_our_models(lineal, objective, name):
    frame, signal = peers.table(600, seed=1)
    frame.assign(y=peers.labels(signal, objective)).to_csv("train.csv", index=False)
    settings = f"objective={objective} n_estimators=6".split()
    lineal.ok("train", "train.csv", "--label", "y", "--categorical", "lot", "-o", name, *settings)
    margins = predicted(lineal, name, "margin")
    assert_same(margins, xgboost_says(name, output_margin=True))
    assert_same(predicted(lineal, name, "shap"), xgboost_says(name, pred_contribs=True))
    values = xgboost_says(name)
    assert_same(predicted(lineal, name), np.sort(values) if "quantile" in objective else values)
    lineal.ok("convert", name, "--to", "lightgbm", "-o", "copy.txt")
    assert_same(margins, lightgbm_says("copy.txt", raw_score=True))
    if "quantile" not in objective:
        assert_same(values, lightgbm_says("copy.txt"))


@pytest.mark.parametrize(
    "x",
    [
        [-np.inf, 1, 2, np.inf],
        [3e38, 3e38, np.nan, np.nan],
        [1, 1, np.inf, np.inf],
        [-np.inf, -np.inf, np.nan, np.nan],
    ],
)
def test_the_peers_serve_extreme_thresholds(lineal, x):
    y = [0, 0, 10, 10]
    lines = "".join(f"{cell},{label}\n" for cell, label in zip(x, y, strict=True))
    (lineal.folder / "train.csv").write_text("größe,y\n" + lines, encoding="utf-8")
    settings = ["n_estimators=1", "learning_rate=1", "reg_lambda=0", "min_child_weight=0"]
    lineal.ok("train", "train.csv", "--label", "y", "-o", "model.json", *settings)
    lineal.ok("convert", "model.json", "--to", "lightgbm", "-o", "copy.txt")
    rows, model = np.c_[x], xgb.Booster(model_file="model.json")
    assert model.feature_names == ["größe"]
    assert_same(model.inplace_predict(rows, validate_features=False), y)
    assert_same(lgb.Booster(model_file="copy.txt").predict(rows), y)
    assert_same(predicted(lineal, "copy.txt", rows="train.csv"), y)
