"""Lineal's trees under XGBoost's names and defaults: `import lineal.xgboost as xgb`.

What XGBoost offers and Lineal does not is an error. docs/reference/xgboost.md lists both.
"""

from typing import TYPE_CHECKING, Any

from lineal import __version__ as __version__
from lineal.xgboost import callback
from lineal.xgboost.config import config_context, get_config, set_config
from lineal.xgboost.core import Booster, DataIter, DMatrix, ExtMemQuantileDMatrix, QuantileDMatrix
from lineal.xgboost.plotting import plot_importance, plot_tree
from lineal.xgboost.sklearn import XGBClassifier, XGBModel, XGBRanker, XGBRegressor
from lineal.xgboost.training import cv, train

__all__ = [
    "Booster",
    "DMatrix",
    "DataIter",
    "ExtMemQuantileDMatrix",
    "QuantileDMatrix",
    "XGBClassifier",
    "XGBModel",
    "XGBRanker",
    "XGBRegressor",
    "callback",
    "config_context",
    "cv",
    "get_config",
    "plot_importance",
    "plot_tree",
    "set_config",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        raise AttributeError(
            f"lineal.xgboost has no {name}; docs/reference/xgboost.md says what it offers"
        )
