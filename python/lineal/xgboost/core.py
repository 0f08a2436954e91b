"""The names of `xgboost.core`."""

from lineal.xgboost._batches import DataIter as DataIter
from lineal.xgboost._booster import Booster as Booster
from lineal.xgboost._matrix import DMatrix as DMatrix
from lineal.xgboost._matrix import ExtMemQuantileDMatrix as ExtMemQuantileDMatrix
from lineal.xgboost._matrix import QuantileDMatrix as QuantileDMatrix

# What the library raises for bad data and parameters. XGBoost's derives from it.
XGBoostError = ValueError
