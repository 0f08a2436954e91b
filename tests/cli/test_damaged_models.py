"""A model file that is damaged, or no model, is refused with its cause. One that an editor or a
shell has merely saved again still loads."""

import codecs
import gzip
import json
import pickle

import pytest
from model_texts import LIGHTGBM, as_json, chain, encoding, with_sets, xgboost_document

from trees import refusal, write

ROWS = "size,wood\n-1,elm\n3,ash\n3,elm\n"
FOREST = "gradient_booster.model."
TREE = FOREST + "trees.0."
ABSENT = ...


def sound_document():
    """It predicts 0.5, 2.5 and 1.5 for ROWS."""
    tree = with_sets(chain(2, features=2), {2: [0, 2]})
    tree |= {"id": 0, "tree_param": {"num_nodes": "5", "num_deleted": "0"}}
    document = xgboost_document(
        [tree, chain(0) | {"split_conditions": [0.5]}],
        features=2,
        cats={"enc": [{"values": []}, encoding(["ash", "elm", "oak"])]},
        iteration_indptr=[0, 1, 2],
        gbtree_model_param={"num_trees": "2"},
    )
    document["learner"]["feature_names"] = ["size", "wood"]
    return document


def changed(changes):
    """The keys are paths below `learner`."""
    document = sound_document()
    for path, value in changes.items():
        *parents, last = (int(step) if step.isdigit() else step for step in path.split("."))
        place = document["learner"]
        for step in parents:
            place = place[step]
        if value is ABSENT:
            del place[last]
        else:
            place[last] = value
    return as_json(document)


def predictions(lineal, content):
    model, rows = write(lineal, "model", content), write(lineal, "rows.csv", ROWS)
    return [float(line) for line in lineal.ok("predict", model, rows).splitlines()]


def cause(lineal, content):
    model, rows = write(lineal, "model", content), write(lineal, "rows.csv", ROWS)
    message = refusal(lineal, "predict", model, rows)
    assert "lineal: error: model: " in message
    return message


