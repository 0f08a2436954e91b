"""Very deep, very wide and damaged models, in Python's dumps, plots and estimators."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import lineal
from tests.cli.model_texts import LIGHTGBM, as_json, chain, encoding, with_sets, xgboost_document


def loaded(document):
    return lineal.Booster(as_json(document).encode())


def test_a_deep_tree_is_dumped_without_recursion():
    booster = loaded(xgboost_document([chain(1000)]))
    assert booster.get_dump()[0].endswith("\t" * 1000 + "2000:leaf=1000\n")
    last = booster.get_dump(dump_format="json")[0].splitlines()[-1]
    assert last.strip() == '{"nodeid": 2000, "leaf": 1000.0}' + "]}" * 1000


def test_a_tree_too_large_to_show_is_refused():
    pytest.importorskip("matplotlib")
    booster = loaded(xgboost_document([chain(3000)]))
    for form in "text", "json":
        with pytest.raises(ValueError, match="depth 3000, and a dump takes at most 1000"):
            booster.get_dump(dump_format=form)
    with pytest.raises(ValueError, match="6001 nodes, and takes at most 4096"):
        lineal.plot_tree(booster)
    assert len(booster.trees_to_dataframe()) == 6001


def test_a_dump_names_only_the_features_in_use():
    last = 2**28 - 1
    booster = loaded(xgboost_document([chain(1) | {"split_indices": [last, 0, 0]}], last + 1))
    assert booster.get_dump()[0].startswith(f"0:[f{last}<0]")


def towns(version, names):
    """It predicts 1 for the category with code 1, and 0 for the others."""
    document = xgboost_document([with_sets(chain(1), {0: [1]})], cats={"enc": [names]})
    document["learner"]["feature_names"] = ["town"]
    return loaded(document | {"version": version})


def test_categories_that_xgboost_garbled_are_not_matched():
    frame = pd.DataFrame({"town": pd.Categorical(["München", "Paris"])})
    garbled = towns([3, 2, 0], encoding(["Münche", "nPari"]))
    with pytest.raises(ValueError, match="no usable names for those categories"):
        garbled.predict(frame)
    assert garbled.predict(pd.DataFrame({"town": [0, 1]})).tolist() == [0, 1]
    sound = towns([3, 4, 0], encoding(["München", "Paris"]))
    for booster in sound, lineal.Booster(sound.save_raw()):
        assert booster.predict(frame).tolist() == [0, 1]


def test_a_category_whose_code_is_in_doubt_is_refused():
    nameless = towns([3, 2, 0], encoding(["Münche", "nPari"]))
    with pytest.raises(ValueError, match=r"category 1 in column 0 .* the code 1 or 0"):
        nameless.predict(pd.DataFrame({"town": pd.Categorical([1, 2])}))
    assert nameless.predict(pd.DataFrame({"town": pd.Categorical([1, 0])})).tolist() == [1, 0]


@pytest.mark.parametrize("values", [[False, True], [2**60 + 1, 2**61 + 1]], ids=["truth", "long"])
def test_a_peer_s_categories_that_are_not_text_are_matched(values):
    text = LIGHTGBM.replace('["ash", "elm", "oak"]', json.dumps(values))
    booster = lineal.Booster(text.replace("cat_threshold=5", "cat_threshold=2").encode())
    frame = pd.DataFrame({"size": [3, 3], "wood": pd.Categorical(values)})
    assert booster.predict(frame).tolist() == [3.5, 2.5]


def test_a_model_of_every_percentile_is_saved_and_loaded():
    rows = np.arange(200.0)[:, None]
    params = {"objective": "reg:quantileerror", "quantile_alpha": [k / 100 for k in range(1, 100)]}
    booster = lineal.train(params, lineal.Dataset(rows, rows[:, 0]), num_boost_round=1)
    predicted = booster.predict(rows)
    assert predicted.shape == (200, 99)
    assert np.array_equal(lineal.Booster(booster.save_raw()).predict(rows), predicted)


def classifier(**attributes):
    document = xgboost_document([chain(1)], objective="binary:logistic")
    document["learner"]["learner_model_param"]["base_score"] = "0.5"
    document["learner"]["attributes"] = attributes
    return lineal.Classifier().load_model(as_json(document).encode())


@pytest.mark.parametrize(
    "text", ['["a"]', '["a", null]', "[{}, {}]", "a,b", "[" * 100_000], ids=lambda text: text[:12]
)
def test_damaged_classes_are_named(text):
    with pytest.raises(ValueError, match="lineal_classes is not a list of 2 names"):
        classifier(lineal_classes=text)


def test_one_long_class_does_not_widen_the_others():
    model = classifier(lineal_classes=json.dumps(["a" * 100_000, "b"]))
    predicted = model.predict(np.ones((1000, 1)))
    assert predicted.tolist() == ["b"] * 1000
    assert predicted.nbytes == 8000


def test_a_damaged_best_round_is_named():
    with pytest.raises(ValueError, match="the model's best_iteration is 'last'"):
        classifier(best_iteration="last").predict(np.ones((1, 1)))


def test_data_wider_than_any_model_are_refused_before_training():
    rows = sparse.csr_matrix(([1.0], [2**28], [0, 1, 1]), shape=(2, 2**28 + 1))
    with pytest.raises(ValueError, match="268435457 features, and a model has at most 268435456"):
        lineal.train({}, lineal.Dataset(rows, [0, 1]), 1)
