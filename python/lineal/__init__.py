"""Boosted trees and DML scripts on the CPU or a GPU, with one cache for the whole process."""

import importlib
from typing import TYPE_CHECKING, Any

# Each is imported when it is first used, so that the command does not wait for NumPy, nor a script
# for scikit-learn.
_MODULES = {
    "Booster": "_booster",
    "Classifier": "_estimators",
    "Dataset": "_dataset",
    "Ranker": "_estimators",
    "Regressor": "_estimators",
    "SearchResult": "_search_result",
    "__version__": "_library",
    "callback": "callback",
    "clear_cache": "_context",
    "configure": "_context",
    "cv": "_cv",
    "plot_importance": "_plotting",
    "plot_metric": "_plotting",
    "plot_tree": "_plotting",
    "report": "_report",
    "run": "_scripts",
    "search": "_search",
    "stats": "_context",
    "train": "_training",
}

if TYPE_CHECKING:
    from lineal import callback as callback
    from lineal._booster import Booster as Booster
    from lineal._context import clear_cache as clear_cache
    from lineal._context import configure as configure
    from lineal._context import stats as stats
    from lineal._cv import cv as cv
    from lineal._dataset import Dataset as Dataset
    from lineal._estimators import Classifier as Classifier
    from lineal._estimators import Ranker as Ranker
    from lineal._estimators import Regressor as Regressor
    from lineal._library import __version__ as __version__
    from lineal._plotting import plot_importance as plot_importance
    from lineal._plotting import plot_metric as plot_metric
    from lineal._plotting import plot_tree as plot_tree
    from lineal._report import report as report
    from lineal._scripts import run as run
    from lineal._search import search as search
    from lineal._search_result import SearchResult as SearchResult
    from lineal._training import train as train
else:
    __all__ = [name for name in _MODULES if not name.startswith("_")]

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'lineal' has no attribute '{name}'")
        module = importlib.import_module(f"lineal.{_MODULES[name]}")
        return module if name == _MODULES[name] else getattr(module, name)

    def __dir__() -> list[str]:
        return list(_MODULES)
