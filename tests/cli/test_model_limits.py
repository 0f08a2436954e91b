"""Models and trainings under caps on memory and time, which a vast allocation or a quadratic step
would break."""

import os

import pytest
from caps import MIB, SANITIZED
from conftest import Lineal
from model_texts import LIGHTGBM, as_json, chain, encoding, with_sets, xgboost_document

from trees import refusal, write

MANY = 100_000
ONE_THREAD = ("--threads", 1)


@pytest.fixture
def capped(tmp_path):
    caps = ("--cpu=100",) if SANITIZED else ("--cpu=5", f"--as={512 * MIB}", f"--stack={MIB // 2}")
    return Lineal(tmp_path, ("prlimit", *caps))


def predicted(capped, model, rows, *flags):
    write(capped, "model", model if isinstance(model, str) else as_json(model))
    text = capped.ok("predict", "model", write(capped, "rows", rows), *flags, *ONE_THREAD)
    return [[float(field) for field in line.split(",")] for line in text.splitlines()]


def refused(capped, model, *command):
    write(capped, "model", as_json(model) if isinstance(model, dict) else model)
    return refusal(capped, *(command or ("info", "model")), *ONE_THREAD)


def convert(capped, target, name):
    capped.ok("convert", "model", "--to", target, "-o", name, *ONE_THREAD)
    return (capped.folder / name).read_text()


TO_LIGHTGBM = ("convert", "model", "--to", "lightgbm", "-o", "copy")


# ---- Past the limits ----


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (xgboost_document([], 2**28 + 1), "num_feature is not a whole number from 0 to 268435456"),
        (xgboost_document([], 1, 2**20 + 1), "num_target is not a whole number from 1 to 1048576"),
        (LIGHTGBM.replace("idx=1", f"idx={2**28}"), "max_feature_idx is not a whole number below"),
        (LIGHTGBM.replace("idx=1", f"idx={2**28 - 1}"), "has 2 names for 268435456 features"),
        (LIGHTGBM.replace("iteration=1", "iteration=2e6"), "from 1 to 1048576"),
        ('{"a":' + "[" * MANY, "nested over 64 deep"),
        (b"{U\x01a" + b"[" * MANY, "nested over 64 deep"),
    ],
    ids=["features", "outputs", "last feature", "names", "classes", "JSON", "UBJSON"],
)
def test_a_model_past_a_limit_is_refused(capped, model, words):
    assert words in refused(capped, model)


@pytest.mark.parametrize(
    ("start", "words"), [("{", "a model file has at most 16 GiB"), ("y,x\n", "is not a model")]
)
def test_a_vast_file_is_refused_unread(capped, start, words):
    os.truncate(capped.folder / write(capped, "holes", start), 17 << 30)
    assert words in refusal(capped, "info", "holes", *ONE_THREAD)


def test_an_endless_file_is_refused(capped):
    assert "is not a model" in refusal(capped, "info", "/dev/zero", *ONE_THREAD)


def test_one_set_cannot_serve_many_nodes(capped):
    splits = range(0, 2 * 4000, 2)
    tree = with_sets(chain(len(splits)), dict.fromkeys(splits, (0,)))
    tree |= {"categories": list(range(MANY)), "categories_segments": [0] * len(splits)}
    tree |= {"categories_sizes": [MANY] * len(splits)}
    assert "its set overlaps" in refused(capped, xgboost_document([tree]))


def vector_tree(tree, outputs, leaves):
    pairs = zip(tree["left_children"], tree["right_children"], strict=True)
    tree["right_children"] = [0 if left < 0 else right for left, right in pairs]
    tree |= {"leaf_weights": [1] * outputs * leaves}
    tree |= {"tree_param": {"size_leaf_vector": str(outputs)}}
    return xgboost_document([tree], 1, outputs)


def test_vector_leaves_cannot_multiply_a_file(capped):
    assert "too few values" in refused(capped, vector_tree(chain(5000), 5000, 1))
    sets = with_sets(chain(1), {0: range(20_000)})
    assert "over 256 outputs" in refused(capped, vector_tree(sets, 20_000, 2))


def test_a_small_model_does_not_become_a_vast_lightgbm_text(capped):
    far_codes = with_sets(chain(2000), dict.fromkeys(range(0, 4000, 2), (2**24 - 1,)))
    assert "would take 2097 MB" in refused(capped, xgboost_document([far_codes]), *TO_LIGHTGBM)
    wide = xgboost_document([chain(1)], 2**28)
    assert "The limit is 4194304" in refused(capped, wide, *TO_LIGHTGBM)
    assert not (capped.folder / "copy").exists()


# ---- Within them ----


