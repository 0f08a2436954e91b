"""Boosted trees and DML scripts on the CPU or a GPU, with one cache for the whole process."""

import importlib
from typing import TYPE_CHECKING, Any

from lineal import callback
from lineal._booster import Booster
from lineal._context import clear_cache, configure, stats
from lineal._cv import cv
from lineal._dataset import Dataset
from lineal._library import VERSION
from lineal._plotting import plot_importance, plot_metric, plot_tree
from lineal._scripts import run
from lineal._training import train

__version__ = VERSION
__all__ = [
    "Booster",
    "Classifier",
    "Dataset",
    "Ranker",
    "Regressor",
    "callback",
    "clear_cache",
    "configure",
    "cv",
    "plot_importance",
    "plot_metric",
    "plot_tree",
    "run",
    "stats",
    "train",
]

# These import scikit-learn, which takes a second, so they wait until they are used.
_MODULES = {"Classifier": "_estimators", "Ranker": "_estimators", "Regressor": "_estimators"}

if TYPE_CHECKING:
    from lineal._estimators import Classifier, Ranker, Regressor
else:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'lineal' has no attribute '{name}'")
        return getattr(importlib.import_module(f"lineal.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
