"""Lineal's plots, with XGBoost's arguments."""

import os
from collections.abc import Mapping
from typing import Any

from lineal import _plotting
from lineal.xgboost._params import refuse

__all__ = ["plot_importance", "plot_tree"]


def plot_importance(
    booster: Any,
    ax: Any = None,
    *,
    height: float = 0.2,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Importance score",
    ylabel: str | None = "Features",
    fmap: str | os.PathLike[str] = "",
    importance_type: str = "weight",
    max_num_features: int | None = None,
    grid: bool = True,
    show_values: bool = True,
    values_format: str = "{v}",
    **bar_options: Any,
) -> Any:
    """Draw a bar for each feature in use, and return the axes."""
    given = isinstance(booster, Mapping)
    scores = booster if given else _plotting.booster_of(booster).get_score(fmap, importance_type)
    ax = _plotting.plot_importance(
        scores,
        ax=ax,
        max_num_features=max_num_features,
        show_values=False,
        height=height,
        **bar_options,
    )
    if show_values:
        bars = ax.containers[-1]
        ax.bar_label(bars, [values_format.format(v=value) for value in bars.datavalues], padding=2)
        ax.margins(x=0.15)
    limits = {axis: ends for axis, ends in (("xlim", xlim), ("ylim", ylim)) if ends is not None}
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel, **limits)
    ax.grid(grid)
    return ax


def plot_tree(
    booster: Any,
    *,
    num_trees: int | None = None,
    tree_idx: int = 0,
    rankdir: str | None = None,
    ax: Any = None,
    fmap: str | os.PathLike[str] = "",
    with_stats: bool = False,
) -> Any:
    """Draw one tree from left to right, without Graphviz. `num_trees` is `tree_idx`'s old name."""
    refuse(fmap=fmap or None, with_stats=with_stats)
    refuse(**{f"rankdir={rankdir}": rankdir not in (None, "LR")})
    return _plotting.plot_tree(booster, tree_idx if num_trees is None else num_trees, ax=ax)