NAN = float("nan")
VECTOR = {"learner_model_param.num_target": "2", TREE + "tree_param.size_leaf_vector": "2"}
QUANTILES = {"name": "reg:quantileerror", "quantile_loss_param": {"quantile_alpha": "[0.1,0.9]"}}
SOFTMAX = {"name": "multi:softprob", "softmax_multiclass_param": {"num_class": "3"}}
SHARED_SET = {
    TREE + "split_type.0": 1,
    TREE + "categories_nodes": [0, 2],
    TREE + "categories_segments": [0, 0],
    TREE + "categories_sizes": [2, 2],
}
XGBOOST_DAMAGE = [
    ({TREE + "left_children.2": 0}, "tree 0, node 2: a child is reached twice"),
    ({TREE + "right_children.2": 2}, "tree 0, node 2: a child is reached twice"),
    ({TREE + "right_children.0": 1}, "tree 0, node 0: a child is reached twice"),
    ({TREE + "right_children.2": 5}, "tree 0, node 2: a child is outside the tree"),
    ({TREE + "right_children.2": -1}, "tree 0, node 2: a child is outside the tree"),
    ({TREE + "left_children.2": 3.5}, "tree 0, node 2: a child is outside the tree"),
    ({TREE + "left_children.2": -1}, "tree 0: no split leads to 2 of its nodes, such as node 3"),
    ({TREE + "split_indices.0": 2}, "tree 0, node 0: its feature is not one of the model's 2"),
    ({TREE + "split_indices.0": -1}, "tree 0, node 0: its feature is not one"),
    ({TREE + "split_conditions.0": NAN}, "tree 0, node 0: its threshold is NaN"),
    ({TREE + "split_conditions.3": NAN}, "tree 0, node 3: its value is NaN"),
    ({TREE + "sum_hessian.4": NAN}, "tree 0, node 4: its cover is NaN"),
    ({TREE + "sum_hessian": [1]}, "tree 0: sum_hessian is not an array of 5 numbers"),
    ({TREE + "default_left": ABSENT}, "tree 0: default_left is not an array of 5 numbers"),
    ({TREE + "split_type.0": 2}, "tree 0, node 0: its split_type is unknown"),
    ({TREE + "split_type.0": 1}, "tree 0, node 0: it is categorical, but has no set"),
    ({TREE + "categories": [2, 0]}, "tree 0, node 2: its categories are not ascending codes"),
    ({TREE + "categories": [0, 1 << 24]}, "codes from 0 to 16777215"),
    ({TREE + "categories": [0, 3]}, "its set has code 3, but feature 1 has 3 categories"),
    ({TREE + "categories_sizes": [3]}, "tree 0, node 2: its set is outside"),
    ({TREE + "categories_segments": [-1]}, "tree 0, node 2: its set is outside"),
    ({TREE + "categories_nodes": [5]}, "tree 0: categories_nodes[0] is not a node"),
    (SHARED_SET, "tree 0, node 2: its set overlaps another node's"),
    ({TREE + "id": 1}, "tree 0: its id is not its place"),
    ({TREE + "tree_param.num_nodes": "7"}, "tree 0: num_nodes is 7, but there are 5"),
    ({TREE + "tree_param.size_leaf_vector": "3"}, "size_leaf_vector is 3, but there are 1 outputs"),
    (VECTOR | {TREE + "leaf_weights": [1, 2]}, "tree 0: leaf_weights has too few values"),
    (VECTOR | {TREE + "leaf_weights": [1] * 6}, "tree 0, node 1: its values are outside"),
    ({FOREST + "tree_info": [0, 4]}, "tree 1 is for output 4, but the model has 1"),
    ({FOREST + "tree_info": [0, 0.5]}, "tree 1: its tree_info is not an output's number"),
    ({FOREST + "tree_info": [0]}, "tree_info does not have a number for each of the 2 trees"),
    ({FOREST + "weight_drop": [1]}, "weight_drop does not have a number for each of the 2 trees"),
    ({FOREST + "weight_drop": [1, NAN]}, "tree 1: its weight_drop is not finite"),
    ({FOREST + "iteration_indptr": [0, 2, 1]}, "iteration_indptr does not divide the 2 trees"),
    ({FOREST + "iteration_indptr": [1, 1, 2]}, "iteration_indptr does not divide the 2 trees"),
    ({FOREST + "gbtree_model_param.num_trees": "3"}, "num_trees is 3, but there are 2 trees"),
    ({FOREST + "trees": ABSENT}, "has no array of trees"),
    ({FOREST + "cats.enc.1.offsets.3": 10}, "cats.enc[1]: an offset is outside the values"),
    ({FOREST + "cats.enc.1.values.0": 300}, "cats.enc[1]: values[0] is not a byte"),
    ({FOREST + "cats.enc.1": encoding(["ash", "elm", "ash"])}, "has the category 'ash' twice"),
    ({"feature_names": ["size"]}, "feature_names does not describe the model's 2 features"),
    ({"gradient_booster.name": "gblinear"}, "the booster is 'gblinear'"),
    ({"learner_model_param.base_score": "[1,2]"}, "base_score '[1,2]' does not suit 1 outputs"),
    ({"learner_model_param.base_score": "1E39"}, "the base_score of output 0 is not finite"),
    ({"learner_model_param.num_feature": "two"}, "num_feature is not a whole number"),
    (VECTOR | {"learner_model_param.num_class": "2"}, "num_class and num_target are both above 1"),
    ({"objective": SOFTMAX}, "num_class is 3, but there are 1 outputs"),
    ({"objective": QUANTILES}, "quantile_alpha has 2 quantiles for 1 outputs"),
    ({"objective.name": "reg:novel"}, "the objective 'reg:novel' is not supported"),
    ({"attributes": {"lineal_format": 2}}, "the attribute 'lineal_format' is not a string"),
    ({"attributes": {"lineal_lightgbm": "tree"}}, "lineal_lightgbm: the model is cut short"),
    (
        {"attributes": {"lineal_format": "1", "lineal_xgboost_trees": "some"}},
        "lineal_xgboost_trees is not a whole number",
    ),
]


@pytest.mark.parametrize(("changes", "words"), XGBOOST_DAMAGE, ids=lambda part: str(part)[-40:])
def test_damage_to_an_xgboost_model(lineal, changes, words):
    assert words in cause(lineal, changed(changes))


def test_nodes_that_were_deleted_may_be_unreached(lineal):
    pruned = {TREE + "left_children.2": -1, TREE + "tree_param.num_deleted": "2"}
    assert predictions(lineal, changed(pruned)) == [0.5, 1.5, 1.5]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("left_child=-1 -2", "left_child=-1 0", "tree 0, node 1: a child is reached twice"),
        ("left_child=-1 -2", "left_child=-1 -1", "tree 0, node 1: a child is reached twice"),
        ("left_child=-1 -2", "left_child=-1 -4", "tree 0, node 1: a child is outside the tree"),
        ("right_child=1 -3", "right_child=-2 -3", "tree 0: no split leads to 2 of its nodes"),
        ("split_feature=0 1", "split_feature=0 2", "tree 0, node 1: its feature is not one"),
        ("num_leaves=3", "num_leaves=4", "tree 0: split_feature does not have 3 numbers"),
        ("num_leaves=3", "num_leaves=999999999", "tree 0 has no valid num_leaves"),
        ("leaf_value=1 2", "leaf_value=1 nan", "tree 0: leaf_value does not have 3 numbers"),
        ("leaf_count=4", "leaf_count=nan", "tree 0, node 2: its cover is NaN"),
        ("decision_type=10", "decision_type=12", "tree 0, node 0: its decision_type is unknown"),
        ("threshold=2.5 0", "threshold=2.5 1", "tree 0, node 1: its set is not in cat_boundaries"),
        ("cat_boundaries=0 1", "cat_boundaries=0 2", "its set is not in cat_boundaries"),
        ("2.5 0\ndecision_type=10", "0 0\ndecision_type=1", "node 1: its set overlaps"),
        ("is_linear=0", "is_linear=1 ", "tree 0 has linear models in its leaves"),
        ("Tree=1", "Tree=2", "the line 'Tree=1' is missing"),
        ("Tree=1\n", "", "tree_sizes lists 2 trees, but there are 1"),
        ("iteration=1", "iteration=3", "2 trees do not make rounds of 3"),
        ("=regression", "=multiclass num_class:2", "the objective's num_class is not the 1"),
        ("=regression", "=binary sigmoid:0", "the objective's sigmoid is not a number above 0"),
        ("=size wood", "=size", "feature_names has 1 names for 2 features"),
        ("=size wood", "=size wo\0d", "is NUL, so the text is damaged"),
        ("end of trees", "", "the model is cut short"),
        ('"oak"]]', '"oak"]', "pandas_categorical: the JSON is cut short"),
        ('"oak"', '"ash"', "feature 1 has the category 'ash' twice"),
        ("version=v4", "version=v5", "LightGBM's format v5, which needs a later Lineal"),
    ],
)
def test_damage_to_a_lightgbm_model(lineal, old, new, words):
    assert words in cause(lineal, LIGHTGBM.replace(old, new, 1))


