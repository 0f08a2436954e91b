"""Seeded random models predict as a plain walk does, through any chain of formats."""

import random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lineal
from tests.cli.model_texts import as_json, chain, encoding, with_sets, xgboost_document

WOODS = ["ash", "élm", 'o"k', "7", *(f"w{n}" for n in range(36))]
NAMES = ["a", "b", "wood"]
NUMBERS = [0.0, -0.0, 0.5, -1.25, 3.0, 1e-20, float(np.float32(0.1)), 2.0**100, -(2.0**100)]


def random_tree(chance):
    """Its nodes are in no order, and its values add up exactly."""
    count = 2 * chance.randrange(12) + 1
    tree = {key: [-1 if "children" in key else 0] * count for key in chain(0)}
    tree["split_conditions"] = [chance.randrange(-64, 65) / 64 for _ in range(count)]
    unused, leaves, splits, sets = chance.sample(range(1, count), count - 1), [0], [], {}
    while unused:
        node, left, right = leaves.pop(chance.randrange(len(leaves))), unused.pop(), unused.pop()
        leaves += [left, right]
        splits.append(node)
        tree["left_children"][node], tree["right_children"][node] = left, right
        tree["default_left"][node] = chance.randrange(2)
        tree["split_conditions"][node] = chance.choice(NUMBERS)
        tree["split_indices"][node] = feature = chance.randrange(len(NAMES))
        if NAMES[feature] == "wood":
            sets[node] = sorted(chance.sample(range(len(WOODS)), chance.randint(1, len(WOODS))))
    covers = tree["sum_hessian"] = [chance.randint(1, 9) for _ in range(count)]
    for node in reversed(splits):
        covers[node] = covers[tree["left_children"][node]] + covers[tree["right_children"][node]]
    return with_sets(tree, sets)


def leaf_value(tree, row):
    node = 0
    while tree["left_children"][node] >= 0:
        cell = row[tree["split_indices"][node]]
        if pd.isna(cell):
            left = tree["default_left"][node]
        elif tree["split_type"][node]:
            place = tree["categories_nodes"].index(node)
            start, size = tree["categories_segments"][place], tree["categories_sizes"][place]
            left = cell not in [WOODS[code] for code in tree["categories"][start : start + size]]
        else:
            left = cell < tree["split_conditions"][node]
        node = tree["left_children" if left else "right_children"][node]
    return tree["split_conditions"][node]


def random_rows(chance, woods):
    cells = [*NUMBERS, np.nan, np.inf, -np.inf, 1.0]
    frame = pd.DataFrame({name: chance.choices(cells, k=25) for name in NAMES[:2]})
    levels = chance.sample(woods, len(woods))
    return frame.assign(wood=pd.Categorical(chance.choices([*woods, None], k=25), levels))


def random_model(chance):
    """A booster, and a function that gives its margins."""
    outputs = chance.choice([1, 1, 3])
    objectives = ["multi:softprob"] if outputs > 1 else ["binary:logitraw", "reg:absoluteerror"]
    trees = [random_tree(chance) for _ in range(outputs * chance.randint(1, 4))]
    weights = [chance.choice([1, 0.5, 2]) for _ in trees]
    cats = {"enc": [{"values": []}, {"values": []}, encoding(WOODS)]}
    document = xgboost_document(
        trees, len(NAMES), outputs, chance.choice(objectives), cats=cats, weight_drop=weights
    )
    document["learner"]["feature_names"] = NAMES
    if chance.randrange(2):  # as after Lineal has continued it
        marks = {"lineal_format": "1", "lineal_xgboost_trees": str(len(trees))}
        document["learner"]["attributes"] = marks

    def margins(rows):
        values = np.array([[leaf_value(tree, row) for tree in trees] for row in rows.to_numpy()])
        return (values * weights).reshape(len(rows), -1, outputs).sum(axis=1).squeeze()

    return lineal.Booster(as_json(document).encode(), params={"verbosity": 0}), margins


@pytest.mark.parametrize("seed", range(25))
def test_a_model_survives_any_chain_of_formats(seed):
    chance = random.Random(seed)
    booster, margins = random_model(chance)
    rows = random_rows(chance, WOODS)
    wanted, shares = margins(rows), booster.predict(rows, pred_contribs=True)
    assert_allclose(shares.sum(axis=-1), wanted, atol=1e-5)
    for form in chance.choices(["json", "ubj", "lightgbm"], k=5):
        booster = lineal.Booster(booster.save_raw(form), params=booster.params)
        assert_array_equal(booster.predict(rows, output_margin=True), wanted)
        assert_allclose(booster.predict(rows, pred_contribs=True), shares, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_a_copy_is_the_same_model_even_for_unseen_categories(seed):
    chance = random.Random(seed)
    booster, margins = random_model(chance)
    rows = random_rows(chance, [*WOODS[:3], "yew"])
    saved = booster.save_raw("json")
    for copy in booster, booster[:], lineal.Booster(saved), lineal.Booster(booster.save_raw("ubj")):
        assert_array_equal(copy.predict(rows, output_margin=True), margins(rows))
        assert copy.save_raw("json") == saved
