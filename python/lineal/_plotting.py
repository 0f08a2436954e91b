"""Plots, through matplotlib."""

import importlib
from collections.abc import Mapping, Sequence
from typing import Any

from lineal import _dump
from lineal._booster import Booster

_MOST_CATEGORIES_SHOWN = 4
_MOST_NODES_SHOWN = 4096


def _new_axes(width: float = 6.4, height: float = 4.8) -> Any:
    try:
        pyplot = importlib.import_module("matplotlib.pyplot")
    except ImportError as absent:
        raise ImportError("plots need matplotlib: pip install matplotlib") from absent
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def booster_of(model: Any) -> Booster:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not isinstance(booster, Booster):
        raise TypeError(f"expected a Booster or an estimator, not {type(model).__name__}")
    return booster


def plot_importance(
    booster: Any,
    *,
    ax: Any = None,
    importance_type: str = "gain",
    max_num_features: int | None = None,
    title: str = "Feature importance",
    show_values: bool = True,
    **bar_options: Any,
) -> Any:
    """Draw a bar for each feature in use, and return the axes.

    `booster` is a Booster, an estimator, or a mapping from names to scores.
    """
    given = isinstance(booster, Mapping)
    scores = booster if given else booster_of(booster).get_score(importance_type=importance_type)
    names = sorted(scores, key=scores.__getitem__, reverse=True)[:max_num_features][::-1]
    if not names:
        raise ValueError("the model has no splits, so no feature is important")
    ax = _new_axes(height=min(1.5 + 0.25 * len(names), 40)) if ax is None else ax
    bars = ax.barh(range(len(names)), [scores[name] for name in names], **bar_options)
    ax.set_yticks(range(len(names)), names)
    if show_values:
        ax.bar_label(bars, fmt="%.4g", padding=2)
        ax.margins(x=0.15)
    ax.set(title=title, xlabel="" if given else importance_type)
    return ax


def plot_metric(
    history: Any,
    metric: str | None = None,
    *,
    ax: Any = None,
    dataset_names: Sequence[str] | None = None,
    title: str = "Score after each round",
) -> Any:
    """Draw a line for each data set, and return the axes.

    `history` is an estimator that had an `eval_set`, or the `evals_result` of `train`. The metric
    is the last one, unless it is named.
    """
    history = history.evals_result() if hasattr(history, "evals_result") else history
    if not isinstance(history, Mapping) or not history:
        raise ValueError("there are no scores: fit with an eval_set, or pass train's evals_result")
    names = list(dataset_names or history)
    for name in names:
        if name not in history:
            raise ValueError(f"there is no data set '{name}', only {', '.join(history)}")
        metric = metric or list(history[name])[-1]
        if metric not in history[name]:
            raise ValueError(f"there is no metric '{metric}', only {', '.join(history[name])}")
    ax = _new_axes() if ax is None else ax
    for name in names:
        ax.plot(history[name][metric], label=name)
    ax.set(title=title, xlabel="round", ylabel=metric)
    ax.legend()
    return ax


def plot_tree(
    booster: Any, tree_idx: int = 0, *, ax: Any = None, max_depth: int | None = None
) -> Any:
    """Draw one tree from left to right, down to `max_depth`, and return the axes."""
    trees = _dump.read_trees(booster_of(booster)._model)
    if not -len(trees) <= tree_idx < len(trees):
        raise ValueError(f"there is no tree {tree_idx} in a model that has {len(trees)}")
    tree = trees[tree_idx]
    places = _lay_out(tree, max_depth)
    if len(places) > _MOST_NODES_SHOWN:
        raise ValueError(
            f"the plot would have {len(places)} nodes, and takes at most {_MOST_NODES_SHOWN}. "
            "Give a max_depth, such as 8."
        )
    width, height = (max(axis) + 1 for axis in zip(*places.values(), strict=True))
    ax = _new_axes(min(2.2 * width + 1, 80), min(0.35 * height + 1, 80)) if ax is None else ax
    for number, place in places.items():
        node = tree[number]
        colour = "#e3f1df" if node.feature is None else "#dde8f6"
        box = {"boxstyle": "round", "facecolor": colour, "edgecolor": "grey"}
        ax.text(
            *place, _caption(node), ha="center", va="center", size=8, bbox=box, parse_math=False
        )
        for answer, child in (("yes", node.yes), ("no", node.no)):
            if child in places:
                _draw_edge(ax, place, places[child], answer + ", missing" * (child == node.missing))
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    ax.set_axis_off()
    return ax


def _lay_out(tree: _dump.Tree, max_depth: int | None) -> dict[int, tuple[float, float]]:
    """The ends are a line apart, and each other node is midway between its children."""
    shown = [
        (node, depth)
        for node, depth in _dump.from_the_top(tree)
        if max_depth is None or depth <= max_depth
    ]
    ends = [(node, depth) for node, depth in shown if node.feature is None or depth == max_depth]
    places = {node.number: (float(depth), float(line)) for line, (node, depth) in enumerate(ends)}
    for node, depth in reversed(shown):
        if node.number not in places:
            places[node.number] = depth, (places[node.yes][1] + places[node.no][1]) / 2
    return places


def _caption(node: _dump.Node) -> str:
    if node.feature is None:
        return f"{node.value:.4g}"
    if not node.categories:
        return f"{node.feature} < {node.threshold:.6g}"
    more = ["..."] * (len(node.categories) > _MOST_CATEGORIES_SHOWN)
    return f"{node.feature} in {{{', '.join(node.categories[:_MOST_CATEGORIES_SHOWN] + more)}}}"


def _draw_edge(ax: Any, start: tuple[float, float], end: tuple[float, float], words: str) -> None:
    ax.plot([start[0], start[0], end[0]], [start[1], end[1], end[1]], color="grey", linewidth=0.8)
    ax.text(start[0] + 0.03, end[1], words, va="bottom", size=7, color="dimgrey")