def test_lists_too_short_for_the_sets_are_of_other_columns(lineal):
    write(lineal, "model", LIGHTGBM.replace(', "oak"', ""))
    assert lineal.ok("predict", "model", write(lineal, "codes", "size,wood\n3,2\n")) == "2.5\n"
    assert "wood" in refusal(lineal, "predict", "model", write(lineal, "names", ROWS))


SOUND = as_json(sound_document())
INDENTED = json.dumps(sound_document(), indent=1)
NOT_MODELS = {
    "the model is empty": " \n",
    "this is not a model in XGBoost's JSON": ROWS,
    "the JSON is cut short after 300 bytes": SOUND[:300],
    "byte 27 of the JSON: expected a string": SOUND.replace("{}", "{]", 1),
    "line 3 of the JSON: expected a string": INDENTED.replace("{}", "{]", 1),
    "expected the end": SOUND + SOUND,
    "has the key 'id' twice": SOUND.replace('"id":0', '"id":0,"id":1'),
    "the UBJSON is cut short": b"{U\x01a[$d#L\x7f" + bytes(7),
    "this is not an XGBoost model": '{"name": "settings"}',
    "compressed with gzip": gzip.compress(SOUND.encode()),
    "a Python pickle": pickle.dumps(SOUND),
    "XGBoost's old binary format": b"binf" + bytes(100),
    "a dump for people to read": "booster[0]:\n0:leaf=1\n",
    "a JSON array, such as a dump": '[{"nodeid": 0, "leaf": 1}]',
    "LightGBM's dump": '{"name": "tree", "tree_info": []}',
    "this is a checkpoint": b"LINEALCK\x01\0\0\0",
    "a Git LFS pointer": "version https://git-lfs.github.com/spec/v1\n",
    "starts as UTF-16LE text, but does not go on so": b"\xff\xfe{\0\0\xd8{\0",
}


@pytest.mark.parametrize("words", NOT_MODELS)
def test_what_is_no_model_is_named(lineal, words):
    assert words in cause(lineal, NOT_MODELS[words])


SAVINGS = {
    "as it is": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "spaces at the ends": lambda text: ("\n" + text.replace("\n", " \t\n")).encode(),
    "UTF-16LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16BE without a BOM": lambda text: text.encode("utf-16-be"),
    "long UTF-16": lambda text: (text + "\n" * 50_000).encode("utf-16"),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_model_saved_again_predicts_the_same(lineal, saving):
    assert predictions(lineal, SAVINGS[saving](INDENTED)) == [0.5, 2.5, 1.5]
    assert predictions(lineal, SAVINGS[saving](LIGHTGBM)) == [1.5, 2.5, 3.5]


@pytest.mark.parametrize(
    "classes", ['["a"]', '["a", null]', '{"a": 1}', "a,b", "[" * 5000], ids=lambda text: text[:12]
)
def test_damaged_classes(lineal, classes):
    changes = {"objective.name": "binary:logistic", "attributes": {"lineal_classes": classes}}
    model, rows = write(lineal, "model", changed(changes)), write(lineal, "rows.csv", ROWS)
    assert "lineal_classes is not a list of 2 names" in refusal(lineal, "predict", model, rows)


@pytest.mark.parametrize("columns", ["abc", "2,1", "-1", "1,,2"])
def test_damaged_unused_columns(lineal, columns):
    changes = {"feature_names": ABSENT, "attributes": {"lineal_unused_columns": columns}}
    model, rows = write(lineal, "model", changed(changes)), write(lineal, "rows.csv", "1,2,0\n")
    assert "lineal_unused_columns is not a rising list" in refusal(lineal, "predict", model, rows)
