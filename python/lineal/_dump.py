"""A model's trees in forms that people read."""

import json
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lineal._model import Model

# Indentation makes a dump grow as the square of the depth.
_DEEPEST_DUMP = 1000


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


def feature_namer(model: Model, fmap: str | os.PathLike[str] = "") -> Callable[[int], str]:
    """`fmap` is a file with a line for each feature: its number, its name and its type."""
    names = dict(enumerate(model.feature_names or ()))
    lines = Path(fmap).read_text(encoding="utf-8").splitlines() if fmap else []
    for place, line in enumerate(lines, 1):
        words = line.split()
        if words and (len(words) < 3 or not words[0].isdecimal()):
            raise ValueError(f"{fmap}:{place}: expected a feature's number, name and type")
        if words:
            names[int(words[0])] = " ".join(words[1:-1])
    return lambda feature: names.get(feature, f"f{feature}")


def read_trees(model: Model, fmap: str | os.PathLike[str] = "") -> list[Tree]:
    document = json.loads(model.to_bytes("json", 0).decode(errors="replace"))
    name_of, categories_of = feature_namer(model, fmap), cache(model.categories)
    saved = document["learner"]["gradient_booster"]["model"]["trees"]
    return [_read_tree(tree, name_of, categories_of) for tree in saved]


def _read_tree(
    saved: dict[str, Any], name_of: Callable[[int], str], categories_of: Callable[[int], list[str]]
) -> Tree:
    pairs = zip(saved["sum_hessian"], saved["split_conditions"], strict=True)
    tree = [Node(number, cover, value) for number, (cover, value) in enumerate(pairs)]
    for node in tree:
        at = node.number
        if saved["left_children"][at] >= 0:
            node.feature, node.threshold = name_of(saved["split_indices"][at]), node.value
            node.yes, node.no = saved["left_children"][at], saved["right_children"][at]
            node.missing = node.yes if saved["default_left"][at] else node.no
            node.gain = saved["loss_changes"][at]
    sets = (saved[f"categories_{part}"] for part in ("nodes", "segments", "sizes"))
    for at, start, size in zip(*sets, strict=True):
        node, known = tree[at], categories_of(saved["split_indices"][at])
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


def _in_dump_order(tree: Tree) -> list[tuple[Node, int]]:
    order = from_the_top(tree)
    if (depth := max(depth for _, depth in order)) > _DEEPEST_DUMP:
        raise ValueError(
            f"a tree has depth {depth}, and a dump takes at most {_DEEPEST_DUMP}. "
            "trees_to_dataframe takes any."
        )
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
        for node, depth in _in_dump_order(tree)
    )


def _as_entry(node: Node, depth: int, with_stats: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {"nodeid": node.number}
    if node.feature is None:
        return entry | {"leaf": node.value} | ({"cover": node.cover} if with_stats else {})
    entry.update(depth=depth, split=node.feature, split_condition=node.codes or node.threshold)
    entry.update(yes=node.yes, no=node.no, missing=node.missing)
    return entry | ({"gain": node.gain, "cover": node.cover} if with_stats else {})


def as_json(tree: Tree, with_stats: bool) -> str:
    """A line for each node. The nesting is written here, since `json` would recurse."""
    order, lines = _in_dump_order(tree), []
    for (node, depth), (_, next_depth) in zip(order, [*order[1:], (tree[0], 0)], strict=True):
        text = json.dumps(_as_entry(node, depth, with_stats))
        if node.feature is None:
            text += "]}" * (depth - next_depth) + "," * (next_depth > 0)
        else:
            text = text.removesuffix("}") + ', "children": ['
        lines.append("  " * depth + text)
    return "\n".join(lines)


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