def test_unused_features_cost_nothing(capped):
    last = 2**28 - 1
    model = xgboost_document([chain(1) | {"split_indices": [last, 0, 0]}], last + 1)
    assert predicted(capped, model, f"0 {last}:-1\n0 {last}:1\n0 5:1\n") == [[0], [1], [0]]
    assert capped.ok("info", "model", *ONE_THREAD).endswith(f" f{last}\n")
    assert f'"num_feature":"{last + 1}"' in convert(capped, "xgboost", "copy")


def test_a_tree_of_any_depth_predicts_and_converts(capped):
    rows, wanted = "x\n-1\n54321.5\n1e9\n", [[0], [54322], [MANY]]
    assert predicted(capped, xgboost_document([chain(MANY)]), rows, "--header", "yes") == wanted
    text = convert(capped, "lightgbm", "copy")
    assert predicted(capped, text, rows, "--header", "yes") == wanted
    shap = ("predict", "model", "rows", "--header", "yes", "--output", "shap")
    assert "tree 0 has depth 100000, and SHAP values need at most 2000" in refusal(capped, *shap)


def test_shap_values_of_the_deepest_tree_add_up(capped):
    model = xgboost_document([chain(2000, features=500)], 500)
    [shares] = predicted(capped, model, ",".join(["1500.5"] * 500), "--output", "shap")
    assert sum(shares) == pytest.approx(1501, rel=1e-5)


def test_many_outputs(capped):
    outputs = MANY // 4
    model = xgboost_document([chain(0) | {"split_conditions": [2]}] * outputs * 2, 1, outputs)
    assert predicted(capped, model, "1\n" * 8, "--output", "shap") == [[0, 4] * outputs] * 8
    assert predicted(capped, convert(capped, "lightgbm", "copy"), "1\n") == [[4] * outputs]


def test_many_attributes(capped):
    model = xgboost_document([chain(1)])
    model["learner"]["attributes"] = {f"{n:06}": "" for n in range(3 * MANY, 0, -1)}
    assert predicted(capped, model, "1\n") == [[1]]
    assert '"000001":"","000002":""' in convert(capped, "xgboost", "copy")


def test_many_small_arrays(capped):
    nested = ",".join(["[" * 60 + "]" * 60] * 25_000)
    model = as_json(xgboost_document([chain(1)]) | {"notes": "here"})
    assert predicted(capped, model.replace('"here"', f"[{nested}]"), "1\n") == [[1]]


def test_many_categories(capped):
    names = [f"k{n}" for n in range(MANY, 0, -1)]
    tree = with_sets(chain(1), {0: range(0, MANY, 2)})
    model = xgboost_document([tree], cats={"enc": [encoding(names)]})
    model["learner"]["feature_names"] = ["kind"]
    assert predicted(capped, model, "kind\nk1\nk2\n") == [[0], [1]]
    assert predicted(capped, convert(capped, "lightgbm", "copy"), "kind\nk1\nk2\n") == [[0], [1]]


def test_many_named_features(capped):
    model = xgboost_document([chain(1)], MANY)
    model["learner"]["feature_names"] = names = [f"f{n}" for n in range(MANY)]
    rows = ",".join(names[::-1]) + "\n" + "-1," * (MANY - 1) + "1\n"
    assert predicted(capped, model, rows) == [[1]]


# ---- Training ----

DATA = "y,x\n0,1\n1,2\n2,3\n1,4\n0,5\n1,7\n"
VAST = 2**31 - 1
HUNDREDS = ",".join(map(str, range(1, 201)))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("train objective=multi:softprob num_class=65536", "up to 65535, not '65536'"),
        (f"train n_estimators={VAST + 1}", f"up to {VAST}"),
        (f"train max_leaves={VAST + 1}", f"up to {VAST}"),
        ("train max_bin=65537", "up to 65536"),
        (f"search --folds {VAST} max_depth=1,2", f"6 rows cannot make {VAST}"),
        (f"search eta={HUNDREDS} lambda={HUNDREDS} gamma={HUNDREDS}", "a search takes 1048576"),
    ],
    ids=["classes", "rounds", "leaves", "bins", "folds", "candidates"],
)
def test_a_parameter_past_its_limit_is_refused(capped, command, words):
    name, *flags = command.split()
    data = write(capped, "data", DATA)
    assert words in refusal(capped, name, data, "--label", "y", *flags, *ONE_THREAD)


def test_limits_on_growth_reserve_nothing(capped):
    def trained(*flags):
        common = ("--valid", "data", "early_stopping_rounds=2", "eta=1", "lambda=0", *ONE_THREAD)
        capped.ok("train", "data", "--label", "y", "-o", "model", *common, *flags)
        return (capped.folder / "model").read_bytes()

    write(capped, "data", DATA)
    vast = (f"{key}={VAST}" for key in ("n_estimators", "max_depth", "max_leaves"))
    assert trained(*vast, "max_bin=65536") == trained()
