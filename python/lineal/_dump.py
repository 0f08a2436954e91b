"""A model's trees in forms that people read."""

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lineal._model import Model


@dataclass
class Node:
    """A value below `threshold`, or a category among `codes`, goes to `yes`."""

    number: int
    cover: float
    value: float  # of a leaf
    feature: str | None = None  # None at a leaf
    threshold: float = math.nan
    codes: list[int] | None = None
    categories: list[str] | None = None  # the names of the codes
    gain: float = 0
    yes: int = -1
    no: int = -1
    missing: int = -1


Tree = list[Node]


def names_of_features(model: Model, fmap: str | os.PathLike[str] = "") -> list[str]:
    """`fmap` is a file with a line for each feature: its number, its name and its type."""
    if not fmap:
        return list(model.feature_names or (f"f{j}" for j in range(model.features)))
    names = names_of_features(model)
    for place, line in enumerate(Path(fmap).read_text(encoding="utf-8").splitlines(), 1):
        words = line.split()
        if words and (len(words) < 3 or not words[0].isdecimal()):
            raise ValueError(f"{fmap}:{place}: expected a feature's number, name and type")
        if words and int(words[0]) < len(names):
            names[int(words[0])] = " ".join(words[1:-1])
    return names


def read_trees(model: Model, fmap: str | os.PathLike[str] = "") -> list[Tree]:
    document = json.loads(model.to_bytes("json", 0).decode(errors="replace"))
    names = names_of_features(model, fmap)
    categories = {j: model.categories(j) for j in range(model.features) if model.is_categorical(j)}
    saved = document["learner"]["gradient_booster"]["model"]["trees"]
    return [_read_tree(tree, names, categories) for tree in saved]


def _read_tree(saved: dict[str, Any], names: list[str], categories: dict[int, list[str]]) -> Tree:
    pairs = zip(saved["sum_hessian"], saved["split_conditions"], strict=True)
    tree = [Node(number, cover, value) for number, (cover, value) in enumerate(pairs)]
    for node in tree:
        at = node.number
        if saved["left_children"][at] >= 0:
            node.feature, node.threshold = names[saved["split_indices"][at]], node.value
            node.yes, node.no = saved["left_children"][at], saved["right_children"][at]
            node.missing = node.yes if saved["default_left"][at] else node.no
            node.gain = saved["loss_changes"][at]
    sets = (saved[f"categories_{part}"] for part in ("nodes", "segments", "sizes"))
    for at, start, size in zip(*sets, strict=True):
        node, known = tree[at], categories.get(saved["split_indices"][at])
        node.codes = codes = saved["categories"][start : start + size]
        node.categories = [known[code] if known else str(code) for code in codes]
        node.yes, node.no, node.threshold = node.no, node.yes, math.nan
    return tree


def _digits(number: float) -> str:
    with np.errstate(over="ignore"):  # an infinite threshold is saved as 1E39
        return f"{np.float32(number):.9g}"


def from_the_top(tree: Tree) -> list[tuple[Node, int]]:
    """Each node and its depth, with a node before all that lie beneath it."""
    order, waiting = [], [(tree[0], 0)]
    while waiting:
        node, depth = waiting.pop()
        order.append((node, depth))
        if node.feature is not None:
            waiting += [(tree[node.no], depth + 1), (tree[node.yes], depth + 1)]
    return order


def _as_line(node: Node, with_stats: bool) -> str:
    cover = f",cover={_digits(node.cover)}" if with_stats else ""
    if node.feature is None:
        return f"leaf={_digits(node.value)}{cover}"
    test = f":{{{','.join(map(str, node.codes))}}}" if node.codes else f"<{_digits(node.threshold)}"
    gain = f",gain={_digits(node.gain)}" if with_stats else ""
    return f"[{node.feature}{test}] yes={node.yes},no={node.no},missing={node.missing}{gain}{cover}"


def as_text(tree: Tree, with_stats: bool) -> str:
    return "".join(
        "\t" * depth + f"{node.number}:{_as_line(node, with_stats)}\n"
        for node, depth in from_the_top(tree)
    )


def as_document(tree: Tree, with_stats: bool) -> dict[str, Any]:
    made: list[dict[str, Any]] = [{"nodeid": node.number} for node in tree]
    for node, depth in from_the_top(tree):
        entry = made[node.number]
        if node.feature is None:
            entry["leaf"] = node.value
            entry.update({"cover": node.cover} if with_stats else {})
            continue
        entry.update(depth=depth, split=node.feature, split_condition=node.codes or node.threshold)
        entry.update(yes=node.yes, no=node.no, missing=node.missing)
        entry.update({"gain": node.gain, "cover": node.cover} if with_stats else {})
        entry["children"] = [made[node.yes], made[node.no]]
    return made[0]


def as_rows(trees: list[Tree]) -> list[dict[str, Any]]:
    return [_as_row(index, node) for index, tree in enumerate(trees) for node in tree]


def _as_row(tree: int, node: Node) -> dict[str, Any]:
    leaf = node.feature is None
    children = {"Yes": node.yes, "No": node.no, "Missing": node.missing}
    return {
        "Tree": tree,
        "Node": node.number,
        "ID": f"{tree}-{node.number}",
        "Feature": "Leaf" if leaf else node.feature,
        "Split": node.threshold,
        **{key: None if leaf else f"{tree}-{child}" for key, child in children.items()},
        "Gain": node.value if leaf else node.gain,
        "Cover": node.cover,
        "Category": node.categories,
    }
